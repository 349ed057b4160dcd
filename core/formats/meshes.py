"""A surface as other programs take it: a mesh for each part, with one UV a vertex and no vertex unused."""

from dataclasses import dataclass

import numpy as np

from ..avatar.surface import Surface
from ..base.arrays import Floats, Ints, unit
from ..body.expressions import Morph


@dataclass(frozen=True, eq=False)
class Mesh:
    name: str
    source: Ints  # (n,) each vertex's number in the surface; a seam repeats it
    uv: Floats  # (n, 2)
    faces: Ints  # (F, 3)

    def welded(self) -> tuple[Ints, Ints]:
        """For formats with a UV at each corner: the surface's vertices, and the place of each of ours in them."""
        return compacted(self.source)

    def morphs(self, morphs: dict[str, Morph], vertices: Ints, count: int) -> dict[str, Morph]:
        """On these of the surface's `count` vertices. The body has every morph, and a part those that move it."""
        own, first, last = {}, vertices.min(), vertices.max()
        for name, morph in morphs.items():
            moved = morph.positions.vertices
            if self.name == "body" or (len(moved) and moved[0] <= last and moved[-1] >= first):
                own[name] = Morph(
                    morph.positions.on(vertices, count), morph.normals and morph.normals.on(vertices, count)
                )
        return {name: morph for name, morph in own.items() if self.name == "body" or len(morph.positions.vertices)}


def meshes_of(surface: Surface, kept: tuple[Ints, Ints] | None = None) -> list[Mesh]:
    """`kept` is what decimation left: the numbers of some faces, and their corners as in `split_at_seams`."""
    source, uv, faces = surface.split_at_seams
    numbers, faces = kept or (np.arange(len(faces)), faces)
    meshes = []
    for name, part in surface.parts.items():
        start, stop = np.searchsorted(numbers, part.indices(len(surface.faces))[:2])
        if start < stop:
            used, corners = compacted(faces[start:stop])
            meshes.append(Mesh(name, source[used], uv[used], corners))
    return meshes


def compacted(numbers: Ints) -> tuple[Ints, Ints]:
    """As `np.unique` with its inverse, without sorting."""
    used = np.bincount(numbers.ravel()) > 0
    return np.flatnonzero(used), (np.cumsum(used) - 1).take(numbers)


def tangents(vertices: Floats, normals: Floats, uv: Floats, faces: Ints) -> Floats:
    """(n, 4) as glTF has them: along u, and the sign that makes normal x tangent point up the picture."""
    (first, second), (first_uv, second_uv) = (
        values.take(faces.T[1:], axis=0) - values.take(faces[:, 0], axis=0) for values in (vertices, uv)
    )
    side = np.sign(first_uv[:, 0] * second_uv[:, 1] - first_uv[:, 1] * second_uv[:, 0])
    of_faces = [*unit(first * second_uv[:, 1:] - second * first_uv[:, 1:]).T * side, side]
    summed = np.column_stack([np.bincount(faces.ravel(), np.repeat(values, 3), len(uv)) for values in of_faces])
    across = np.cross(normals, summed[:, :3] + (1e-6, 2e-6, 3e-6))  # where the UVs have no area, any tangent will do
    return np.column_stack([unit(np.cross(across, normals)), np.where(summed[:, 3] > 0, -1, 1)])


def polygons(vertices: Floats, faces: Ints) -> list[list[int]]:
    """The faces in order, with consecutive triangles that share an edge joined into the quads that they came from.

    A quad starts at its diagonal, so a reader that cuts it into a fan gets the same triangles.
    """
    before, after = faces[:-1], faces[1:]
    lone, other = ((a[:, :, None] != b[:, None]).all(axis=2) for a, b in ((before, after), (after, before)))
    rows, corner = np.arange(len(before)), lone.argmax(axis=1)
    quads = np.column_stack([*(before[rows, (corner + n) % 3] for n in (2, 0, 1)), after[rows, other.argmax(axis=1)]])
    sides = unit(vertices[quads] - vertices[np.roll(quads, 1, axis=1)])
    skew = abs((sides * np.roll(sides, 1, axis=1)).sum(axis=2)).mean(axis=1)
    # The most quads, and of those the squarest: after a lone triangle, pairing each with the next would go astray.
    worth = np.where(lone.sum(axis=1) == 1, len(faces) - skew, -1).tolist()
    best = [0.0] * (len(faces) + 1)  # the worth of the faces from each one on
    for face in reversed(range(len(worth))):
        best[face] = max(best[face + 1], worth[face] + best[face + 2])
    found, face = [], 0
    while face < len(faces):
        paired = best[face] > best[face + 1]
        found.append((quads if paired else faces)[face].tolist())
        face += 1 + paired
    return found
