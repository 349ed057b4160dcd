"""The shape of a shoe, as against a sock's: narrow, with a hollow instep, a raised toe and an arch before the heel."""

import numpy as np

from ..base.arrays import Floats, smoothstep

_AXIS = 0.187  # metres from the body's middle to a foot's
_NARROWER, _FLATTER = 0.17, 0.24  # shares of the forefoot's width, and of the instep's height
_LONGER, _TOE_SPRING, _ARCH = 0.014, 0.008, 0.009  # metres


def to_last(points: Floats) -> Floats:
    """Steps (N, 3) for points on or round the mean body's feet."""
    x, y, z = points.T
    low, toe = smoothstep(0.13, 0.08, y), smoothstep(0.12, 0.19, z)
    inwards = np.sign(x) * (_AXIS - abs(x)) * _NARROWER * smoothstep(-0.06, 0.08, z) * (1 + 0.4 * toe)
    instep = _FLATTER * np.maximum(y - 0.025, 0) * smoothstep(0.03, 0.09, z)
    arch = _ARCH * smoothstep(0.012, 0, y) * smoothstep(0.01, 0.025, z) * smoothstep(0.1, 0.04, z)
    steps = inwards, _TOE_SPRING * toe**2 + arch - instep, _LONGER * smoothstep(0.08, 0.19, z)
    return (np.column_stack(steps) * low[:, None]).astype(np.float32)
