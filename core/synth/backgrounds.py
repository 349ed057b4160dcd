"""What stands behind the people."""

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, to_bytes
from ..body.skeleton import turn
from ..render.camera import Camera
from .assets import Assets
from .fabrics import cloth_colour, fabric_tile
from .rng import Rng


def draw_background(rng: Rng, assets: Assets, camera: Camera) -> Bytes:
    picture = _backdrop(rng, assets, camera)
    if assets.surfaces and camera.position[1] > 0.2 and rng.happens(0.4):
        _lay_floor(rng, rng.pick(assets.surfaces), camera, picture)
    width, height = camera.size
    for _ in range(rng.pick((0, 0, 2, 6))):
        corners = rng.uniform(0, 1, 2) + rng.normal(0, 0.17, (5, 2)) * rng.uniform(0.1, 1.5, 2)
        patch = np.zeros((height, width), np.uint8)
        cv2.fillConvexPoly(patch, cv2.convexHull((corners * camera.size).astype(np.int32)), (1,))
        cv2.copyTo(_backdrop(rng, assets, camera), patch, picture)
    return picture


def _backdrop(rng: Rng, assets: Assets, camera: Camera) -> Bytes:
    kinds = {"panorama": 9 * bool(assets.panoramas), "photo": 8 * bool(assets.backgrounds), "studio": 1.5, "wall": 2}
    kind, size = rng.weighted(kinds), camera.size
    if kind == "studio":
        colour = np.ones(3) if rng.happens(0.35) else cloth_colour(rng)
        return to_bytes(colour * (1 + rng.pick((0, 0.08)) * rng.noise((2, 3), size))[..., None])
    if kind == "panorama":
        return _view(rng, rng.pick(assets.panoramas), size)
    if kind == "photo":
        source = rng.pick(assets.backgrounds)
    else:
        tile = rng.pick(assets.surfaces) if assets.surfaces else fabric_tile(rng, assets, 0.2)
        source = np.tile(tile, (rng.pick((2, 3, 5)),) * 2 + (1,))
    available = np.array(source.shape[1::-1])
    cut = np.maximum(np.array(size) * (available / size).min() * rng.uniform(0.5, 1), 1).astype(int)
    left, top = rng.integers(0, available - cut + 1)
    piece = cv2.resize(source[top : top + cut[1], left : left + cut[0]], size)
    return cv2.flip(piece, 1) if rng.happens(0.5) else piece


def _view(rng: Rng, panorama: Bytes, size: tuple[int, int]) -> Bytes:
    reach = np.array(size) / max(size) * rng.uniform(0.5, 1.3)
    x, y = np.meshgrid(np.linspace(-reach[0], reach[0], size[0] // 4), np.linspace(reach[1], -reach[1], size[1] // 4))
    rays = np.dstack([rng.sign() * x, y, np.ones_like(x)]) @ turn(x=rng.normal(5, 9)).T
    longitude = np.arctan2(rays[..., 0], rays[..., 2]) / (2 * np.pi) + rng.random()
    latitude = 0.5 - np.arctan2(rays[..., 1], np.hypot(rays[..., 0], rays[..., 2])) / np.pi
    grid: Floats = cv2.resize((np.dstack([longitude, latitude]) * panorama.shape[1::-1]).astype(np.float32), size)
    return cv2.remap(panorama, grid[..., 0], grid[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def _lay_floor(rng: Rng, tile: Bytes, camera: Camera, picture: Bytes) -> None:
    metres = rng.uniform(5, 12)
    square = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)]) * metres / 2
    square[2:, 2] = min(metres / 2, 0.75 * camera.position[2])  # the camera is on +Z, and the floor must stay in front
    corners = camera.project(square)
    if corners[:, 2].min() > 0.1:
        floor = np.tile(tile, (6, 6, 1))
        flat = ((square[:, ::2] / metres + 0.5) * floor.shape[1::-1]).astype(np.float32)
        matrix = cv2.getPerspectiveTransform(flat, np.ascontiguousarray(corners[:, :2]))
        cv2.warpPerspective(floor, matrix, camera.size, picture, borderMode=cv2.BORDER_TRANSPARENT)


def cast_shadow(rng: Rng, picture: Bytes, camera: Camera, vertices: Floats, to_light: Floats) -> Bytes:
    """The picture with the soft shadow that `vertices` throw on the floor."""
    points = vertices[::2]
    fallen = camera.project(points - to_light * (points[:, 1:2] / max(to_light[1], 0.35)))
    width, height = camera.size
    counts = np.histogram2d(fallen[:, 1], fallen[:, 0], (height // 5, width // 5), ((0, height), (0, width)))[0]
    shade = cv2.resize(cv2.GaussianBlur((counts > 0).astype(np.float32), (0, 0), rng.uniform(0.5, 2)), camera.size)
    return cv2.multiply(picture, cv2.merge([1 - rng.uniform(0.15, 0.75) * shade] * 3), dtype=cv2.CV_8U)
