"""The floor of the 3D view, as floor.frag draws it on a graphics card."""

import numpy as np

from ..base.arrays import Bytes, Floats, compiled
from .camera import Camera
from .raster import NEAR
from .shadows import FLOOR_RADIUS

FLOOR_CORNERS = FLOOR_RADIUS * np.array([(-1, 0, -1), (1, 0, -1), (-1, 0, 1), (1, 0, 1)], np.float32)


def draw_floor(camera: Camera, shadow: Bytes, background: tuple[int, ...], ink: tuple[int, ...]) -> Bytes:
    """RGBA: a grid that fades with distance, under the floor's picture from `cast_shadows`."""
    colour = np.array([*background, 255], np.uint8).view(np.uint32)[0]
    picture, corners = np.full(camera.size[::-1], colour)[..., None].view(np.uint8), camera.project(FLOOR_CORNERS)
    rows = (corners[:, 1].min(), corners[:, 1].max() + 1) if corners[:, 2].min() > NEAR else (0, len(picture))
    top, bottom = np.clip(rows, 0, len(picture)).astype(int).tolist()
    lens = np.array([camera.focal, camera.centre[0], camera.centre[1] - top])
    _floor(picture[top:bottom], camera.rotation.copy(), camera.position, lens, shadow, np.array(ink, float))
    return picture


@compiled
def _floor(picture: Bytes, rotation: Floats, eye: Floats, lens: Floats, shadow: Bytes, ink: Floats) -> None:
    side, pixel = len(shadow), 1 / lens[0]
    for row in range(picture.shape[0]):
        for column in range(picture.shape[1]):
            right, up = (column + 0.5 - lens[1]) * pixel, (lens[2] - row - 0.5) * pixel
            down = right * rotation[0, 1] + up * rotation[1, 1] - rotation[2, 1]
            if down * eye[1] >= 0:
                continue
            dx = (right * rotation[0, 0] + up * rotation[1, 0] - rotation[2, 0]) / down
            dz = (right * rotation[0, 2] + up * rotation[1, 2] - rotation[2, 2]) / down
            x, z = eye[0] - eye[1] * dx, eye[2] - eye[1] * dz
            if x * x + z * z > FLOOR_RADIUS**2:
                continue
            line, span = 0.0, -eye[1] / down * pixel
            for place, ray, axis in ((x, dx, 0), (z, dz, 2)):
                width = (abs(rotation[0, axis]) + abs(rotation[1, axis] - ray * rotation[1, 1])) * span
                apart = abs(place - np.floor(4 * place + 0.5) / 4)
                if apart < width:
                    line = max(line, 1 - apart / width)
            p = min(max((x / FLOOR_RADIUS + 1) * side / 2 - 0.5, 0), side - 1.001)
            q = min(max((z / FLOOR_RADIUS + 1) * side / 2 - 0.5, 0), side - 1.001)
            m, n = int(p), int(q)
            upper = shadow[n, m] * (m + 1 - p) + shadow[n, m + 1] * (p - m)
            lower = shadow[n + 1, m] * (m + 1 - p) + shadow[n + 1, m + 1] * (p - m)
            fade = min(FLOOR_RADIUS - np.sqrt(x * x + z * z), 1)
            fade *= fade * (3 - 2 * fade)
            inked, lit = fade * (0.14 + 0.07 * line), 1 - 0.6 / 255 * fade * (upper * (n + 1 - q) + lower * (q - n))
            for k in range(3):
                picture[row, column, k] = (picture[row, column, k] * (1 - inked) + ink[k] * inked) * lit + 0.5
