"""World rotations for arms and legs from the directions in which they point."""

from functools import cache

import numpy as np

from ..base.arrays import Floats, unit
from .anatomy import POSED_BONES
from .model import load_body

ARM, LEG = ("upperarm01", "lowerarm01", "wrist"), ("upperleg01", "lowerleg01", "foot")
SIDES = (("L", 1), ("R", -1))
PLACE = {name: place for place, name in enumerate(POSED_BONES)}


def aim(world: Floats, limb: tuple[str, ...], side: str, upper: Floats, lower: Floats, hinge: Floats) -> None:
    """In `world` (..., posed bones, 3, 3), point a limb along `upper` and `lower`; its hand or foot follows.

    `hinge` is the axis about which the elbow or knee bends.
    """
    rest_upper, rest_lower = rest_frames(limb, side)
    first, second, end = (PLACE[f"{bone}.{side}"] for bone in limb)
    world[..., first, :, :] = _frame(upper, hinge) @ rest_upper.T
    world[..., second, :, :] = world[..., end, :, :] = _frame(lower, hinge) @ rest_lower.T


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
