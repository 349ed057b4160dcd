"""Locks: ridged, pointed ribbons that lie on the hair's shell, along the strands, and share its texture."""

import numpy as np

from ...base.arrays import Floats, Ints, smoothstep
from ..kind import Cut
from ..patterns import load_pattern
from .grid import baked, cells_at, on_disc
from .hair import combing_of, within_edge

_TAPER = 0.028  # metres from the hair's edge, over which a lock narrows to a point
_SLIVER = 0.04  # of a lock's width, at its point
_THIN_HAIR = 0.15, 0.9  # centimetres of volume, between which locks rise from the shell
_STRIP = np.array([(0, 3, 4), (0, 4, 1), (1, 4, 5), (1, 5, 2)])  # between two stations of three vertices


def locks_of(cut: Cut, shown: Floats) -> tuple[Ints, Floats, Floats, Ints, Floats]:
    """Over n vertices: the shell's (n, 4) under each, their weights, and metres above them. Then faces and their UVs.

    `shown` is, for each vertex of the shell, from 0 under a hat to 1 clear of it.
    """
    # For each lock and station: its middle and its half width, as points whose length is the arc; then its lifts.
    stations = baked(f"{combing_of(cut)}.locks")
    middle, half, (edge_lift, ridge_lift, shortened) = stations[..., :2], stations[..., 2:4], stations[..., 4:].T
    under, weights = cells_at(*_polar(middle))
    size = ((within_edge(cut, *_polar(middle)) - shortened.T) / _TAPER).clip(0, 1) ** 0.7
    size *= (shown[under] * weights).sum(axis=2) * (combing_of(cut) != "stubble")
    places = middle[:, :, None] + np.maximum(size, _SLIVER)[..., None, None] * half[:, :, None] * [[-1], [0], [1]]
    lifts = np.stack([edge_lift.T, ridge_lift.T, edge_lift.T], axis=-1) * (0.15 + 0.85 * size[..., None])
    lifts *= 0.3 + 0.85 * smoothstep(*_THIN_HAIR, cut["volume"]) + 0.06 * cut["volume"]
    lock, station = np.nonzero(np.maximum(size[:, :-1], size[:, 1:]) > 0.3)
    faces = (3 * (lock * size.shape[1] + station)[:, None, None] + _STRIP).reshape(-1, 3)
    used = np.bincount(faces.ravel(), minlength=lifts.size) > 0
    angle, arc = _polar(places.reshape(-1, 2)[used])
    faces, panel = (used.cumsum() - 1)[faces], load_pattern("hair").panels[0]
    uv = panel[:2] + on_disc(angle, arc) * (panel[2:] - panel[:2])
    return *cells_at(angle, arc), lifts.ravel()[used], faces, uv[faces]


def _polar(points: Floats) -> tuple[Floats, Floats]:
    return np.arctan2(points[..., 0], points[..., 1]), np.hypot(points[..., 0], points[..., 1])
