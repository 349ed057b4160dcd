"""Plain trousers for someone whose photo shows no legs. Texformer's guess there can be the colour of their skin."""

import numpy as np

from ..arrays import Floats, smoothstep
from ..avatar.document import DensePose
from ..body import anatomy
from ..body.texels import mean_maps

_TROUSERS, _SHOES = np.array([0.2, 0.22, 0.27], np.float32), np.array([0.11, 0.11, 0.12], np.float32)
_ENOUGH_LEG = 0.02  # of the person's visible pixels


def dress_unseen_legs(colours: Floats, dense: DensePose) -> Floats:
    visible = dense.part[dense.visible_material > 0]
    if np.isin(visible, anatomy.LEGS + anatomy.FEET).mean() > _ENOUGH_LEG:
        return colours
    x, y, _ = np.split(mean_maps(len(colours))[0], 3, axis=-1)
    share = smoothstep(1.02, 0.99, y) * (abs(x) < 0.33)  # the hands hang further out
    return colours + share * (np.where(y < 0.09, _SHOES, _TROUSERS) - colours)
