"""Places on the hair's pattern. Its shell is a grid whose columns run down from the crown, as hair falls.

A place is an angle, from the front towards the left, and an arc: the metres down its column on the mean body.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from manikin import resources

from ...base.arrays import Array, Floats, Ints

CROWN, BROWS = 1.706, 1.612  # metres up the mean body
SKULL = np.array([0, 1.61, 0.05], np.float32)  # the middle of the dome, below which the columns hang
DOME = 0.15  # metres of arc
COLUMNS = 72
ANGLES = np.arange(COLUMNS) * 2 * np.pi / COLUMNS
FROM_FRONT = np.degrees(np.minimum(ANGLES, 2 * np.pi - ANGLES))
TWIN = -np.arange(COLUMNS) % COLUMNS  # each column's, on the other side
ARCS = np.r_[np.linspace(0.0002, DOME, 16), DOME + 0.01 * np.arange(1, 15), 0.29 + 0.02 * np.arange(1, 19)]
GRID, TAIL_GRID, BUN_GRID = (len(ARCS), COLUMNS), (26, 24), (13, 32)  # rows and columns of vertices
_ENDS = np.cumsum([0, *map(np.prod, (GRID, TAIL_GRID, BUN_GRID))]).tolist()
SHELL, TAIL, BUN = (slice(*_ENDS[n : n + 2]) for n in range(3))  # of the pattern's vertices
TAIL_ARCS = 0.55 * np.linspace(0, 1, TAIL_GRID[0]) ** 1.5
# The shell's panel is a disc with the crown in its middle, so it has no seam. The head has most of its radius.
DISC = (0, 0.17, 0.3, ARCS[-1]), (0, 0.49, 0.72, 0.985)


def arc_at(height: ArrayLike) -> Floats:
    """Where a column has come down to this height."""
    above = np.asarray(height) - SKULL[1]
    return np.where(above > 0, DOME * np.arccos((above / (CROWN - SKULL[1])).clip(0, 1)) / (np.pi / 2), DOME - above)


def height_at(arc: ArrayLike) -> Floats:
    down = np.asarray(arc) / DOME
    return SKULL[1] + np.where(down < 1, (CROWN - SKULL[1]) * np.cos(down * np.pi / 2), DOME * (1 - down))


def on_disc(angle: Floats, arc: Floats) -> Floats:
    """(..., 2) from 0 to 1 across the shell's panel."""
    return 0.5 + np.interp(arc, *DISC)[..., None] * np.stack([np.sin(angle), np.cos(angle)], axis=-1) / 2


def cells_at(angle: Floats, arc: Floats) -> tuple[Ints, Floats]:
    """The four vertices (..., 4) round each place, and their weights."""
    row, down = np.divmod(np.interp(arc, ARCS, np.arange(len(ARCS))).clip(max=len(ARCS) - 1.001), 1)
    column, across = np.divmod(angle * COLUMNS / (2 * np.pi), 1)
    vertices = (row[..., None] + (0, 0, 1, 1)) * COLUMNS + (column[..., None] + (0, 1, 0, 1)) % COLUMNS
    weights = np.stack([(1 - down) * (1 - across), (1 - down) * across, down * (1 - across), down * across], axis=-1)
    return vertices.astype(np.int32), weights.astype(np.float32)


@cache
def baked(name: str) -> Array:
    """One of the arrays that packaging/bake_headwear.py stores beside the patterns."""
    with np.load(resources.HEAD_PATTERNS) as stored:
        return stored[name].astype(np.float32) if stored[name].dtype.kind == "f" else stored[name]
