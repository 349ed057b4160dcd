"""Cloth over the seat, the chest and the shoulder blades: it spans hollows, and has no small bumps."""

import cv2
import numpy as np

from ..base.arrays import Floats, smoothstep
from ..render.sampling import sample
from .parts import CROTCH
from .patterns import load_pattern

_CELL, _CELLS = 0.025, (76, 24)  # metres; rows up from the floor, and columns across
_TAPER = 0.22  # metres that cloth comes in for each metre that it falls
_SAG = 0.004  # metres by which it dips between what holds it
_SMOOTHING = (0.7, -0.72) * 4  # Taubin's steps, which shrink nothing


def smoothed(name: str, points: Floats) -> Floats:
    mean = load_pattern(name).mean_of_neighbours
    for step in _SMOOTHING:
        points = points + np.float32(step) * (mean @ points - points)
    return points


def span(name: str, points: Floats) -> Floats:
    """Metres along Z that carry a pattern's `points` (N, 3), in front and behind, across the body's hollows."""
    pattern, steps = load_pattern(name), np.zeros(len(points), np.float32)
    y = pattern.points[:, 1]
    places = pattern.points[:, :2] / _CELL + np.array((_CELLS[1] / 2, 0), np.float32)
    where = smoothstep(0.55, 0.7, y) * smoothstep(1.02, 0.94, y) if name == "trousers" else smoothstep(1.44, 1.36, y)
    where = where * smoothstep(0, -0.05, pattern.reach) * (1 - pattern.hanging)
    fall = (_TAPER * _CELL * np.arange(_CELLS[0], dtype=np.float32))[:, None]
    for sign in (1, -1):
        share = where * smoothstep(0.1, 0.65, sign * pattern.outward[:, 2])
        own = np.flatnonzero(share)
        column, row = np.minimum(places[own].astype(np.intp), np.subtract(_CELLS[::-1], 1)).T
        depth = np.full(_CELLS, -1, np.float32)
        np.maximum.at(depth, (row, column), sign * points[own, 2])
        across = np.minimum(np.maximum.accumulate(depth, 1), np.maximum.accumulate(depth[:, ::-1], 1)[:, ::-1])
        depth[int(CROTCH / _CELL) + 1 :] = across[int(CROTCH / _CELL) + 1 :]
        depth = np.maximum.accumulate((depth - fall)[::-1])[::-1] + fall
        known = (depth > -0.5).astype(np.float32)
        total, count = (sample(cv2.GaussianBlur(each, (5, 5), 0.9), places[own]) for each in (depth * known, known))
        steps[own] = sign * share[own] * np.maximum(total / (count + 1e-6) - _SAG - sign * points[own, 2], 0)
    mean = pattern.mean_of_neighbours
    return mean @ (mean @ steps)
