"""Poses to start from."""

from functools import cache

import numpy as np

from ..base.arrays import Floats
from .anatomy import POSED_BONES
from .fingers import with_easy_hands
from .limbs import ARM, LEG, PLACE, SIDES, aim, clear_of_flesh
from .skeleton import pose_from_world, rest_pose

_Limb = tuple[tuple[float, float, float], tuple[float, float, float]]  # where its upper and lower halves point
_HANGING: _Limb = ((0.2, -1, -0.03), (0.13, -1, 0.25))
_STRAIGHT: _Limb = ((0.02, -1, 0.02), (0.02, -1, -0.06))
_OUT: _Limb = ((1, 0, -0.001), (1, 0, 0.001))
# Left arm, right arm, left leg and right leg, each as if it were the left.
_LIMBS: dict[str, tuple[_Limb, ...]] = {
    "t": (_OUT, _OUT, _STRAIGHT, _STRAIGHT),
    "standing": (_HANGING, _HANGING, _STRAIGHT, _STRAIGHT),
    "walking": (
        *(((0.18, -1, -0.35), (0.12, -1, -0.1)), ((0.18, -1, 0.2), (0.02, -1, 0.8))),
        *(((0, -1, 0.4), (0, -1, 0.22)), ((0, -1, -0.15), (0, -1, -0.55))),
    ),
    "sitting": (((0.18, -1, 0.1), (-0.15, -0.5, 1)),) * 2 + (((0.1, -0.05, 1), (0, -1, -0.05)),) * 2,
    "waving": (_HANGING, ((1, -0.25, 0.3), (0.15, 1, 0.2)), _STRAIGHT, _STRAIGHT),
    "hands_on_hips": (((0.8, -1, -0.3), (-0.55, -1, 0.4)),) * 2 + (((0.1, -1, 0.02), (0.1, -1, -0.06)),) * 2,
}
PRESETS = ("photo", "rest", *_LIMBS)


def preset_for(name: str, shape: Floats) -> Floats:
    """With room for a large body between the arms."""
    return preset_pose(name) if name in ("rest", "t") else _relaxed(clear_of_flesh(_world(name), shape))


@cache
def preset_pose(name: str) -> Floats:
    if name == "rest":
        return rest_pose()
    return pose_from_world(_world(name), (0, 0)) if name == "t" else _relaxed(_world(name))


def _relaxed(world: Floats) -> Floats:
    return with_easy_hands(pose_from_world(world))


@cache
def _world(name: str) -> Floats:
    world = np.tile(np.eye(3), (len(POSED_BONES), 1, 1))
    for (upper, lower), limb, (side, sign) in zip(_LIMBS[name], (ARM, ARM, LEG, LEG), SIDES * 2, strict=True):
        first, second = np.multiply((upper, lower), (sign, 1, 1))
        aim(world, limb, side, first, second, np.cross(first, second) if limb == ARM else np.array([1.0, 0, 0]))
        world[PLACE[f"foot.{side}"]] = np.eye(3)
    return world
