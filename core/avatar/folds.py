"""The folds in what the garment network sees."""

import cv2
import numpy as np

from ..base.arrays import Floats, smoothstep
from ..render.relief import slopes_of
from .observation import DensePose

_GAIN = 1.4  # the network is trained for the mean answer, so its folds are shallow
_REPLACED = 0.75  # of the plausible folds that are drawn already


def fold_slopes(dense: DensePose, breadth: float, drawn: Floats | None = None) -> Floats:
    """(2, h, w) over the garment maps: the surface's slopes, less their mean within `breadth` pixels.

    With the normals of a `drawn` surface, they are about those that it lacks.
    """
    assert dense.garments
    normals, labels = dense.garments.normal, dense.labels
    # Towards an outline or another layer's edge, a slope is the body's roundness or a step, and no fold.
    inner = (cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0) & (labels > 0)
    weight = (inner * smoothstep(0.3, 0.6, normals[..., 2])).astype(np.float32)
    if drawn is not None:
        weight *= smoothstep(0.3, 0.6, drawn[..., 2])
    slopes = (_GAIN * slopes_of(normals) - (0 if drawn is None else _REPLACED * slopes_of(drawn))) * weight
    box = (2 * round(min(1.2 * breadth, 40)) + 1,) * 2
    *totals, count = (cv2.blur(cv2.blur(each, box), box) for each in (*slopes, weight))
    return slopes - np.array(totals) * (weight / (count + 1e-4))
