"""The dense pose of everyone in a photo."""

from dataclasses import replace

import numpy as np
import torch

from ..base.arrays import Bytes, Floats
from ..base.errors import NobodyFoundError
from ..detection.candidates import Candidate, confirm, examine
from ..detection.people import find_small_people
from ..detection.subject import find_subject
from ..formats.photo import Photo, pixels_of
from ..networks.loaded import Networks, default_networks, one_blas_thread
from ..networks.pose_estimator import PoseEstimator
from ..pictures.dense_pose import DensePosePicture, ProjectedBody, mixed
from ..render.turns import turn_points
from .bodies import is_someone_else, mirrored, overlaps, projected_body

_SMALL = 0.3  # of the photo's longer side; where someone is smaller, the people network may have missed others
_SAME_BOX = 0.4  # intersection over union
_MOST_DISAGREEMENT = 0.15  # metres between the answers for a photo and for its mirror image


@torch.inference_mode()
def dense_pose(photo: Photo, *, networks: Networks | None = None) -> DensePosePicture:
    """Of everyone in a photo, which is a file or an (H, W, 3) array of RGB bytes. The most prominent is person 1."""
    pixels, estimator = pixels_of(photo), (networks or default_networks()).pose
    with one_blas_thread():
        people, turns = _everyone(estimator, pixels)
        flipped = np.ascontiguousarray(people[0].photo[:, ::-1]) if people else pixels
        bodies = [_with_mirror_image(estimator, person, flipped) for person in people]
    upright = flipped.shape[1::-1]
    for number, seen in enumerate(bodies):
        points = np.column_stack([turn_points(seen.points[:, :2], upright, -turns), seen.points[:, 2]])
        bodies[number] = replace(seen, points=points)
    return DensePosePicture.of(dict(enumerate(bodies, start=1)), (pixels.shape[1], pixels.shape[0]))


def _everyone(estimator: PoseEstimator, photo: Bytes) -> tuple[list[Candidate], int]:
    """The people, in the photo turned upright, and the quarter turns that this took."""
    try:
        subject = find_subject(estimator, photo, estimator.find_people(photo), 0)
    except NobodyFoundError:
        return [], 0
    people, upright = [subject.person], subject.person.photo

    def add(box: Floats) -> None:
        if (person := confirm(estimator, upright, box)) and is_someone_else(person, people):
            people.append(person)

    for box in subject.people[1:]:
        add(box)
    if min(each.box[2:].max() for each in people) < _SMALL * max(upright.shape):
        for box in find_small_people(estimator, upright).boxes:
            if overlaps(box, np.array([each.box for each in people])).max() < _SAME_BOX:
                add(box)
    return people, subject.turns


def _with_mirror_image(estimator: PoseEstimator, person: Candidate, flipped: Bytes) -> ProjectedBody:
    """The two answers err differently, so their mean is better, unless they are of different poses."""
    width, (x, y, w, h), seen = flipped.shape[1], person.encoded.box, projected_body(person)
    other = examine(estimator, flipped, np.array([width - x - w, y, w, h]))
    if not other.has_body:
        return seen
    again = mirrored(projected_body(other), width)
    return mixed([seen, again], (1, seen.metres_from(again) < _MOST_DISAGREEMENT))
