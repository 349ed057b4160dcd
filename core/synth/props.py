"""Things that are not people: bags, held objects, seats, tables and clutter."""

from functools import cache

import cv2
import numpy as np

from ..arrays import Floats, Ints
from ..body.anatomy import KEYPOINTS
from ..body.skeleton import matrices, turn
from .assets import Assets
from .chance import Chance
from .fabrics import fabric_tile
from .stage import Mesh

_RINGS, _SEGMENTS = 11, 17


def lump(chance: Chance, assets: Assets, centre: Floats, half_size: Floats, rotation: Floats) -> Mesh:
    """Something between a box and a ball, in cloth, wood, stone or a piece of a photo."""
    sphere, faces, uv = _sphere()
    power = chance.pick((2, 4, 8, 20))
    vertices = sphere / np.linalg.norm(sphere, power, axis=1, keepdims=True) * half_size
    photos = assets.backgrounds + assets.surfaces
    skin = chance.pick(photos) if photos and chance.happens(0.4) else fabric_tile(chance, assets, 2)
    return Mesh(vertices, faces, uv, cv2.cvtColor(skin, cv2.COLOR_RGB2RGBA)).moved(rotation, centre)


def belongings(chance: Chance, assets: Assets, keypoints: Floats, seated: bool) -> list[Mesh]:
    """What someone with these keypoints carries or sits on."""
    side = chance.pick(("left", "right"))
    hand, hip, other_hip = (
        keypoints[KEYPOINTS.index(name)] for name in (f"{side}_index_knuckle", "left_hip", "right_hip")
    )
    hips, across = (hip + other_hip) / 2, hip - other_hip
    facing = turn(y=np.degrees(np.arctan2(-across[2], across[0])))
    things = []

    def add(centre: Floats, half_size: Floats | tuple[float, ...], rotation: Floats) -> None:
        things.append(lump(chance, assets, centre, np.array(half_size), rotation))

    if chance.happens(0.3):
        size = chance.uniform((0.08, 0.07, 0.03), (0.22, 0.19, 0.09))
        hanging = chance.happens(0.6)
        centre = (
            hand - (0, size[1] + 0.06, 0)
            if hanging
            else hips + facing @ (chance.sign() * 0.23, 0, chance.normal(0.04, 0.07))
        )
        add(centre, size, facing @ turn(y=chance.normal(50, 40), z=chance.normal(0, 8)))
        add(centre + np.array([0, size[1] + 0.05, 0]), (0.012, 0.1, 0.012), facing)
    if chance.happens(0.25):
        held = chance.pick(((0.04, 0.07, 0.02), (0.13, 0.09, 0.02), (0.015, 0.45, 0.015), (0.1, 0.1, 0.1)))
        add(hand + chance.normal(0, 0.03, 3), held, matrices(chance.normal(0, 1, 3)))
    if chance.happens(0.08):  # a rucksack
        back = (hips + 2 * keypoints[5:7].mean(axis=0)) / 3 + facing @ (0, 0, -0.2)
        add(back, chance.uniform((0.12, 0.15, 0.06), (0.18, 0.28, 0.12)), facing)
    if seated and chance.happens(0.9):
        width = chance.pick((0.25, chance.uniform(0.3, 1)))
        add(hips - (0, 0.14 + (depth := chance.pick((0.03, 0.22))), 0), (width, depth, 0.25), facing)
        if chance.happens(0.6):
            add(hips + facing @ (0, 0.15, -0.3), (width, chance.uniform(0.15, 0.4), 0.04), facing)
    return things


def clutter(chance: Chance, assets: Assets, place: Floats, scale: float) -> list[Mesh]:
    """A heap of shapes round `place`."""
    return [
        lump(
            chance,
            assets,
            place + chance.normal(0, 0.2 * scale, 3),
            scale * np.exp(chance.uniform(-4, -0.8, 3)),
            matrices(chance.normal(0, chance.pick((0.03, 1)), 3)),
        )
        for _ in range(chance.integers(1, 5))
    ]


@cache
def _sphere() -> tuple[Floats, Ints, Floats]:
    down, around = np.meshgrid(np.linspace(0, 1, _RINGS), np.linspace(0, 1, _SEGMENTS), indexing="ij")
    polar, angle = down.ravel() * np.pi, around.ravel() * 2 * np.pi
    vertices = np.column_stack([np.sin(polar) * np.cos(angle), np.cos(polar), np.sin(polar) * np.sin(angle)])
    first = np.arange(_RINGS * _SEGMENTS).reshape(_RINGS, _SEGMENTS)[:-1, :-1].ravel()
    faces = (first[:, None] + (0, 1, _SEGMENTS, 1, _SEGMENTS + 1, _SEGMENTS)).reshape(-1, 3).astype(np.int32)
    return vertices, faces, np.column_stack([around.ravel(), down.ravel()])[faces].astype(np.float32)
