"""Which point of the surface each texel shows. The skirt's vertices and faces follow the body's."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..base.arrays import Bools, Floats, Ints, unit
from ..body.mesh import vertex_normals
from ..body.model import load_body
from ..render.raster import Raster, interpolate
from ..render.sampling import nearest_known
from . import skirt


@dataclass(frozen=True, eq=False)
class Texels:
    """Maps of (size, size). A texel between islands repeats the nearest one on an island."""

    face: Ints
    barycentric: Floats
    on_island: Bools

    @classmethod
    def of(cls, uv: Floats, size: int) -> "Texels":
        raster = Raster.of_layout(uv, size)
        nearest = nearest_known(raster.face >= 0)
        return cls(raster.face.take(nearest), raster.barycentric.reshape(-1, 2).take(nearest, axis=0), raster.face >= 0)

    def spread(self, corner_values: Floats) -> Floats:
        """Values at face corners (F, 3, C) as a map."""
        return interpolate(self.face, self.barycentric, corner_values)

    @cached_property
    def part(self) -> Ints:
        """0 on the skirt."""
        return np.append(load_body().part, 0).astype(np.uint8).take(self.face, mode="clip")

    @cached_property
    def on_skirt(self) -> Bools:
        return self.face >= len(load_body().faces)


@cache
def all_faces() -> Ints:
    body = load_body()
    return np.concatenate([body.faces, skirt.faces() + body.vertex_count])


@cache
def mean_surface() -> tuple[Floats, Floats]:
    """The vertices and normals of the mean body with a skirt to the ankles."""
    vertices = load_body().mean_vertices
    vertices = np.concatenate([vertices, skirt.plain_skirt().vertices(vertices, np.eye(3))])
    return vertices, vertex_normals(vertices, all_faces())


@cache
def full_layout() -> Floats:
    """The UVs (F, 3, 2) of the body and a skirt to the ankles."""
    return np.concatenate([load_body().uv, skirt.plain_skirt().uv()])


@cache
def texels(size: int) -> Texels:
    return Texels.of(full_layout(), size)


@cache
def mean_maps(size: int) -> tuple[Floats, Floats]:
    """Each texel's position and normal on `mean_surface`."""
    positions, normals = (texels(size).spread(values[all_faces()]) for values in mean_surface())
    return positions, unit(normals)
