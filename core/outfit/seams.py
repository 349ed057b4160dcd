"""The seams and pockets that such a garment usually has behind, for where no photo shows it."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, smoothstep
from .panels import Panel, panels_of
from .parts import Part

_WIDTH, _DEPTH, _DARKER = 0.0022, 0.0011, 0.12  # metres, metres, and the share of the colour that a seam takes
_POCKET = 0.0016  # metres thick


class Seams(NamedTuple):
    heights: Floats  # metres outwards, at the normal map's resolution
    shade: Bytes  # (h, w, 3) 255 where there is none, at the texture's


def seams(part: Part, number: int, relief_size: tuple[int, int], texture_size: tuple[int, int]) -> Seams:
    """Of one panel. The sizes are widths and heights."""
    yoked = part.name == "top" and bool(part.cut["turned_down"])
    return _seams(part.name, number, yoked, relief_size, texture_size)


@cache
def _seams(name: str, number: int, yoked: bool, relief_size: tuple[int, int], texture_size: tuple[int, int]) -> Seams:
    lines, pocket = _lines(name, panels_of(name)[number], yoked, texture_size)
    groove = np.exp(-((lines / _WIDTH) ** 2)).astype(np.float32)
    heights = cv2.resize(_POCKET * pocket - _DEPTH * groove, relief_size, interpolation=cv2.INTER_AREA)
    return Seams(heights, cv2.cvtColor(cv2.convertScaleAbs(1 - _DARKER * groove, alpha=255), cv2.COLOR_GRAY2RGB))


def _lines(name: str, panel: Panel, yoked: bool, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """The metres to the nearest seam, and 1 on a pocket."""
    x, y, z = cv2.split(cv2.resize(panel.points, size))
    x, behind, none = abs(x), z < 0, np.zeros_like(x)
    lines, pocket = [none + 1], none
    if name in ("top", "outer"):
        lines.append(cv2.resize(panel.reach, size))
    if name == "outer" and not panel.sleeve:
        lines += [np.where(behind, x, 1), np.where(behind, x - 0.105 - 1.1 * np.maximum(y - 1.08, 0) ** 2, 1)]
    if yoked and not panel.sleeve:
        lines.append(np.where(behind, y - 1.345, 1))  # the yoke
    if name in ("trousers", "skirt"):
        lines.append(np.where(behind & ((y > 0.8) | (name == "skirt")), x, 1))
    if name == "trousers":
        across = abs(x - 0.085)
        within = np.minimum(
            np.minimum(0.052 + 0.05 * (y - 0.9) - across, 0.945 + 0.1 * x - y), y - 0.838 - 0.3 * across
        )
        lines += [np.where(behind, within, 1), np.where(behind, y - 0.962 - 0.17 * x, 1)]
        pocket = smoothstep(-_WIDTH, _WIDTH, within) * behind
    return np.min(np.abs(lines), axis=0), pocket.astype(np.float32)
