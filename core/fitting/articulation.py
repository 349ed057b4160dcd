"""Points on the body as a function of world rotations and shape, with the derivatives that Gauss-Newton needs.

A skinned point is the sum over bones of the bone's world rotation times a lever, and levers are linear in the shape.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import sparse

from ..base.arrays import Floats
from ..body.model import BUILD, load_body
from ..body.skeleton import posed_ancestors, posed_parents

_SHAPE_STEP = 0.2


@dataclass(frozen=True, eq=False)
class LinearBody:
    """The rest body near one shape. The last axis has that body, then its change along each of S directions."""

    vertices: Floats  # (V, 3, 1 + S)
    joints: Floats  # (posed bones, 3, 1 + S)

    @classmethod
    def around(cls, shape: Floats, directions: Floats) -> "LinearBody":
        """`directions` is (S, len(shape))."""
        body = load_body()
        start = body.coefficients(shape)
        steps = _SHAPE_STEP * np.eye(len(BUILD), len(shape)) * np.where(shape > 0.5, -1, 1)
        slopes = np.eye(len(shape), len(start), len(start) - len(shape))  # a modifier is a row of the basis
        slopes[: len(BUILD)] = [(body.coefficients(shape + step) - start) / step.sum() for step in steps]
        weights = np.vstack([start, directions @ slopes], dtype=np.float32)
        points = (body.basis.reshape(len(start), -1).T @ weights.T).reshape(-1, 3, len(weights))
        points[..., 0] += body.mean
        return cls(points[: body.vertex_count], points[body.vertex_count + body.posed_bones])

    def at(self, change: Floats) -> Floats:
        """The vertices (V, 3)."""
        return (self.vertices.reshape(-1, len(change) + 1) @ _with_one(change)).reshape(-1, 3)


class Articulation:
    """N points, given as a sparse (N, V) mix of vertices, relative to the root's joint."""

    def __init__(self, body: LinearBody, mix: sparse.csr_array, stand_off: Floats | float = 0) -> None:
        """The points stand `stand_off` (N, 3) from the skin."""
        mix = mix.astype(np.float32)
        self._weights = mix @ posed_weights()
        self._points = (mix @ body.vertices.reshape(mix.shape[1], -1)).reshape(-1, *body.vertices.shape[1:])
        self._points[..., 0] += stand_off
        self._joints = body.joints

    def points(self, rotations: Floats, change: Floats) -> Floats:
        """(N, 3), without derivatives."""
        amounts = _with_one(change)
        rest = (self._points.reshape(-1, len(amounts)) @ amounts).reshape(-1, 3, 1)
        return self._posed(rotations.astype(np.float32), rest, (self._joints @ amounts)[..., None])[0][..., 0]

    def __call__(self, rotations: Floats, change: Floats) -> tuple[Floats, Floats]:
        """The points (N, 3), and their derivatives (N, 3, 3 * bones + shapes) by small world turns, then shape."""
        rotations, amounts, parents = rotations.astype(np.float32), _with_one(change), posed_parents()
        count, bones = self._weights.shape
        posed, segments = self._posed(rotations, self._points, self._joints)

        # A bone swings its own share of a point, and the joint of each child that carries the point.
        own = ((self._points @ amounts)[None] - (self._joints @ amounts)[:, None]) @ rotations.mT
        levers = own * self._weights.T[..., None]
        carried = (self._weights @ _lineage()).T[..., None] * (segments @ amounts)[:, None]
        for bone in range(1, bones):
            levers[parents[bone]] += carried[bone]
        slopes = np.zeros((count, 3, 3 * bones + len(change)), np.float32)
        for axis in range(3):
            slopes[:, (axis + 1) % 3, (axis + 2) % 3 : 3 * bones : 3] = levers[..., axis].T
            slopes[:, (axis + 2) % 3, (axis + 1) % 3 : 3 * bones : 3] = -levers[..., axis].T
        slopes[..., 3 * bones :] = posed[..., 1:]
        return posed @ amounts, slopes

    def _posed(self, rotations: Floats, points: Floats, joints: Floats) -> tuple[Floats, Floats]:
        """The points, and the step to each joint from its parent's, for each of the last axis's bodies."""
        parents, bones = posed_parents(), len(joints)
        segments = rotations[parents] @ (joints - joints[parents])
        segments[0] = 0
        shifts = _lineage() @ segments.reshape(bones, -1) - (rotations @ joints).reshape(bones, -1)
        blended = (self._weights @ rotations.reshape(bones, 9)).reshape(-1, 3, 3)
        return blended @ points + (self._weights @ shifts).reshape(points.shape), segments


def cross_matrices(vectors: Floats) -> Floats:
    """The matrices (..., 3, 3) that take the cross product with `vectors` on the left."""
    result = np.zeros((*vectors.shape, 3))
    for axis in range(3):
        result[..., (axis + 2) % 3, (axis + 1) % 3] = vectors[..., axis]
        result[..., (axis + 1) % 3, (axis + 2) % 3] = -vectors[..., axis]
    return result


@cache
def posed_weights() -> Floats:
    """(V, posed bones): the skin's weights, with each other bone's given to its nearest posed ancestor."""
    return (load_body().skin_matrix @ np.eye(len(posed_parents()))[posed_ancestors()]).astype(np.float32)


@cache
def _lineage() -> Floats:
    """(posed bones, posed bones): 1 where the column is the row's bone or an ancestor of it."""
    parents = posed_parents()
    lineage = np.eye(len(parents), dtype=np.float32)
    for bone in range(1, len(parents)):
        lineage[bone] += lineage[parents[bone]]
    return lineage


def _with_one(change: Floats) -> Floats:
    return np.append(1, change).astype(np.float32)
