"""The one rasteriser: which triangle each pixel shows, and where on it."""

import copy

import numpy as np

from ..base.arrays import Bytes, Floats, Ints, compiled

NEAR = 0.05  # metres; triangles that come closer are dropped
_NO_UV = np.zeros((0, 3, 2), np.float32)
_NO_TEXTURE = np.zeros((1, 1, 4), np.uint8)


class Raster:
    """Face ids (-1 where empty), barycentrics of corners 1 and 2, and depth, for a picture of (width, height)."""

    def __init__(self, size: tuple[int, int]) -> None:
        shape = size[::-1]
        self.face: Ints = np.full(shape, -1, np.int32)
        self.barycentric: Floats = np.zeros((*shape, 2), np.float32)
        self.depth: Floats = np.full(shape, 1e9, np.float32)
        self.faces_drawn = 0

    def draw(
        self, points: Floats, faces: Ints, uv: Floats = _NO_UV, texture: Bytes = _NO_TEXTURE, cutoff: int = 1
    ) -> "Raster":
        """Add a mesh, whose `points` are (V, 3) pixel x, pixel y and depth. Its face ids follow the last mesh's.

        With `uv` (F, 3, 2), texels whose last channel is under `cutoff` are holes.
        """
        _draw(
            np.ascontiguousarray(points, np.float32),
            np.ascontiguousarray(faces, np.int32),
            np.ascontiguousarray(uv, np.float32),
            texture,
            cutoff,
            self.faces_drawn,
            self.face,
            self.barycentric,
            self.depth,
        )
        self.faces_drawn += len(faces)
        return self

    def copy(self) -> "Raster":
        return copy.deepcopy(self)

    @classmethod
    def of_layout(cls, uv: Floats, size: int) -> "Raster":
        """The triangles `uv` (F, 3, 2) as they lie in a square texture."""
        corners = uv.reshape(-1, 2) * size
        points = np.column_stack([corners, np.ones(len(corners))])
        return cls((size, size)).draw(points, np.arange(len(points)).reshape(-1, 3))

    @classmethod
    def of_pixel(cls, points: Floats, faces: Ints, place: Floats) -> "Raster":
        """A raster of one pixel, centred on `place`."""
        return cls((1, 1)).draw(points + np.array([0.5 - place[0], 0.5 - place[1], 0], np.float32), faces)

    def interpolate(self, corner_values: Floats) -> Floats:
        """Values at face corners (F, 3, C) as a picture (H, W, C); zero where empty."""
        return interpolate(self.face, self.barycentric, corner_values)


def interpolate(face: Ints, barycentric: Floats, corner_values: Floats) -> Floats:
    """Values at face corners (F, 3, C), read at surface points of any shape; zero where `face` is -1."""
    values = np.ascontiguousarray(corner_values, np.float32)
    result = np.zeros((face.size, values.shape[2]), np.float32)
    weights = np.ascontiguousarray(barycentric, np.float32).reshape(-1, 2)
    _interpolate(np.ascontiguousarray(face, np.int32).ravel(), weights, values, result)
    return result.reshape(*face.shape, values.shape[2])


@compiled
def _interpolate(face: Ints, barycentric: Floats, values: Floats, result: Floats) -> None:
    for i in range(len(face)):
        f = face[i]
        if f >= 0:
            b, c = barycentric[i, 0], barycentric[i, 1]
            for k in range(values.shape[2]):
                result[i, k] = (1 - b - c) * values[f, 0, k] + b * values[f, 1, k] + c * values[f, 2, k]


@compiled
def _draw(
    points: Floats,
    faces: Ints,
    uv: Floats,
    texture: Bytes,
    cutoff: int,
    first: int,
    face: Ints,
    barycentric: Floats,
    depth: Floats,
) -> None:
    height, width = face.shape
    for f in range(len(faces)):
        i, j, k = faces[f, 0], faces[f, 1], faces[f, 2]
        ax, bx, cx = np.float64(points[i, 0]), np.float64(points[j, 0]), np.float64(points[k, 0])
        ay, by, cy = np.float64(points[i, 1]), np.float64(points[j, 1]), np.float64(points[k, 1])
        left, right = int(max(np.ceil(min(ax, bx, cx) - 0.5), 0)), int(min(max(ax, bx, cx) + 0.5, width))
        top, bottom = int(max(np.ceil(min(ay, by, cy) - 0.5), 0)), int(min(max(ay, by, cy) + 0.5, height))
        if (left >= right) | (top >= bottom):  # most triangles of a small picture hold no pixel's centre
            continue
        az, bz, cz = points[i, 2], points[j, 2], points[k, 2]
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if min(az, bz, cz) < NEAR or abs(area) < 1e-12:
            continue
        for y in range(top, bottom):
            entered = False
            for x in range(left, right):
                dx, dy = x + 0.5 - ax, y + 0.5 - ay
                b = (dx * (cy - ay) - dy * (cx - ax)) / area
                c = ((bx - ax) * dy - (by - ay) * dx) / area
                if (b < -1e-7) | (c < -1e-7) | (b + c > 1 + 1e-7):
                    if entered:
                        break
                    continue
                entered = True
                z = 1 / ((1 - b - c) / az + b / bz + c / cz)
                if z >= depth[y, x]:
                    continue
                b, c = b * z / bz, c * z / cz
                if len(uv):
                    u = (1 - b - c) * uv[f, 0, 0] + b * uv[f, 1, 0] + c * uv[f, 2, 0]
                    v = (1 - b - c) * uv[f, 0, 1] + b * uv[f, 1, 1] + c * uv[f, 2, 1]
                    rows, columns = texture.shape[:2]
                    if texture[int(v * rows) % rows, int(u * columns) % columns, -1] < cutoff:
                        continue
                face[y, x], depth[y, x] = first + f, z
                barycentric[y, x, 0], barycentric[y, x, 1] = b, c
