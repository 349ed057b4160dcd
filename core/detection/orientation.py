"""Which way up a photo is. The networks are much surer of an upright person than of the same person turned."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..avatar.observation import Keypoints
from ..base.arrays import Floats, unit
from ..networks.pose_estimator import PoseEstimator
from .candidates import Candidate

_SHOULDERS, _HIPS, _KNEES, _ANKLES, _EYES, _MOUTH = [5, 6], [11, 12], [13, 14], [15, 16], [1, 2], [27, 28]
_UPRIGHT, _ERECT = 0.5, 0.9  # cosines of the lean
_SURE_IF_ERECT, _SURE = 0.66, 0.74  # scores at which no other way up is tried
_SURE_SIMILARITY = 0.63  # the keypoint network can be sure of an upright face in one that is upside down
_CLEAR_LEGS, _SURE_LEGS = 0.75, 0.85  # confidence
_CLEAR_LOSS = 0.025  # of similarity. The right turn gains 0.04 or more, and an upright person loses about 0.1
_LEAST_SCORE, _LEAST_GAIN = 0.63, 0.04  # of score, for another view of the photo to replace the first


def is_upright(keypoints: Keypoints) -> bool:
    return bool(_down(keypoints)[1] > _UPRIGHT)


def is_settled(candidate: Candidate) -> bool:
    """Whether this is surely a person, in a photo that is the right way up. Someone who bends over still stands."""
    if candidate.similarity < _SURE_SIMILARITY:
        return False
    keypoints = candidate.keypoints
    if (_stands(keypoints) and _leg_confidence(keypoints) > _SURE_LEGS) or _down(keypoints)[1] > _ERECT:
        return candidate.score > _SURE_IF_ERECT
    return is_upright(keypoints) and candidate.score > _SURE


def improves_on(candidate: Candidate, first: Candidate | None) -> bool:
    """Each further view is another chance to mistake a thing for a person, so it has more to prove than the first."""
    # On its side, someone who bends over looks like someone sitting, and scores higher. But the legs are less clear.
    if (
        first
        and _stands(first.keypoints)
        and _leg_confidence(first.keypoints) > max(_CLEAR_LEGS, _leg_confidence(candidate.keypoints))
    ):
        return False
    least = max(_LEAST_SCORE, first.score + _LEAST_GAIN if first else 0)
    return candidate.is_person and is_upright(candidate.keypoints) and candidate.score > least


def likely_turns(first: Candidate | None) -> list[int]:
    """The three other ways up, in quarter turns anticlockwise, the likeliest first."""
    x, y = _down(first.keypoints) if first else (0, 1)
    downwards = {1: -x, 3: x, 2: -y}
    return sorted(downwards, key=lambda turns: -downwards[turns])


def promising_turns(estimator: PoseEstimator, first: Candidate | None) -> Iterator[int]:
    """The likely turns, but for those that make the first candidate's own crop clearly less like a person."""
    for turns in likely_turns(first):
        if not (first and first.is_person) or (
            estimator.person_similarity(first.encoded, first.dense_pose, turns) > first.similarity - _CLEAR_LOSS
        ):
            yield turns


def _stands(keypoints: Keypoints) -> bool:
    return bool(_direction(keypoints, _HIPS, _ANKLES)[1] > _ERECT)


def _leg_confidence(keypoints: Keypoints) -> float:
    return float(keypoints.confidence[_HIPS + _KNEES + _ANKLES].mean())


def _down(keypoints: Keypoints) -> Floats:
    """Along the trunk, or in a portrait the face: the network's hips mean nothing outside the photo."""
    if (keypoints.in_frame[_SHOULDERS + _HIPS] > 0.5).all():
        return _direction(keypoints, _SHOULDERS, _HIPS)
    return _direction(keypoints, _EYES, _MOUTH)


def _direction(keypoints: Keypoints, start: Sequence[int], end: Sequence[int]) -> Floats:
    return unit(np.mean(keypoints.points[end] - keypoints.points[start], axis=0))
