"""DeepDaz (UltraPose, section 3.1): sixteen shape components, each of which changes one measure and no other.

A component is a step for each vertex and joint, worked out on the body that it will change. With an amount of 0.1 a
girth's component widens the sections round its tape by a tenth, and a length's stretches its bone by a tenth.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..base.arrays import Floats, smoothstep
from .measurements import GIRTHS, LENGTHS, SLIDERS, tape, tape_plane
from .model import load_body

# Metres along the normal of a girth's plane, on the mean body, at which its effect has faded, to each side.
_REACH = {
    "neck_girth": (-0.075, 0.075),
    "chest_girth": (-0.155, 0.19),
    "waist_girth": (-0.195, 0.16),
    "hip_girth": (-0.19, 0.19),
    "upper_arm_girth": (-0.15, 0.135),
    "forearm_girth": (-0.11, 0.175),
    "thigh_girth": (-0.19, 0.22),
    "calf_girth": (-0.19, 0.29),
}
_FLAT = 0.012  # metres to each side of a tape within which the effect is whole
_ROUNDING = 0.14  # of a bone's length, over which a stretch sets in at each end
_TOLERANCE = 1e-4  # metres
_LIMITS = {
    **{"head_girth": (-0.15, 0.15), "neck_girth": (-0.3, 0.4), "girth": (-0.3, 0.65)},
    **{"length": (-0.2, 0.2), "width": (-0.2, 0.2)},
}


def limits_of(name: str) -> tuple[float, float]:
    """The least and the largest amount."""
    return _LIMITS.get(name) or _LIMITS[name.rsplit("_", 1)[1]]


def components(points: Floats) -> Floats:
    """(16, V + B, 3) for the body whose rest vertices and joints are `points`."""
    count = load_body().vertex_count
    vertices, joints = points[:count], points[count:]
    steps = np.zeros((len(SLIDERS), *points.shape), np.float32)
    for step, name in zip(steps, SLIDERS, strict=True):
        if name == "head_girth":
            step += (points - joints[load_body().bone("head")]) * _weights(name)[:, None]
        elif name in GIRTHS:
            loop, normal = tape(vertices, joints, name).points, tape_plane(vertices, joints, name)[1]
            moved = np.flatnonzero(_weights(name))
            outward = points.take(moved, axis=0)
            side = np.where((outward[:, 0] < 0) & ("." in GIRTHS[name][0]), -1, 1)
            outward[:, 0] *= side
            outward = (outward - (loop.min(axis=0) + loop.max(axis=0)) / 2) @ (np.eye(3) - np.outer(normal, normal))
            outward[:, 0] *= side
            step[moved] = outward * _weights(name)[moved, None]
        else:
            start, end = tape(vertices, joints, name).points
            line = (start - end) / 2 if name == "shoulder_width" else end - start
            np.matmul(_mirrored_weights(name), np.diag(line).astype(np.float32), out=step)
    return steps


@cache
def _mirrored_weights(name: str) -> Floats:
    """(V + B, 3): a length's weights, for the left side's X, Y and Z."""
    weights = np.repeat(_weights(name)[:, None], 3, axis=1).astype(np.float32)
    weights[:, 0] *= np.sign(load_body().mean[:, 0].round(4))
    return weights


def solve(measured: Callable[[Floats], Floats], amounts: Floats, targets: Floats, plain: Floats) -> Floats:
    """The amounts whose measures are `targets`. `plain` are the measures with no amounts.

    The components leave each other nearly alone, so a few corrections remove what little they do not.
    """
    for _ in range(8):
        missed = targets - measured(amounts)
        if abs(missed).max() < _TOLERANCE:
            break
        amounts = amounts + np.where(abs(missed) < _TOLERANCE, 0, missed / plain)
    return amounts


@cache
def _weights(name: str) -> Floats:
    """How much of a component each vertex and joint takes."""
    body, points = load_body(), load_body().mean
    x, y, z = points.T
    left = np.column_stack([abs(x), y, z])
    arm, head = _under("upperarm01"), smoothstep(1.455, 1.53, y + 0.75 * (z - 0.07)) * smoothstep(1.44, 1.48, y)
    if name == "head_girth":
        return head * _clear_of("neck_girth", 0.03)
    if name == "shoulder_width":
        return np.maximum(
            smoothstep(0.2, 1, arm), smoothstep(0.06, 0.175, abs(x)) * smoothstep(1.265, 1.35, y) * (1 - head)
        )
    if name in LENGTHS:
        start, end = map(body.mean_joint, LENGTHS[name])
        if name == "torso_length":
            shoulder = _ramp((body.mean_joint("upperarm01.L")[1] - start[1]) / (end[1] - start[1]))
            stretch = _ramp((y - start[1]) / (end[1] - start[1]))
            return stretch + smoothstep(0, 1, arm) * (shoulder - stretch)
        along = _ramp((left - start) @ (end - start) / ((end - start) @ (end - start)))
        if name == "neck_length":
            return np.maximum(
                along * smoothstep(1.4, 1.45, y) * smoothstep(0.13, 0.08, abs(x)), head * _clear_of("neck_girth", 0.03)
            )
        limb = smoothstep(0, 0.8, arm) if "arm" in name else 1 - smoothstep(0, 0.2, arm)
        return limb * along

    origin, normal = tape_plane(body.mean_vertices, points[body.vertex_count :], name)
    height, (before, after) = (left - origin) @ normal, _REACH[name]
    weights = smoothstep(before, -_FLAT, height) * smoothstep(after, _FLAT, height)
    if name == "neck_girth":
        weights *= smoothstep(0.125, 0.07, np.linalg.norm(left - origin - np.outer(height, normal), axis=1))
    elif name == "chest_girth":  # the armpits give way too, or they would crease
        weights *= smoothstep(0.27, 0.155, abs(x))
    else:
        weights *= smoothstep(0.3, 0.95, arm) if "arm" in name else smoothstep(0.9, 0.1, arm)
    for other in set(GIRTHS) - {name}:
        weights *= _clear_of(other, 0.03)
    weights[body.vertex_count :] = 0
    return weights


def _ramp(share: Floats) -> Floats:
    """0 up to 0 and 1 from 1, with no corner between."""
    share = np.clip(share, 0, 1)
    into, left = np.minimum(share, _ROUNDING), np.minimum(1 - share, _ROUNDING)
    middle = np.clip(share, _ROUNDING, 1 - _ROUNDING) - _ROUNDING
    return (into**2 / (2 * _ROUNDING) + middle + (_ROUNDING**2 - left**2) / (2 * _ROUNDING)) / (1 - _ROUNDING)


def _under(bone: str) -> Floats:
    """The share of each vertex and joint that moves with a bone of either side."""
    body = load_body()
    carried = np.char.startswith(body.bone_names, bone)
    for number, parent in enumerate(body.parents[1:], start=1):
        carried[number] |= carried[parent]
    return np.concatenate([body.skin_matrix @ carried.astype(float), carried])


@cache
def _clear_of(name: str, fade: float) -> Floats:
    """0 on a girth's tape, of either side, rising to 1 a little way from it."""
    points, count = load_body().mean, load_body().vertex_count
    loop = tape(points[:count], points[count:], name).points
    normal = tape_plane(points[:count], points[count:], name)[1]
    offsets = (np.column_stack([abs(points[:, 0]), points[:, 1:]]) - loop.mean(axis=0)).astype(float)
    height, radius = offsets @ normal, np.linalg.norm(loop - loop.mean(axis=0), axis=1).max()
    outside = np.maximum(np.sqrt(np.maximum((offsets**2).sum(axis=1) - height**2, 0)) - radius, 0)
    return smoothstep(0.006, fade, np.hypot(height, outside))
