"""One point of the surface, as the photo, the texture and the 3D view each see it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Floats
from ..body.model import load_body
from ..outfit.assembly import Assembly
from ..render.camera import Camera
from ..render.raster import Raster
from ..render.sampling import sample
from .document import Avatar
from .surface import Surface, surface_of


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
        found = (self.face, self.shares) if surface.assembly is self.assembly else _at_texel(surface, self.texel)
        return None if found is None else found[1] @ surface.vertices[surface.faces[found[0]]]


class Locator:
    def __init__(self, avatar: Avatar) -> None:
        self.avatar = avatar
        self._posed, self._camera = avatar.estimate.surface, avatar.observations[0].camera

    def at_pixel(self, pixel: Floats) -> SurfacePoint | None:
        """The photo shows the estimate, whatever has been edited since."""
        return self.in_view(self._camera, self._posed, pixel)

    def at_texel(self, texel: Floats) -> SurfacePoint | None:
        surface = surface_of(self.avatar.figure) if self.avatar.edits.cuts else self._posed
        return self._point(surface, _at_texel(surface, texel))

    def in_view(self, camera: Camera, surface: Surface, pixel: Floats) -> SurfacePoint | None:
        return self._point(surface, _hit(Raster.of_pixel(camera.project(surface.vertices), surface.faces, pixel)))

    def _point(self, surface: Surface, found: tuple[int, Floats] | None) -> SurfacePoint | None:
        if found is None:
            return None
        (face, shares), assembly, observed = found, surface.assembly, self.avatar.observed
        texel = shares @ surface.uv[face]
        in_photo = found if assembly is self._posed.assembly else _at_texel(self._posed, texel)
        shown, (its_face, its_shares) = (self._posed, in_photo) if in_photo else (surface, found)
        return SurfacePoint(
            assembly=assembly,
            face=face,
            shares=shares,
            texel=(float(texel[0]), float(texel[1])),
            pixel=self._camera.project(its_shares @ shown.vertices[shown.faces[its_face]])[:2],
            owner=next(name for name, faces in surface.parts.items() if face < faces.stop),
            part=int(load_body().part[assembly.body_faces[face]]) if face < len(assembly.body_faces) else 0,
            observed=float(sample(observed, texel[None] * len(observed), cv2.INTER_NEAREST)[0]) / 255,
        )


def _at_texel(surface: Surface, texel: Floats | tuple[float, float]) -> tuple[int, Floats] | None:
    corners = surface.uv.reshape(-1, 2)
    layout = np.column_stack([corners, np.ones(len(corners), np.float32)])
    return _hit(Raster.of_pixel(layout, np.arange(len(layout), dtype=np.int32).reshape(-1, 3), np.asarray(texel)))


def _hit(raster: Raster) -> tuple[int, Floats] | None:
    face, (second, third) = int(raster.face[0, 0]), raster.barycentric[0, 0]
    return (face, np.array([1 - second - third, second, third])) if face >= 0 else None
