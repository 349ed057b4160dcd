"""The soft shadows of one distant light: on a mesh's own vertices, and on the floor."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, Ints, compiled, smoothstep, to_bytes, unit
from .raster import Raster

FLOOR_RADIUS, FLOOR_SIZE = 1.5, 128  # metres round the origin, and the pixels a side of its shadow
_ACROSS, _MARGIN = 176, 4  # pixels of the shadow map's longer side, and round it
_FAR = 100.0  # metres to the light, from where the rasteriser's perspective is slight
_STAND_OFF, _PENUMBRA = 0.014, 0.04  # metres: of a vertex along its normal, and behind what shades it fully
_SHARP_WITHIN, _FADES_WITHIN = 0.5, 2.6  # metres from what casts it
_CONTACT = 0.09  # metres above the floor, within which a surface keeps all light from it


@dataclass(frozen=True, eq=False)
class Shadows:
    lit: Floats  # (V,) the share of the light that reaches each vertex
    floor: Bytes  # (FLOOR_SIZE, FLOOR_SIZE) 255 in full shadow; columns run along X and rows along Z


def cast_shadows(vertices: Floats, normals: Floats, faces: Ints, towards_light: Floats) -> Shadows:
    across = unit(np.cross((0, 1, 0), towards_light))
    axes = np.stack([across, np.cross(towards_light, across), -towards_light]).astype(np.float32)
    seen = axes @ vertices.T
    low, extent = seen.min(axis=1), np.ptp(seen[:2], axis=1)
    scale = np.array([*[_ACROSS / max(extent.max(), 1e-3)] * 2, 1], np.float32)
    to_map, shift = axes.T * scale, np.array([_MARGIN, _MARGIN, _FAR], np.float32) - low * scale
    width, height = (extent * scale[:2] + 2 * _MARGIN).astype(int).tolist()
    points = vertices.astype(np.float32) @ to_map + shift
    depth = Raster((width, height)).draw(points, faces).depth
    lit = _lit(points + normals.astype(np.float32) @ (to_map * np.float32(_STAND_OFF)), depth, _PENUMBRA)
    return Shadows(lit, to_bytes(np.maximum(_on_floor(depth, to_map, shift), _under(vertices))))


def _on_floor(depth: Floats, to_map: Floats, shift: Floats) -> Floats:
    """Sharp at the feet, and softer and fainter with the distance from what casts it."""
    line = ((np.arange(FLOOR_SIZE, dtype=np.float32) + 0.5) * 2 / FLOOR_SIZE - 1) * FLOOR_RADIUS
    x, y, far = (line * to_map[0, k] + line[:, None] * to_map[2, k] + shift[k] for k in range(3))
    gap = far - cv2.remap(depth, x - 0.5, y - 0.5, cv2.INTER_NEAREST, borderValue=1e9)
    shadow, near = (gap > 0) * smoothstep(_FADES_WITHIN, 0, gap), smoothstep(_SHARP_WITHIN, 0, gap)
    return cv2.GaussianBlur(shadow * near, (0, 0), 0.7) + cv2.GaussianBlur(shadow * (1 - near), (0, 0), 1.8)


def _under(vertices: Floats) -> Floats:
    low = vertices[vertices[:, 1] < _CONTACT]
    columns, rows = ((low[:, ::2] / FLOOR_RADIUS + 1) * FLOOR_SIZE / 2).clip(0, FLOOR_SIZE - 1).astype(int).T
    touched = np.zeros((FLOOR_SIZE, FLOOR_SIZE), np.float32)
    np.maximum.at(touched, (rows, columns), smoothstep(_CONTACT, 0, low[:, 1]).astype(np.float32))
    return 1.4 * cv2.GaussianBlur(touched, (0, 0), 1.5)


@compiled
def _lit(points: Floats, depth: Floats, penumbra: float) -> Floats:
    """Percentage-closer filtering, with a tent over 4 x 4 pixels."""
    height, width = depth.shape
    lit = np.empty(len(points), np.float32)
    for n in range(len(points)):
        x, y = min(max(points[n, 0] - 0.5, 1), width - 2.001), min(max(points[n, 1] - 0.5, 1), height - 2.001)
        shaded = 0.0
        for row in range(int(y) - 1, int(y) + 3):
            for column in range(int(x) - 1, int(x) + 3):
                behind = min(max((points[n, 2] - depth[row, column]) / penumbra, 0), 1)
                shaded += (2 - abs(row - y)) * (2 - abs(column - x)) * behind
        lit[n] = 1 - shaded / 16
    return lit
