"""Steady bodies for every frame of a shot, from the wavering ones of its key frames."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..pictures.dense_pose import ProjectedBody, mixed

_REACH = 4  # key frames each way
_SPREAD = 0.13  # seconds; the standard deviation of the mean over time
_WAVER = 0.03  # metres: the networks' own unsteadiness, and the most that smoothing moves a point off a fast path
_STRAY = 0.06  # metres by which one key frame may leave its neighbours, beyond their own distance
_JUMP = 0.2  # metres of change in pose, as when left and right change places, across which bodies are not blended
_LEAST_SIGHTINGS = 3  # among nine key frames; fewer are a false detection

Bodies = dict[int, ProjectedBody]


class Moment(NamedTuple):
    times: list[float]  # as a key frame's
    bodies: Bodies


def steadied(keys: Iterable[Moment]) -> Iterator[tuple[float, Bodies]]:
    """The seconds and the bodies of each frame."""
    mended = (key._replace(bodies=_mended(key, before, after)) for before, key, after in _windows(keys))
    smooth = (key._replace(bodies=_smoothed(key, [*before, key, *after])) for before, key, after in _windows(mended))
    last: Moment | None = None
    for key in smooth:
        for seconds in key.times[:-1]:  # a shot starts with a key frame
            assert last
            share = np.interp(seconds, (last.times[-1], key.times[-1]), (0, 1))
            both = last.bodies.keys() & key.bodies.keys()
            yield seconds, {number: _between(last.bodies[number], key.bodies[number], float(share)) for number in both}
        yield key.times[-1], key.bodies
        last = key


def _windows(keys: Iterable[Moment]) -> Iterator[tuple[list[Moment], Moment, list[Moment]]]:
    """Each with those before and after it, the nearest first."""
    window: deque[Moment | None] = deque([None] * 2 * _REACH, maxlen=2 * _REACH + 1)
    for latest in chain(keys, repeat(None, _REACH)):
        window.append(latest)
        if key := (listed := list(window))[_REACH]:
            yield list(filter(None, listed[_REACH - 1 :: -1])), key, list(filter(None, listed[_REACH + 1 :]))


def _mended(key: Moment, before: list[Moment], after: list[Moment]) -> Bodies:
    """With short gaps filled, and without answers that stray from their neighbours or stand alone."""
    window, bodies = [*before, key, *after], {}
    for number in {number for each in window for number in each.bodies}:
        if sum(number in each.bodies for each in window) < min(_LEAST_SIGHTINGS, len(window) // 2):
            continue
        seen = key.bodies.get(number)
        earlier, later = (next((each for each in side if number in each.bodies), None) for side in (before, after))
        if earlier and later:
            first, second = earlier.bodies[number], later.bodies[number]
            share = np.interp(key.times[-1], (earlier.times[-1], later.times[-1]), (0, 1))
            expected = _between(first, second, float(share))
            if not seen or seen.metres_from(expected) > first.metres_from(second) + _STRAY:
                seen = expected
        if seen:
            bodies[number] = seen
    return bodies


def _smoothed(key: Moment, window: list[Moment]) -> Bodies:
    """What is still takes a long mean. What moves fast follows a parabola through time, which keeps its swing."""
    bodies = {}
    for number, seen in key.bodies.items():
        near = [each for each in window if number in each.bodies]
        offsets, others = np.array([each.times[-1] - key.times[-1] for each in near]), [e.bodies[number] for e in near]
        weights = np.exp(-0.5 * (offsets / _SPREAD) ** 2)
        line, curve = (mixed(others, _regression(offsets, weights, degree)) for degree in (1, 2))
        points = _towards(_towards(seen, curve, 2 * _WAVER), line, _WAVER).points
        bodies[number] = replace(mixed(others, weights), points=points)
    return bodies


def _regression(offsets: Floats, weights: Floats, degree: int) -> Floats:
    """The weights that give, at offset 0, the value of a polynomial fitted to samples at `offsets`."""
    root = np.sqrt(weights)
    design = np.vander(offsets / _SPREAD, min(degree + 1, len(offsets)), increasing=True)
    return np.linalg.pinv(design * root[:, None])[0] * root


def _towards(seen: ProjectedBody, target: ProjectedBody, metres: float) -> ProjectedBody:
    """Points that are well within `metres` of the target go there, and those far from it stay."""
    steps = target.points - seen.points
    share = 1 / (1 + ((steps[:, :2] ** 2).sum(axis=1, keepdims=True) / (metres * seen.scale) ** 2) ** 2)
    return replace(seen, points=seen.points + share * steps)


def _between(first: ProjectedBody, second: ProjectedBody, share: float) -> ProjectedBody:
    if first.metres_from(second, centred=True) > _JUMP:
        return second if share > 0.5 else first
    return mixed([first, second], (1 - share, share))
