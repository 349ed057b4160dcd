"""The far side of a turned face, borrowed from its near side."""

from functools import cache

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, Ints, smoothstep
from ..body.anatomy import Material
from ..body.model import load_body
from ..outfit.texels import mean_maps

_HEAD_ISLAND_LEFT = 0.7  # u; the face lies to the right of this, and is symmetric about a level line


def mirror_face(base: Bytes, seen: Bytes, trust: Floats, materials: Bytes) -> Bytes:
    """`base` with the mirror image of the face in `seen` laid over it, as far as that was trusted."""
    rows, left, face = _face(len(base))
    bare = cv2.resize(cv2.blur((materials != Material.HAIR).astype(np.float32), (5, 5)), base.shape[:2])[:, left:]
    share, result = face * trust[rows, left:] * bare, base.copy()
    result[:, left:] = cv2.blendLinear(seen[rows, left:], base[:, left:], share, 1 - share)
    return result


def less_far_cheek(trust: Floats, facing: Floats, materials: Bytes) -> Floats:
    """A cheek seen edge on is streaks, so it gives way wherever its mirror image faces the camera better."""
    (rows, left, face), result = _face(len(trust)), trust.copy()
    own, twin = facing[:, left:], facing[rows, left:]
    better = smoothstep(0.62, 0.35, own) * smoothstep(0.1, 0.3, twin - own) * trust[rows, left:]
    result[:, left:] *= 1 - face * better * (materials[:, left:] != Material.HAIR)
    return result


@cache
def _face(size: int) -> tuple[Ints, int, Floats]:
    """Each row's mirror row, the first column, and how much each texel from there on is face."""
    body, left = load_body(), int(_HEAD_ISLAND_LEFT * size)
    corners = body.mean_vertices[body.faces]
    nose_ridge = (abs(corners[..., 0]) < 1e-4) & (corners[..., 1] > 1.56) & (corners[..., 2] > 0.15)
    rows = np.clip(round(2 * size * float(body.uv[nose_ridge, 1].mean())) - 1 - np.arange(size), 0, size - 1)
    _, y, z = np.moveaxis(mean_maps(size)[0][:, left:], -1, 0)
    face = smoothstep(1.47, 1.5, y) * smoothstep(0.05, 0.085, z)
    return rows, left, (face * face[rows]).astype(np.float32)
