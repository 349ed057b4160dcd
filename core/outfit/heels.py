"""High heels. The foot is tipped in the rest pose itself, so a pose or a clip that has it flat stands on the heel."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from ..base.arrays import Floats, Ints, smoothstep
from ..body import skeleton
from ..body.model import load_body
from .parts import Part
from .patterns import load_pattern

_ARCH = 17.5  # centimetres from the heel to the ball of the mean foot
_UNDER_THE_HEEL = 0.006, 0.012  # metres: the greatest y and z of the sole's vertices that reach the floor
_TAPER, _POINTED = 0.075, 0.035  # shares of their widths that a heel and a toe lose for each centimetre of heel


def heel_of(parts: Iterable[Part]) -> float:
    return max((part.cut.get("heel", 0) for part in parts), default=0)


def heel_for(degrees: float) -> float:
    """The centimetres that tip a foot by so much."""
    return float(_ARCH * np.sin(np.radians(degrees)))


def tipped(vertices: Floats, joints: Floats, heel: float) -> tuple[Floats, Floats]:
    """A body at rest with its feet turned down about the ankles, and its toes level."""
    if not heel:
        return vertices, joints
    pose = skeleton.rest_pose()
    pose[:, 0] = np.arcsin(heel / _ARCH) * _turned_bones()
    transforms = skeleton.bone_transforms(joints, pose)
    moved = skeleton.posed_joints(joints, transforms).astype(joints.dtype)
    return skeleton.skin(vertices, *skeleton.four_bone_skin(), transforms), moved


def build_heels(points: Floats, heel: float) -> None:
    """In place, on the shoes' pattern as it lies round tipped feet."""
    floor, (x, y, z) = points[:, 1].min(), load_pattern("shoes").points.T
    narrowing = heel * _POINTED * (0.25 + 0.75 * smoothstep(0.08, 0.19, z)) * smoothstep(0.1, 0.05, y)
    for own, side in zip(_under_heels(), (x > 0, x < 0), strict=True):
        points[side, 0] += narrowing[side] * (points[side & (y < 0.05), 0].mean() - points[side, 0])
        points[own] += _TAPER * heel * (points[own].mean(axis=0) - points[own])
        points[own, 1] = floor


@cache
def _turned_bones() -> Floats:
    body = load_body()
    feet = [body.bone("foot.L"), body.bone("foot.R")]
    return np.isin(range(len(body.parents)), feet) - np.isin(body.parents, feet).astype(float)


@cache
def _under_heels() -> list[Ints]:
    x, y, z = load_pattern("shoes").points.T
    return [np.flatnonzero((sign * x > 0) & (y < _UNDER_THE_HEEL[0]) & (z < _UNDER_THE_HEEL[1])) for sign in (1, -1)]
