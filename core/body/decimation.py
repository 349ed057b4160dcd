"""Fewer triangles, by collapsing edges in the order of their quadric error (Garland and Heckbert, 1998).

A vertex only ever merges into a neighbour, so whatever belongs to those that are left stays exact: UVs, skin weights
and morph targets. The quadrics span the UVs and several states of the surface, so folds that only a pose or an
expression makes are kept too. A wedge is a vertex with one of its UVs; a vertex on a seam has several.
"""

import numpy as np

from ..base.arrays import Bools, Floats, Ints, compiled, unit

_UV_SCALE = 2.0  # metres of surface across the atlas
_EDGE_WEIGHT = 10.0  # of a seam or an open edge leaving its line, against a face leaving its plane
_PASS_SHARE = 0.3  # of the vertices, the cheapest, that may merge before the costs are worked out again
_LEAST_COSINE = 0.3  # of the angle by which a collapse may turn a face


def decimate(
    states: Floats, source: Ints, uv: Floats, faces: Ints, importance: Floats, target: int
) -> tuple[Ints, Ints]:
    """The numbers of the faces that are left, and their wedges; more than `target` only if no edge can collapse.

    `states` is (S, V, 3), positions first, and `importance` (V,). The W wedges have a vertex `source` and `uv` (W, 2).
    """
    source, faces, numbers = source.astype(np.int64), faces.astype(np.int64), np.arange(len(faces))
    points = np.column_stack([*states[:, source], _UV_SCALE * uv, np.ones(len(uv))])
    quadrics = _quadrics(points, faces, importance[source])
    while len(faces) > target:
        corners = source[faces].ravel()
        around, starts = np.argsort(corners), np.append(0, np.bincount(corners, minlength=states.shape[1]).cumsum())
        costs, into, wedge_into = _cheapest_collapses(points, quadrics, source, faces, around, starts)
        order = np.argsort(costs)[: int(np.ceil(_PASS_SHARE * (into >= 0).sum()))]
        merging = _apart(order, into, corners, around, starts, len(faces) - target)[source]
        if not merging.any():
            break
        np.add.at(quadrics, wedge_into[merging & (wedge_into >= 0)], quadrics[merging & (wedge_into >= 0)])
        faces = np.where(merging[faces], wedge_into[faces], faces)
        whole = (source[faces] != source[np.roll(faces, 1, axis=1)]).all(axis=1)
        faces, numbers = faces[whole], numbers[whole]
    return numbers, faces


def _quadrics(points: Floats, faces: Ints, importance: Floats) -> Floats:
    """For each wedge (W, n, n), the squared distance of a homogeneous point from its faces and its open edges."""
    ends = np.stack([faces, np.roll(faces, -1, axis=1)], axis=-1).reshape(-1, 2)
    _, edge, uses = np.unique(np.sort(ends) @ (len(points), 1), return_inverse=True, return_counts=True)
    quadrics = np.zeros((len(points), points.shape[1], points.shape[1]))
    for simplices in (faces, ends[uses[edge] == 1]):
        origin = points[simplices[:, 0], :-1]
        sides = points[simplices[:, 1:], :-1] - origin[:, None]
        axes = unit(sides)
        if simplices is faces:
            axes[:, 1] = unit(axes[:, 1] - (axes[:, 0] * axes[:, 1]).sum(axis=1, keepdims=True) * axes[:, 0])
            weights = np.linalg.norm(np.cross(sides[:, 0, :3], sides[:, 1, :3]), axis=1)
        else:
            weights = _EDGE_WEIGHT * np.square(sides[:, 0, :3]).sum(axis=1)
        away = np.eye(origin.shape[1]) - axes.mT @ axes
        away = np.concatenate([away, -away @ origin[..., None]], axis=2)
        own = (weights * importance[simplices].max(axis=1))[:, None, None] * away.mT @ away
        for corner in simplices.T:
            np.add.at(quadrics, corner, own)
    return quadrics


