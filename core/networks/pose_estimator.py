"""Running the people, keypoint and dense-pose networks on photos."""

from copy import copy
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor

from ..avatar.observation import SHOWN, DensePose, Keypoints
from ..base.arrays import Array, Bools, Bytes, Floats
from ..body.anatomy import Material
from ..body.charts import converted
from ..render.crop import LABEL_CELLS, SCENE_GRIDS, Crop
from ..render.turns import turn_picture
from .backbone import Backbone
from .batching import one_by_one
from .dense_pose import DensePoseNetwork, every_point, with_keypoint_image
from .keypoints import KeypointNetwork
from .people import PERSON_SCORE, People, PeopleNetwork, merge_votes
from .transultra import dense_pose_network
from .weights import for_inference, weights_file

_KEYPOINT_ERROR = 0.25  # tokens


@dataclass(frozen=True, eq=False)
class EncodedCrop:
    """The backbone's view of one box in a photo."""

    photo: Bytes
    box: Floats
    crop: Crop
    features: Tensor

    @property
    def box_in_tokens(self) -> Tensor:
        return torch.from_numpy(self.crop.box_in_tokens(self.box)).float()[None].to(self.features.device)


def load_heads(weights: Path | None, device: torch.device) -> tuple[PeopleNetwork, KeypointNetwork, DensePoseNetwork]:
    return (
        for_inference(lambda _: PeopleNetwork(), weights_file("people", weights), device),
        for_inference(lambda _: KeypointNetwork(), weights_file("keypoints", weights), device),
        for_inference(dense_pose_network, weights_file("dense-pose", weights), device),
    )


class PoseEstimator:
    _surface_stride = 1

    def __init__(self, backbone: Path, weights: Path | None, device: torch.device) -> None:
        self.backbone = one_by_one(Backbone(backbone, device), device)
        self._people, self._keypoints, self._transultra = load_heads(weights, device)

    def coarse(self) -> "PoseEstimator":
        """A faster one, which finds parts, U, V and depth once for four pixels. That is enough to fit a body."""
        other = copy(self)
        other._surface_stride = 2
        return other

    def encode(self, photo: Bytes, box: Floats, crop: Crop | None = None) -> EncodedCrop:
        crop = crop or Crop.around(box)
        return EncodedCrop(photo, box, crop, self.backbone(crop.cut(photo)).float())

    def find_people(self, photo: Bytes, window: Floats | None = None) -> People:
        """In the whole photo, or in a window (x, y, w, h) of it, which shows small people larger."""
        size = np.array(photo.shape[1::-1], float)
        window = np.array([0, 0, *size]) if window is None else window
        encoded = self.encode(photo, window, Crop.around(window, SCENE_GRIDS, 1))
        logits, votes = self._people(encoded.features)
        boxes, scores = merge_votes(logits[0], votes[0], PERSON_SCORE)
        low, high = (
            np.clip(encoded.crop.to_photo(corner), 0, size) for corner in (boxes[:, :2], boxes[:, :2] + boxes[:, 2:])
        )
        return People(np.hstack([low, high - low]), scores).by_prominence(size)

    def person_similarity(self, encoded: EncodedCrop, dense: DensePose, turns: int = 0) -> float:
        """How like a person is the thing that `dense` outlines. Turning its crop first costs a pass of the backbone."""
        covered = cv2.resize(dense.visibility, encoded.crop.grid[::-1], interpolation=cv2.INTER_AREA) > 0.5
        features = self.backbone(turn_picture(encoded.crop.cut(encoded.photo), turns)) if turns else encoded.features
        return self._people.prototypes(features[0][torch.from_numpy(np.rot90(covered, turns).copy())].float())

    def find_keypoints(self, encoded: EncodedCrop) -> Keypoints:
        output = self._keypoints(encoded.features, encoded.box_in_tokens)
        in_frame = _array(output.in_frame.sigmoid())
        left, _, right = np.linalg.svd(_array(output.axes))
        left[..., 2] *= np.sign(np.linalg.det(left @ right))[:, None]
        rotations = left @ right
        return Keypoints(
            points=encoded.crop.to_photo(_array(output.points)),
            confidence=in_frame * _array(output.sharpness),
            in_frame=in_frame,
            error=np.full(len(in_frame), _KEYPOINT_ERROR * encoded.crop.token),
            corrected=np.zeros(len(in_frame), bool),
            depth=_array(output.depth),
            rotations=rotations[:-1],
            up=rotations[-1, :, 1],
            build=_array(output.build),
            traits=_array(output.traits),
        )

    def find_dense_pose(self, encoded: EncodedCrop, keypoints: Keypoints) -> DensePose:
        return self.dense_pose_with(encoded, keypoints.points, keypoints.confidence > SHOWN)[0]

    def dense_pose_with(self, encoded: EncodedCrop, points: Floats, shown: Bools) -> tuple[DensePose, float]:
        """Given the keypoints' pixels. Also how sure the network is of the parts, from 0 to 1."""
        crop, cells = encoded.crop, self._transultra.cells
        channels = torch.from_numpy(
            with_keypoint_image(crop.cut(encoded.photo, cells), cells, crop.to_tokens(points), shown)
        )
        stride = self._surface_stride
        size = crop.grid[0] * LABEL_CELLS // stride, crop.grid[1] * LABEL_CELLS // stride
        logits, surface = self._transultra(
            encoded.features,
            encoded.box_in_tokens,
            channels[None].to(encoded.features.device),
            every_point(size, encoded.features),
        )
        visibility = 1 - logits.softmax(dim=1)[:, Material.NONE]
        visibility = _array(visibility).astype(np.float32) * crop.on_photo(encoded.photo, LABEL_CELLS)
        visibility *= _main_pieces(visibility)
        seen = visibility[::stride, ::stride] > 0.5
        surface.part[0, torch.from_numpy(seen).flatten(), 0] = -torch.inf  # what is seen is on some part
        part = surface.part.argmax(dim=-1)
        sure = surface.part[part > 0][::7].softmax(dim=-1).amax(dim=-1)
        uv = _array(surface.uv_of(part).clamp(0, 1)).reshape(*size, 2).astype(np.float32)
        parts, uv = converted(_array(part).reshape(size).astype(np.uint8), uv, int(self._transultra.charts))
        depth = _array(surface.depth).reshape(size).astype(np.float32)
        dense = DensePose(
            crop=crop,
            visibility=visibility,
            material=_array(logits[:, 1:].argmax(dim=1) + 1).astype(np.uint8),
            part=_repeated(parts, stride),
            uv=_repeated(uv, stride),
            depth=_repeated(depth, stride),
        )
        return dense, float(sure.sum()) / max(len(sure), 1)


def _array(batch_of_one: Tensor) -> Floats:
    return batch_of_one[0].cpu().double().numpy()


def _repeated(cells: Array, times: int) -> Array:
    return cells.repeat(times, axis=0).repeat(times, axis=1)


def _main_pieces(visibility: Floats) -> Bytes:
    """1 on and round the pieces of the mask that are more than specks."""
    _, piece, statistics, _ = cv2.connectedComponentsWithStats((visibility > 0.5).astype(np.uint8))
    areas = statistics[:, cv2.CC_STAT_AREA] * (np.arange(len(statistics)) > 0)
    return cv2.dilate((areas > 0.012 * areas.sum())[piece].astype(np.uint8), np.ones((5, 5), np.uint8))
