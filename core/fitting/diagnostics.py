"""What the user should know of an avatar that its photos do not bear out."""

from collections.abc import Sequence

import numpy as np

from ..avatar.figure import Figure
from ..avatar.observation import Observation
from ..avatar.surface import Surface, surface_of
from ..body import anatomy
from ..body.limbs import PLACE
from ..detection.orientation import is_upright
from ..render.crop import LABEL_CELLS
from ..render.raster import Raster

_POOR_FIT, _UNSURE_KEYPOINTS = 0.72, 0.62
_PROFILE, _AWAY = 0.6, -0.2  # cosines of the face's turn from the camera
_SIDES = {"front": 0, "right side": 90, "back": 180, "left side": -90}  # by the heading that shows each
_SIDE_SHOWN = 0.77  # the cosine of 40 degrees
_SMALL = 130  # pixels a metre


def diagnose(figure: Figure, observations: Sequence[Observation]) -> tuple[str, ...]:
    first, surface = observations[0], surface_of(figure)
    upright = is_upright(first.keypoints)
    small = first.camera.focal < _SMALL * first.camera.project(surface.joints[0])[2]
    has_legs = any(each.dense_pose.shows(anatomy.LEGS[4:] + anatomy.FEET, 0.01) for each in observations)
    facing = max(map(_facing, observations))
    unsure = _fits_poorly(surface, first)
    found = {
        "This result is unsure: the body does not fit the photo well. Check the Keypoints overlay.": unsure,
        "This result is unsure: the person is not upright.": not upright,
        "The person is small in this photo, so the texture is soft.": small,
        "No photo shows the face, so it is inferred and is not this person's.": facing <= _AWAY,
        "The face shows only in profile, so its front is mostly a guess.": _AWAY < facing < _PROFILE,
        "No photo shows the lower legs, so they are inferred.": not has_legs,
        _unseen_advice(missing := _missing_sides(observations)): bool(missing),
    }
    return tuple(sentence for sentence, holds in found.items() if holds)


def _missing_sides(observations: Sequence[Observation]) -> list[str]:
    """Of a video. Whoever gives photos knows which sides they show."""
    if all(each.seconds is None for each in observations):
        return []
    headings = np.radians([each.keypoints.heading for each in observations])
    return [side for side, turn in _SIDES.items() if np.cos(headings - np.radians(turn)).max() < _SIDE_SHOWN]


def _unseen_advice(sides: list[str]) -> str:
    listed = " or ".join(filter(None, (", ".join(sides[:-1]), *sides[-1:])))
    return f"No frame shows the person's {listed}, so that is inferred. Film one whole turn, or add a photo."


def _fits_poorly(surface: Surface, observation: Observation) -> bool:
    dense, keypoints = observation.dense_pose, observation.keypoints
    camera, mask = dense.crop.camera(observation.camera, LABEL_CELLS), dense.visibility > 0.5
    drawn = Raster(camera.size).draw(camera.project(surface.vertices), surface.faces).face >= 0
    drawn &= (mask | (dense.part == 0)) & dense.crop.on_photo(observation.photo, LABEL_CELLS)
    confidence = keypoints.confidence[:17][keypoints.in_frame[:17] > 0.5]
    misses_mask = (drawn & mask).sum() < _POOR_FIT * (drawn | mask).sum()
    return bool(misses_mask or confidence.sum() <= _UNSURE_KEYPOINTS * len(confidence))


def _facing(observation: Observation) -> float:
    """From 1 for a face that looks at the camera to -1 for one that is turned away or out of sight."""
    shown = observation.dense_pose.shows(anatomy.HEAD, 0.015)
    return float(observation.keypoints.rotations[PLACE["head"], 2, 2]) if shown else -1
