"""Telling people from other things that stand out of a background.

The generator draws no cats or coffee cups, so a network trained on it takes them for people. But the backbone's
features of a real person lie near those of generated people, and a cat's do not. This keeps prototypes of the latter.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from .backbone import FEATURES, WIDTH

_PROTOTYPES, _NEW_EACH_STEP = 256, 4
_DEEP = slice(WIDTH, None)  # the first tapped layer is more about texture than about what a thing is
_MEMORY = 2000  # tokens that a prototype averages


class PersonPrototypes(nn.Module):
    centre: Tensor
    prototypes: Tensor
    counts: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(FEATURES - WIDTH))
        self.register_buffer("prototypes", torch.zeros(_PROTOTYPES, FEATURES - WIDTH))
        self.register_buffer("counts", torch.zeros(_PROTOTYPES))

    def forward(self, tokens: Tensor) -> float:
        """How like a person the tokens (N, FEATURES) of one thing are: a cosine, of its best fifth."""
        return float(self._cosines(tokens).amax(dim=1).quantile(0.8)) if len(tokens) else 0.0

    @torch.no_grad()
    def learn(self, on_people: Tensor, on_background: Tensor) -> None:
        """One step of online k-means."""
        if not (len(on_people) > _NEW_EACH_STEP and len(on_background)):
            return
        self.centre.lerp_(on_background[:, _DEEP].float().mean(dim=0), 0.02 if self.counts.any() else 1)
        nearest = self._cosines(on_people).argmax(dim=1)
        unused = (self.counts == 0).nonzero()[:_NEW_EACH_STEP, 0]
        nearest[:: len(nearest) // _NEW_EACH_STEP][: len(unused)] = unused
        self.counts.index_add_(0, nearest, torch.ones_like(nearest, dtype=torch.float32))
        pull = (self._directions(on_people) - self.prototypes[nearest]) / self.counts[nearest, None]
        self.prototypes.index_add_(0, nearest, pull)
        self.counts.clamp_(max=_MEMORY)

    def _directions(self, tokens: Tensor) -> Tensor:
        return functional.normalize(tokens[:, _DEEP].float() - self.centre, dim=1)

    def _cosines(self, tokens: Tensor) -> Tensor:
        return self._directions(tokens) @ functional.normalize(self.prototypes, dim=1).T
