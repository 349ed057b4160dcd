"""Textures that explain the avatar: Texformer's layers, and the looks of the 3D view."""

from collections.abc import Callable

import cv2
import numpy as np

from ..avatar.document import Avatar
from ..avatar.surface import layout_for
from ..base.arrays import Bytes, Floats, to_bytes
from ..body.model import load_body
from ..outfit import skirt
from ..outfit.texels import mean_maps, texels
from .colours import PART_COLOURS, SKIRT_COLOUR, ramp

_CLAY = (206, 196, 186)
_INFERRED = (150, 80, 235)


def _seen_and_inferred(avatar: Avatar) -> Bytes:
    grey = cv2.cvtColor(avatar.texture, cv2.COLOR_RGB2GRAY)
    tinted = cv2.applyColorMap(grey, to_bytes(np.linspace(0.55, 1.2, 256)[:, None, None] * _INFERRED / 255))
    seen = cv2.resize(avatar.observed, grey.shape) * np.float32(1 / 255)
    return cv2.blendLinear(avatar.texture, tinted, seen, 1 - seen)


def _query(avatar: Avatar) -> Bytes:
    positions: Floats = mean_maps(len(avatar.trace.rgb))[0]
    return to_bytes((positions - positions.min(axis=(0, 1))) / np.ptp(positions, axis=(0, 1)))


LAYERS: dict[str, Callable[[Avatar], Bytes]] = {
    "Final texture": lambda avatar: avatar.texture,
    "Seen and inferred": _seen_and_inferred,
    "Texformer's texture": lambda avatar: to_bytes(avatar.trace.fused),
    "RGB prediction": lambda avatar: to_bytes(avatar.trace.rgb),
    "Flow": lambda avatar: to_bytes(np.dstack([avatar.trace.flow, np.full_like(avatar.trace.mask, 0.5)])),
    "Sampled texture": lambda avatar: to_bytes(avatar.trace.sampled),
    "Fusion mask": lambda avatar: ramp(avatar.trace.mask),
    "Query": _query,
}


def clay() -> Bytes:
    return np.full((2, 2, 3), _CLAY, np.uint8)


def parts() -> Bytes:
    colours = np.vstack(
        [PART_COLOURS[load_body().part], np.tile(np.array(SKIRT_COLOUR, np.uint8), (len(skirt.faces()), 1))]
    )
    return colours.take(texels(512).face, axis=0)


def wireframe(hem: float, size: int = 2048) -> Bytes:
    """Clay with the edges of the triangles, for a skirt to `hem`."""
    uv = layout_for(hem)[1]
    texture = np.full((size, size, 3), _CLAY, np.uint8)
    cv2.polylines(texture, list(((uv * size - 0.5) * 16).astype(np.int32)), True, (50, 70, 110), 1, cv2.LINE_8, 4)
    return texture
