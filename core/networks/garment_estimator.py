"""Running the garment network on a person's crop."""

from pathlib import Path

import cv2
import numpy as np
import torch
from torch.nn import functional

from ..avatar.observation import DensePose, GarmentMaps
from ..base.arrays import Floats, Ints
from ..body.anatomy import Garment, Material
from ..render.crop import GARMENT_CELLS
from .garments import GarmentNetwork, pixel_channels
from .pose_estimator import EncodedCrop
from .weights import for_inference, weights_file

_SUREST = 0.02  # the least probability that the dense pose's mask is wrong at a pixel
_SECOND_OPINION = 1.0  # added to the logits of the garments that its material allows
_CLOTH = np.array([Garment.TOP, Garment.OUTER, Garment.TROUSERS, Garment.SKIRT])
_AGREES = np.zeros((len(Material), len(_CLOTH)), np.float32)
_AGREES[[Material.TOP, Material.TROUSERS, Material.SKIRT]] = (1, 1, 0, 0), (0, 0, 1, 0), (0, 1, 0, 1)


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
        worn = _with_second_opinion(worn + 1, logits.cpu().numpy(), dense)
        odds = (
            best - logits[..., Garment.NONE].cpu().numpy() + _log_odds(cv2.resize(dense.visibility, best.shape[::-1]))
        )
        person = (odds > 0) & crop.on_photo(encoded.photo, GARMENT_CELLS)
        light = shading[..., 0].cpu().numpy()
        return GarmentMaps(
            label=(worn * person).astype(np.uint8),
            normal=np.where(person[..., None], normal.cpu().numpy(), np.array([0, 0, 1], np.float32)),
            shading=(light - light[person].sum() / max(int(person.sum()), 1)) * person,
            cuts=cuts[0].cpu().numpy(),
            styles=styles[0].sigmoid().cpu().numpy(),
        )


def _with_second_opinion(worn: Ints, logits: Floats, dense: DensePose) -> Ints:
    """Which garment a pixel of cloth is. Where the network wavers, as on black, TransUltra's material decides."""
    cloth = np.isin(worn, _CLOTH)
    material = cv2.resize(dense.visible_material, worn.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)[cloth]
    worn[cloth] = _CLOTH[(logits[cloth][:, _CLOTH] + _SECOND_OPINION * _AGREES[material]).argmax(axis=1)]
    return worn


def _log_odds(probability: Floats) -> Floats:
    probability = probability.clip(_SUREST, 1 - _SUREST)
    return np.log(probability / (1 - probability))
