"""A pinhole camera that looks down its own -Z axis, with Y up."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats, compiled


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
        view = np.column_stack([self.rotation, self.translation]).astype(float, order="C")
        lens = np.array([self.focal, *self.centre], float)
        return _project(np.array(points, np.float32, order="C").reshape(-1, 3), view, lens).reshape(points.shape)

    @property
    def position(self) -> Floats:
        return -self.translation @ self.rotation

    def window(self, corner: Floats, scale: float, size: tuple[int, int]) -> "Camera":
        """The same view, cut from `corner` and magnified by `scale`."""
        return Camera(self.rotation, self.translation, self.focal * scale, (self.centre - corner) * scale, size)


@compiled
def _project(points: Floats, view: Floats, lens: Floats) -> Floats:
    """In place."""
    for point in points:
        x = view[0, 0] * point[0] + view[0, 1] * point[1] + view[0, 2] * point[2] + view[0, 3]
        y = view[1, 0] * point[0] + view[1, 1] * point[1] + view[1, 2] * point[2] + view[1, 3]
        depth = -(view[2, 0] * point[0] + view[2, 1] * point[1] + view[2, 2] * point[2] + view[2, 3])
        scale = lens[0] / max(depth, 1e-3)
        point[0], point[1], point[2] = lens[1] + x * scale, lens[2] - y * scale, depth
    return points
