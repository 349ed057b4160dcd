"""Carrying a belt round. It follows the waistband, which is not level as the fabric's stripes are."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, smoothstep
from ..outfit.panels import Panel
from ..outfit.parts import Part, lower_edges
from .fabric import differs
from .quilting import Swatch

_DEPTHS = np.arange(0.004, 0.08, 0.005)  # metres below the waistband's edge
_REACH, _ENOUGH = 0.005, 14  # metres to each side of a depth, and the coarse texels needed there
_MOST = 0.45, 0.7  # shares of them that are unlike the fabric, between which it is no pocket or buckle


def belt_of(part: Part, swatches: Sequence[Swatch], fabric: Floats) -> Floats:
    """(depths, 4): the belt's colour at each, and its strength from 0 to 1."""
    seen = [swatch.trust > 0.7 for swatch in swatches]
    colours = np.concatenate([swatch.coarse[own] for swatch, own in zip(swatches, seen, strict=True)])
    below = np.concatenate([_below(part, swatch.panel)[own] for swatch, own in zip(swatches, seen, strict=True)])
    belt = np.tile(np.append(fabric, 0), (len(_DEPTHS), 1))
    for row, depth in zip(belt[:-1], _DEPTHS, strict=False):
        own = colours[abs(below - depth) < _REACH]
        if len(own) > _ENOUGH and (unlike := differs(own, fabric)[:, 0] > 0.5).any():
            row[:] = *np.median(own[unlike], axis=0), smoothstep(*_MOST, unlike.mean())
    return belt


def lay_belt(belt: Floats, part: Part, panel: Panel, colours: Bytes) -> None:
    """In place, over a panel's texels."""
    if belt[:, 3].any():
        below = cv2.resize(_below(part, panel), colours.shape[1::-1])
        own = below < _DEPTHS[-1]
        *colour, strength = (np.interp(below[own], _DEPTHS, channel) for channel in belt.T)
        colours[own] = colours[own] + strength[:, None] * (np.transpose(colour) - colours[own])


def _below(part: Part, panel: Panel) -> Floats:
    return lower_edges(panel.points.reshape(-1, 3), part.cut)["waist"].reshape(panel.points.shape[:2])
