"""Clips that need no file. Each is a cycle that ends on its first pose, worked out on the mean body in metres."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicHermiteSpline, PchipInterpolator
from scipy.spatial.transform import Rotation

from ..base.arrays import Floats, smoothstep, unit
from .anatomy import POSED_BONES
from .clip import FINGER_BONES, Clip
from .fingers import EASY_CURL, with_fingers
from .footing import grounded, joints_from_hips, leg_length
from .limbs import ARM, LEG, PLACE, SIDES, aim, rest_segments
from .model import load_body
from .skeleton import rest_pose

_FRAME_TIME = 1 / 30  # seconds
_STRIDE = 1.2  # metres in two steps
_STANCE = 0.57  # the share of a stride for which a foot is down
_HEEL, _BALL = (0, 0, -0.04), (0, 0.027, 0.146)  # what the foot rolls about, from the floor under the ankle
# Degrees by which a walker's foot points down, by the share of the stride since its heel struck.
_FOOT_PITCH = {0: -17, 0.11: 0, 0.3: 0, 0.42: 5, 0.5: 16, 0.58: 38, 0.66: 52, 0.78: 24, 0.88: -3, 0.96: -18, 1: -17}


def _walk() -> Clip:
    phase = _phases(1.1)
    step, lean = _cosine(phase), _cosine(phase - 0.3)  # 1 as the left heel strikes; 1 when over the left foot
    world = _trunk(
        pelvis=_turns(2, -5 * step, 2.5 * _cosine(phase - 0.15)),
        chest=_turns(3 + 0.6 * _cosine(2 * phase - 0.1), 4 * step, -1.0 * _cosine(phase - 0.2)),
        head=_turns(1 + 0.5 * _cosine(2 * phase - 0.3), 0.8 * step, 0),
    )
    hips = _vectors(0.018 * lean, 0.882 + 0.013 * _cosine(2 * phase - 0.54), _STRIDE * phase)
    for (side, sign), own in zip(SIDES, (phase, phase + 0.5), strict=True):
        ankle, pitch = _footstep(own % 1)
        ankle += _vectors(sign * 0.075, 0, _STRIDE * (own // 1 - own[0]) + 0.262)
        _place_leg(world, side, ankle - hips, _turns(pitch, sign * 6, 0))
        _hang_arm(world, side, sign, -4 - 15 * _cosine(own - 0.02), 24 - 11 * _cosine(own - 0.07))
    return _clip("walk", world, hips)


def _footstep(phase: Floats) -> tuple[Floats, Floats]:
    """The ankle's path and the foot's pitch: it rolls over the heel and the ball without sliding, then swings."""
    pitch = PchipInterpolator(list(_FOOT_PITCH), list(_FOOT_PITCH.values()))

    def rolling(at: Floats) -> Floats:
        pivot = np.where(pitch(at)[:, None] < 0, _HEEL, _BALL)
        return pivot + np.einsum("fij,fj->fi", _turns(pitch(at), 0, 0), (0, _ankle_height(), 0) - pivot)

    before, off, strike = rolling(np.array([_STANCE - 0.01, _STANCE, 0]))
    path = [off, (0, 0.225, 0.39), (0, 0.13, 0.89), strike + np.array([0, 0, _STRIDE])]
    speeds = [(off - before) / 0.01, (0, -0.1, 3.2), (0, -0.5, 3.6), (0, -0.15, 0.25)]
    swing = CubicHermiteSpline([_STANCE, 0.7, 0.84, 1], path, speeds)
    return np.where(phase[:, None] < _STANCE, rolling(phase), swing(phase)), pitch(phase)


def _idle() -> Clip:
    phase = _phases(8)
    return _clip(
        "idle", *_standing(np.tanh(1.5 * _cosine(phase - 0.25)), _cosine(2 * phase), _cosine(phase - 0.1, 0.25))
    )


def _wave() -> Clip:
    phase = _phases(4)
    raised = smoothstep(0.03, 0.25, phase) * smoothstep(0.98, 0.74, phase)
    bent = smoothstep(0.0, 0.2, phase) * smoothstep(1.0, 0.8, phase)  # the elbow leads, so the hand stays close
    waving = smoothstep(0.17, 0.27, phase) * smoothstep(0.8, 0.7, phase)
    world, hips = _standing(0.6 * raised, _cosine(phase), -0.3 * raised)
    world[:, PLACE["head"]] @= _turns(-2 * raised, 0, 4 * raised)
    world[:, PLACE["clavicle.R"]] @= _turns(0, 0, -10 * raised)
    swing = 16 * waving * _cosine(7 * phase)
    upper = _turns(0, -32 * raised, 0) @ _turns(0, 0, -10 - 12 * raised) @ _turns(2 - 48 * raised, 0, 0)
    upper = upper @ _turns(0, 8 - 30 * raised + swing, 0)
    _place_arm(world, "R", upper, 14 + 100 * bent, 15 + 55 * raised - swing)
    palm = world[:, PLACE["wrist.R"]] @ _palm_normal("R")
    flick = np.radians(11 * waving * _cosine(7 * phase - 0.15))[:, None] * palm
    world[:, PLACE["wrist.R"]] = Rotation.from_rotvec(flick).as_matrix() @ world[:, PLACE["wrist.R"]]

    bones = [load_body().bone(name) for name in FINGER_BONES]
    easy = with_fingers(with_fingers(rest_pose(), "L", 1, EASY_CURL), "R", -1, EASY_CURL)
    spread = with_fingers(rest_pose(), "L", 1, EASY_CURL) + 0.4 * with_fingers(rest_pose(), "R", -1, -0.3)
    fingers = easy[bones] + raised[:, None, None] * (spread - easy)[bones]
    return replace(_clip("wave", world, hips), fingers=fingers.astype(np.float32))


_MAKERS: dict[str, Callable[[], Clip]] = {"idle": _idle, "walk": _walk, "wave": _wave}
BUILTIN_CLIPS = tuple(_MAKERS)


@cache
def builtin_clip(name: str) -> Clip:
    return _MAKERS[name]()


def _standing(weight: Floats, breath: Floats, glance: Floats) -> tuple[Floats, Floats]:
    """World rotations and the hips. Each argument runs from -1 to 1; the weight and the glance, to the left."""
    world = _trunk(
        pelvis=_turns(0, 2 * weight, 2.2 * weight),
        chest=_turns(0.5 - 0.9 * breath, 2.5 * glance, -1.3 * weight),
        head=_turns(1 + 0.5 * breath, 9 * glance, 0.6 * weight),
    )
    hips = _vectors(0.028 * weight, 0.903 - 0.003 * weight**2, 0)
    for side, sign in SIDES:
        ankle = np.array([sign * 0.115, _ankle_height(), -0.02])
        _place_leg(world, side, ankle - hips, _turns(0, sign * 8, 0))
        world[:, PLACE[f"clavicle.{side}"]] @= _turns(0, 0, sign * 0.8 * breath)
        _hang_arm(world, side, sign, -2 + sign * weight, 14 + 1.5 * breath)
    return world, hips


def _trunk(pelvis: Floats, chest: Floats, head: Floats) -> Floats:
    """World rotations in which the spine bends evenly, and the limbs follow the chest."""
    world = np.repeat(chest[:, None], len(POSED_BONES), axis=1)
    for bone, share in (("root", 0), ("spine04", 0.35), ("spine02", 0.75)):
        world[:, PLACE[bone]] = Rotation.from_matrix(pelvis + share * (chest - pelvis)).as_matrix()
    world[:, PLACE["neck01"]], world[:, PLACE["head"]] = Rotation.from_matrix((chest + head) / 2).as_matrix(), head
    for side, sign in SIDES:  # the rest pose's shoulders are lifted with its arms
        world[:, PLACE[f"clavicle.{side}"]] @= _turns(0, 0, -sign * 6)
    return world


def _place_leg(world: Floats, side: str, ankle: Floats, foot: Floats) -> None:
    """Two-bone inverse kinematics to an ankle measured from the hips, with the knee over the toes."""
    thigh, shin = np.linalg.norm(rest_segments(LEG, side), axis=1)
    line = ankle - joints_from_hips(world)[:, PLACE[f"upperleg01.{side}"]]
    reach, along, hinge = np.minimum(np.linalg.norm(line, axis=1), thigh + shin)[:, None], unit(line), foot[..., 0]
    down = (reach**2 + thigh**2 - shin**2) / (2 * reach)
    knee = down * along + np.sqrt(np.maximum(thigh**2 - down**2, 0)) * unit(np.cross(along, hinge))
    aim(world, LEG, side, knee, reach * along - knee, hinge)
    world[:, PLACE[f"foot.{side}"]] = foot


def _hang_arm(world: Floats, side: str, sign: int, forward: Floats, elbow: Floats) -> None:
    _place_arm(world, side, _turns(0, 0, sign * 10) @ _turns(-forward, 0, 0) @ _turns(0, -sign * 8, 0), elbow, 15)


def _place_arm(world: Floats, side: str, upper: Floats, elbow: Floats, pronation: ArrayLike) -> None:
    """`upper` turns an arm that hangs straight down; the elbow's bend and the forearm's roll are in degrees."""
    lower = upper @ _turns(-elbow, 0, 0)
    aim(world, ARM, side, -upper[..., 1], -lower[..., 1], -upper[..., 0])
    roll = np.radians(np.subtract(pronation, 15))[..., None] * lower[..., 1] * (-1 if side == "L" else 1)
    for bone, share in (("lowerarm01", 0.5), ("wrist", 1)):
        place = PLACE[f"{bone}.{side}"]
        world[:, place] = Rotation.from_rotvec(share * roll).as_matrix() @ world[:, place]


def _palm_normal(side: str) -> Floats:
    wrist, index, little = (load_body().mean_joint(f"{bone}.{side}") for bone in ("wrist", "finger2-1", "finger5-1"))
    return unit(np.cross(index - wrist, little - wrist))


def _clip(name: str, world: Floats, hips: Floats) -> Clip:
    # With the hips' height left out, the feet alone decide it, and nothing is taken for a jump.
    return grounded(Clip(name, world.astype(np.float32), hips * (1, 0, 1) / leg_length(), _FRAME_TIME))


def _ankle_height() -> float:
    return float(load_body().mean_joint("foot.L")[1])


def _phases(seconds: float) -> Floats:
    return np.linspace(0, 1, round(seconds / _FRAME_TIME) + 1)


def _cosine(phase: Floats, overtone: float = 0) -> Floats:
    return np.cos(2 * np.pi * phase) + overtone * np.cos(6 * np.pi * phase)


def _vectors(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Floats:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1).astype(float)


def _turns(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> Floats:
    """`skeleton.turn` for each frame."""
    return Rotation.from_euler("zxy", _vectors(z, x, y), degrees=True).as_matrix()
