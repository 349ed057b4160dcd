"""Things that are not people: heels, bags, held objects, seats, tables and clutter."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, Ints, to_bytes
from ..body.anatomy import FEET, KEYPOINTS, Material
from ..body.skeleton import matrices, turn
from .assets import Assets
from .fabrics import fabric_tile
from .rng import Rng
from .stage import Mesh

_RINGS, _SEGMENTS = 11, 17


@dataclass(frozen=True, eq=False)
class Heels:
    """Of high shoes."""

    pitch: float  # degrees by which they tip the foot
    radius: float  # metres
    texture: Bytes

    @classmethod
    def drawn(cls, rng: Rng, colour: Floats) -> "Heels":
        texture = np.tile(np.append(to_bytes(colour), np.uint8(Material.SHOE)), (2, 2, 1))
        return cls(rng.uniform(15, 42), rng.pick((0.007, 0.007, 0.024)), texture)

    def meshes(self, keypoints: Floats) -> list[Mesh]:
        (sphere, faces, uv), meshes = _sphere(), []
        block = sphere / np.linalg.norm(sphere, 8, axis=1, keepdims=True)
        for side in ("left", "right"):
            heel, toe = (keypoints[KEYPOINTS.index(f"{side}_{name}")] for name in ("heel", "big_toe"))
            half = float(np.clip(heel[1] - toe[1], 0.02, 0.12)) / 2
            vertices = block * (self.radius, half, self.radius) + heel + 0.1 * (toe - heel) - (0, half - 0.01, 0)
            meshes.append(Mesh(vertices.astype(np.float32), faces, uv, self.texture))
        return meshes

    def labels(self) -> list[tuple[Ints, Floats]]:
        uv = _sphere()[2]
        return [(np.full(len(uv), foot), np.full_like(uv, 0.5)) for foot in FEET]


def lump(rng: Rng, assets: Assets, centre: Floats, half_size: Floats, rotation: Floats) -> Mesh:
    """Something between a box and a ball, in cloth, wood, stone or a piece of a photo."""
    sphere, faces, uv = _sphere()
    power = rng.pick((2, 4, 8, 20))
    vertices = sphere / np.linalg.norm(sphere, power, axis=1, keepdims=True) * half_size
    photos = assets.backgrounds + assets.surfaces
    skin = rng.pick(photos) if photos and rng.happens(0.4) else fabric_tile(rng, assets, 2)
    return Mesh(vertices, faces, uv, cv2.cvtColor(skin, cv2.COLOR_RGB2RGBA)).moved(rotation, centre)


def belongings(rng: Rng, assets: Assets, keypoints: Floats, seated: bool) -> list[Mesh]:
    """What someone with these keypoints carries or sits on."""
    side = rng.pick(("left", "right"))
    hand, hip, other_hip = (
        keypoints[KEYPOINTS.index(name)] for name in (f"{side}_index_knuckle", "left_hip", "right_hip")
    )
    hips, across = (hip + other_hip) / 2, hip - other_hip
    facing = turn(y=np.degrees(np.arctan2(-across[2], across[0])))
    things = []

    def add(centre: Floats, half_size: Floats | tuple[float, ...], rotation: Floats) -> None:
        things.append(lump(rng, assets, centre, np.array(half_size), rotation))

    if rng.happens(0.36):
        size = rng.uniform((0.08, 0.07, 0.03), (0.22, 0.19, 0.09))
        hanging = rng.happens(0.6)
        centre = (
            hand - (0, size[1] + 0.06, 0) if hanging else hips + facing @ (rng.sign() * 0.23, 0, rng.normal(0.04, 0.07))
        )
        add(centre, size, facing @ turn(y=rng.normal(50, 40), z=rng.normal(0, 8)))
        add(centre + np.array([0, size[1] + 0.05, 0]), (0.012, 0.1, 0.012), facing)
    if rng.happens(0.25):
        held = rng.pick(((0.04, 0.07, 0.02), (0.13, 0.09, 0.02), (0.015, 0.45, 0.015), (0.1, 0.1, 0.1)))
        add(hand + rng.normal(0, 0.03, 3), held, matrices(rng.normal(0, 1, 3)))
    if rng.happens(0.08):  # a rucksack
        back = (hips + 2 * keypoints[5:7].mean(axis=0)) / 3 + facing @ (0, 0, -0.2)
        add(back, rng.uniform((0.12, 0.15, 0.06), (0.18, 0.28, 0.12)), facing)
    if seated and rng.happens(0.9):
        width = rng.pick((0.25, rng.uniform(0.3, 1)))
        add(hips - (0, 0.14 + (depth := rng.pick((0.03, 0.22))), 0), (width, depth, 0.25), facing)
        if rng.happens(0.6):
            add(hips + facing @ (0, 0.15, -0.3), (width, rng.uniform(0.15, 0.4), 0.04), facing)
    return things


def clutter(rng: Rng, assets: Assets, place: Floats, scale: float) -> list[Mesh]:
    """A heap of shapes round `place`."""
    return [
        lump(
            rng,
            assets,
            place + rng.normal(0, 0.2 * scale, 3),
            scale * np.exp(rng.uniform(-4, -0.8, 3)),
            matrices(rng.normal(0, rng.pick((0.03, 1)), 3)),
        )
        for _ in range(rng.integers(1, 5))
    ]


@cache
def _sphere() -> tuple[Floats, Ints, Floats]:
    down, around = np.meshgrid(np.linspace(0, 1, _RINGS), np.linspace(0, 1, _SEGMENTS), indexing="ij")
    polar, angle = down.ravel() * np.pi, around.ravel() * 2 * np.pi
    vertices = np.column_stack([np.sin(polar) * np.cos(angle), np.cos(polar), np.sin(polar) * np.sin(angle)])
    first = np.arange(_RINGS * _SEGMENTS).reshape(_RINGS, _SEGMENTS)[:-1, :-1].ravel()
    faces = (first[:, None] + (0, 1, _SEGMENTS, 1, _SEGMENTS + 1, _SEGMENTS)).reshape(-1, 3).astype(np.int32)
    return vertices, faces, np.column_stack([around.ravel(), down.ravel()])[faces].astype(np.float32)
