"""One point of the surface, as the photo, the texture and the 3D view each see it."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Floats, Ints
from ..body.model import load_body
from ..render.camera import Camera
from ..render.raster import Raster
from ..render.sampling import sample
from .document import Avatar
from .surface import Surface


@dataclass(frozen=True, eq=False)
class SurfacePoint:
    face: int
    shares: Floats  # (3,) of the face's corners
    texel: tuple[float, float]  # u, v
    pixel: Floats  # (2,) where it falls in the photo, even if hidden
    part: int  # 0 on the skirt
    observed: float  # the share of its colour that the photo's detail gave

    def position(self, surface: Surface) -> Floats:
        return self.shares @ surface.vertices[surface.faces[self.face]]


class Locator:
    def __init__(self, avatar: Avatar) -> None:
        self.avatar = avatar
        self._posed, self._camera = avatar.estimate.surface, avatar.observations[0].camera

    def at_pixel(self, pixel: Floats) -> SurfacePoint | None:
        """The photo shows the estimate, whatever has been edited since."""
        return self.in_view(self._camera, self._posed, pixel)

    def at_texel(self, texel: Floats) -> SurfacePoint | None:
        corners = self._posed.uv.reshape(-1, 2)
        layout = np.column_stack([corners, np.ones(len(corners), np.float32)])
        return self._hit(layout, np.arange(len(layout), dtype=np.int32).reshape(-1, 3), texel)

    def in_view(self, camera: Camera, surface: Surface, pixel: Floats) -> SurfacePoint | None:
        return self._hit(camera.project(surface.vertices), self._posed.faces, pixel)

    def _hit(self, points: Floats, faces: Ints, place: Floats) -> SurfacePoint | None:
        raster = Raster.of_pixel(points, faces, place)
        face, (second, third) = int(raster.face[0, 0]), raster.barycentric[0, 0]
        if face < 0:
            return None
        shares, parts, observed = np.array([1 - second - third, second, third]), load_body().part, self.avatar.observed
        texel = shares @ self._posed.uv[face]
        return SurfacePoint(
            face=face,
            shares=shares,
            texel=(float(texel[0]), float(texel[1])),
            pixel=self._camera.project(shares @ self._posed.vertices[self._posed.faces[face]])[:2],
            part=int(parts[face]) if face < len(parts) else 0,
            observed=float(sample(observed, texel[None] * len(observed), cv2.INTER_NEAREST)[0]) / 255,
        )
