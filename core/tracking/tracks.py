"""Following people through a video's key frames."""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Floats
from ..detection.candidates import Candidate, confirm, examine
from ..detection.people import find_small_people
from ..networks.pose_estimator import PoseEstimator
from ..render.crop import LABEL_CELLS
from .bodies import is_someone_else, overlaps, projected_body
from .key_frames import KeyFrame

_SEARCH_EVERY, _SEARCH_SMALL_EVERY = 1.0, 3.0  # seconds between looks for new people; for small ones
_REMEMBERED = 3.0  # seconds for which someone who is lost keeps their number
_HELD = 17  # key frames through which someone new is followed backwards
_SAME_BOX = 0.4  # intersection over union
_LOOSE_BOX = 0.12  # of its longer side; a box that misses the mask by more is looked at again
_SMALL = 0.3  # of the frame's longer side
_SAME_COLOURS = 0.6  # the Bhattacharyya coefficient of two colour histograms
_REACH = 1.5  # of a person's size, within which they may reappear


@dataclass
class _Track:
    number: int
    box: Floats
    colours: Floats
    seconds: float  # when last seen
    velocity: Floats  # (2,) pixels a second
    lost: bool = False

    def box_at(self, seconds: float) -> Floats:
        return self.box + np.append(self.velocity * (seconds - self.seconds), (0, 0))

    def move(self, person: Candidate, key: KeyFrame) -> None:
        box = person.mask_box
        step = box[:2] + box[2:] / 2 - self.box[:2] - self.box[2:] / 2
        self.velocity = (self.velocity + step / ((key.seconds - self.seconds) or np.inf)) / 2
        self.box, self.seconds, self.lost = box, key.seconds, False
        self.colours = 0.7 * self.colours + 0.3 * _colours(person)
        key.people[self.number] = person
        key.bodies[self.number] = projected_body(person).scaled(key.enlargement)

    def likeness(self, person: Candidate) -> float:
        return float(np.sqrt(self.colours * _colours(person)).sum())


class Tracker:
    def __init__(self, estimator: PoseEstimator) -> None:
        self._estimator, self._numbers = estimator, itertools.count(1)
        self._tracks: list[_Track] = []
        self._held: deque[KeyFrame] = deque()
        self._searched = self._searched_small = -np.inf

    def follow(self, keys: Iterable[KeyFrame]) -> Iterator[KeyFrame]:
        """The key frames of one shot, with their bodies. Numbers go on from the shot before."""
        self._tracks, self._searched, self._searched_small = [], -np.inf, -np.inf
        for key in keys:
            self._tracks = [track for track in self._tracks if key.seconds - track.seconds < _REMEMBERED]
            in_sight = [track for track in self._tracks if not track.lost]
            self._advance(in_sight, key)
            due = key.seconds - self._searched >= _SEARCH_EVERY / (4 if key.is_last else 1)
            if due or any(each.lost for each in in_sight):
                self._search(key)
            self._held.append(key)
            if len(self._held) > _HELD:
                yield self._held.popleft()
        while self._held:
            yield self._held.popleft()

    def _advance(self, tracks: list[_Track], key: KeyFrame) -> None:
        """Where two tracks land on one person, the one that looks more like them keeps them."""
        found = []
        for track in tracks:
            track.lost, box = True, track.box_at(key.seconds)
            person = examine(self._estimator, key.pixels, box)
            if person.has_body and abs(person.mask_box - box).max() > _LOOSE_BOX * box[2:].max():
                person = examine(self._estimator, key.pixels, person.mask_box)
            if person.is_person:
                found.append((track.likeness(person), track, person))
        for likeness, track, person in sorted(found, key=lambda each: -each[0]):
            if likeness > _SAME_COLOURS and is_someone_else(person, key.people.values()):
                track.move(person, key)

    def _search(self, key: KeyFrame) -> None:
        self._searched, boxes = key.seconds, self._estimator.find_people(key.pixels).boxes
        only_small = (boxes[:, 2:] < _SMALL * max(key.pixels.shape)).all()
        if only_small and key.seconds - self._searched_small >= _SEARCH_SMALL_EVERY:
            self._searched_small = key.seconds
            boxes = np.vstack([boxes, find_small_people(self._estimator, key.pixels).boxes])
        unclaimed = [track for track in self._tracks if not track.lost]
        for box in boxes:
            shares = overlaps(box, np.array([track.box for track in unclaimed]).reshape(-1, 4))
            if shares.max(initial=0) > _SAME_BOX:
                del unclaimed[shares.argmax()]
            elif (person := confirm(self._estimator, key.pixels, box)) and is_someone_else(person, key.people.values()):
                self._start(person, key)

    def _start(self, person: Candidate, key: KeyFrame) -> None:
        """As someone who was lost nearby, if they look alike; then back through the frames that missed them."""
        reach = _REACH * person.box[2:].max()
        lost = (t for t in self._tracks if t.lost and np.hypot(*(t.box_at(key.seconds) - person.box)[:2]) < reach)
        track = max(lost, key=lambda each: each.likeness(person), default=None)
        if not (track and track.likeness(person) > _SAME_COLOURS):
            track = _Track(next(self._numbers), person.box, _colours(person), key.seconds, np.zeros(2))
            self._tracks.append(track)
        track.move(person, key)
        backwards = _Track(track.number, track.box, track.colours, key.seconds, track.velocity)
        for earlier in reversed(self._held):
            if track.number in earlier.people or backwards.lost:
                break
            self._advance([backwards], earlier)


def _colours(person: Candidate) -> Floats:
    """A histogram of what is seen of them."""
    dense = person.dense_pose
    picture, mask = dense.crop.cut(person.photo, LABEL_CELLS), (dense.visibility > 0.5).view(np.uint8)
    counts = cv2.calcHist([picture], [0, 1, 2], mask, [5] * 3, [0, 256] * 3).ravel()
    return counts / max(counts.sum(), 1)
