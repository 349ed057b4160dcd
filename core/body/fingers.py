"""Hands at ease: the rest pose's fingers are straight and spread, as nobody holds them."""

from functools import cache

import numpy as np

from ..base.arrays import Floats, unit
from . import skeleton
from .limbs import SIDES
from .model import load_body

EASY_CURL = 0.3  # radians a joint


def with_easy_hands(pose: Floats) -> Floats:
    for side, sign in SIDES:
        pose = with_fingers(pose, side, sign, EASY_CURL)
    return pose


def with_fingers(pose: Floats, side: str, sign: int, curl: float) -> Floats:
    fingers = _fingers(side, sign, curl)
    return np.where(fingers.any(axis=1, keepdims=True), fingers, pose)


@cache
def _fingers(side: str, sign: int, curl: float) -> Floats:
    """Curled, and drawn together from the rest pose's spread."""
    body, pose = load_body(), skeleton.rest_pose()

    def along(finger: int) -> Floats:
        return unit(body.mean_joint(f"finger{finger}-3.{side}") - body.mean_joint(f"finger{finger}-1.{side}"))

    across = sign * unit(body.mean_joint(f"finger5-1.{side}") - body.mean_joint(f"finger2-1.{side}"))
    for finger in range(1, 6):
        bend = skeleton.matrices(across * curl * (finger > 1))
        together = skeleton.matrices((0.5 if finger == 1 else 0.75) * np.cross(along(finger), along(3)))
        for joint, turn in enumerate((bend @ together, *[together.T @ bend @ together] * 2), start=1):
            pose[body.bone(f"finger{finger}-{joint}.{side}")] = skeleton.rotation_vectors(turn)
    return pose
