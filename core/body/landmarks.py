"""The points that the landmark network finds on a face and on a hand. Changing them means retraining."""

from functools import cache

import numpy as np
from scipy import sparse

from ..base.arrays import Floats, Ints, smoothstep, unit
from .anatomy import FACE_KEYPOINTS
from .head import load_head
from .mesh import weight_matrix
from .model import load_body

FACE_LANDMARKS = 135  # `HeadSpace.landmarks`, then the face's keypoints
HAND_LANDMARKS = 21  # the wrist, then three joints and the tip of each finger, from the thumb on
LANDMARK_COUNTS = {"face": FACE_LANDMARKS, "hand": HAND_LANDMARKS}
# Among Multi-PIE's 68, each from the middle of the face outwards, on the left side.
UPPER_LID, LOWER_LID, BROW = [42, 43, 44, 45], [42, 47, 46, 45], [22, 23, 24, 25, 26]
UPPER_LIP, LOWER_LIP, LIP_LINE = [51, 52, 53, 54], [57, 56, 55, 54], [62, 63, 64]
CHIN, BETWEEN_LIPS = 8, [62, 66]


@cache
def face_landmark_weights() -> sparse.csr_array:
    """(FACE_LANDMARKS, V)"""
    body, vertices = load_body(), load_head().landmarks[:, None]
    own = weight_matrix(vertices, np.ones(vertices.shape, np.float32), body.vertex_count)
    return sparse.vstack([own, sparse.csr_array(body.keypoint_weights[FACE_KEYPOINTS])], format="csr")


def height_of(line: list[int], side: Floats) -> Floats:
    """On the mean head, the height of the line through these landmarks, at these distances from the middle."""
    x, y, _ = load_body().mean_vertices[load_head().landmarks[line]].T
    return np.interp(side, x, y)


def on_lips(side: Floats, y: Floats) -> Floats:
    """From 0 to 1, for places on the front of the mean head."""
    inside = np.minimum(height_of(UPPER_LIP, side) - y, y - height_of(LOWER_LIP, side))
    return smoothstep(-0.0005, 0.001, inside) * smoothstep(0.027, 0.023, side)


@cache
def finger_bones(side: str) -> Ints:
    """(5, 3) from the thumb on, and from the hand outwards."""
    return np.array([[load_body().bone(f"finger{f}-{joint}.{side}") for joint in (1, 2, 3)] for f in range(1, 6)])


@cache
def fingertips(side: str) -> Ints:
    """The vertex at the end of each finger."""
    body = load_body()
    joints, tips = body.mean[body.vertex_count :], []
    for _, middle, last in finger_bones(side):
        own = np.flatnonzero(body.skin_matrix[:, [last]].toarray().ravel() > 0.9)
        tips.append(own[(body.mean_vertices[own] @ unit(joints[last] - joints[middle])).argmax()])
    return np.array(tips)


def hand_landmarks(tips: Floats, joints: Floats, side: str) -> Floats:
    """(HAND_LANDMARKS, 3) from the `fingertips` (5, 3) and the joints of a body, at rest or posed."""
    fingers = np.concatenate([joints[finger_bones(side)], tips[:, None]], axis=1)
    return np.vstack([joints[load_body().bone(f"wrist.{side}")], *fingers])
