"""Settling who the avatar is of, and that they are a person at all."""

import cv2
import numpy as np

from ..avatar.observation import DensePose, Keypoints
from ..base.arrays import Bytes, Floats
from ..base.errors import NobodyFoundError
from ..render.crop import LABEL_CELLS
from .pose_estimator import PoseEstimator

_CONVINCING = 0.6  # the mean confidence of a real person's eight best keypoints
_HUMAN = 0.55  # the likeness between that of real people and that of animals and objects
_CANDIDATES = 3  # boxes to try before deciding that nobody is there
_NOBODY = "Nobody was found in this photo. Choose one in which a person is large and clearly visible."


def estimate_in_box(estimator: PoseEstimator, photo: Bytes, box: Floats) -> tuple[Keypoints, DensePose]:
    """The person in a box that the user gave, and who therefore needs to convince less."""
    keypoints, dense, _ = _estimate(estimator, photo, box)
    if not _has_body(dense):
        raise NobodyFoundError("Nobody was found in that box. Give one that fits closely round a person.")
    return keypoints, dense


def _estimate(estimator: PoseEstimator, photo: Bytes, box: Floats) -> tuple[Keypoints, DensePose, float]:
    encoded = estimator.encode(photo, box)
    keypoints = estimator.find_keypoints(encoded)
    dense = estimator.find_dense_pose(encoded, keypoints)
    return keypoints, dense, estimator.person_similarity(encoded, dense)


def _has_body(dense: DensePose) -> bool:
    return bool((dense.visibility > 0.5).mean() > 0.02)


def confirm_person(
    estimator: PoseEstimator, photo: Bytes, people: Floats, person: int
) -> tuple[Floats, Keypoints, DensePose]:
    """Look closely at a person found: drop boxes that hold nobody, and tighten the chosen one to its mask."""
    for _ in range(_CANDIDATES):
        if not 0 <= person < len(people):
            break
        keypoints, dense, person_similarity = _estimate(estimator, photo, people[person])
        if _has_body(dense) and person_similarity > _HUMAN and np.sort(keypoints.confidence)[-8:].mean() > _CONVINCING:
            rectangle = np.array(cv2.boundingRect((dense.visibility > 0.5).view(np.uint8))) / LABEL_CELLS
            tight = np.concatenate([dense.crop.to_photo(rectangle[:2]), rectangle[2:] * dense.crop.token])
            if abs(tight - people[person]).max() > 0.05 * tight[2:].max():
                keypoints, dense, _ = _estimate(estimator, photo, tight)
            if _has_body(dense):
                return np.vstack([people[:person], tight, people[person + 1 :]]), keypoints, dense
        people = np.delete(people, person, axis=0)
    if person and len(people):
        raise NobodyFoundError(f"There is no person number {person}: {len(people)} were found, counted from 0.")
    raise NobodyFoundError(_NOBODY)
