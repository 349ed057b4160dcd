"""Colouring a raster under a product shot's lights: a key that casts shadows, a fill, a rim and the sky.

surface.frag does the same on a graphics card, with the same lights.
"""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Bytes, Floats, Ints, compiled, unit
from .camera import Camera
from .raster import Raster

# Towards each light, in the camera's frame. The key turns with the camera but keeps its height, as do its shadows.
_KEY, _FILL, _RIM = unit([-0.58, 0.58, 0.57]), unit([0.62, 0.05, 0.78]), unit([0.75, 0.3, -0.6])
_KEY_POWER, _FILL_POWER, _RIM_POWER, _SKY_POWER = 0.95, 0.2, 0.6, 0.06
AMBIENT = 0.18
SHEEN, GLOW = 0.07, 0.14  # of white, from the key's highlight and the rim light; they give black cloth its form
_NO_VECTORS = np.zeros((0, 3), np.float32)


def key_direction(camera: Camera) -> Floats:
    right = unit(camera.rotation[0] * (1, 0, 1))
    return _KEY @ np.stack([right, (0, 1, 0), np.cross(right, (0, 1, 0))])


def lights(camera: Camera) -> Floats:
    """(5, 3) in the world: towards the key, fill, rim and sky, times their power, and the normal of the highlight."""
    key, (fill, rim) = key_direction(camera), np.stack([_FILL, _RIM]) @ camera.rotation
    rows = _KEY_POWER * key, _FILL_POWER * fill, _RIM_POWER * rim, (0, _SKY_POWER, 0), unit(key + camera.rotation[2])
    return np.array(rows, np.float32)


@dataclass(frozen=True, eq=False)
class Lighting:
    strength: float  # from unlit at 0 to 1
    lights: Floats
    normals: Floats  # (V, 3)
    lit: Floats  # (V,) the share of the key that reaches each vertex
    normal_map: Bytes
    tangents: Floats  # (F, 2, 3) of the normal map's X and Y


def shade(
    raster: Raster, picture: Bytes, corner: tuple[int, int], faces: Ints, uv: Floats, texture: Bytes,
    lighting: Lighting | None,
) -> None:  # fmt: skip
    """Colour the raster's covered pixels into an RGBA picture, from `corner` on."""
    each = lighting or Lighting(0, _NO_VECTORS, _NO_VECTORS, _NO_VECTORS.ravel(), texture, _NO_VECTORS.reshape(0, 2, 3))
    texture, normal_map = (np.require(one, requirements=["C", "W"]) for one in (texture, each.normal_map))
    vectors = (np.ascontiguousarray(one, np.float32) for one in (each.lights, each.normals, each.lit, each.tangents))
    strength = np.float32(each.strength)
    _shade(raster.face, raster.barycentric, picture, *corner, faces, uv, texture, normal_map, strength, *vectors)


@compiled
def _shade(
    face: Ints, barycentric: Floats, picture: Bytes, left: int, top: int, faces: Ints, uv: Floats, texture: Bytes,
    normal_map: Bytes, strength: np.float32, lights: Floats, normals: Floats, lit: Floats, tangents: Floats,
) -> None:  # fmt: skip
    # Python's own numbers would make every product a double.
    zero, half, one, full = np.float32(0), np.float32(0.5), np.float32(1), np.float32(255)

    def read(image: Bytes, u: np.float32, v: np.float32) -> tuple[np.float32, np.float32, np.float32]:
        rows, columns = image.shape[0], image.shape[1]
        x, y = max(u * np.float32(columns) - half, zero), max(v * np.float32(rows) - half, zero)
        i, j = min(int(x), columns - 1), min(int(y), rows - 1)
        s, t, m, n = x - np.float32(i), y - np.float32(j), min(i + 1, columns - 1), min(j + 1, rows - 1)
        p, q, r, w = (one - s) * (one - t), s * (one - t), (one - s) * t, s * t
        return (
            p * image[j, i, 0] + q * image[j, m, 0] + r * image[n, i, 0] + w * image[n, m, 0],
            p * image[j, i, 1] + q * image[j, m, 1] + r * image[n, i, 1] + w * image[n, m, 1],
            p * image[j, i, 2] + q * image[j, m, 2] + r * image[n, i, 2] + w * image[n, m, 2],
        )

    def facing(light: int, x: np.float32, y: np.float32, z: np.float32) -> np.float32:
        return x * lights[light, 0] + y * lights[light, 1] + z * lights[light, 2]

    for row in range(face.shape[0]):
        for column in range(face.shape[1]):
            f = face[row, column]
            if f < 0:
                continue
            b, c = barycentric[row, column, 0], barycentric[row, column, 1]
            a, gain, white = one - b - c, one, zero
            u = a * uv[f, 0, 0] + b * uv[f, 1, 0] + c * uv[f, 2, 0]
            v = a * uv[f, 0, 1] + b * uv[f, 1, 1] + c * uv[f, 2, 1]
            if strength:
                i, j, k = faces[f, 0], faces[f, 1], faces[f, 2]
                s, t, _ = read(normal_map, u, v)
                s, t = (s - np.float32(128)) / np.float32(127), (t - np.float32(128)) / np.float32(127)
                x = a * normals[i, 0] + b * normals[j, 0] + c * normals[k, 0]
                y = a * normals[i, 1] + b * normals[j, 1] + c * normals[k, 1]
                z = a * normals[i, 2] + b * normals[j, 2] + c * normals[k, 2]
                x += s * tangents[f, 0, 0] + t * tangents[f, 1, 0]
                y += s * tangents[f, 0, 1] + t * tangents[f, 1, 1]
                z += s * tangents[f, 0, 2] + t * tangents[f, 1, 2]
                scale = one / np.sqrt(x * x + y * y + z * z + np.float32(1e-9))
                x, y, z, reached = x * scale, y * scale, z * scale, a * lit[i] + b * lit[j] + c * lit[k]
                key, rim = reached * max(facing(0, x, y, z), zero), max(facing(2, x, y, z), zero)
                light = np.float32(AMBIENT) + key + max(facing(1, x, y, z), zero) + rim + facing(3, x, y, z)
                gain = one + strength * (np.sqrt(light) - one)  # the texture has sRGB's gamma
                highlight = np.square(np.square(np.square(max(facing(4, x, y, z), zero))))
                white = strength * full * (np.float32(SHEEN) * key * highlight + np.float32(GLOW) * rim)
            for channel, value in enumerate(read(texture, u, v)):
                picture[top + row, left + column, channel] = min(
                    value * gain + white * (one - value / full) + half, full
                )
            picture[top + row, left + column, 3] = 255
