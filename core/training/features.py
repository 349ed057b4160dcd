"""Training on the frozen backbone's features.

On a processor the backbone costs more than the rest of a step, so each picture's features are computed once and kept
beside it. With `--augment`, which a graphics card has by default, every step has new pictures and runs the backbone.
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import torch

from ..base.arrays import Bytes
from ..base.files import replacing
from ..formats.versions import FEATURE_CACHE
from ..networks.backbone import FEATURES, Backbone
from ..networks.devices import fast_precision
from ..networks.download import backbone_file
from ..networks.encoder import FEATURE_LIMIT
from ..synth.rng import Rng
from .datasets import Entry
from .examples import cache_path, example_of, framing
from .task import Arrays, Batch, Task

_STEP = FEATURE_LIMIT / 127
_STYLE_NOISE = 0.2
_ROUNDING_NOISE = 0.12  # by which the 8-bit backbone that users' processors run differs from a card's
_WIDE_WEIGHT = 5  # how much oftener the people network sees a whole scene than a crop
_SUFFIX = ".npy" if FEATURE_CACHE.version == 1 else f".v{FEATURE_CACHE.version}.npy"


class FeatureTask(Task):
    """Its `batch` includes `backbone_inputs`, and its `losses` find `features` (batch, rows, columns, FEATURES)."""

    def pick(self, rng: Rng, count: int, validating: bool = False) -> list[Entry]:
        """Pictures that share a grid."""
        groups = self._groups[validating]
        group = groups[rng.weighted({n: len(g) * (_WIDE_WEIGHT if g[0].wide else 1) for n, g in enumerate(groups)})]
        return [rng.pick(group) for _ in range(count)]

    def kind_of(self, entry: Entry) -> object:
        """What the pictures of one batch have in common."""
        return framing(entry)[0].grid

    def picture_of(self, entry: Entry) -> Bytes:
        """As the backbone sees it."""
        return example_of(entry).picture

    def prepare(self, picked: list[Entry]) -> None:
        for entry in () if self.augments else picked:
            if not (path := cache_path(entry, _SUFFIX)).exists():
                picture = self.picture_of(entry)
                path.parent.mkdir(parents=True, exist_ok=True)
                with torch.no_grad(), replacing(path) as temporary:
                    features = self._backbone(picture[None])[0].float()
                    np.save(temporary, (features / _STEP).round().clamp(-127, 127).to(torch.int8).cpu().numpy())

    def backbone_inputs(self, picked: list[Entry], pictures: Iterable[Bytes], rng: Rng) -> Arrays:
        """The augmented pictures, or else the cached features, in which case `pictures` is not read.

        Each channel gets a random shift and scale: real photos differ from ours in that way.
        """
        shift, scale = rng.normal(0, _STYLE_NOISE, (2, len(picked), 1, 1, FEATURES))
        style = {"feature_shift": shift, "feature_scale": scale}
        if self.augments:
            return style | {"pictures": np.stack(list(pictures))}
        return style | {"features": np.stack([np.load(cache_path(entry, _SUFFIX)) for entry in picked])}

    @torch.no_grad()
    def completed(self, batch: Batch) -> Batch:
        if "feature_shift" not in batch:
            return batch
        precision = fast_precision(self.device)
        features = self._backbone(batch["pictures"]) / _STEP if "pictures" in batch else batch["features"]
        shift, scale = (batch[name].to(precision) for name in ("feature_shift", "feature_scale"))
        features = features.to(precision).mul_((1 + 1.5 * scale) * _STEP).add_(shift)
        if features.is_cuda:
            features.add_(torch.randn_like(features), alpha=_ROUNDING_NOISE)
        return batch | {"features": features}

    @cached_property
    def _backbone(self) -> Backbone:
        folder = self.config.backbone
        return Backbone(backbone_file(Path(folder) if folder else None, self.report), self.device)

    @cached_property
    def _groups(self) -> list[list[list[Entry]]]:
        by_grid: list[dict[object, list[Entry]]] = [defaultdict(list), defaultdict(list)]
        for groups, split in zip(by_grid, (self.training, self.validation), strict=True):
            for entry in split:
                groups[self.kind_of(entry)].append(entry)
        return [list(groups.values()) for groups in by_grid]
