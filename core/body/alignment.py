"""Reading a foreign skeleton's axes: which way is up, and how each bone lies when the body stands straight."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ..base.arrays import Floats, unit
from .humanoid import Humanoid
from .motion import Motion

_RIGHT_ANGLES = Rotation.create_group("O").as_matrix().round()
_AXES = np.array([(0, 1, 0), (0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0), (0, -1, 0)], float)
_ASYMMETRY = {False: 0.15, True: 0.02}  # leg lengths, in a measured performer and in a modelled character
_FLOOR = (-0.08, 0.16)  # leg lengths; where the lowest joint is if the floor is at zero


def axes(leftward: ArrayLike, upward: ArrayLike) -> Floats:
    """Rotations (..., 3, 3) that take Y to `upward`, and X as near to `leftward` as that allows."""
    forward = unit(np.cross(np.asarray(leftward), up := unit(upward)))
    return np.stack(np.broadcast_arrays(np.cross(up, forward), up, forward), axis=-1)


def swing(start: Floats, end: Floats) -> Floats:
    """The rotation vectors (..., 3) of the shortest turns from one direction to another."""
    axis = np.cross(start, end)
    return unit(axis) * np.arctan2(np.linalg.norm(axis, axis=-1), (start * end).sum(axis=-1))[..., None]


def nearest_rotation(matrices: Floats) -> Floats:
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def squared_up(rotation: Floats, degrees: float) -> Floats:
    """The nearest rotation by right angles, if it is within `degrees`. Riggers lay bones along axes."""
    traces = (rotation * _RIGHT_ANGLES).sum(axis=(1, 2))
    return _RIGHT_ANGLES[traces.argmax()] if traces.max() > 1 + 2 * np.cos(np.radians(degrees)) else rotation


def seen_from(rotations: Floats, vectors: Floats) -> Floats:
    """The mean of world vectors (frames, 3) in the axes of a bone with these rotations."""
    return np.einsum("fji,fj->i", rotations, vectors) / len(vectors)


def torso_axes(motion: Motion, body: Humanoid) -> Floats:
    return axes(body.leftward(motion), body.torso(motion))


def rests_standing(motion: Motion, body: Humanoid) -> bool:
    """Whether the rest pose is a symmetric, standing one, such as a T or an A. Many only lay the bones along axes."""
    rest, leg = motion.at_rest(), body.leg_length(motion)
    left, right = np.hstack([body.legs, body.arms])
    points = (rest.positions[0] - body.hips(rest)) @ torso_axes(rest, body)[0] / leg
    shoulders = body.arms[:, 0]
    # A glTF or FBX without a mesh often has its first frame for a rest pose. That will do only if it is a T or an A.
    first_frame = motion.y_up and np.allclose(motion.rotations[0], motion.rest_rotations, atol=0.01)
    return bool(
        abs(points[left] - points[right] * (-1, 1, 1)).max() < _ASYMMETRY[first_frame]
        and points[body.legs[:, 2], 1].max() < -0.8
        and rest.length(*shoulders) > 0.7 * motion.length(*shoulders)
    )


def up_axis(motion: Motion, body: Humanoid, rest_up: Floats | None) -> Floats:
    """Formats leave it open, and someone who lies down looks like someone who stands along another axis."""
    joints = motion.positions[:, np.concatenate([body.legs, body.arms]).ravel()] / body.leg_length(motion)
    lowest = (joints @ _AXES.T).min(axis=1)
    stature = unit(body.torso(motion) + body.hips(motion) - motion.positions[:, body.legs[:, 2]].mean(axis=1))
    score = (stature @ _AXES.T).mean(axis=0) * (1 if len(joints) > 1 or rest_up is None else 0.4)
    score += 0.8 * ((_FLOOR[0] < lowest) & (lowest < _FLOOR[1])).mean(axis=0) * (score > -0.5)
    score -= np.minimum(2 * lowest.std(axis=0), 1)  # people travel along the floor
    score[0] += 1.3 if motion.y_up else 0.3
    if rest_up is not None:
        score += 0.8 * (_AXES @ rest_up > 0.8)
    return _AXES[score.argmax()]
