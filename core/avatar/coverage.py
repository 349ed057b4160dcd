"""How much of the body a photo shows."""

import numpy as np

from ..body import anatomy
from ..body.charts import rest_positions
from .observation import DensePose

WAIST, CROTCH = 1.0, 0.82  # metres up the mean body
_ENOUGH_LEG, _MORE_THAN_A_HAND, _ENOUGH_FOOT = 0.02, 0.05, 0.002  # of the person's visible pixels


def shows_feet(dense: DensePose) -> bool:
    return dense.shows(anatomy.FEET, _ENOUGH_FOOT)


def seen_down_to(dense: DensePose) -> float:
    """The metres up the mean body below which the photo says nothing of the legs."""
    if shows_feet(dense):
        return 0
    if not dense.shows(anatomy.LEGS, _ENOUGH_LEG):
        return WAIST
    on_legs = np.isin(dense.part, anatomy.LEGS) & (dense.visible_material > 0)
    lowest = float(np.quantile(rest_positions(dense.part[on_legs], dense.uv[on_legs])[:, 1], 0.05))
    return lowest if dense.shows(anatomy.LEGS, _MORE_THAN_A_HAND) else max(lowest, CROTCH)
