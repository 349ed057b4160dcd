"""Following one person through a video, and choosing a sharp frame of each side. Only the best so far are kept."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..avatar.observation import Keypoints
from ..base.arrays import Bytes, Floats
from ..base.errors import NobodyFoundError
from ..base.progress import Progress, Report
from ..body.limbs import PLACE
from ..formats.video import Frame, Video
from ..networks.pose_estimator import PoseEstimator
from ..render.crop import Crop
from ..render.turns import turn_boxes, turn_picture
from .appearance import Appearance
from .candidates import examine
from .subject import Subject

SECTORS = 12  # round the person, each of which gives one frame
_LONGEST_SIDE, _GLANCE_SIDE = 2560, 640  # pixels of a frame that is kept, and of one that is only glanced at
_GLANCE_GRIDS = ((18, 10), (15, 13))  # tokens; the keypoints need less than half of what the dense pose does
_GLANCE_DEGREES, _GLANCE_SECONDS, _MOST_GLANCES = 10, (0.15, 0.45), 200  # between glances; and in all
_SHARPNESS_SECONDS = 0.06  # between frames whose sharpness is measured
_SEARCH_SECONDS, _SEARCHED = 0.8, 5  # between searches of the whole frame for someone lost; and the people tried
_LEAST_CONFIDENCE = 0.6  # the mean over the trunk's and the limbs' keypoints that are in the frame
_SAME_CLOTHES = 7.0  # `Appearance.distance`
_FLIP = 70.0  # degrees from both neighbours' headings, beyond which the network took the front for the back
# What each costs a frame, against the log of its sharpness.
_OFF_CENTRE, _CUT_OFF, _UNSURE, _RESIZED, _STRIDE, _LOOKING_AWAY = 2.5, 8.0, 6.0, 4.0, 3.0, 3.0


@dataclass(frozen=True, eq=False)
class _Glance:
    """The person in one frame. Lengths are shares of the frame's longer side."""

    frame: Frame
    sharpness: float
    box: Floats
    keypoints: Keypoints
    appearance: Appearance


def follow(estimator: PoseEstimator, video: Video, subject: Subject, report: Report) -> list[tuple[float, Subject]]:
    """The `subject` of one frame, in the chosen frames with their seconds: from the front, and then round."""
    follower, best = _Follower(estimator, subject), dict[int, tuple[float, _Glance]]()
    for before, glance, after in _with_neighbours(follower.through(video, report)):
        heading = glance.keypoints.heading
        if before and after and _is_flipped(*(each.keypoints.heading for each in (before, glance, after))):
            continue
        sector = round(heading * SECTORS / 360) % SECTORS
        merit = _merit(glance, sector, [each for each in (before, after) if each], follower.usual_box)
        if sector not in best or merit > best[sector][0]:
            best[sector] = merit, glance
    chosen = []
    for number, sector in enumerate(sorted(best)):
        report(Progress("Looking at the chosen frames", number / len(best)))
        glance = best.pop(sector)[1]
        photo = turn_picture(glance.frame.pixels(_LONGEST_SIDE), subject.turns)
        if (person := examine(estimator, photo, glance.box * max(photo.shape))).has_body:
            chosen.append((glance.frame.seconds, Subject(person, person.box[None], subject.turns)))
    if not chosen:
        raise NobodyFoundError("Nobody could be followed in this video. Film one person from head to foot.")
    return sorted(chosen, key=lambda each: each is not min(chosen, key=_turned_away))


