"""A hat's shape: a crown over the skull, down to a band, and a brim or a peak that leaves the band."""

import numpy as np

from ...base.arrays import Floats, smoothstep
from ..kind import Cut
from .grid import BROWS, CROWN

HAT_COLUMNS, CROWN_ROWS = 48, 11
BEYOND = np.array([0.003, 0.01, 0.022, 0.037, 0.054, 0.072, 0.092, 0.114, 0.138])  # metres from the band to each row
_ANGLES = np.arange(HAT_COLUMNS) * 2 * np.pi / HAT_COLUMNS
# A superellipsoid that holds the skull and a little hair.
_MIDDLE, _RADII, _SQUARENESS = np.array([0, 1.618, 0.056]), np.array([0.082, 0.094, 0.105]), 2.35
_LIP = 0.004  # metres of brim that even a beanie has
_CUFF = 0.003  # metres


def is_woolly(cut: Cut) -> bool:
    return not (cut["brim"] or cut["peak"])


def band_plane(cut: Cut) -> tuple[Floats, float]:
    """The hat's axes (3, 3), as rows, and the metres that its band lies along the second from the skull's middle."""
    front, back = BROWS + cut["band"] / 100, CROWN - cut["nape"] / 100
    pitch = np.arctan2(front - back, 2 * _RADII[2])
    axes = np.array([(1, 0, 0), (0, np.cos(pitch), -np.sin(pitch)), (0, np.sin(pitch), np.cos(pitch))])
    return axes, float(((front + back) / 2 - _MIDDLE[1]) * np.cos(pitch))


def above_band(cut: Cut, points: Floats) -> Floats:
    axes, level = band_plane(cut)
    return (points - _MIDDLE) @ axes[1] - level


def brim_widths(cut: Cut, angles: Floats = _ANGLES) -> Floats:
    """Metres, round the band. A peak is the band's front, carried straight forwards."""
    ahead, peak, radius = np.cos(angles), cut["peak"] / 100, 0.094
    reach = peak * ahead + np.sqrt(np.maximum(radius**2 - (1.25 * peak * np.sin(angles)) ** 2, 0)) - radius
    return np.maximum(reach * smoothstep(0.25, 0.6, ahead), cut["brim"] / 100) + _LIP


def hat_inside(cut: Cut) -> Floats:
    crown = np.linspace(0.15, 0, CROWN_ROWS)
    return (brim_widths(cut) + np.r_[crown, -BEYOND][:, None]).ravel()


def hat_rows(cut: Cut, rows: int = CROWN_ROWS, beyond: Floats = BEYOND[:, None], angles: Floats = _ANGLES) -> Floats:
    """(rows + n, columns, 3) on the mean body: the crown, and rings that lie `beyond` (n, columns) the band."""
    axes, level = band_plane(cut)
    around = np.outer(np.sin(angles), axes[0]) + np.outer(np.cos(angles), axes[2])
    polar = np.linspace(0.003, 1, rows)[:, None, None] * np.arccos(level / 0.094)
    rays = np.sin(polar) * around + np.cos(polar) * axes[1]
    crown = rays / ((abs(rays / _RADII) ** _SQUARENESS).sum(axis=2, keepdims=True) ** (1 / _SQUARENESS))
    crown += cut["crown"] / 100 * smoothstep(1, 0.35, polar / polar[-1]) * axes[1]
    width = max(cut["brim"], cut["peak"], 4) / 100
    out = (beyond / width).clip(max=1.5)
    curled = 0.32 * (cut["peak"] > cut["brim"] + 2) * np.sin(angles) ** 2 * np.minimum(beyond, 0.09) * 2
    fall = cut["droop"] / 100 * out**1.3 + curled + 0.002
    crown += _CUFF * is_woolly(cut) * smoothstep(0.66, 0.78, polar / polar[-1]) * rays
    rolled = smoothstep(3 * _LIP, _LIP, brim_widths(cut, angles))  # an edge with no brim rolls in to the head
    beyond, fall = (
        beyond - rolled * (beyond + 0.7 * beyond.clip(max=_LIP)),
        fall + rolled * (beyond.clip(max=3 * _LIP) - fall),
    )
    return _MIDDLE + np.concatenate([crown, crown[-1] + beyond[..., None] * around - fall[..., None] * axes[1]])
