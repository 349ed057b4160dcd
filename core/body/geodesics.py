"""Distances along a mesh's surface.

Paths along edges alone are up to 15% too long. So each vertex is also linked to those that a straight line reaches when
the triangles between are unfolded flat, and the shortest chain of such lines is within one percent of the truth.
"""

import heapq

import numpy as np
from scipy import sparse

from ..base.arrays import Floats, Ints, compiled

_UNFOLDED = 8  # triangles that one line may cross


class Geodesics:
    def __init__(self, vertices: Floats, faces: Ints) -> None:
        self._vertices, faces = vertices.astype(np.float64), faces.astype(np.int64)
        edges = faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        # For each directed edge, one more than the third corner of the triangle that has it.
        apex = sparse.csr_array((faces[:, [2, 0, 1]].ravel() + 1, tuple(edges.T)), shape=(len(vertices),) * 2)
        lines = np.array(_straight_lines(self._vertices, faces, apex.indptr, apex.indices, apex.data))
        lines = lines[np.argsort(lines[:, 0], kind="stable")]
        self._starts = np.searchsorted(lines[:, 0], np.arange(len(vertices) + 1))
        self._ends, self._lengths = lines[:, 1].astype(np.int64), np.ascontiguousarray(lines[:, 2])

    def between(self, first: Ints, second: Ints, limit: float = 1e9) -> Floats:
        """Metres between pairs of vertices; `limit` where it is more, or where nothing joins them."""
        pairs = np.asarray(first, np.int64), np.asarray(second, np.int64)
        return _search(self._vertices, self._starts, self._ends, self._lengths, *pairs, limit)


@compiled
def _straight_lines(
    vertices: Floats, faces: Ints, starts: Ints, ends: Ints, apex: Ints
) -> list[tuple[float, float, float]]:
    """From, to and length. Points of the unfolded plane are complex numbers, with the source at 0."""

    def length(a: int, b: int) -> float:
        return float(np.sqrt(((vertices[a] - vertices[b]) ** 2).sum())) + 1e-12

    def third(p: complex, q: complex, to_p: float, to_q: float) -> complex:
        """The point to the right of the line from p to q, at these distances from them."""
        along = (to_p**2 - to_q**2 + abs(q - p) ** 2) / (2 * abs(q - p))
        return p + (q - p) / abs(q - p) * complex(along, -np.sqrt(max(to_p**2 - along**2, 0)))

    def left_of(ray: complex, point: complex) -> bool:
        return (ray.conjugate() * point).imag > 0

    lines = [(0.0, 0.0, 0.0)]  # tells Numba the type
    for corner in range(3 * len(faces)):
        face = faces[corner // 3]
        source, a, b = face[corner % 3], face[(corner + 1) % 3], face[(corner + 2) % 3]
        p = complex(length(source, a), 0)
        q = third(p, 0j, length(a, b), length(source, b))
        lines.extend([(1.0 * source, 1.0 * a, abs(p)), (1.0 * source, 1.0 * b, abs(q))])
        windows = [(a, b, p, q, p, q, 1)]  # an edge, where its ends lie, the two rays that bound the view, and depth
        while windows:
            a, b, p, q, right, left, depth = windows.pop()
            for place in range(starts[b], starts[b + 1]):
                if ends[place] == a and depth < _UNFOLDED:
                    c = apex[place] - np.int64(1)
                    r = third(p, q, length(a, c), length(b, c))
                    past_right, before_left = left_of(right, r), left_of(r, left)
                    if past_right and before_left:
                        lines.append((1.0 * source, 1.0 * c, abs(r)))
                    if past_right:
                        windows.append((a, c, p, r, right, r if before_left else left, depth + 1))
                    if before_left:
                        windows.append((c, b, r, q, r if past_right else right, left, depth + 1))
    return lines


@compiled
def _search(
    vertices: Floats, starts: Ints, ends: Ints, lengths: Floats, first: Ints, second: Ints, limit: float
) -> Floats:
    """A*, led by the distance through the air."""
    found, best, visit = np.full(len(first), limit), np.zeros(len(vertices)), np.full(len(vertices), -1)
    for pair in range(len(first)):
        goal, waiting = second[pair], [(0.0, 0.0, first[pair])]
        best[first[pair]], visit[first[pair]] = 0, pair
        while waiting:
            hoped, gone, here = heapq.heappop(waiting)
            if hoped >= limit or here == goal:
                found[pair] = min(hoped, limit)
                break
            for line in range(starts[here], starts[here + 1] if gone <= best[here] else 0):
                there, further = ends[line], gone + lengths[line]
                if visit[there] != pair or further < best[there]:
                    best[there], visit[there], squared = further, pair, 0.0
                    for k in range(3):
                        squared += (vertices[there, k] - vertices[goal, k]) ** 2
                    heapq.heappush(waiting, (further + np.sqrt(squared), further, there))
    return found