class _Follower:
    def __init__(self, estimator: PoseEstimator, subject: Subject) -> None:
        person = subject.person
        self._estimator, self._turns, self._searched = estimator, subject.turns, -np.inf
        self._usual = self._latest = Appearance.between_keypoints(person.photo, person.keypoints)
        self._interval = _GLANCE_SECONDS[0]
        self.usual_box = self._box = person.box / max(person.photo.shape)

    def through(self, video: Video, report: Report) -> Iterator[_Glance]:
        """The person in the sharpest frame of each moment that shows them."""
        last = None
        for frame, sharpness in self._sharpest(video):
            report(Progress("Following the person", min(frame.seconds / max(video.seconds, 1), 1)))
            if glance := self._find(frame, sharpness):
                if last:
                    degrees = _apart(glance.keypoints.heading, last.keypoints.heading) + 1
                    wanted = (frame.seconds - last.frame.seconds) * _GLANCE_DEGREES / degrees
                    self._interval = float(np.clip((self._interval + wanted) / 2, *_GLANCE_SECONDS))
                self._box, self._latest, last = glance.box, glance.appearance, glance
                yield glance

    def _sharpest(self, video: Video) -> Iterator[tuple[Frame, float]]:
        best, start, measured = None, 0.0, -np.inf
        for frame in video.frames():
            if best and frame.seconds >= start + max(self._interval, video.seconds / _MOST_GLANCES):
                yield best
                best, start = None, frame.seconds
            if not best or frame.seconds >= measured + _SHARPNESS_SECONDS:
                sharpness, measured = self._sharpness(frame), frame.seconds
                best = best if best and best[1] >= sharpness else (frame, sharpness)
        if best:
            yield best

    def _sharpness(self, frame: Frame) -> float:
        """The log of the contrast between neighbouring pixels on the person, in the direction where it is least."""
        upright = frame.size[::-1] if self._turns % 2 else frame.size
        x, y, w, h = turn_boxes(self._box * max(upright), upright, -self._turns).clip(0).astype(int)
        luma = frame.luma()
        luma = np.ascontiguousarray(each if min((each := luma[y : y + h, x : x + w]).shape) > 2 else luma)
        edges = (cv2.Sobel(luma, cv2.CV_16S, *order, ksize=3) for order in ((2, 0), (0, 2)))
        return float(np.log(1 + min(cv2.norm(each, cv2.NORM_L2SQR) for each in edges) / luma.size))

    def _find(self, frame: Frame, sharpness: float) -> _Glance | None:
        picture = turn_picture(frame.pixels(_GLANCE_SIDE), self._turns)

        def look(box: Floats) -> tuple[float, _Glance]:
            keypoints = self._keypoints(picture, box * max(picture.shape))
            appearance = Appearance.between_keypoints(picture, keypoints)
            glance = _Glance(frame, sharpness, _box_round(keypoints, picture), keypoints, appearance)
            if _confidence(keypoints) < _LEAST_CONFIDENCE or (self._usual.seen[0] and not appearance.seen[0]):
                return np.inf, glance
            # The latest glance vouches only for a small change, or the clothes could drift into a bystander's.
            return min(appearance.distance(self._usual), 2 * appearance.distance(self._latest)), glance

        distance, glance = look(self._box)
        if distance > _SAME_CLOTHES and frame.seconds >= self._searched + _SEARCH_SECONDS:
            self._searched = frame.seconds
            boxes = self._estimator.find_people(picture).boxes[:_SEARCHED] / max(picture.shape)
            distance, glance = min(map(look, boxes), key=lambda each: each[0], default=(distance, glance))
        return glance if distance <= _SAME_CLOTHES else None

    def _keypoints(self, picture: Bytes, box: Floats) -> Keypoints:
        return self._estimator.find_keypoints(self._estimator.encode(picture, box, Crop.around(box, _GLANCE_GRIDS)))


def _with_neighbours(glances: Iterator[_Glance]) -> Iterator[tuple[_Glance | None, _Glance, _Glance | None]]:
    before, current = None, next(glances, None)
    while current:
        after = next(glances, None)
        yield before, current, after
        before, current = current, after


def _merit(glance: _Glance, sector: int, neighbours: list[_Glance], usual_box: Floats) -> float:
    """Whoever walks to their place, or back to the phone, is cut off, at another size, or in mid-stride."""
    keypoints, middle = glance.keypoints, glance.box[:2] + glance.box[2:] / 2
    moved = [np.linalg.norm(each.box[:2] + each.box[2:] / 2 - middle) / glance.box[3] for each in neighbours]
    return float(
        glance.sharpness
        - _OFF_CENTRE * (_apart(keypoints.heading, sector * 360 / SECTORS) * SECTORS / 360) ** 2
        - _CUT_OFF * (1 - keypoints.in_frame.mean())
        - _UNSURE * (1 - _confidence(keypoints))
        - _RESIZED * abs(np.log(glance.box[3] / usual_box[3]))
        - _STRIDE * max(moved, default=0)
        - _LOOKING_AWAY * (sector == 0) * (1 - keypoints.rotations[PLACE["head"], 2, 2])
    )


def _is_flipped(before: float, heading: float, after: float) -> bool:
    return _apart(before, after) < _FLIP < min(_apart(heading, before), _apart(heading, after))


def _turned_away(chosen: tuple[float, Subject]) -> float:
    return abs(chosen[1].person.keypoints.heading)


def _confidence(keypoints: Keypoints) -> float:
    return float(keypoints.confidence[5:17].sum() / max(keypoints.in_frame[5:17].sum(), 2))


def _box_round(keypoints: Keypoints, picture: Bytes) -> Floats:
    """With room for the crown, the fingers and the flesh, which have no keypoints."""
    low, high = keypoints.points.min(axis=0), keypoints.points.max(axis=0)
    span, size = max((high - low).max(), 8), picture.shape[1::-1]
    low, high = (
        (low - span * np.array([0.04, 0.075])).clip(0, size),
        (high + span * np.array([0.04, 0.015])).clip(0, size),
    )
    return np.concatenate([low, np.maximum(high - low, 8)]) / max(size)


def _apart(first: float, second: float) -> float:
    """Degrees from 0 to 180."""
    return abs((first - second + 180) % 360 - 180)
