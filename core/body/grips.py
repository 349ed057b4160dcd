"""A hand's pose as twenty angles: how each finger spreads, and how each of its joints bends."""

from functools import cache

import numpy as np

from ..base.arrays import Floats, unit
from .landmarks import finger_bones, fingertips, hand_landmarks
from .model import load_body
from .skeleton import matrices, rotation_vectors

# (5, 4) radians from the rest pose, whose fingers are nearly straight and spread. Rows run from the thumb on; columns
# are the spread towards the thumb's side, and the three bends.
LEAST = np.array([(-0.7, -0.3, -0.3, -0.5), *[(-0.45, -0.6, -0.3, -0.3)] * 3, (-0.4, -0.6, -0.3, -0.3)])
MOST = np.array([(0.6, 0.8, 0.9, 1.2), *[(0.45, 1.4, 1.7, 1.2)] * 3, (0.7, 1.4, 1.7, 1.2)])


def finger_pose(angles: Floats, side: str) -> Floats:
    """Rotation vectors (5, 3, 3) for `finger_bones`."""
    axes = hinges(side)
    turns = angles[:, 1:, None] * axes[:, 1:]
    turns[:, 0] = rotation_vectors(matrices(angles[:, :1] * axes[:, 0]) @ matrices(turns[:, 0]))
    return turns


def with_grip(pose: Floats, angles: Floats, side: str) -> Floats:
    pose = pose.copy()
    pose[finger_bones(side)] = finger_pose(angles, side)
    return pose


@cache
def hinges(side: str) -> Floats:
    """(5, 4, 3) the axis of each angle, at rest."""
    body, sign = load_body(), 1 if side == "L" else -1
    points = hand_landmarks(body.mean[fingertips(side)], body.mean[body.vertex_count :], side).astype(float)
    fingers = points[1:].reshape(5, 4, 3)
    along, across = unit(fingers[:, 2] - fingers[:, 0]), unit(fingers[4, 0] - fingers[1, 0])
    palmward = unit(sign * np.cross(across, fingers[2, 0] - points[0]))
    bends = unit(np.cross(along, [unit(across + 0.5 * palmward), *[palmward] * 4]))
    spreads = np.cross(along, bends)
    spreads *= np.sign((np.cross(spreads, along) * [-palmward - across, *[-across] * 4]).sum(axis=1))[:, None]
    spreads[0] = unit(np.cross(along[2], along[0]))
    return np.stack([spreads, bends, bends, bends], axis=1)


@cache
def closed_spread() -> Floats:
    """(5,) the spreads at which the fingers lie side by side, and the thumb near them."""
    body = load_body()
    fingers = body.mean[body.vertex_count :][finger_bones("L")].astype(float)
    along = unit(fingers[:, 2] - fingers[:, 0])
    return (np.cross(along, along[2]) * hinges("L")[:, 0]).sum(axis=1) * (0.6, 0.9, 0.9, 0.9, 0.9)


@cache
def usual_grip() -> tuple[Floats, Floats]:
    """The angles (5, 4) of a hand at ease, and the covariance (20, 20) of how hands are held."""
    mean = np.column_stack([0.6 * closed_spread(), np.outer((0.3, 1, 1, 1, 1), (0.25, 0.35, 0.22))])
    curls = [np.outer(finger, (0, 0.85, 1.1, 0.7)) for finger in np.diag((0.5, 1, 1, 1, 1))]
    fan = np.outer(closed_spread(), (0.5, 0, 0, 0))
    ways = np.array([0.4 * np.sum(curls, axis=0), *(0.25 * each for each in curls), fan]).reshape(-1, mean.size)
    alone = np.array([(0.22, 0.2, 0.2, 0.2), *[(0.06, 0.15, 0.15, 0.1)] * 4])
    return mean, ways.T @ ways + np.diag(alone.ravel() ** 2)
