"""Keeping the ears from standing out of the hair."""

from functools import cache
from itertools import islice

import numpy as np
from scipy.spatial.distance import cdist

from ..base.arrays import Floats, Ints, farthest_points, smoothstep
from ..body.model import load_body

_EAR = (0.072, 1.58, 0.045)  # the left one, on the mean body


def tucked_ears(hair: Floats) -> Floats:
    """Ears under hair lie flat, or they would stand out of it."""
    x, y, _ = load_body().mean_vertices.T
    standing_out = np.maximum(abs(x) - np.interp(y, (1.55, 1.62), (0.063, 0.075)), 0) * ((y > 1.54) & (y < 1.63))
    covered = smoothstep(0.35, 0.6, hair[standing_out > 0.003].mean())
    return np.outer(-0.9 * covered * np.sign(x) * standing_out, (1, 0, 0))


def even_over_ears(thickness: Floats) -> Floats:
    """An ear's many small faces let a mesh's smoothing leave a spike, so thick hair is smoothed by distance."""
    near, closeness, samples, weights = _round_the_ears()
    even, result = weights @ thickness[samples], thickness.copy()
    result[near] += closeness * smoothstep(0.008, 0.02, even) * (even - thickness[near])
    return result


@cache
def _round_the_ears() -> tuple[Ints, Floats, Ints, Floats]:
    """The vertices there and their closeness; and evenly spaced ones, with their weights for each."""
    points = load_body().mean_vertices
    distance = np.linalg.norm(np.column_stack([abs(points[:, 0]), points[:, 1:]]) - _EAR, axis=1)
    near = np.flatnonzero(distance < 0.07)
    samples = near[[index for index, _ in islice(farthest_points(points[near]), 120)]]
    weights = np.exp(-cdist(points[near], points[samples], "sqeuclidean") / (2 * 0.018**2))
    closeness = smoothstep(0.07, 0.04, distance[near])
    return near, closeness, samples, weights / weights.sum(axis=1, keepdims=True)
