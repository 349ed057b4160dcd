"""Plain functions over triangle meshes."""

import numpy as np
from scipy import sparse

from ..base.arrays import Floats, Ints, compiled, unit


def vertex_normals(vertices: Floats, faces: Ints) -> Floats:
    """Area-weighted unit normals (V, 3)."""
    return unit(_summed_normals(np.ascontiguousarray(vertices, np.float32), np.ascontiguousarray(faces, np.int32)))


def edges(faces: Ints) -> Ints:
    """Each edge once (E, 2)."""
    pairs = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2).astype(np.int64), axis=1)
    return np.column_stack(np.divmod(np.unique(pairs[:, 0] << 32 | pairs[:, 1]), 1 << 32))


def adjacency(pairs: Ints, count: int) -> sparse.csr_array:
    """The symmetric 0/1 matrix of the edges `pairs`."""
    half = sparse.coo_array((np.ones(len(pairs), np.float32), tuple(pairs.T)), shape=(count, count))
    return (half + half.T).tocsr()


def weight_matrix(columns: Ints, weights: Floats, count: int) -> sparse.csr_array:
    """The (N, count) matrix whose rows have `weights` (N, k) in `columns` (N, k)."""
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    return sparse.csr_array((weights.flatten(), columns.flatten(), starts), shape=(len(columns), count))


def neighbour_mean(faces: Ints, count: int) -> sparse.csr_array:
    """The matrix that replaces each vertex's value by the mean of its neighbours'."""
    linked = adjacency(edges(faces), count)
    return (sparse.diags_array(1 / np.maximum(linked.sum(axis=1), 1)) @ linked).tocsr()


@compiled
def _summed_normals(vertices: Floats, faces: Ints) -> Floats:
    normals = np.zeros_like(vertices)
    for f in range(len(faces)):
        a, b, c = faces[f, 0], faces[f, 1], faces[f, 2]
        for axis in range(3):
            p, q = (axis + 1) % 3, (axis + 2) % 3
            value = (vertices[b, p] - vertices[a, p]) * (vertices[c, q] - vertices[a, q])
            value -= (vertices[b, q] - vertices[a, q]) * (vertices[c, p] - vertices[a, p])
            normals[a, axis] += value
            normals[b, axis] += value
            normals[c, axis] += value
    return normals


@compiled
def face_tangents(vertices: Floats, faces: Ints, uv: Floats) -> Floats:
    """(F, 2, 3): on each face, the unit directions to the right and upwards in its texture."""
    tangents = np.zeros((len(faces), 2, 3), np.float32)
    for f in range(len(faces)):
        u1, v1, u2, v2 = (
            uv[f, 1, 0] - uv[f, 0, 0],
            uv[f, 1, 1] - uv[f, 0, 1],
            uv[f, 2, 0] - uv[f, 0, 0],
            uv[f, 2, 1] - uv[f, 0, 1],
        )
        for row, (first, second) in enumerate(((v2, -v1), (u2, -u1))):
            squared = 1e-30
            for k in range(3):
                start = vertices[faces[f, 0], k]
                tangents[f, row, k] = first * (vertices[faces[f, 1], k] - start) + second * (
                    vertices[faces[f, 2], k] - start
                )
                squared += tangents[f, row, k] ** 2
            for k in range(3):
                tangents[f, row, k] *= np.sign(u1 * v2 - u2 * v1) / np.sqrt(squared)
    return tangents
