"""World rotations for arms and legs from the directions in which they point."""

from functools import cache

import numpy as np

from ..base.arrays import Floats, smoothstep, unit
from .anatomy import POSED_BONES
from .model import load_body
from .skeleton import matrices

ARM, LEG = ("upperarm01", "lowerarm01", "wrist"), ("upperleg01", "lowerleg01", "foot")
SIDES = (("L", 1), ("R", -1))
PLACE = {name: place for place, name in enumerate(POSED_BONES)}
_FLESH = {"fat": (0.075, 0.09), "brawn": (0.045, 0.03)}  # metres that a unit adds at each side, and in front
_ARM_LEVER, _LEG_LEVER = 0.3, 1.8  # metres of added flesh for each radian that a limb moves out


def aim(world: Floats, limb: tuple[str, ...], side: str, upper: Floats, lower: Floats, hinge: Floats) -> None:
    """In `world` (..., posed bones, 3, 3), point a limb along `upper` and `lower`; its hand or foot follows.

    `hinge` is the axis about which the elbow or knee bends.
    """
    rest_upper, rest_lower = rest_frames(limb, side)
    first, second, end = (PLACE[f"{bone}.{side}"] for bone in limb)
    world[..., first, :, :] = _frame(upper, hinge) @ rest_upper.T
    world[..., second, :, :] = world[..., end, :, :] = _frame(lower, hinge) @ rest_lower.T


def clear_of_flesh(world: Floats, shape: Floats) -> Floats:
    """A pose that was drawn for the mean body, with hanging arms and legs moved out of this shape's added flesh."""
    body, world = load_body(), world.copy()
    wider, deeper = shape[[body.modifier(name) for name in _FLESH]].clip(0) @ list(_FLESH.values())
    chest = world[PLACE["spine01"]]
    for side, sign in SIDES:
        arm, leg = ([PLACE[f"{bone}.{side}"] for bone in limb] for limb in (ARM, LEG))
        upper, lower = (chest.T @ world[b] @ unit(s) for b, s in zip(arm, rest_segments(ARM, side), strict=False))
        hanging, inwards = smoothstep(0.6, 0.15, sign * upper[0]), smoothstep(0.1, -0.3, sign * lower[0])
        swing = hanging * np.array([-deeper * inwards * np.sign(lower[2]), 0, sign * wider]) / _ARM_LEVER
        world[arm] = matrices(chest @ swing) @ world[arm]
        world[leg[:2]] = matrices(world[0, :, 2] * sign * wider / _LEG_LEVER) @ world[leg[:2]]
    return world


def rest_segments(limb: tuple[str, ...], side: str) -> tuple[Floats, Floats]:
    top, middle, end = (load_body().mean_joint(f"{bone}.{side}") for bone in limb)
    return middle - top, end - middle


@cache
def rest_frames(limb: tuple[str, ...], side: str) -> tuple[Floats, Floats]:
    """For the upper and the lower segment, the columns: along it, its hinge, and their cross product."""
    upper, lower = rest_segments(limb, side)
    hinge = np.cross(upper, lower) if limb == ARM else np.array([1.0, 0, 0])
    return _frame(upper, hinge), _frame(lower, hinge)


def _frame(direction: Floats, hinge: Floats) -> Floats:
    along = unit(np.asarray(direction, float))
    across = unit(np.cross(along, hinge))
    return np.stack([along, np.cross(across, along), across], axis=-1)
