"""Hair's soft edge: gaps between its strands, as a cut-out over the atlas."""

from functools import lru_cache

import cv2
import numpy as np

from ..base.arrays import Bytes, smoothstep, to_bytes
from .panels import panels_of
from .parts import CROWN, Part

SIZE = 2048  # texels a side
_FRAYED = 0.008, 0.04  # metres from the edge within which strands part: at the roots, and at hanging ends


@lru_cache(maxsize=2)
def hair_opacity(edges: tuple[tuple[str, float], ...]) -> Bytes:
    """(SIZE, SIZE) for hair with these `Part.edges`: 255 but for the gaps."""
    hair, opacity = Part("hair", dict(edges)), np.full((SIZE, SIZE), 255, np.uint8)
    (panel,) = panels_of("hair")
    own, y = opacity[panel.window(SIZE)], panel.points[..., 1]
    frayed = _FRAYED[0] + (_FRAYED[1] - _FRAYED[0]) * smoothstep(CROWN - 0.15, CROWN - 0.26, y)
    inside = panel.texels.spread(hair.inside()[hair.pattern.faces, None])[..., 0]
    reach = np.random.default_rng(0).random((9, own.shape[1] // 3), np.float32) ** 2
    own[:] = to_bytes(0.5 + 3 * (cv2.resize(inside / frayed, own.shape[::-1]) - cv2.resize(reach, own.shape[::-1])))
    return opacity
