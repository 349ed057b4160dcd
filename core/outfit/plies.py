"""What is sewn onto a part and stands proud of it: collars, lapels, cuffs, waistbands, hoods and soles.

A ply is cut from its part's own pattern, so it shares the part's texels, skinning and folds.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, smoothstep
from .parts import LAST_BUTTON, NECKLINE, Part, lower_edges, upper_edges

_CUFF, _WAISTBAND, _BINDING, _COLLAR, _SOLE = 0.04, 0.042, 0.022, 0.05, 0.016  # metres wide
_NOTCH = 1.385  # metres up the mean body, where a collar meets a lapel
_HOOD = np.array([0, 1.385, -0.07]), np.array([0.135, 0.115, 0.13])  # its middle and its half sizes


class Ply(NamedTuple):
    inside: Floats  # (N,) metres within its edge
    lift: Floats | float  # metres by which it stands off


def plies_of(part: Part) -> list[Ply]:
    if "sleeve" in part.cut:
        return list(_upper(part))
    if "waist" in part.cut:
        return [Ply(_WAISTBAND - lower_edges(part.pattern.points, part.cut)["waist"], 0.003)]
    if part.name == "shoes":
        return [
            Ply(_SOLE - part.pattern.points[:, 1], 0.001 + 0.0015 * smoothstep(-0.9, -0.3, part.pattern.outward[:, 1]))
        ]
    return []


def _upper(part: Part) -> Iterator[Ply]:
    pattern, cut, heavy = part.pattern, part.cut, 1 + 0.5 * (part.name == "outer")
    edges, (x, y, z) = upper_edges(pattern.points, pattern.reach, cut), pattern.points.T
    if cut["sleeve"] > 5:
        yield Ply(_CUFF * (0.7 + 0.3 * (cut["sleeve"] > 30)) - edges["sleeve"], 0.002 * heavy)
    if not (cut["turned_down"] or cut.get("lapel")):
        yield Ply(_BINDING - np.minimum(edges["collar"], edges["front"]), 0.002 * heavy)
    else:
        # It leaves the neck at its fold, and falls outwards to two points in front.
        fall = _COLLAR * heavy**0.5 + 0.015 * smoothstep(0.03, 0.08, z)
        points = np.maximum(0.45 * (abs(x) - 0.004) - np.maximum(edges["collar"] - 0.02, 0) / 3, 0.04 - z)
        ends = np.maximum(y - _NOTCH, 0.02 - z) if cut.get("lapel") else points
        yield Ply(
            np.minimum(fall - edges["collar"], ends), heavy * (0.003 + 0.005 * (edges["collar"] / fall).clip(0, 1))
        )
    if lapel := cut.get("lapel", 0) / 100:
        lowest = LAST_BUTTON if cut["opening"] > 1 else min(NECKLINE - cut["neckline"] / 100, _NOTCH - 0.1)
        width = lapel * ((y - lowest) / (_NOTCH - 0.03 - lowest)).clip(-1, 1)
        peak = _NOTCH - 0.005 - 0.45 * edges["front"] - y
        within = np.minimum(np.minimum(width - edges["front"], peak), z - 0.04)
        yield Ply(within, 0.005 + 0.006 * smoothstep(lowest, _NOTCH, y))
    if "opening" in cut and cut["opening"] < 1:  # where one front overlaps the other
        yield Ply(np.minimum(0.019 - abs(x - cut["aside"] / 100), z - 0.04), 0.003)
    if hood := cut.get("hood", 0) / 100:
        away = np.linalg.norm((pattern.points - _HOOD[0]) / _HOOD[1], axis=1)
        yield Ply(
            0.1 * (1 - away), 0.012 + hood * np.sqrt(np.maximum(1 - away**2, 0)) * smoothstep(0, 0.07, edges["collar"])
        )
