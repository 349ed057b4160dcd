"""A figure with its photo projected on it, to show while the avatar is still being made."""

from dataclasses import dataclass, replace

import cv2

from ..avatar.figure import Figure
from ..avatar.observation import Detection
from ..avatar.surface import Surface, surface_of
from ..base.arrays import Bytes, Floats
from ..outfit.parts import Part
from ..render.camera import Camera
from ..render.crop import GARMENT_CELLS
from ..render.raster import Raster
from ..render.sampling import pad, sample

_SIZE = 640  # texels a side
_SURELY_ON_PERSON = 0.9  # of the mask
_PLAIN_CLOTHES = (Part.usual("trousers"), Part.usual("top"))


@dataclass(frozen=True, eq=False)
class Sketch:
    """Small, and quick to make: the window's process does the rest."""

    figure: Figure
    camera: Camera  # that took `picture`
    picture: Bytes
    visibility: Floats  # the person's mask, over the picture

    @classmethod
    def of(cls, figure: Figure, camera: Camera, found: Detection) -> "Sketch":
        crop, mask = found.dense_pose.crop, found.dense_pose.visibility
        return cls(figure, crop.camera(camera, GARMENT_CELLS), crop.cut(found.photo, GARMENT_CELLS), mask)

    def textured(self) -> tuple[Surface, Bytes]:
        """Each texel takes the pixel that it falls on, hidden or not. A bare body gets plain clothes."""
        surface = surface_of(self.figure if self.figure.parts else replace(self.figure, parts=_PLAIN_CLOTHES))
        mask = cv2.resize(self.visibility, self.camera.size)
        picture = pad(self.picture, mask >= _SURELY_ON_PERSON * mask.max())
        layout = Raster.of_layout(surface.uv, _SIZE)
        texture = sample(picture, layout.interpolate(self.camera.project(surface.vertices)[:, :2][surface.faces]))
        return surface, pad(texture, layout.face >= 0)
