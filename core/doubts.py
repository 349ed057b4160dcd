"""What the user should know of an avatar that its photos do not bear out."""

from collections.abc import Sequence

import numpy as np

from .avatar.figure import Figure
from .avatar.sighting import Sighting
from .avatar.surface import surface_of
from .body import anatomy
from .body.limbs import PLACE
from .crop import LABEL_CELLS
from .render.raster import Raster
from .texture.limits import shows

_POOR_FIT, _UNSURE_KEYPOINTS = 0.72, 0.62
_SMALL = 130  # pixels a metre


def doubts_about(figure: Figure, sightings: Sequence[Sighting]) -> tuple[str, ...]:
    first = sightings[0]
    dense, keypoints, surface = first.dense_pose, first.keypoints, surface_of(figure)
    camera, mask = dense.crop.camera(first.camera, LABEL_CELLS), dense.visibility > 0.5
    drawn = Raster(camera.size).draw(camera.project(surface.vertices), surface.faces).face >= 0
    drawn &= (mask | (dense.part == 0)) & dense.crop.on_photo(first.photo, LABEL_CELLS)
    confidence = keypoints.confidence[:17][keypoints.in_frame[:17] > 0.5]
    unsure = (drawn & mask).sum() < _POOR_FIT * (drawn | mask).sum() or confidence.sum() <= _UNSURE_KEYPOINTS * len(
        confidence
    )
    upright = np.mean(keypoints.points[11:13] - keypoints.points[5:7], axis=0) @ (0, 1) > 0.5 * np.linalg.norm(
        np.mean(keypoints.points[11:13] - keypoints.points[5:7], axis=0)
    )
    has_head = [shows(each.dense_pose, anatomy.HEAD, 0.015) for each in sightings]
    has_face = any(
        head and s.keypoints.rotations[PLACE["head"], 2, 2] > -0.2 for head, s in zip(has_head, sightings, strict=True)
    )
    found = {
        "This result is unsure: the body does not fit the photo well. Check the Keypoints overlay.": unsure,
        "This result is unsure: the person is not upright. If the photo lies on its side, turn it.": not upright,
        "The person is small in this photo, so the texture is soft.": first.camera.focal
        < _SMALL * first.camera.project(surface.joints[0])[2],
        "No photo shows the face, so it is inferred and is not this person's.": not has_face,
        "No photo shows the lower legs, so they are inferred.": not any(
            shows(each.dense_pose, anatomy.LEGS[4:] + anatomy.FEET, 0.01) for each in sightings
        ),
    }
    return tuple(sentence for sentence, holds in found.items() if holds)
