"""The people network: each token on a person names that person's box, and how good it expects the box to be."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from ..base.arrays import Array, Floats
from .encoder import Encoder
from .layers import cell_centres
from .prototypes import PersonPrototypes

PERSON_SCORE = 0.37  # the expected box overlap above which someone counts as found
_WIDTH = 128
_SAME_PERSON = 0.45  # overlap above which two boxes are one person's


@dataclass(frozen=True, eq=False)
class People:
    """The network's answer for a photo."""

    boxes: Floats  # (P, 4) x, y, w, h in pixels
    scores: Floats  # (P,) the overlap that each box is expected to have with its person's

    @classmethod
    def known(cls, boxes: Floats) -> "People":
        return cls(boxes, np.ones(len(boxes)))

    def __getitem__(self, chosen: Array | slice) -> "People":
        return People(self.boxes[chosen], self.scores[chosen])

    def by_prominence(self, size: Floats) -> "People":
        """The large and central first, in a photo of `size` (width, height)."""
        off_centre = np.linalg.norm((2 * self.boxes[:, :2] + self.boxes[:, 2:]) / size - 1, axis=1)
        prominence = np.sqrt(self.boxes[:, 2:].prod(axis=1)) * self.scores * (1 - 0.4 * off_centre)
        order = np.argsort(-prominence)
        return self[order[prominence[order] > 0]]


class PeopleNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.encoder = Encoder(_WIDTH, 4)
        self.box_head = nn.Linear(_WIDTH, 5)
        self.prototypes = PersonPrototypes()

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """For N tokens: score logits (batch, N), and boxes (batch, N, 4) as left, top, right, bottom in tokens."""
        grid = features.shape[1:3]
        whole = torch.tensor([0.0, 0, grid[1], grid[0]], device=features.device).expand(len(features), 4)
        raw = self.box_head(self.encoder(features, whole)).float().flatten(1, 2)
        centres, reach = cell_centres(grid, features).flatten(0, 1), (1 + raw[..., 1:]).clamp(max=4).exp()
        return 2 * raw[..., 0] - 2, torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], dim=-1)


def overlap(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union of boxes (..., 4)."""
    low, high = torch.maximum(first[..., :2], second[..., :2]), torch.minimum(first[..., 2:], second[..., 2:])
    shared = (high - low).clamp(min=0).prod(dim=-1)
    areas = sum((box[..., 2:] - box[..., :2]).prod(dim=-1) for box in (first, second))
    return shared / (areas - shared + 1e-6)


def merge_votes(scores: Tensor, boxes: Tensor, threshold: float) -> tuple[Floats, Floats]:
    """One picture's tokens as people: boxes (P, 4) as x, y, w, h in tokens, and scores (P,), best first."""
    scores = scores.sigmoid()
    people = []
    while scores.max() > threshold:
        best = scores.argmax()
        agreement = overlap(boxes, boxes[best])
        weights = scores.square() * (agreement > 0.65)
        box = weights @ boxes / weights.sum()
        people.append([*box[:2].tolist(), *(box[2:] - box[:2]).tolist(), float(scores[best])])
        scores = scores * (agreement <= _SAME_PERSON)
    table = np.array(people).reshape(-1, 5)
    return table[:, :4], table[:, 4]
