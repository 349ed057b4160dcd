"""The far side of a turned face, borrowed from its near side. Maps are over `head_layout`."""

import numpy as np

from ..base.arrays import Array, Floats, smoothstep
from .head_layout import COARSE, HEAD_ROWS, head_layout


def mirrored(sheet: Array) -> Array:
    """The head with its sides exchanged, and nothing on the neck."""
    rows = HEAD_ROWS * len(sheet) // head_layout(COARSE).shape[1]
    return np.vstack([sheet[:rows][::-1], np.zeros_like(sheet[rows:])])


def less_far_cheek(trust: Floats, facing: Floats) -> Floats:
    """A cheek seen edge on is streaks, so it gives way wherever its mirror image faces the camera better."""
    return trust * (
        1 - smoothstep(0.62, 0.35, facing) * smoothstep(0.1, 0.3, mirrored(facing) - facing) * mirrored(trust)
    )
