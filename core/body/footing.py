"""Where a moving body meets the floor. Heights are in lengths of the leg, and are measured on the mean body."""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
from scipy import ndimage

from ..base.arrays import Floats, smoothstep, unit
from .anatomy import POSED_BONES
from .clip import Clip
from .limbs import LEG, PLACE, rest_segments
from .model import load_body
from .skeleton import posed_ancestors, posed_parents

_LONGEST_FLIGHT = 1.2  # seconds
_GRAVITY = 11.8  # leg lengths a second squared
_FALLING = (0.45, 0.75)  # of gravity; hips that drop this fast are in flight, and a walker's stay below it
_JUMP = (0.07, 0.14)  # leg lengths; a short rise this high is a jump however the hips move
_PLATFORM = (0.14, 0.24)  # leg lengths; a lasting rise this high is a stair or a ladder, and a lower one is drift
_GLITCH, _GLITCH_TIME = 0.2, 0.2  # leg lengths and seconds; so far there and back so soon is a tracking error
_JITTER = 0.04  # seconds over which the hips' height is smoothed
_MOST_TOE_BEND = np.radians(55)
_FEET = [PLACE["foot.L"], PLACE["foot.R"]]


def leg_length() -> float:
    """The mean body's, from hip to ankle, in metres."""
    return float(np.linalg.norm(rest_segments(LEG, "L"), axis=1).sum())


def joints_from_hips(world: Floats) -> Floats:
    """For `world` (frames, posed bones, 3, 3), those bones' joints from the middle of the hips, in metres."""
    rest = np.array([load_body().mean_joint(name) for name in POSED_BONES])
    joints = np.zeros(world.shape[:3])
    for bone, parent in enumerate(posed_parents()[1:], start=1):
        joints[:, bone] = joints[:, parent] + world[:, parent] @ (rest[bone] - rest[parent])
    return joints - joints[:, [PLACE["upperleg01.L"], PLACE["upperleg01.R"]]].mean(axis=1, keepdims=True)


def grounded(clip: Clip, performer_lowest: Floats | None = None) -> Clip:
    """The clip with the body on the floor except where it jumps or climbs, and toes that bend as the heel lifts.

    The height in `clip.travel` may be counted from any level. `performer_lowest` is the height of the source
    skeleton's lowest joint above its hips: where that stays down, a gap is only a difference in proportions.
    """
    leg, upward = leg_length(), clip.world[:, :, 1]
    heights = joints_from_hips(clip.world)[..., 1] / leg
    lowest = np.min([heights[:, n] + (upward[:, n] @ hull.T).min(axis=1) / leg for n, hull in enumerate(_hulls())], 0)
    ball, radius, toe_length = _toes()
    balls = heights[:, _FEET] + (upward[:, _FEET] @ ball - radius) / leg
    lowest = np.minimum(lowest, balls.min(axis=1))
    clearance = _clearance(clip.travel[:, 1], lowest, clip.frame_time)
    if performer_lowest is not None:
        clearance = np.minimum(clearance, _clearance(clip.travel[:, 1], performer_lowest, clip.frame_time))
    hips = clearance - lowest

    balls += hips[:, None]
    pitch = np.arctan2(-upward[:, _FEET, 2], abs(upward[:, _FEET, 1]))
    toes = np.clip(pitch - np.arcsin(np.minimum(balls * leg / toe_length, 1)), 0, _MOST_TOE_BEND)
    toes *= smoothstep(-0.2, 0.2, upward[:, _FEET, 1])  # a kneeler's toes lie on their backs
    tips = balls - np.sin(pitch - toes) * toe_length / leg
    clearance = np.clip(tips.min(axis=1), 0, clearance)

    travel = clip.travel.astype(np.float32)
    travel[:, 1] = hips - load_body().mean_joint("foot.L")[1] / leg
    return replace(clip, travel=travel, toes=toes.astype(np.float32), clearance=clearance.astype(np.float32))


def _clearance(hips: Floats, lowest: Floats, frame_time: float) -> Floats:
    """How far the body is off the floor, from the height of its hips and that of its lowest point above them."""
    usual = ndimage.median_filter(hips, int(min(_GLITCH_TIME / frame_time, len(hips))) | 1, mode="nearest")
    hips = np.where(abs(hips - usual) > _GLITCH, usual, hips)
    if np.ptp(hips) < 1e-3:  # pose estimators often pin the hips, so that a squat would look like a jump
        return np.zeros(len(hips))
    gap = hips + lowest
    support = ndimage.grey_opening(gap, size=int(np.clip(_LONGEST_FLIGHT / frame_time, 3, 2 * len(gap))) | 1)
    flight, platform = gap - support, np.maximum(support - np.quantile(support, 0.1), 0)
    smooth = ndimage.gaussian_filter1d(hips, min(_JITTER / frame_time, len(hips)), mode="nearest")
    falling = -np.gradient(np.gradient(smooth)) / frame_time**2 / _GRAVITY
    airborne = np.maximum(smoothstep(*_FALLING, falling), smoothstep(*_JUMP, flight))
    return airborne * flight + smoothstep(*_PLATFORM, platform) * platform


@cache
def _hulls() -> list[Floats]:
    """For each posed bone, the outermost points (n, 3) of its skin, from its joint. The toes are left out."""
    body = load_body()
    bones = body.skin_bones[np.arange(body.vertex_count), body.skin_weights.argmax(axis=1)]
    owners = np.where(np.char.startswith(body.bone_names[bones], "toe"), -1, posed_ancestors()[bones])
    directions = unit(np.array(list(product((-2, -1, 0, 1, 2), repeat=3)), float))
    skins = [body.mean_vertices[owners == place] - body.mean_joint(name) for place, name in enumerate(POSED_BONES)]
    return [skin[np.unique((skin @ directions.T).argmax(axis=0))] for skin in skins]


@cache
def _toes() -> tuple[Floats, float, float]:
    """The ball of the foot from the ankle, its height above the sole, and the toes' length. In metres."""
    body = load_body()
    ball = body.mean_joint("toe3-1.L")
    on_floor = body.mean_vertices[body.mean_vertices[:, 1] < 0.05]
    return (ball - body.mean_joint("foot.L")) * (0, 1, 1), float(ball[1]), float(on_floor[:, 2].max() - ball[2])
