"""One point of the surface, as the photo, the texture and the 3D view each see it."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import cv2
import numpy as np

from ..base.arrays import Floats
from ..body.charts import load_charts
from ..outfit.assembly import Assembly
from ..render.camera import Camera
from ..render.raster import Raster
from ..render.sampling import sample
from .document import Avatar
from .surface import Surface, surface_of

_ZOOM = 2048  # a layout's triangles are too small for the rasteriser as they are


@dataclass(frozen=True, eq=False)
class SurfacePoint:
    assembly: Assembly
    face: int  # of the assembly
    shares: Floats  # (3,) of the face's corners
    texel: tuple[float, float]  # u, v
    pixel: Floats  # (2,) where it falls in the photo, even if hidden
    owner: str  # the body, or the part that it is on
    part: int  # DensePose's, and 0 off the body
    observed: float  # the share of its colour that the photo's detail gave

    def position(self, surface: Surface) -> Floats | None:
        """None if the surface's clothes are cut so that it lacks this point."""
        return _position(self.assembly, (self.face, self.shares), np.array(self.texel), surface)


class Locator:
    def __init__(self, avatar: Avatar) -> None:
        self.avatar = avatar
        self._posed, self._camera = avatar.estimate.surface, avatar.observations[0].camera

    def at_pixel(self, pixel: Floats) -> SurfacePoint | None:
        """The photo shows the estimate, whatever has been edited since."""
        return self.in_view(self._camera, self._posed, pixel)

    def at_texel(self, texel: Floats) -> SurfacePoint | None:
        return self._point(self._worn, _at_texel(self._worn, texel))

    def in_view(self, camera: Camera, surface: Surface, pixel: Floats) -> SurfacePoint | None:
        return self._point(surface, _hit(Raster.of_pixel(camera.project(surface.vertices), surface.faces, pixel)))

    @cached_property
    def _worn(self) -> Surface:
        """The outfit as it is now, in the photo's pose and shape."""
        figure = replace(self.avatar.estimate.figure, parts=self.avatar.figure.parts)
        return surface_of(figure) if self.avatar.edits.cuts else self._posed

    def _point(self, surface: Surface, found: tuple[int, Floats] | None) -> SurfacePoint | None:
        if found is None:
            return None
        (face, shares), assembly, observed = found, surface.assembly, self.avatar.observed
        texel = shares @ surface.uv[face]
        in_photo = _position(assembly, found, texel, self._posed)
        if in_photo is None:  # on cloth that was added since
            in_photo = _position(assembly, found, texel, self._worn)
        return SurfacePoint(
            assembly=assembly,
            face=face,
            shares=shares,
            texel=(float(texel[0]), float(texel[1])),
            pixel=self._camera.project(
                shares @ surface.vertices[surface.faces[face]] if in_photo is None else in_photo
            )[:2],
            owner=next(name for name, faces in surface.parts.items() if face < faces.stop),
            part=int(load_charts().part[assembly.body_faces[face]]) if face < len(assembly.body_faces) else 0,
            observed=float(sample(observed, texel[None] * len(observed), cv2.INTER_NEAREST)[0]) / 255,
        )


def _position(assembly: Assembly, place: tuple[int, Floats], texel: Floats, surface: Surface) -> Floats | None:
    """Where a face and shares of `assembly` are on a surface, which may be of another."""
    found = place if surface.assembly is assembly else _at_texel(surface, texel)
    return None if found is None else found[1] @ surface.vertices[surface.faces[found[0]]]


def _at_texel(surface: Surface, texel: Floats) -> tuple[int, Floats] | None:
    (left, top), (right, bottom), (u, v) = *_texel_bounds(surface.assembly), np.asarray(texel, np.float32)
    near = np.flatnonzero((left <= u) & (u <= right) & (top <= v) & (v <= bottom))
    layout = np.column_stack([surface.uv[near].reshape(-1, 2) - texel, np.ones(3 * len(near))]) * (_ZOOM, _ZOOM, 1)
    found = _hit(Raster.of_pixel(layout, np.arange(len(layout)).reshape(-1, 3), np.zeros(2)))
    return found and (int(near[found[0]]), found[1])


@lru_cache(maxsize=2)
def _texel_bounds(assembly: Assembly) -> tuple[Floats, Floats]:
    """The least and the greatest u and v (2, F) of each face."""
    corners = np.ascontiguousarray(assembly.uv.transpose(1, 2, 0))
    return corners.min(axis=0), corners.max(axis=0)


def _hit(raster: Raster) -> tuple[int, Floats] | None:
    face, (second, third) = int(raster.face[0, 0]), raster.barycentric[0, 0]
    return (face, np.array([1 - second - third, second, third])) if face >= 0 else None
