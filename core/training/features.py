"""The backbone is frozen, so each picture's features are computed once and kept beside it."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..base.arrays import Bytes
from ..base.files import replacing
from ..base.progress import Report
from ..formats.versions import FEATURE_CACHE
from ..networks.backbone import Backbone
from ..networks.devices import fast_precision
from ..networks.download import backbone_file
from ..networks.encoder import FEATURE_LIMIT
from .datasets import Entry
from .examples import cache_path, example_of
from .task import Arrays, Batch

_STEP = FEATURE_LIMIT / 127
_STYLE_NOISE = 0.2
_SUFFIX = ".npy" if FEATURE_CACHE.version == 1 else f".v{FEATURE_CACHE.version}.npy"


class FeatureCache:
    def __init__(self, backbone_folder: str | None, device: torch.device, report: Report) -> None:
        self._folder, self._device, self._report = backbone_folder, device, report

    def compute_missing(
        self, entries: list[Entry], picture_of: Callable[[Entry], Bytes] = lambda entry: example_of(entry).picture
    ) -> None:
        """Each is (rows, columns, FEATURES) in 8 bits."""
        for entry in entries:
            if not (path := cache_path(entry, _SUFFIX)).exists():
                picture = picture_of(entry)
                path.parent.mkdir(parents=True, exist_ok=True)
                with torch.no_grad(), replacing(path) as temporary:
                    features = self._backbone(picture[None])[0].float()
                    np.save(temporary, (features / _STEP).round().clamp(-127, 127).to(torch.int8).cpu().numpy())

    @cached_property
    def _backbone(self) -> Backbone:
        path = backbone_file(Path(self._folder) if self._folder else None, self._report)
        return Backbone(path, self._device)


def cached_features(entries: list[Entry], rng: np.random.Generator) -> Arrays:
    """Still in 8 bits, with a random shift and scale for each channel: real photos differ from ours in that way."""
    features = np.stack([np.load(cache_path(entry, _SUFFIX)) for entry in entries])
    shift, scale = rng.normal(0, _STYLE_NOISE, (2, len(entries), 1, 1, features.shape[-1]))
    return {"features": features, "feature_shift": shift, "feature_scale": scale}


def plain_features(entry: Entry) -> Tensor:
    """One picture's, from the cache."""
    return torch.from_numpy(np.load(cache_path(entry, _SUFFIX))) * _STEP


def restyled(batch: Batch) -> Tensor:
    """The features of a batch that holds `cached_features`, as a network takes them."""
    precision = fast_precision(batch["features"].device)
    features, shift, scale = (batch[name].to(precision) for name in ("features", "feature_shift", "feature_scale"))
    return features.mul_((1 + 1.5 * scale) * _STEP).add_(shift)
