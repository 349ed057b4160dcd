"""Cloth round both legs, wrapped round them afresh in each pose. Skinning would twist it, or let a leg through."""

from functools import cache

import numpy as np

from ..base.arrays import Floats, Ints, compiled
from . import skirt
from .patterns import load_pattern


def wrap(body_vertices: Floats, pelvis: Floats) -> Floats:
    """For each point of `skirt`'s rings, (12,): where hanging cloth lies, and the rotation of its ring."""
    centres, directions, _, radii = skirt.rings(body_vertices, pelvis)
    left, front = directions[:, 0], directions[:, skirt.SEGMENTS // 4]
    turns = np.stack([left, np.cross(front, left), front], axis=-1).reshape(-1, 1, 9).repeat(skirt.SEGMENTS, axis=1)
    points = centres[:, None] + directions * radii[..., None]
    return np.dstack([points, turns]).reshape(-1, 12).astype(np.float32)


def rehang(name: str, rest: Floats, skinned: Floats, rest_wrap: Floats, posed_wrap: Floats) -> None:
    """Move a pattern's `skinned` vertices, in place, to stand off from `posed_wrap` as at rest from `rest_wrap`."""
    _rehang(*_on_rings(name), load_pattern(name).hanging, rest, skinned, np.hstack([rest_wrap, posed_wrap]))


@compiled
def _rehang(
    vertices: Ints, places: Ints, weights: Floats, hanging: Floats, rest: Floats, skinned: Floats, wraps: Floats
) -> None:
    mixed, local = np.empty(24, np.float32), np.empty(3, np.float32)
    before, after = mixed[:12], mixed[12:]
    for n, v in enumerate(vertices):
        mixed[:] = 0
        for m in range(places.shape[1]):
            weight, wrapped = weights[n, m], wraps[places[n, m]]
            for k in range(len(wrapped)):
                mixed[k] += weight * wrapped[k]
        for i in range(3):
            local[i] = 0
            for j in range(3):
                local[i] += before[3 + 3 * j + i] * (rest[v, j] - before[j])
        for i in range(3):
            hung = after[i] + after[3 + 3 * i] * local[0] + after[4 + 3 * i] * local[1] + after[5 + 3 * i] * local[2]
            skinned[v, i] += hanging[v] * (hung - skinned[v, i])


@cache
def _on_rings(name: str) -> tuple[Ints, Ints, Floats]:
    """The vertices that hang, and the nine points of the rings that each follows, with their weights."""
    pattern = load_pattern(name)
    vertices = np.flatnonzero(pattern.hanging)
    level = skirt.level_at(pattern.points[vertices, 1]) * (skirt.LEVELS - 1)
    segment = (0.25 - pattern.angle[vertices] / (2 * np.pi)) % 1 * skirt.SEGMENTS
    # A quadratic B-spline, since the corners of straight interpolation would show as facets.
    (rows, down), (columns, across) = map(_spline, (level, segment))
    places = rows.clip(0, skirt.LEVELS - 1)[:, :, None] * skirt.SEGMENTS + columns[:, None] % skirt.SEGMENTS
    weights = (down[:, :, None] * across[:, None]).reshape(-1, 9).astype(np.float32)
    return vertices, places.reshape(-1, 9), weights


def _spline(place: Floats) -> tuple[Ints, Floats]:
    nearest = place.round()
    t = place - nearest
    return nearest.astype(int)[:, None] + (-1, 0, 1), np.column_stack(
        [(0.5 - t) ** 2 / 2, 0.75 - t**2, (0.5 + t) ** 2 / 2]
    )
