"""A camera that circles a point, as a user moves it."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from ..base.arrays import Floats
from .camera import Camera

_SPANS = (0.08, 12.0)  # metres; the limits of zoom


@dataclass(frozen=True)
class Orbit:
    target: tuple[float, float, float] = (0, 0.9, 0)
    yaw: float = 0  # degrees by which the scene is turned
    pitch: float = 0  # degrees that the camera looks down
    roll: float = 0
    span: float = 2.0  # metres that the view's height covers at the target
    distance: float = 5.0

    @classmethod
    def framing(cls, vertices: Floats, aspect: float, yaw: float = 0, pitch: float = 0, fill: float = 0.86) -> "Orbit":
        """The orbit from which the vertices fill a view whose width is `aspect` times its height."""
        rotation = cls(yaw=yaw, pitch=pitch).rotation
        seen = vertices @ rotation.T
        middle, (width, height, depth) = (seen.min(axis=0) + seen.max(axis=0)) / 2, np.ptp(seen, axis=0)
        span = max(height, width / aspect) / fill * cls.distance / (cls.distance - depth / 2)
        return cls(tuple((middle @ rotation).tolist()), yaw, pitch, 0, float(span))

    @classmethod
    def of_camera(cls, camera: Camera, subject: Floats, span_in_pixels: float) -> "Orbit":
        """The orbit that looks from where `camera` stands, along its axis."""
        distance = float(camera.project(subject)[2])
        target = camera.position - distance * camera.rotation[2]
        yaw, pitch, roll = Rotation.from_matrix(camera.rotation).as_euler("yxz", degrees=True).tolist()
        return cls(tuple(target.tolist()), yaw, pitch, roll, span_in_pixels * distance / camera.focal, distance)

    @property
    def rotation(self) -> Floats:
        return Rotation.from_euler("yxz", (self.yaw, self.pitch, self.roll), degrees=True).as_matrix()

    def camera(self, size: tuple[int, int]) -> Camera:
        rotation = self.rotation
        translation = -rotation @ self.target - (0, 0, self.distance)
        return Camera(rotation, translation, size[1] * self.distance / self.span, np.array(size) / 2, size)

    def turned(self, yaw: float, pitch: float) -> "Orbit":
        return replace(self, yaw=self.yaw + yaw, pitch=min(max(self.pitch + pitch, -89), 89), roll=0.9 * self.roll)

    def panned(self, right: float, down: float) -> "Orbit":
        """The scene moved by these shares of the view's height."""
        shift = np.array([-right, down, 0]) @ self.rotation * self.span
        return replace(self, target=tuple((self.target + shift).tolist()))

    def zoomed(self, factor: float, right: float = 0, down: float = 0) -> "Orbit":
        """Larger by `factor`, about the point that lies these shares of the view's height from its middle."""
        span = min(max(self.span / factor, _SPANS[0]), _SPANS[1])
        return replace(self.panned(-right, -down), span=span).panned(right, down)
