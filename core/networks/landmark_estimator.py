"""Running the landmark network on close-ups of the face and the hands."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..avatar.landmarks import CLOSE_UPS, Landmarks
from ..avatar.observation import SHOWN, DensePose, Keypoints
from ..base.arrays import Bytes, Floats, to_bytes, unit
from ..body import anatomy
from ..body.anatomy import FACE_KEYPOINTS, KEYPOINTS, POSED_BONES, Material
from ..render.close_up import FACE_DROP, FRAMINGS, CloseUp, for_backbone
from ..render.crop import LABEL_CELLS
from .garments import pixel_channels
from .landmarks import LandmarkNetwork
from .weights import for_inference, weights_file

# Pixels a metre, below which a close-up shows no more than the whole person did.
_LEAST_SCALE = {"face": 70, "hand": 300}
# Metres: the median error that the network must expect, and how far it may stray from the keypoints. A neighbour's
# face or hand may fill the close-up.
_MOST_ERROR = {"face": 0.008, "hand": 0.012}
_MOST_APART = 0.06
_FACING_AWAY = -0.35  # the cosine between the face's front and the camera
_BARE_HAND = 0.002  # square metres of it that must show
_LEAST_KEYPOINT_ERROR = 0.7  # pixels
_HAND_KEYPOINTS = {"wrist": 0, "index_knuckle": 5, "little_knuckle": 17}  # and their landmarks


class LandmarkEstimator:
    def __init__(self, backbone: Callable[[Bytes], Tensor], weights: Path | None, device: torch.device) -> None:
        """`backbone` takes one picture."""
        self._backbone = backbone
        self._network = for_inference(lambda _: LandmarkNetwork(), weights_file("landmarks", weights), device)

    def find(self, photo: Bytes, close_up: CloseUp, kind: str) -> Landmarks:
        picture, tokens = close_up.cut(photo, FRAMINGS[kind].pixels), FRAMINGS[kind].tokens
        features = self._backbone(for_backbone(picture)).float()
        output = self._network[kind](features, torch.from_numpy(pixel_channels(picture))[None].to(features.device))
        points, error = (each[0].cpu().double().numpy() / tokens for each in (output.points, output.error))
        points = np.column_stack([close_up.to_photo(points[:, :2]), close_up.side * points[:, 2]])
        garments = to_bytes(output.garment[0].softmax(dim=0).permute(1, 2, 0).cpu().numpy())
        return Landmarks(close_up, points, close_up.side * error, np.ascontiguousarray(garments))

    def refine(
        self, photo: Bytes, keypoints: Keypoints, dense: DensePose, scale: float, hands: bool = True
    ) -> Keypoints:
        """With the close-ups that are worth a look, and their keypoints from those. `scale` is in pixels a metre."""
        looks = {"face": (_on_face(keypoints, scale), FACE_KEYPOINTS, list(range(-len(FACE_KEYPOINTS), 0)))}
        for side in ("left", "right") if hands else ():
            own = [KEYPOINTS.index(f"{side}_{name}") for name in _HAND_KEYPOINTS]
            close_up = _on_hand(keypoints, own, dense, scale, mirrored=side == "right")
            looks[f"{side}_hand"] = close_up, own, list(_HAND_KEYPOINTS.values())
        points, error, close_ups = keypoints.points.copy(), keypoints.error.copy(), {}
        for name, (close_up, own, theirs) in looks.items():
            if close_up is None or scale < _LEAST_SCALE[kind := CLOSE_UPS[name]]:
                continue
            found = self.find(photo, close_up, kind)
            apart = np.linalg.norm(found.points[theirs, :2] - points[own], axis=1).mean()
            if apart < _MOST_APART * scale and np.median(found.error[:, 0]) < _MOST_ERROR[kind] * scale:
                close_ups[name], points[own] = found, found.points[theirs, :2]
                error[own] = np.minimum(error[own], np.maximum(2 * found.error[theirs, 0], _LEAST_KEYPOINT_ERROR))
        return replace(keypoints, points=points, error=error, close_ups=close_ups)


def _on_face(keypoints: Keypoints, scale: float) -> CloseUp | None:
    head = keypoints.rotations[POSED_BONES.index("head")]
    if keypoints.confidence[:5].mean() < SHOWN or head[2, 2] < _FACING_AWAY:
        return None
    up = head[:2, 1] * (1, -1)
    return CloseUp.of(keypoints.points[:5].mean(axis=0) - FACE_DROP * scale * up, up, FRAMINGS["face"].metres * scale)


def _on_hand(keypoints: Keypoints, own: list[int], dense: DensePose, scale: float, mirrored: bool) -> CloseUp | None:
    wrist, knuckles = keypoints.points[own[0]], keypoints.points[own[1:]].mean(axis=0)
    bare = np.argwhere(np.isin(dense.part, anatomy.HANDS) & (dense.visible_material == Material.SKIN))[:, ::-1]
    pixels = dense.crop.to_photo((bare + 0.5) / LABEL_CELLS)
    near = (np.linalg.norm(pixels - knuckles, axis=1) < FRAMINGS["hand"].metres / 2 * scale).sum()
    if keypoints.in_frame[own].min() < 0.5 or near * (dense.crop.token / LABEL_CELLS / scale) ** 2 < _BARE_HAND:
        return None
    forearm: Floats = unit(wrist - keypoints.points[own[0] - 2])  # steadies a hand that points at the camera
    return CloseUp.of(knuckles, knuckles - wrist + 0.02 * scale * forearm, FRAMINGS["hand"].metres * scale, mirrored)
