"""The backbone is frozen, so its features are computed once and kept beside the pictures."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..devices import fast_precision
from ..formats.files import replacing
from ..pose.backbone import Backbone
from ..pose.download import backbone_file
from ..pose.encoder import FEATURE_LIMIT
from ..progress import Progress, Report
from ..synth.example import Example

_STEP = FEATURE_LIMIT / 127
_STYLE_NOISE = 0.2


def feature_path(example: Path) -> Path:
    return example.parent.parent / "features" / f"{example.stem}.npy"


def cache_features(examples: list[Path], backbone_folder: Path | None, device: torch.device, report: Report) -> None:
    backbone = None
    for done, path in enumerate(examples):
        if feature_path(path).exists():
            continue
        if backbone is None:
            precision = fast_precision(device)
            backbone = Backbone(backbone_file(backbone_folder, report)).to(device, precision)
            feature_path(path).parent.mkdir(exist_ok=True)
        with torch.inference_mode(), replacing(feature_path(path)) as temporary:
            features = backbone(Example.load(path).picture[None])[0].float()
            np.save(temporary, (features / _STEP).round().clamp(-127, 127).to(torch.int8).cpu().numpy())
        report(Progress("Computing backbone features", (done + 1) / len(examples)))


def restyled_features(examples: list[Path], chance: np.random.Generator, device: torch.device) -> Tensor:
    """The examples' features, each channel scaled and shifted at random: real photos differ from ours in that way."""
    precision = fast_precision(device)
    stored = torch.from_numpy(np.stack([np.load(feature_path(path)) for path in examples])).to(device).to(precision)
    noise = chance.normal(0, _STYLE_NOISE, (2, len(examples), 1, 1, stored.shape[-1]))
    shift, scale = torch.from_numpy(noise).to(device, precision)
    return stored.mul_((1 + 1.5 * scale) * _STEP).add_(shift)
