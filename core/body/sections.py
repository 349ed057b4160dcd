"""Thin slices across the trunk and the limbs. From any side, a slice's two outermost vertices are on the outline."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..base.arrays import Floats, Ints
from . import anatomy
from .limbs import ARM, LEG, SIDES
from .model import load_body

ZONES = ("trunk", "seat", "shin", "arm")  # within each, clothes are about equally loose
_WAISTBAND, _KNEE = 1.0, 0.47  # metres up the mean body
_TRUNK_LEVELS = np.arange(0.83, 1.32, 0.035)
_LIMB_SHARES = {"upperarm01": (0.45, 0.95, 4), "lowerarm01": (0.1, 0.8, 4), "upperleg01": (0.25, 1, 8)}
_LIMB_SHARES["lowerleg01"] = (0.1, 0.8, 6)
_HALF_THICKNESS = 0.016  # metres
_MOST = 56  # vertices in a slice


@dataclass(frozen=True, eq=False)
class Sections:
    vertices: Ints  # (n, k); some repeat
    axis: Floats  # (n, 3) square to the slice, at rest
    level: Floats  # (n,) metres up the mean body
    limb: Ints  # (n,) as `limb_of_part` numbers them
    zone: Ints  # (n,) in ZONES


@cache
def limb_of_part() -> Ints:
    """For each of PARTS: 0 for none, 1 the trunk, 2 and 3 the left and right leg, 4 and 5 the arms, and 6 the head."""
    limbs = np.array([2 + ("right" in name) for name in anatomy.PARTS]) + 2 * anatomy.IS_ARM
    limbs[0], limbs[list(anatomy.TORSO)], limbs[list(anatomy.HEAD)] = 0, 1, 6
    return limbs


@cache
def vertex_zone() -> Ints:
    """-1 on the head, shoulders, hands and feet."""
    body = load_body()
    y, part = body.mean_vertices[:, 1], body.vertex_part
    zone = np.where(np.isin(part, anatomy.ARMS), 3, (y < _WAISTBAND).astype(int) + (y < _KNEE))
    return np.where(np.isin(part, anatomy.HEAD + anatomy.HANDS + anatomy.FEET) | (y > _TRUNK_LEVELS[-1]), -1, zone)


@cache
def sections() -> Sections:
    body, up = load_body(), np.array([0, 1.0, 0])
    points, limb = body.mean_vertices, limb_of_part()[body.vertex_part]
    planes = [(level * up, up, 1, np.isin(limb, (1, 2, 3))) for level in _TRUNK_LEVELS]
    for first, bones in ((2, LEG), (4, ARM)):
        for number, (side, _) in enumerate(SIDES, start=first):
            for upper, lower in (bones[:2], bones[1:]):
                start, end = body.mean_joint(f"{upper}.{side}"), body.mean_joint(f"{lower}.{side}")
                axis = (end - start) / np.linalg.norm(end - start)
                shares = np.linspace(*_LIMB_SHARES[upper])
                planes += [(start + share * (end - start), axis, number, limb == number) for share in shares]
    rows = []
    for origin, axis, _, own in planes:
        near = np.flatnonzero(own & (abs((points - origin) @ axis) < _HALF_THICKNESS))
        across, spokes = np.linalg.svd(axis[None])[2][1:], points[near] - points[near].mean(axis=0)
        near = near[np.argsort(np.arctan2(*(across @ spokes.T)))]
        rows.append(near[np.arange(_MOST) * len(near) // _MOST])
    origins, axes, limbs, _ = (np.array(each) for each in zip(*planes, strict=True))
    level = origins[:, 1]
    return Sections(np.array(rows), axes, level, limbs, np.median(vertex_zone()[rows].clip(0), axis=1).astype(int))
