"""Keeping the photo's background out of the texture, more finely than the mask can."""

import cv2
import numpy as np

from ..avatar.observation import Observation
from ..base.arrays import Bools, Floats, smoothstep
from ..render.crop import LABEL_CELLS

EDGE_CELLS = 3 * LABEL_CELLS  # pixels a token at which edges are worked out
ONE_PIXEL = np.ones((3, 3), np.uint8)
_TAINT = (18, 8)


def foreground_matte(observation: Observation) -> Floats:
    """Two channels: 1 on pixels with no background in them; and 1 on those that have its colour, wherever they are.

    Near the mask's edge, the colours on its two sides decide.
    """
    dense = observation.dense_pose
    picture = dense.crop.cut(observation.photo, EDGE_CELLS, flags=cv2.INTER_LINEAR).astype(np.float32)
    size, coarse = picture.shape[1::-1], cv2.resize(picture, dense.part.shape[::-1], interpolation=cv2.INTER_AREA)

    def colour_within(region: Bools, reach: float = 1.5) -> Floats:
        sure = cv2.erode(region.astype(np.float32), ONE_PIXEL)
        total, weight = (cv2.GaussianBlur(each, (0, 0), reach) for each in (coarse * sure[..., None], sure))
        return cv2.resize(total / (weight[..., None] + 1e-6), size)

    person, around = colour_within(dense.visibility > 0.6), colour_within(dense.visibility < 0.4)
    step = person - around
    contrast = np.einsum("yxc,yxc->yx", step, step)
    # How many levels of 255 the pixel has gone from the person's colour towards the background's.
    tainted = np.einsum("yxc,yxc->yx", person - picture, step) / np.sqrt(3 * contrast + 1)
    likely, distinct = cv2.resize(dense.visibility, size), smoothstep(400, 1600, contrast)
    inside = cv2.distanceTransform(np.pad(likely > 0.5, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    clean = (
        smoothstep(*_TAINT, tainted)
        * smoothstep(0.25, 0.5, likely)
        * dense.crop.on_photo(observation.photo, EDGE_CELLS)
    )
    near_edge = distinct * clean + (1 - distinct) * smoothstep(2, 4.5, inside)
    from_background = cv2.cvtColor(cv2.absdiff(picture, colour_within(dense.visibility < 0.1, 5)), cv2.COLOR_RGB2GRAY)
    return cv2.merge([np.maximum(smoothstep(4, 7, inside), near_edge), smoothstep(30, 15, from_background)])
