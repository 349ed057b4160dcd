"""The far side of a turned face, borrowed from its near side. Maps are over `head_layout`."""

import cv2
import numpy as np

from ..base.arrays import Array, Floats, smoothstep
from .head_layout import COARSE, HEAD_ROWS, head_layout

_SHADOW_EDGE = 2.0  # texels
_NOT_COLOUR = 0.08, 0.3  # as logs: between these, a difference between the face's sides comes to be the light's
_LIFTED, _DIMMED = 0.6, 0.25  # the shares of it by which the dark side is lightened, and the bright side darkened


def mirrored(sheet: Array) -> Array:
    """The head with its sides exchanged, and nothing on the neck."""
    rows = HEAD_ROWS * len(sheet) // head_layout(COARSE).shape[1]
    return np.vstack([sheet[:rows][::-1], np.zeros_like(sheet[rows:])])


def side_light(logs: Floats, trust: Floats) -> Floats:
    """The log of hard light from one side, such as the nose's shadow, which a place has and its mirror image lacks."""
    both = np.minimum(trust, mirrored(trust))[..., None] ** 2
    sums = cv2.GaussianBlur(np.dstack([(logs - mirrored(logs)) * both, both]), (0, 0), _SHADOW_EDGE)
    difference = sums[..., :3] / (sums[..., 3:] + 0.1)
    level = difference.mean(axis=2, keepdims=True)
    return difference * (smoothstep(*_NOT_COLOUR, abs(level)) * np.where(level < 0, _LIFTED, _DIMMED)).astype("f4")


def less_far_cheek(trust: Floats, facing: Floats) -> Floats:
    """A cheek seen edge on is streaks, so it gives way wherever its mirror image faces the camera better."""
    return trust * (
        1 - smoothstep(0.62, 0.35, facing) * smoothstep(0.1, 0.3, mirrored(facing) - facing) * mirrored(trust)
    )