@compiled
def _cheapest_collapses(
    points: Floats, quadrics: Floats, source: Ints, faces: Ints, around: Ints, starts: Ints
) -> tuple[Floats, Ints, Ints]:
    """For each vertex, the cost of its best collapse and the neighbour, or -1; and where each of its wedges goes.

    `around[starts[v] : starts[v + 1]]` are the corners at vertex v, each as 3 x face + corner.
    """
    count, size = len(starts) - 1, points.shape[1]
    costs, into, wedge_into = np.full(count, 1e30), np.full(count, -1), np.full(len(points), -1)
    shared, seen, partner = np.zeros(count, np.int64), np.full(count, -1), np.full(len(points), -1)
    counted, trial = np.full(len(points), -1), 0

    def wedge(corner: int, step: int) -> int:
        return faces[corner // 3, (corner + step) % 3]

    def cross(a: int, b: int, c: int, p: int, q: int) -> float:
        first = (points[b, p] - points[a, p]) * (points[c, q] - points[a, q])
        return first - (points[b, q] - points[a, q]) * (points[c, p] - points[a, p])

    def flips(old: int, new: int, b: int, c: int) -> bool:
        both = before = after = 0.0
        for axis in range(3):
            was, now = cross(old, b, c, axis, (axis + 1) % 3), cross(new, b, c, axis, (axis + 1) % 3)
            both, before, after = both + was * now, before + was * was, after + now * now
        in_atlas = cross(old, b, c, size - 3, size - 2) * cross(new, b, c, size - 3, size - 2)
        return both < _LEAST_COSINE * (before * after) ** 0.5 or in_atlas < 0

    for vertex in range(count):
        ring = around[starts[vertex] : starts[vertex + 1]]
        for corner in ring:
            for step in (1, 2):
                shared[source[wedge(corner, step)]] += 1
        on_border = False
        for corner in ring:
            for step in (1, 2):
                on_border |= shared[source[wedge(corner, step)]] != 2
        for candidate in range(2 * len(ring)):
            other = source[wedge(ring[candidate // 2], 1 + candidate % 2)]
            # An open edge shortens only along itself. Inside, each neighbour comes up twice.
            if (shared[other] != 1 or len(ring) == 1) if on_border else candidate % 2 == 1:
                continue
            # Each wedge needs one partner at the other end, which holds a seam on its line.
            allowed = True
            for corner in ring:
                partner[wedge(corner, 0)] = -1
            for corner in ring:
                for step in (1, 2):
                    if source[wedge(corner, step)] == other:
                        allowed &= partner[wedge(corner, 0)] in (-1, wedge(corner, step))
                        partner[wedge(corner, 0)] = wedge(corner, step)
            trial, cost = trial + 1, 0.0
            for corner in ring:
                own, new = wedge(corner, 0), partner[wedge(corner, 0)]
                allowed &= new >= 0
                if allowed and counted[own] != trial:
                    counted[own] = trial
                    for i in range(size):
                        for j in range(size):
                            cost += points[new, i] * quadrics[own, i, j] * points[new, j]
            if not allowed or cost >= costs[vertex]:
                continue
            # A common neighbour that is in no face of the edge would pinch the surface.
            common = 0
            for corner in around[starts[other] : starts[other + 1]]:
                for step in (1, 2):
                    neighbour = source[wedge(corner, step)]
                    common += shared[neighbour] > 0 and seen[neighbour] != trial
                    seen[neighbour] = trial
            allowed = common == shared[other]
            for corner in ring:
                own, b, c = wedge(corner, 0), wedge(corner, 1), wedge(corner, 2)
                if source[b] != other and source[c] != other and flips(own, partner[own], b, c):
                    allowed = False
            if allowed:
                costs[vertex], into[vertex] = cost, other
                for corner in ring:
                    wedge_into[wedge(corner, 0)] = partner[wedge(corner, 0)]
        for corner in ring:
            for step in (1, 2):
                shared[source[wedge(corner, step)]] = 0
    return costs, into, wedge_into


@compiled
def _apart(order: Ints, into: Ints, corners: Ints, around: Ints, starts: Ints, surplus: int) -> Bools:
    """Which vertices merge now: each in `order` that no earlier one has disturbed, until `surplus` faces go."""
    merging, disturbed = np.zeros(len(into), np.bool_), np.zeros(len(into), np.bool_)
    for vertex in order:
        if surplus > 0 and not (disturbed[vertex] or disturbed[into[vertex]]):
            merging[vertex] = True
            for corner in around[starts[vertex] : starts[vertex + 1]]:
                for neighbour in corners[corner - corner % 3 : corner - corner % 3 + 3]:
                    disturbed[neighbour] = True
                    surplus -= neighbour == into[vertex]
    return merging
