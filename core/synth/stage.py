"""Meshes drawn together and lit, with shadows."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from ..base.arrays import Bools, Bytes, Floats, Ints, compiled, unit
from ..body.mesh import vertex_normals
from ..render.camera import Camera
from ..render.raster import Raster
from .lighting import Light
from .materials import Extra

_SHADOW_SIZE = 448
# Metres from a pixel at which others may keep the sky from it: twelve places, which differ over each 3 by 3 pixels.
_AROUND = (
    np.array([[0.007 * 1.25 ** (n + k / 9) * np.exp(2.4j * n + 2.8j * k) for n in range(12)] for k in range(9)])
    .view(float)
    .reshape(9, 12, 2)
)
_STRAP = int(Extra.STRAP)
_INSIDE = -0.2  # a surface whose normal points this far from the camera is the inside of a garment


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Floats
    faces: Ints
    uv: Floats
    texture: Bytes  # RGB and material; material 0 is a hole

    def moved(self, rotation: Floats, shift: Floats) -> "Mesh":
        return replace(self, vertices=(self.vertices @ rotation.T + shift).astype(np.float32))

    def shifted(self, shift: Floats) -> "Mesh":
        return replace(self, vertices=self.vertices + shift)


class Stage:
    """Per pixel: the raster, the surface's colour, material and normal, and whose it is (0 for nobody's)."""

    def __init__(self, camera: Camera) -> None:
        self.camera = camera
        self.raster = Raster(camera.size)
        shape = self.raster.face.shape
        self.surface = np.zeros((*shape, 4), np.uint8)
        self.normal = np.zeros((*shape, 3), np.float32)
        self.owner = np.zeros(shape, np.uint8)

    def add(self, meshes: list[Mesh], owner: int = 0) -> None:
        for mesh in meshes:
            first = self.raster.faces_drawn
            points = self.camera.project(mesh.vertices)
            self.raster.draw(points, mesh.faces, mesh.uv, mesh.texture)
            normals = vertex_normals(mesh.vertices, mesh.faces)
            _surface(
                *(self.raster.face, self.raster.barycentric, first, points, mesh.faces, mesh.uv, mesh.texture, normals),
                *(owner, self.surface, self.normal, self.owner),
            )

    def lit(self, light: Light, casters: list[Mesh], middle: Floats) -> Bytes:
        """RGBA. `casters`, which lie round `middle`, throw shadows."""
        right = unit(np.cross((0.01, 1, 0), light.direction))
        rotation = np.stack([right, np.cross(light.direction, right), light.direction])
        size = (_SHADOW_SIZE, _SHADOW_SIZE)
        sun = Camera(rotation, -rotation @ middle - (0, 0, 30), 11.0 * _SHADOW_SIZE, np.divide(size, 2), size)
        shadow = Raster(size)
        for mesh in casters:
            shadow.draw(sun.project(mesh.vertices), mesh.faces, mesh.uv, mesh.texture)
        camera, picture = self.camera, np.zeros_like(self.surface)
        to_sun = np.column_stack([sun.rotation @ camera.rotation.T, sun.to_view(camera.position)])
        lens, to_camera = np.array([camera.focal, *camera.centre]), np.ascontiguousarray(camera.rotation[2])
        _light(
            self.surface, self.normal, self.raster.depth, lens, to_camera, light.direction, light.colour,
            light.ambient, light.gloss, to_sun, sun.focal, shadow.depth, self._open_sky(lens), picture,
        )  # fmt: skip
        return picture

    def facing_normals(self, where: Bools) -> Floats:
        """Unit normals (N, 3) of the side that shows at these pixels, in the camera's frame."""
        normals = unit(self.normal[where] @ self.camera.rotation.T.astype(np.float32))
        return np.where(normals[:, 2:] < _INSIDE, -normals, normals)

    def _open_sky(self, lens: Floats) -> Floats:
        """Ambient occlusion: the share of the sky that creases, hems and limbs leave to each pixel."""
        shares = np.ones_like(self.raster.depth)
        _occlude(self.surface, self.normal, np.ascontiguousarray(self.camera.rotation), self.raster.depth, lens, shares)
        return cv2.blur(shares, (3, 3))


@compiled
def _surface(
    face: Ints, barycentric: Floats, first: int, points: Floats, faces: Ints, uv: Floats, texture: Bytes,
    normals: Floats, owner: int, surface: Bytes, normal: Floats, owners: Bytes,
) -> None:  # fmt: skip
    rows, columns = texture.shape[:2]
    first_x, last_x = int(max(points[:, 0].min(), 0)), int(min(points[:, 0].max() + 1, face.shape[1]))
    for y in range(int(max(points[:, 1].min(), 0)), int(min(points[:, 1].max() + 1, face.shape[0]))):
        for x in range(first_x, last_x):
            f = face[y, x] - first
            if f < 0:
                continue
            b, c = barycentric[y, x, 0], barycentric[y, x, 1]
            a = 1 - b - c
            u = (a * uv[f, 0, 0] + b * uv[f, 1, 0] + c * uv[f, 2, 0]) * columns
            v = (a * uv[f, 0, 1] + b * uv[f, 1, 1] + c * uv[f, 2, 1]) * rows
            left, top = int(np.floor(u - 0.5)), int(np.floor(v - 0.5))
            s, t = u - 0.5 - left, v - 0.5 - top
            left, right, top, bottom = left % columns, (left + 1) % columns, top % rows, (top + 1) % rows
            for k in range(3):
                upper = texture[top, left, k] * (1 - s) + texture[top, right, k] * s
                lower = texture[bottom, left, k] * (1 - s) + texture[bottom, right, k] * s
                surface[y, x, k] = upper * (1 - t) + lower * t
                normal[y, x, k] = (
                    a * normals[faces[f, 0], k] + b * normals[faces[f, 1], k] + c * normals[faces[f, 2], k]
                )
            surface[y, x, 3] = max(texture[int(v) % rows, int(u) % columns, 3], 1)
            owners[y, x] = owner * (surface[y, x, 3] != _STRAP)


