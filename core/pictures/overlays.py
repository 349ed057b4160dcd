"""What can be laid over the photo. Each overlay is RGBA and covers the dense pose's crop."""

from collections.abc import Callable

import cv2
import numpy as np

from ..avatar.document import Avatar
from ..avatar.observation import SHOWN, DensePose
from ..base.arrays import Array, Bools, Bytes, Floats, to_bytes
from ..body.anatomy import LIMBS
from ..render.crop import LABEL_CELLS
from .colours import PART_COLOURS, ramp, with_alpha

_ZOOM = 4
_CELLS = _ZOOM * LABEL_CELLS
_CONTOURS = 8  # lines across each chart
_ACCENT = (60, 200, 255)


def _enlarged(values: Array, flags: int = cv2.INTER_NEAREST) -> Array:
    return cv2.resize(values, None, fx=_ZOOM, fy=_ZOOM, interpolation=flags)


def _visible(dense: DensePose) -> Bools:
    return _enlarged(dense.visibility, cv2.INTER_LINEAR) > 0.5


def _smooth_parts(dense: DensePose) -> Bytes:
    return cv2.medianBlur(_enlarged(dense.part), 2 * _ZOOM - 1)


def _on_person(colours: Callable[[DensePose], Bytes]) -> Callable[[Avatar], Bytes]:
    def overlay(avatar: Avatar) -> Bytes:
        dense = avatar.observations[0].dense_pose
        return with_alpha(colours(dense), _visible(dense))

    return overlay


def _hidden_parts(avatar: Avatar) -> Bytes:
    dense = avatar.observations[0].dense_pose
    parts = _smooth_parts(dense)
    return with_alpha(PART_COLOURS[parts], np.where(_visible(dense), 0.2, 1) * (parts > 0))


def _contours(avatar: Avatar) -> Bytes:
    dense = avatar.observations[0].dense_pose
    bands = (_enlarged(dense.uv, cv2.INTER_LINEAR) * _CONTOURS).astype(np.uint8)
    crossed = cv2.morphologyEx(bands, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    # U and V jump where parts meet, which would draw every line at once.
    at_border = cv2.morphologyEx(_enlarged(dense.part), cv2.MORPH_GRADIENT, np.ones((_ZOOM + 2,) * 2, np.uint8)) > 0
    colours = np.where(crossed[..., :1], (255, 220, 60), _ACCENT)
    return with_alpha(colours, crossed.any(axis=2) & ~at_border & _visible(dense))


def _lines(avatar: Avatar, lines: Floats, thickness: int, zoom: int = 1) -> Bytes:
    """Closed lines (N, corners, 2) in the photo's pixels."""
    crop = avatar.observations[0].dense_pose.crop
    alpha = np.zeros(np.multiply(crop.grid, _CELLS * zoom), np.uint8)
    points = np.clip((crop.to_tokens(lines) * _CELLS * zoom - 0.5) * 16, -1e6, 1e6).astype(np.int32)
    cv2.polylines(alpha, list(points), True, (255,), thickness, cv2.LINE_AA if thickness > 1 else cv2.LINE_8, 4)
    return cv2.merge([*(np.full_like(alpha, value) for value in _ACCENT), alpha])


def _skeleton(avatar: Avatar) -> Bytes:
    keypoints, limbs = avatar.observations[0].keypoints, np.array(LIMBS)
    return _lines(avatar, keypoints.points[limbs[(keypoints.confidence[limbs] > SHOWN).all(axis=1)]], 3)


def _mesh(avatar: Avatar) -> Bytes:
    surface = avatar.estimate.surface
    corners = avatar.observations[0].camera.project(surface.vertices)[surface.faces, :2]
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return _lines(avatar, corners[first[:, 0] * second[:, 1] < first[:, 1] * second[:, 0]], 1, zoom=2)


OVERLAYS: dict[str, Callable[[Avatar], Bytes]] = {
    "No overlay": lambda _: np.zeros((1, 1, 4), np.uint8),
    "Parts": _on_person(lambda dense: PART_COLOURS[_smooth_parts(dense)]),
    "U": _on_person(lambda dense: _enlarged(ramp(dense.uv[..., 0]))),
    "V": _on_person(lambda dense: _enlarged(ramp(dense.uv[..., 1]))),
    "IUV colour": _on_person(lambda dense: _enlarged(to_bytes(np.dstack([dense.uv[..., ::-1], dense.part / 24])))),
    "UV contours": _contours,
    "Keypoints": _skeleton,
    "Mask": _on_person(lambda _: np.array(_ACCENT)),
    "Hidden parts": _hidden_parts,
    "Fitted mesh": _mesh,
}
