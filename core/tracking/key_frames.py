"""Choosing the frames of a video that the networks look at, and cutting it into shots."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, pairwise

import cv2
import numpy as np

from ..base.arrays import Bytes
from ..detection.candidates import Candidate
from ..formats.video import Frame
from ..pictures.dense_pose import ProjectedBody

_APART = 0.06  # seconds between key frames, at least: every second frame from 17 to 33 frames a second
_LONGEST_SIDE, _THUMBNAIL_SIDE = 1920, 32  # pixels
_CUT_LEVELS, _CUT_JUMP = 18, 3  # a cut changes the thumbnail by this mean, and by this many times the frame before


@dataclass(eq=False)
class KeyFrame:
    shot: int
    pixels: Bytes
    size: tuple[int, int]  # of the video, which `bodies` are in
    times: list[float]  # the seconds of each frame since the last key frame, ending with its own
    is_last: bool  # of its shot
    people: dict[int, Candidate] = field(default_factory=dict)  # by their number
    bodies: dict[int, ProjectedBody] = field(default_factory=dict)

    @property
    def seconds(self) -> float:
        return self.times[-1]

    @property
    def enlargement(self) -> float:
        return max(self.size) / max(self.pixels.shape[:2])


def key_frames(frames: Iterable[Frame]) -> Iterator[KeyFrame]:
    """A shot's first and last frames are among them."""
    shot, latest, change, times = 0, -np.inf, 0.0, []
    for current, following in pairwise(chain(((each, each.pixels(_THUMBNAIL_SIDE)) for each in frames), [None])):
        assert current
        frame, before = current[0], change
        change = float(cv2.absdiff(current[1], following[1]).mean()) if following else np.inf
        is_last = change > max(_CUT_LEVELS, _CUT_JUMP * before)
        times.append(frame.seconds)
        if is_last or frame.seconds - latest >= _APART:
            yield KeyFrame(shot, frame.pixels(_LONGEST_SIDE), frame.size, times, is_last)
            shot, latest, times = shot + is_last, -np.inf if is_last else frame.seconds, []