@compiled
def _occlude(surface: Bytes, normal: Floats, rotation: Floats, depth: Floats, lens: Floats, shares: Floats) -> None:
    rows, columns = depth.shape
    for y in range(rows):
        for x in range(columns):
            if surface[y, x, 3] == 0:
                continue
            a, b, c, d = normal[y, x, 0], normal[y, x, 1], normal[y, x, 2], depth[y, x]
            nx = rotation[0, 0] * a + rotation[0, 1] * b + rotation[0, 2] * c
            ny = rotation[1, 0] * a + rotation[1, 1] * b + rotation[1, 2] * c
            nz = rotation[2, 0] * a + rotation[2, 1] * b + rotation[2, 2] * c
            if nz < _INSIDE:
                shares[y, x] = 0.25
                continue
            around, hidden = _AROUND[y % 3 * 3 + x % 3], 0.0
            for n in range(len(around)):
                row = min(max(int(y + 0.5 + around[n, 0] * lens[0] / d), 0), rows - 1)
                column = min(max(int(x + 0.5 + around[n, 1] * lens[0] / d), 0), columns - 1)
                other = depth[row, column]
                if abs(other - d) < 0.3:
                    dx = ((column + 0.5 - lens[1]) * other - (x + 0.5 - lens[1]) * d) / lens[0]
                    dy = ((lens[2] - row - 0.5) * other - (lens[2] - y - 0.5) * d) / lens[0]
                    distance = np.sqrt(dx**2 + dy**2 + (d - other) ** 2) + 1e-3
                    above = (dx * nx + dy * ny + (d - other) * nz) / distance
                    hidden += max(above - 0.05, 0) * max(1 - distance / 0.3, 0)
            shares[y, x] = max(1 - 2.2 * hidden / len(around), 0.08)


@compiled
def _light(
    surface: Bytes, normal: Floats, depth: Floats, lens: Floats, to_camera: Floats, key: Floats,
    colour: Floats, ambient: Floats, gloss: float, to_sun: Floats, sun_focal: float, shadow: Floats,
    open_sky: Floats, picture: Bytes,
) -> None:  # fmt: skip
    half = key + to_camera
    half /= np.sqrt((half**2).sum())
    size = shadow.shape[0]
    for y in range(depth.shape[0]):
        for x in range(depth.shape[1]):
            if surface[y, x, 3] == 0:
                continue
            nx, ny, nz = normal[y, x, 0], normal[y, x, 1], normal[y, x, 2]
            if nx * to_camera[0] + ny * to_camera[1] + nz * to_camera[2] < _INSIDE:
                nx, ny, nz = -nx, -ny, -nz
            d = depth[y, x]
            px, py = (x + 0.5 - lens[1]) * d / lens[0], (lens[2] - y - 0.5) * d / lens[0]
            far = -(to_sun[2, 0] * px + to_sun[2, 1] * py - to_sun[2, 2] * d + to_sun[2, 3])
            sx = size / 2 + sun_focal / far * (to_sun[0, 0] * px + to_sun[0, 1] * py - to_sun[0, 2] * d + to_sun[0, 3])
            sy = size / 2 - sun_focal / far * (to_sun[1, 0] * px + to_sun[1, 1] * py - to_sun[1, 2] * d + to_sun[1, 3])
            facing, sunlit = max(nx * key[0] + ny * key[1] + nz * key[2], 0), 1.0
            bias = 0.006 + 0.012 * (1 - facing)  # metres; more where the light grazes
            if 2 <= sx < size - 2 and 2 <= sy < size - 2:
                for j in range(-1, 2):
                    for i in range(-1, 2):
                        sunlit -= min(max((far - shadow[int(sy) + j, int(sx) + i] - bias) * 80, 0), 1) / 9
            direct = sunlit * facing * (0.6 + 0.4 * open_sky[y, x])
            shine = sunlit * max(nx * half[0] + ny * half[1] + nz * half[2], 0) ** 16
            shine = (
                255 * gloss * open_sky[y, x] * (shine + 0.4 * max(ny, 0) ** 2)
            )  # dark cloth shows its folds by sheen
            terms = (1.0, 1.0 * nx, 1.0 * ny, 1.0 * nz, 1.0 * nx * ny, 1.0 * ny * nz, 1.0 * nx * nz, nx**2.0, ny**2.0)
            for k in range(3):
                amount = 0.0
                for term in range(len(terms)):
                    amount += terms[term] * ambient[term, k]
                amount = max(amount, 0) * open_sky[y, x] + direct * colour[k]
                picture[y, x, k] = min(surface[y, x, k] * np.sqrt(amount) * (0.7 + 0.3 * min(amount, 1.5)) + shine, 255)
            picture[y, x, 3] = 255
