"""Plausible small folds for where no photo shows a part: heights over its panels, for the normal map."""

from functools import cache

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, smoothstep
from ..render.relief import normal_map
from ..render.sampling import sample
from .panels import COARSE, Panel, panels_of
from .parts import Part
from .patterns import load_pattern, texels_per_metre

FINE = 2  # texels of the normal map to each of a panel's own
_DEPTH = {
    "top": 0.0028,
    "outer": 0.0034,
    "trousers": 0.003,
    "skirt": 0.0022,
    "shoes": 0.0006,
}  # metres
_IN_GEOMETRY = 1.3  # smoothing them for the mesh leaves little of their depth
_SNUG = 0.35  # of that, in cloth with no ease


def wrinkles(part: Part, number: int) -> Floats:
    """Metres outwards over one of the part's panels."""
    return _wrinkles(part.name, number) * _depth(part, panels_of(part.name)[number].sleeve)


def large_folds(part: Part) -> Floats:
    """Metres outwards at each vertex: as much of the wrinkles as the mesh can hold."""
    return _at_vertices(part.name) * np.where(part.pattern.reach > 0, _depth(part, True), _depth(part, False))


def _depth(part: Part, sleeve: bool) -> np.float32:
    """Looser cloth has deeper folds."""
    ease = part.cut.get("sleeve_ease" if sleeve else "ease", 9)
    return np.float32(_DEPTH[part.name] * (_SNUG + (1 - _SNUG) * smoothstep(-2.5, 1, ease)))


@cache
def _at_vertices(name: str) -> Floats:
    pattern = load_pattern(name)
    heights = np.zeros(len(pattern.points), np.float32)
    for number, panel in enumerate(panels_of(name)):
        own = pattern.panel == number
        places = (pattern.uv[own].reshape(-1, 2) * COARSE - panel.corner[::-1]) * FINE
        heights[pattern.faces[own].ravel()] = sample(cv2.GaussianBlur(_wrinkles(name, number), (0, 0), 2.2), places)
    return _IN_GEOMETRY * heights


def fold_normals(metres: Floats) -> Bytes:
    """Heights over a panel as its piece of the normal map."""
    return normal_map(metres * np.float32(texels_per_metre() * COARSE * FINE))


@cache
def _wrinkles(name: str, number: int) -> Floats:
    panel, random = panels_of(name)[number], np.random.default_rng([len(name), number])
    size = FINE * panel.points.shape[1], FINE * len(panel.points)

    def ridges(width: float, length: float, degrees: float) -> Floats:
        """Folds of this width and length in metres, turned from upright: round on top and creased between."""
        turn = cv2.getRotationMatrix2D((0, 0), degrees, 1 / (texels_per_metre() * COARSE * FINE)) / [[width], [length]]
        noise = cv2.resize(
            random.standard_normal((48, 48), np.float32), None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return (
            np.sqrt(cv2.warpAffine(noise, 8 * turn, size, flags=flags, borderMode=cv2.BORDER_REFLECT) ** 2 + 0.12) - 0.8
        )

    bunched = cv2.resize(_bunching(name, panel).astype(np.float32), size)
    across = np.maximum(ridges(0.03, 0.13, 68), ridges(0.03, 0.13, 112))
    return bunched * across + (1 - 0.7 * bunched) * np.maximum(ridges(0.055, 0.4, 11), ridges(0.055, 0.4, -11))


def _bunching(name: str, panel: Panel) -> Floats:
    """From 0 to 1: cloth gathers across the grain at the joints and the cuffs."""
    y = panel.points[..., 1]
    along = panel.reach if panel.sleeve else y
    places = {"trousers": (0.12, 0.5, 0.8), "skirt": (), "shoes": (0.12,)}.get(name, (1.02,))
    peaks = (np.exp(-(((along - place) / 0.075) ** 2)) for place in ((0.24, 0.44) if panel.sleeve else places))
    return np.minimum(sum(peaks, 0.3 * panel.sleeve + 0 * y), 1)
