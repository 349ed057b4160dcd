"""The floor of the 3D view, as floor.frag draws it on a graphics card."""

import numpy as np

from ..base.arrays import Bytes, Floats, compiled
from .camera import Camera


def draw_floor(camera: Camera, feet: Floats, background: tuple[int, ...], ink: tuple[int, ...]) -> Bytes:
    """RGBA: a grid that fades with distance, and a shadow at the X and Z of `feet`."""
    picture = np.full(camera.size[::-1], np.array([*background, 255], np.uint8).view(np.uint32)[0])[..., None].view(
        np.uint8
    )
    lens = np.array([camera.focal, *camera.centre])
    _floor(
        picture, np.ascontiguousarray(camera.rotation), camera.position, lens, feet.astype(float), np.array(ink, float)
    )
    return picture


@compiled
def _floor(picture: Bytes, rotation: Floats, eye: Floats, lens: Floats, feet: Floats, ink: Floats) -> None:
    def smooth(start: float, end: float, value: float) -> float:
        share = min(max((value - start) / (end - start), 0.0), 1.0)
        return share * share * (3 - 2 * share)

    for row in range(picture.shape[0]):
        for column in range(picture.shape[1]):
            right, up = (column + 0.5 - lens[1]) / lens[0], (lens[2] - row - 0.5) / lens[0]
            down = right * rotation[0, 1] + up * rotation[1, 1] - rotation[2, 1]
            if down * eye[1] >= 0:
                continue
            far = -eye[1] / down
            dx, dz = (
                right * rotation[0, 0] + up * rotation[1, 0] - rotation[2, 0],
                right * rotation[0, 2] + up * rotation[1, 2] - rotation[2, 2],
            )
            x, z = eye[0] + far * dx, eye[2] + far * dz
            if x * x + z * z > 2.25:
                continue
            line = 0.0
            for place, ray, axis in ((x, dx, 0), (z, dz, 2)):
                width = (abs(rotation[0, axis]) + abs(rotation[1, axis] - ray * rotation[1, 1] / down)) * far / lens[0]
                line = max(line, 1 - abs(place - np.floor(4 * place + 0.5) / 4) / (width + 1e-9))
            inked = smooth(1.5, 0.5, np.sqrt(x * x + z * z)) * (0.07 + 0.13 * line)
            lit = 1 - 0.3 * smooth(0.5, 0.05, np.sqrt((x - feet[0]) ** 2 + (z - feet[1]) ** 2))
            for k in range(3):
                picture[row, column, k] = (picture[row, column, k] * (1 - inked) + ink[k] * inked) * lit + 0.5
