"""Checking a photo that is added to an avatar, and finding the avatar's person in it."""

from collections.abc import Sequence

from ..avatar.observation import Detection
from ..networks.pose_estimator import PoseEstimator
from .appearance import Appearance
from .subject import Subject, other_subject

GREATEST_DISTANCE = 4.0  # between photos of one person; from benchmarks/added_photos.py
_MOST_PEOPLE = 16  # of a group, who are compared
_CLEARLY_NEARER = 0.5  # of distance, for a less prominent person to be taken


def best_match(
    estimator: PoseEstimator, subject: Subject, known: Sequence[Detection], among_all: bool
) -> Subject | None:
    """Whoever looks like the person in the `known` photos: the subject, or with `among_all` anyone in their photo."""
    appearances = [Appearance.of(each.photo, each.dense_pose) for each in known]
    numbers = range(1, min(len(subject.people), _MOST_PEOPLE) if among_all else 1)
    best, limit = None, GREATEST_DISTANCE
    for each in filter(None, [subject, *(other_subject(estimator, subject, number) for number in numbers)]):
        distance = _distance(Appearance.of(each.person.photo, each.person.dense_pose), appearances)
        if distance <= limit:
            best, limit = each, distance - _CLEARLY_NEARER
    return best


def _distance(new: Appearance, known: Sequence[Appearance]) -> float:
    """To the nearest of the photos that have much to compare: a face alone does not vouch for an outfit."""
    shared = [new.shared_with(each).sum() for each in known]
    return min(new.distance(each) for each, weight in zip(known, shared, strict=True) if weight >= 0.6 * max(shared))
