"""The two layouts of a texture, and which point of the surface each texel shows."""

from dataclasses import dataclass
from enum import Enum
from functools import cache, cached_property

import numpy as np

from ..base.arrays import Bools, Bytes, Floats, Ints, unit
from ..body.mesh import vertex_normals
from ..body.model import load_body
from ..render.raster import Raster, interpolate
from ..render.sampling import nearest_known
from . import skirt
from .patterns import FEATURES, PART_NAMES, load_pattern

BODY_SCALE = 0.5  # of the body's own layout, in the top left corner of a dressed avatar's


class Atlas(Enum):
    BODY = ("body", "skirt")  # Texformer's and the generator's layout, and that of projects up to version 2
    DRESSED = ("body", *PART_NAMES, FEATURES)  # each part has its own place, worn or not


@dataclass(frozen=True, eq=False)
class Texels:
    """Maps of (size, size). A texel between islands repeats the nearest one on an island."""

    face: Ints
    barycentric: Floats
    on_island: Bools
    atlas: Atlas = Atlas.BODY

    @classmethod
    def of(cls, uv: Floats, size: int, atlas: Atlas = Atlas.BODY) -> "Texels":
        return cls.padded(Raster.of_layout(uv, size), atlas)

    @classmethod
    def padded(cls, raster: Raster, atlas: Atlas) -> "Texels":
        nearest, shares = nearest_known(raster.face >= 0), raster.barycentric.reshape(-1, 2)
        return cls(raster.face.take(nearest), shares.take(nearest, axis=0), raster.face >= 0, atlas)

    def spread(self, corner_values: Floats) -> Floats:
        """Values at face corners (F, 3, C) as a map."""
        return interpolate(self.face, self.barycentric, corner_values)

    @cached_property
    def part(self) -> Ints:
        """`Body.part`; 0 off the body."""
        return np.append(load_body().part, 0).astype(np.uint8).take(self.face, mode="clip")

    @cached_property
    def owner(self) -> Bytes:
        """Whose texel it is, as a place in the atlas's names."""
        return face_owners(self.atlas).take(self.face)

    @cached_property
    def on_skirt(self) -> Bools:
        return self.owner == self.atlas.value.index("skirt")


@cache
def all_faces(atlas: Atlas = Atlas.BODY) -> Ints:
    """Of the body and of every whole pattern, on the vertices of `mean_surface`."""
    starts = np.cumsum([0, *(len(points) for points, _, _ in _meshes(atlas))]).tolist()
    return np.concatenate([faces + start for (_, faces, _), start in zip(_meshes(atlas), starts, strict=False)])


@cache
def face_owners(atlas: Atlas) -> Bytes:
    return np.repeat(np.arange(len(atlas.value), dtype=np.uint8), [len(faces) for _, faces, _ in _meshes(atlas)])


@cache
def mean_surface(atlas: Atlas = Atlas.BODY) -> tuple[Floats, Floats]:
    """Vertices and normals, on the mean body."""
    vertices = np.concatenate([points for points, _, _ in _meshes(atlas)])
    return vertices, vertex_normals(vertices, all_faces(atlas))


@cache
def full_layout(atlas: Atlas = Atlas.BODY) -> Floats:
    """The UVs (F, 3, 2) of `all_faces`."""
    return np.concatenate([uv for _, _, uv in _meshes(atlas)])


def texels(size: int, atlas: Atlas = Atlas.BODY) -> Texels:
    return _texels(size, atlas)


def mean_maps(size: int, atlas: Atlas = Atlas.BODY) -> tuple[Floats, Floats]:
    """Each texel's position and normal on `mean_surface`."""
    return _mean_maps(size, atlas)


@cache
def _meshes(atlas: Atlas) -> list[tuple[Floats, Ints, Floats]]:
    body, cloth = load_body(), skirt.plain_skirt()
    if atlas is Atlas.BODY:
        wrapped = cloth.vertices(body.mean_vertices, np.eye(3)), skirt.faces(), cloth.uv()
        return [(body.mean_vertices, body.faces, body.uv), wrapped]
    patterns = ((each.points, each.faces, each.uv) for each in map(load_pattern, atlas.value[1:]))
    return [(body.mean_vertices, body.faces, body.uv * np.float32(BODY_SCALE)), *patterns]


@cache
def _texels(size: int, atlas: Atlas) -> Texels:
    return Texels.of(full_layout(atlas), size, atlas)


@cache
def _mean_maps(size: int, atlas: Atlas) -> tuple[Floats, Floats]:
    positions, normals = (texels(size, atlas).spread(values[all_faces(atlas)]) for values in mean_surface(atlas))
    return positions, unit(normals)
