"""The backbone is frozen, so each picture's features are computed once and kept beside it."""

from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..base.arrays import Array
from ..base.files import replacing
from ..base.progress import Report
from ..networks.backbone import Backbone
from ..networks.devices import fast_precision
from ..networks.download import backbone_file
from ..networks.encoder import FEATURE_LIMIT
from .datasets import Entry
from .examples import cache_path, example_of

_STEP = FEATURE_LIMIT / 127
_STYLE_NOISE = 0.2


class FeatureCache:
    def __init__(self, backbone_folder: str | None, device: torch.device, report: Report) -> None:
        self._folder, self._device, self._report = backbone_folder, device, report

    def stored(self, entry: Entry) -> Array:
        """(rows, columns, FEATURES) in 8 bits."""
        path = cache_path(entry, ".npy")
        if not path.exists():
            picture = example_of(entry).picture
            with torch.no_grad(), torch.autocast(self._device.type, enabled=False), replacing(path) as temporary:
                features = self._backbone(picture[None])[0].float()
                np.save(temporary, (features / _STEP).round().clamp(-127, 127).to(torch.int8).cpu().numpy())
        return np.load(path)

    def restyled(self, entries: list[Entry], rng: np.random.Generator) -> Tensor:
        """Each channel scaled and shifted at random: real photos differ from ours in that way."""
        precision = fast_precision(self._device)
        stored = torch.from_numpy(np.stack([self.stored(entry) for entry in entries])).to(self._device).to(precision)
        noise = rng.normal(0, _STYLE_NOISE, (2, len(entries), 1, 1, stored.shape[-1]))
        shift, scale = torch.from_numpy(noise).to(self._device, precision)
        return stored.mul_((1 + 1.5 * scale) * _STEP).add_(shift)

    @cached_property
    def _backbone(self) -> Backbone:
        path = backbone_file(Path(self._folder) if self._folder else None, self._report)
        return Backbone(path, self._device)
