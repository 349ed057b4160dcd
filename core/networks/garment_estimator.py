"""Running the garment network on a person's crop."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from ..avatar.observation import DensePose, GarmentMaps
from ..base.arrays import Floats
from ..body.anatomy import Garment
from ..render.crop import GARMENT_CELLS
from .garments import GarmentNetwork, pixel_channels
from .pose_estimator import EncodedCrop
from .weights import for_inference, weights_file

_SUREST = 0.02  # the least probability that the dense pose's mask is wrong at a pixel


class GarmentEstimator:
    def __init__(self, weights: Path | None, device: torch.device) -> None:
        self._network = for_inference(lambda _: GarmentNetwork(), weights_file("garments", weights), device)

    def find(self, encoded: EncodedCrop, dense: DensePose) -> GarmentMaps:
        """`dense` must cover the same crop. It has seen the keypoints, so it has a say in which person is meant."""
        crop, features = encoded.crop, encoded.features
        pixels = torch.from_numpy(pixel_channels(crop.cut(encoded.photo, GARMENT_CELLS)))[None].to(features.device)
        output, cuts, styles = self._network(features, encoded.box_in_tokens, pixels)
        logits, normal, shading = (
            each[0].permute(1, 2, 0) for each in (output.label, functional.normalize(output.normal), output.shading)
        )
        best, worn = (each.cpu().numpy() for each in logits[..., 1:].max(dim=-1))
        odds = (
            best - logits[..., Garment.NONE].cpu().numpy() + _log_odds(cv2.resize(dense.visibility, best.shape[::-1]))
        )
        person = (odds > 0) & crop.on_photo(encoded.photo, GARMENT_CELLS)
        light = shading[..., 0].cpu().numpy()
        return GarmentMaps(
            label=((worn + 1) * person).astype(np.uint8),
            normal=np.where(person[..., None], normal.cpu().numpy(), np.array([0, 0, 1], np.float32)),
            shading=(light - light[person].sum() / max(int(person.sum()), 1)) * person,
            cuts=cuts[0].cpu().numpy(),
            styles=styles[0].sigmoid().cpu().numpy(),
        )


def _log_odds(probability: Floats) -> Floats:
    probability = probability.clip(_SUREST, 1 - _SUREST)
    return np.log(probability / (1 - probability))
