"""A pinhole camera that looks down its own -Z axis, with Y up."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats


@dataclass(frozen=True, eq=False)
class Camera:
    rotation: Floats  # (3, 3) world to camera
    translation: Floats  # (3,)
    focal: float  # pixels
    centre: Floats  # (2,) the pixel on the optical axis
    size: tuple[int, int]  # width, height

    def to_view(self, points: Floats) -> Floats:
        """World points (..., 3) in the camera's frame."""
        return points @ self.rotation.T.astype(points.dtype) + self.translation.astype(points.dtype)

    def project(self, points: Floats) -> Floats:
        """World points (..., 3) as pixel x, pixel y and depth in metres."""
        view = self.to_view(points).astype(np.float32)
        view[..., 2] *= -1
        scale = np.float32(self.focal) / np.maximum(view[..., 2], 1e-3)
        view[..., 0] = float(self.centre[0]) + view[..., 0] * scale
        view[..., 1] = float(self.centre[1]) - view[..., 1] * scale
        return view

    @property
    def position(self) -> Floats:
        return -self.translation @ self.rotation

    def window(self, corner: Floats, scale: float, size: tuple[int, int]) -> "Camera":
        """The same view, cut from `corner` and magnified by `scale`."""
        return Camera(self.rotation, self.translation, self.focal * scale, (self.centre - corner) * scale, size)
