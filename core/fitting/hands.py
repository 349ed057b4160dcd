"""Fingers and wrists from the landmarks of a close-up. The arm gives as much as it must to bring the hand there."""

from dataclasses import replace

import numpy as np

from ..avatar.figure import Figure
from ..avatar.landmarks import Landmarks
from ..avatar.observation import Keypoints
from ..base.arrays import Floats
from ..body import grips, skeleton
from ..body.anatomy import KEYPOINTS
from ..body.landmarks import finger_bones, fingertips, hand_landmarks
from ..body.limbs import ARM
from ..body.model import load_body
from ..render.camera import Camera
from .landmarks import landmark_rows, turning
from .steps import bounded_step

_STEPS = 8
_TRUST = (1.0, 1.0)
_ARM_TURNS = np.repeat((0.05, 0.07, 0.5), 3)  # radians from the body's fit
_FOREARM_ROLL = {"lowerarm01": 0.35, "lowerarm02": 0.4}  # the shares of the wrist's roll that they take
_SIZE = 0.08  # the share by which the hand in the photo may be larger or smaller than the figure's
_LARGEST_MISS = 0.012  # metres, on average, between a hand and the landmarks that it can be said to fit


def fit_hands(figure: Figure, camera: Camera, keypoints: Keypoints) -> tuple[Figure, set[str]]:
    """Also the sides, L and R, whose hands were fitted. An arm stays where the user put it."""
    sides: set[str] = set()
    for side, word in (("L", "left"), ("R", "right")):
        held = [KEYPOINTS.index(f"{word}_{name}") for name in ("elbow", "wrist", "index_knuckle", "little_knuckle")]
        if (found := keypoints.close_ups.get(f"{word}_hand")) and not keypoints.corrected[held].any():
            pose, miss = _fitted(figure, camera, found, side)
            if miss < _LARGEST_MISS * found.scale:
                figure, sides = replace(figure, pose=pose), sides | {side}
    return figure, sides


def _fitted(figure: Figure, camera: Camera, found: Landmarks, side: str) -> tuple[Floats, float]:
    """The pose, and the pixels by which it misses. The unknowns are the arm's turns, the size, then the grip."""
    body, (vertices, joints), pose = load_body(), figure.rest, figure.pose.copy()
    arm, fingers = [body.bone(f"{name}.{side}") for name in ARM], finger_bones(side)
    usual, covariance = grips.usual_grip()
    precision = np.zeros((10 + usual.size,) * 2)
    precision[:10, :10], precision[10:, 10:] = np.diag(np.append(_ARM_TURNS, _SIZE) ** -2.0), np.linalg.inv(covariance)
    bounds = np.hstack([np.outer((-np.inf, np.inf), np.ones(10)), [grips.LEAST.ravel(), grips.MOST.ravel()]])
    mean = np.concatenate([np.zeros(10), usual.ravel()])
    values, tips = mean.copy(), vertices[fingertips(side)]
    # For each angle of a finger, the joint that it turns, and which of the finger's landmarks it carries.
    pivots, carried = [0, 0, 1, 2], np.array([0, 0, 1, 2])[None] < np.arange(4)[:, None]
    for step in range(_STEPS + 1):
        angles = values[10:].reshape(5, 4)
        pose = grips.with_grip(pose, angles, side)
        transforms = skeleton.bone_transforms(joints, pose)
        posed, ends = skeleton.posed_joints(joints, transforms) + figure.position, transforms[fingers[:, 2]]
        points = hand_landmarks(skeleton.posed_joints(tips, ends) + figure.position, posed, side)
        from_middle = points - points.mean(axis=0)
        slopes = np.zeros((len(points), 3, len(values)))
        slopes[..., :9] = np.dstack([turning(np.eye(3), points - posed[bone]) for bone in arm])
        slopes[..., 9] = from_middle
        for finger, bones in enumerate(fingers):
            own, frames = slice(1 + 4 * finger, 5 + 4 * finger), transforms[[body.parents[bones[0]], *bones], :, :3]
            axes = np.einsum("aij,aj->ai", frames, grips.hinges(side)[finger])
            moves = np.cross(axes, points[own, None] - points[own][pivots]) * carried[..., None]
            slopes[own, :, 10 + 4 * finger : 14 + 4 * finger] = moves.mT
        points = points + values[9] * from_middle
        if step == _STEPS:
            break
        rows = landmark_rows(found, camera, points, slopes, _TRUST, robust=step > 3)
        damping = 40 * 0.5**step * np.eye(len(values))
        normal, gradient = rows[:, :-1].T @ rows[:, :-1] + precision + damping, rows[:, :-1].T @ rows[:, -1]
        update = bounded_step(normal, gradient + precision @ (values - mean), *(bounds - values))
        values = values + update
        for bone, turn in zip(arm, update[:9].reshape(3, 3), strict=True):
            local = skeleton.matrices(turn @ transforms[body.parents[bone], :, :3])
            pose[bone] = skeleton.rotation_vectors(local @ skeleton.matrices(pose[bone]))
    miss = np.linalg.norm(camera.project(points)[:, :2] - found.points[:, :2], axis=1).mean()
    return _roll_shared(pose, joints, side), float(miss)


def _roll_shared(pose: Floats, joints: Floats, side: str) -> Floats:
    """A wrist does not roll, and would be wrung thin: the forearm does. The hand stays as it is."""
    wrist, pose = load_body().bone(f"wrist.{side}"), pose.copy()
    whole = pose[wrist].copy()
    for name, share in _FOREARM_ROLL.items():
        bone = load_body().bone(f"{name}.{side}")
        along = joints[wrist] - joints[bone]
        roll = skeleton.matrices(share * along * (whole @ along) / (along @ along))
        pose[bone] = skeleton.rotation_vectors(skeleton.matrices(pose[bone]) @ roll)
        pose[wrist] = skeleton.rotation_vectors(roll.T @ skeleton.matrices(pose[wrist]))
    return pose
