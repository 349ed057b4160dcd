"""Flattening the patterns' panels, and packing them into the atlas beside the body."""

import numpy as np
from scipy import sparse
from scipy.ndimage import maximum_filter
from scipy.sparse.linalg import factorized

from manikin.core.base.arrays import unit
from manikin.core.outfit.patterns import HEAD_PANELS

GRID = 256  # cells a side of the atlas; a panel fills whole cells, so it has whole texels at any size
MARGIN = 0.6  # cells round each panel
LEVELNESS = 0.02  # the pull that keeps a panel's rows level, as stripes are


def flatten(points, faces, first):
    """Corners (F, 3, 2) in metres, as rigid as possible (Liu et al., 2008), starting from `first` (N, 2)."""
    used, faces = np.unique(faces, return_inverse=True)
    corners, faces, flat = points[used][faces.reshape(-1, 3)], faces.reshape(-1, 3), first[used].astype(float)
    sides = np.roll(corners, -1, axis=1) - corners
    across = unit(sides[:, 0])
    local = sides @ np.stack([across, np.cross(unit(np.cross(sides[:, 0], sides[:, 1])), across)], axis=-1)
    rows = np.repeat(np.arange(faces.size), 2)
    ends = np.stack([np.roll(faces, -1, axis=1), faces], axis=-1).ravel()
    difference = sparse.csr_array((np.tile([1.0, -1], faces.size), (rows, ends)))
    handed = np.sign(np.linalg.det((difference @ flat).reshape(-1, 3, 2)[:, :2]).sum())
    local[..., 1] *= handed
    pulls = (1e-6, LEVELNESS)
    solvers = [factorized((difference.T @ difference + p * sparse.eye_array(len(flat))).tocsc()) for p in pulls]
    for _ in range(30):
        left, _, right = np.linalg.svd(local.mT @ (difference @ flat).reshape(-1, 3, 2))
        left[..., 1] *= np.linalg.det(left @ right)[:, None]
        wanted = difference.T @ (local @ left @ right).reshape(-1, 2)
        flat = np.column_stack([solvers[k](wanted[:, k] + pulls[k] * first[used, k]) for k in (0, 1)])
    return flat[faces]


def pack(sizes):
    """The greatest density at which rectangles (P, 2) in metres fit, and their cells: left, top, right, bottom."""
    for density in np.arange(0.34, 0.2, -0.002):
        taken = np.zeros((GRID, GRID), bool)
        taken[: GRID // 2, : GRID // 2] = True  # the body's
        for left, top, right, bottom in np.array(HEAD_PANELS) * GRID // 512:
            taken[top:bottom, left:right] = True
        cells, places = np.ceil(sizes * density * GRID + 2 * MARGIN).astype(int), np.zeros((len(sizes), 4), int)
        for number in np.argsort(-cells[:, 1] * 1000 - cells[:, 0], kind="stable"):
            width, height = cells[number]
            shift = (-(height // 2), -(width // 2))
            blocked = maximum_filter(taken, (height, width), mode="constant", cval=True, origin=shift)
            if blocked.all():
                break
            top, left = np.argwhere(~blocked)[0]
            places[number] = left, top, left + width, top + height
            taken[top : top + height, left : left + width] = True
        else:
            return density, places
    raise ValueError("the panels do not fit")
