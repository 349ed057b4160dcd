"""Textures that explain the avatar: Texformer's layers, and the looks of the 3D view."""

from collections.abc import Callable

import cv2
import numpy as np

from ..avatar.document import Avatar
from ..avatar.trace import TextureTrace
from ..base.arrays import Bytes, Floats, to_bytes
from ..body.charts import load_charts
from ..outfit.texels import Atlas, mean_maps, texels
from ..render.relief import FLAT
from .colours import OUTFIT_COLOURS, PART_COLOURS, ramp

_CLAY = (206, 196, 186)
FLAT_NORMALS = np.full((2, 2, 3), FLAT, np.uint8)
_INFERRED = (150, 80, 235)


def _seen_and_inferred(avatar: Avatar) -> Bytes:
    grey = cv2.cvtColor(avatar.texture, cv2.COLOR_RGB2GRAY)
    tinted = cv2.applyColorMap(grey, to_bytes(np.linspace(0.55, 1.2, 256)[:, None, None] * _INFERRED / 255))
    seen = cv2.resize(avatar.observed, grey.shape) * np.float32(1 / 255)
    return cv2.blendLinear(avatar.texture, tinted, seen, 1 - seen)


def _of_trace(layer: Callable[[TextureTrace], Bytes]) -> Callable[[Avatar], Bytes]:
    return lambda avatar: avatar.trace.in_atlas(layer(avatar.trace))


def _query(trace: TextureTrace) -> Bytes:
    positions: Floats = mean_maps(len(trace.rgb))[0]
    return to_bytes((positions - positions.min(axis=(0, 1))) / np.ptp(positions, axis=(0, 1)))


LAYERS: dict[str, Callable[[Avatar], Bytes]] = {
    "Final texture": lambda avatar: avatar.texture,
    "Seen and inferred": _seen_and_inferred,
    "Normal map": lambda avatar: FLAT_NORMALS if avatar.normal_map is None else avatar.normal_map,
    "Texformer's texture": _of_trace(lambda trace: to_bytes(trace.fused)),
    "RGB prediction": _of_trace(lambda trace: to_bytes(trace.rgb)),
    "Flow": _of_trace(lambda trace: to_bytes(np.dstack([trace.flow, np.full_like(trace.mask, 0.5)]))),
    "Sampled texture": _of_trace(lambda trace: to_bytes(trace.sampled)),
    "Fusion mask": _of_trace(lambda trace: ramp(trace.mask)),
    "Query": _of_trace(_query),
}


def clay() -> Bytes:
    return np.full((2, 2, 3), _CLAY, np.uint8)


def parts(atlas: Atlas) -> Bytes:
    """DensePose's parts on the body, and a colour for each thing worn."""
    layout, worn = texels(512, atlas), np.array([OUTFIT_COLOURS.get(name, _CLAY) for name in atlas.value], np.uint8)
    part = load_charts().part.take(layout.face, mode="clip")
    return np.where(layout.owner[..., None] == 0, PART_COLOURS[part], worn[layout.owner])


def wireframe(uv: Floats, size: int = 2048) -> Bytes:
    """Clay with the edges of these triangles (F, 3, 2)."""
    texture = np.full((size, size, 3), _CLAY, np.uint8)
    cv2.polylines(texture, list(((uv * size - 0.5) * 16).astype(np.int32)), True, (50, 70, 110), 1, cv2.LINE_8, 4)
    return texture
