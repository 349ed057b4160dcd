"""Points on the body as a function of world rotations and shape, with the derivatives that Gauss-Newton needs.

A skinned point is the sum over bones of the bone's world rotation times a lever, and levers are linear in the shape.
"""

import numpy as np
from scipy import sparse

from ..base.arrays import Floats, Ints
from ..body.model import load_body
from ..body.skeleton import posed_ancestors, posed_parents

_SHAPE_STEP = 0.2


class Articulation:
    """N points, given as a sparse (N, V) mix of vertices, relative to the root's joint."""

    def __init__(self, mix: sparse.csr_array, stand_off: Floats, shape: Floats, fitted: Ints) -> None:
        """The points stand `stand_off` (N, 3) from the skin; the shape is linearised in its entries `fitted`."""
        body, parents = load_body(), posed_parents()
        bones = len(parents)
        self._weights = (mix @ body.skin_matrix @ np.eye(bones)[posed_ancestors()]).astype(np.float32)
        self._carried = self._weights.copy()  # each bone's weight with its descendants'
        for bone in range(bones - 1, 0, -1):
            self._carried[:, parents[bone]] += self._carried[:, bone]
        self._parents = parents

        steps = _SHAPE_STEP * np.eye(len(shape))[fitted] * np.where(shape > 0.5, -1, 1)
        start = body.coefficients(shape)
        slopes = np.array([(body.coefficients(shape + step) - start) / step.sum() for step in steps])
        used = np.unique(mix.indices)
        rows = np.concatenate([used, body.vertex_count + body.posed_bones])
        rest = np.tensordot(np.vstack([start, slopes], dtype=np.float32), body.basis.take(rows, axis=1), 1)
        rest[0] += body.mean[rows]
        by_vertex = rest[:, : len(used)].transpose(1, 0, 2).reshape(len(used), -1)
        points = (mix[:, used] @ by_vertex).reshape(-1, len(rest), 3).transpose(1, 0, 2)
        points[0] += stand_off
        self._levers = self._levers_of(points, rest[:, len(used) :])

    def __call__(self, rotations: Floats, change: Floats) -> tuple[Floats, Floats]:
        """The points (N, 3), and their derivatives (N, 3, 3 * bones + shapes) by small world turns, then shape."""
        levers = self._levers[0] + np.tensordot(change.astype(np.float32), self._levers[1:], 1)
        turned = (levers @ rotations.mT).transpose(1, 0, 2)
        by_turn = -cross_matrices(turned).transpose(0, 2, 1, 3).reshape(len(turned), 3, -1)
        by_shape = (self._levers[1:] @ rotations.mT.astype(np.float32, order="C")).sum(axis=1).transpose(1, 2, 0)
        return turned.sum(axis=1), np.concatenate([by_turn, by_shape], axis=2)

    def _levers_of(self, points: Floats, joints: Floats) -> Floats:
        """(shapes, bones, N, 3): from a bone's joint to the point, and to each child's joint that carries it."""
        points = np.ascontiguousarray(points, np.float32)
        weights, carried = (np.repeat(each.T[..., None], 3, axis=2) for each in (self._weights, self._carried))
        levers = weights * points[:, None]
        for bone, parent in enumerate(self._parents):
            placed = carried[bone] * np.tile(joints[:, bone], points.shape[1]).reshape(points.shape)
            levers[:, bone] -= placed
            if bone:
                levers[:, parent] += placed
        return levers


def cross_matrices(vectors: Floats) -> Floats:
    """The matrices (..., 3, 3) that take the cross product with `vectors` on the left."""
    result = np.zeros((*vectors.shape, 3))
    for axis in range(3):
        result[..., (axis + 2) % 3, (axis + 1) % 3] = vectors[..., axis]
        result[..., (axis + 1) % 3, (axis + 2) % 3] = -vectors[..., axis]
    return result
