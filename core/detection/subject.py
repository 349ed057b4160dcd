"""Settling who the avatar is of. A photo is turned and enlarged only if the first look does not convince."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..base.arrays import Bytes, Floats
from ..base.errors import NobodyFoundError
from ..networks.people import People
from ..networks.pose_estimator import PoseEstimator
from ..render.turns import turn_boxes, turn_picture
from .candidates import Candidate, confirm, examine
from .orientation import improves_on, is_settled, likely_turns, promising_turns
from .people import find_small_people, shares_inside, without_false_people

_CANDIDATES = 3  # boxes to try before deciding that nobody is there
_SMALL = 0.3  # of the photo's longer side; the people network misses people and misplaces boxes below this
_NOBODY = "Nobody was found in this photo. Choose one in which a person is large and clearly visible."
_NOBODY_IN_BOX = "Nobody was found in that box. Give one that fits closely round a person."


@dataclass(frozen=True, eq=False)
class Subject:
    """The chosen person. Lengths are in the pixels of `person.photo`, which is upright."""

    person: Candidate
    listed: Floats | Callable[[], Floats]  # `people`, or how to list them, which takes a close look at doubtful ones
    turns: int  # quarter turns, anticlockwise, from the photo as it was given

    @cached_property
    def people(self) -> Floats:
        """(P, 4) the box of everyone found, the most prominent first."""
        return self.listed() if callable(self.listed) else self.listed

    @property
    def alone(self) -> "Subject":
        return replace(self, listed=self.person.box[None])


@dataclass(frozen=True, eq=False)
class _View:
    """One way of looking at the photo, and whom it gives."""

    person: Candidate
    people: People
    turns: int = 0


def find_subject(estimator: PoseEstimator, photo: Bytes, people: People, number: int) -> Subject:
    """Person `number`. The most prominent one decides the way up and the list, so all numbers count in one list."""
    view = _most_prominent(estimator, photo, people)
    if not (view and _is_right_way_up(estimator, view)):
        view = _best(view, _other_views(estimator, photo, view))
    if not view:
        raise NobodyFoundError(_NOBODY)
    subject = Subject(view.person, partial(without_false_people, estimator, view.people, view.person), view.turns)
    if number == 0:
        return subject
    if not 0 < number < len(boxes := subject.people):
        raise NobodyFoundError(f"There is no person number {number}: {len(boxes)} were found, counted from 0.")
    if other := other_subject(estimator, subject, number):
        return other
    raise NobodyFoundError(f"Person number {number} is too unclear, or is not a person. Choose another, or give a box.")


def other_subject(estimator: PoseEstimator, subject: Subject, number: int) -> Subject | None:
    """Person `number` of the same photo, if their box holds a person."""
    person, boxes = confirm(estimator, subject.person.photo, subject.people[number]), subject.people
    if not person:
        return None
    return Subject(person, np.vstack([boxes[:number], person.box, boxes[number + 1 :]]), subject.turns)


def find_subject_in_box(estimator: PoseEstimator, photo: Bytes, people: People, box: Floats) -> Subject:
    """The person in a box that the user gave, and who therefore needs to convince less."""

    def turned(turns: int) -> _View:
        person = examine(estimator, turn_picture(photo, turns), turn_boxes(box, photo.shape[1::-1], turns))
        return _View(person, people, turns)

    view = turned(0)
    if not _is_right_way_up(estimator, view):
        view = _best(view, map(turned, promising_turns(estimator, view.person))) or view
    if not view.person.has_body:
        raise NobodyFoundError(_NOBODY_IN_BOX)
    people = estimator.find_people(view.person.photo) if view.turns else people
    return Subject(view.person, partial(without_false_people, estimator, people, view.person), view.turns)


def person_in_box(estimator: PoseEstimator, photo: Bytes, box: Floats) -> Candidate:
    """As `find_subject_in_box`, with the photo as it is."""
    person = examine(estimator, photo, box)
    if not person.has_body:
        raise NobodyFoundError(_NOBODY_IN_BOX)
    return person


def _most_prominent(estimator: PoseEstimator, photo: Bytes, people: People, turns: int = 0) -> _View | None:
    for index, box in enumerate(people.boxes[:_CANDIDATES]):
        if person := confirm(estimator, photo, box):
            return _View(
                person, People(np.vstack([person.box, people.boxes[index + 1 :]]), people.scores[index:]), turns
            )
    return None


def _is_right_way_up(estimator: PoseEstimator, view: _View) -> bool:
    """Someone upright beside a person who lies down shows that the photo is not on its side."""
    if is_settled(view.person):
        return True
    others = view.people.boxes[shares_inside(view.people.boxes, view.person.box[None])[:, 0] < 0.5]
    return len(others) > 0 and is_settled(examine(estimator, view.person.photo, others[0]))


def _other_views(estimator: PoseEstimator, photo: Bytes, first: _View | None) -> Iterator[_View | None]:
    """The photo turned, then in windows. These are costly, so each is made only when it is asked for."""
    person = first.person if first else None
    for turns in promising_turns(estimator, person):
        turned = turn_picture(photo, turns)
        yield _most_prominent(estimator, turned, estimator.find_people(turned), turns)
    if first and first.person.box[2:].max() > _SMALL * max(photo.shape):
        return
    for turns in (0, *likely_turns(person)):
        turned = turn_picture(photo, turns)
        people = find_small_people(estimator, turned)
        if not len(people.boxes):  # a person gets some box whichever way up they are
            return
        yield _most_prominent(estimator, turned, people, turns)


def _best(first: _View | None, others: Iterable[_View | None]) -> _View | None:
    """An unturned view need not beat the first: it is of the windows, whose list of small people is fuller."""
    best = first
    for view in filter(None, others):
        if improves_on(view.person, first.person if first and view.turns else None):
            best = view if not best or best is first or view.person.score > best.person.score else best
            if is_settled(view.person):
                break
    return best
