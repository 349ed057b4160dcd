"""The list of a photo's people: those too small for one pass of the people network, and boxes that hold nobody new."""

from functools import cache
from itertools import product

import numpy as np

from ..base.arrays import Bytes, Floats
from ..networks.people import People
from ..networks.pose_estimator import PoseEstimator
from .candidates import Candidate, examine, glance

_WINDOW = 0.6  # of the photo's sides; one of four such windows holds all of anyone a fifth as tall as the photo
_LEAST_SIDE = 600  # pixels; the network sees a smaller photo at about its full size already
_INSIDE = 0.5  # the share of a box that lies in another
_SURE_ALONE, _SURE_INSIDE = 0.66, 0.8  # scores above which a box is taken on trust
_SAME_MASK = 0.3  # the share of a mask that lies on another; for neighbours it is under 0.2
_MOST_CHECKS = 4  # boxes a photo, which bounds the time for a crowd


def find_small_people(estimator: PoseEstimator, photo: Bytes) -> People:
    """From four overlapping windows. Where two see one person, the surer box stays."""
    size = np.array(photo.shape[1::-1], float)
    if size.max() < _LEAST_SIDE:
        return People.known(np.zeros((0, 4)))
    corners = product((0, 1 - _WINDOW), repeat=2)
    found = [estimator.find_people(photo, np.concatenate([corner * size, _WINDOW * size])) for corner in corners]
    people = People(np.vstack([each.boxes for each in found]), np.concatenate([each.scores for each in found]))
    people = people[np.argsort(-people.scores)]
    repeated = np.tril(shares_inside(people.boxes, people.boxes) > _INSIDE, -1).any(axis=1)
    return people[np.flatnonzero(~repeated)].by_prominence(size)


def without_false_people(estimator: PoseEstimator, people: People, subject: Candidate) -> Floats:
    """The boxes, less the doubtful ones that on a close look hold a thing, or a piece of someone already listed.

    The people network gives a bag or a shawl a box of its own, with a low score and mostly inside its owner's.
    """
    boxes, inside = people.boxes, shares_inside(people.boxes, people.boxes)
    mutual = np.minimum(shares_inside(boxes, subject.box[None])[:, 0], shares_inside(subject.box[None], boxes)[0])
    own = mutual.argmax() if (mutual > _INSIDE).any() else None

    @cache
    def look(index: int, closely: bool) -> Candidate:
        return (
            subject
            if index == own
            else (examine if closely else glance)(estimator.coarse(), subject.photo, boxes[index])
        )

    def is_someone_new(index: int, owners: list[int], closely: bool) -> bool:
        found = look(index, closely)
        return found.is_person and all(found.share_on(look(owner, closely)) <= _SAME_MASK for owner in owners)

    kept: list[int] = []
    checks = 0
    for index, score in enumerate(people.scores):
        owners = [other for other in kept if inside[index, other] > _INSIDE]
        if index != own and checks < _MOST_CHECKS and score < (_SURE_INSIDE if owners else _SURE_ALONE):
            checks += 1
            if not any(is_someone_new(index, owners, closely) for closely in (False, True)):
                continue
        kept.append(index)
    return boxes[kept]


def shares_inside(boxes: Floats, others: Floats) -> Floats:
    """(P, Q) the share of each box's area that lies in each of the others."""
    low = np.maximum(boxes[:, None, :2], others[:, :2])
    high = np.minimum((boxes[:, :2] + boxes[:, 2:])[:, None], others[:, :2] + others[:, 2:])
    return (high - low).clip(0).prod(axis=2) / boxes[:, 2:].prod(axis=1, keepdims=True)
