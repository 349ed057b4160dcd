"""The shape of each part on the head."""

import numpy as np

from ...base.arrays import Floats
from ..parts import Part
from .glasses import glasses_points
from .hair import hair_points
from .hat import hat_rows


def shape_on_head(part: Part) -> Floats:
    """The steps (N, 3) from the pattern to the part."""
    pattern = part.pattern
    relief = np.zeros(len(pattern.points), np.float32) if part.relief is None else part.relief
    if part.name == "hair":
        points = hair_points(part.whole_cut, part.inside(), relief)
    else:
        points = hat_rows(part.cut).reshape(-1, 3) if part.name == "hat" else glasses_points(part.whole_cut)
        points = points + pattern.outward * relief[:, None]
    return (points - pattern.points).astype(np.float32)
