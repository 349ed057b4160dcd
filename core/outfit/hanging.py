"""Cloth round both legs, wrapped round them afresh in each pose. Skinning would twist it, or let a leg through."""

from functools import cache

import numpy as np
from scipy import sparse

from ..base.arrays import Floats, Ints
from ..body.mesh import weight_matrix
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
    vertices, mix = _on_rings(name)
    before, after = mix @ rest_wrap, mix @ posed_wrap
    local = np.einsum("nji,nj->ni", before[:, 3:].reshape(-1, 3, 3), rest[vertices] - before[:, :3])
    hung = after[:, :3] + np.einsum("nij,nj->ni", after[:, 3:].reshape(-1, 3, 3), local)
    skinned[vertices] += load_pattern(name).hanging[vertices, None] * (hung - skinned[vertices])


@cache
def _on_rings(name: str) -> tuple[Ints, sparse.csr_array]:
    pattern = load_pattern(name)
    vertices = np.flatnonzero(pattern.hanging)
    level = skirt.level_at(pattern.points[vertices, 1]) * (skirt.LEVELS - 1)
    segment = (0.25 - pattern.angle[vertices] / (2 * np.pi)) % 1 * skirt.SEGMENTS
    # A quadratic B-spline, since the corners of straight interpolation would show as facets.
    (rows, down), (columns, across) = map(_spline, (level, segment))
    places = rows.clip(0, skirt.LEVELS - 1)[:, :, None] * skirt.SEGMENTS + columns[:, None] % skirt.SEGMENTS
    weights = (down[:, :, None] * across[:, None]).reshape(-1, 9).astype(np.float32)
    return vertices, weight_matrix(places.reshape(-1, 9), weights, skirt.LEVELS * skirt.SEGMENTS)


def _spline(place: Floats) -> tuple[Ints, Floats]:
    nearest = place.round()
    t = place - nearest
    return nearest.astype(int)[:, None] + (-1, 0, 1), np.column_stack(
        [(0.5 - t) ** 2 / 2, 0.75 - t**2, (0.5 + t) ** 2 / 2]
    )
