"""The garment network's word on the cut, in centimetres."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ..avatar.observation import DensePose
from ..body.anatomy import CUT_VALUES
from ..outfit.parts import KINDS


class Prediction(NamedTuple):
    value: float
    error: float  # that is likely


def predicted_cuts(views: Sequence[DensePose]) -> dict[str, dict[str, Prediction]]:
    """By part and parameter, and under "worn" the probability. Each view counts by how sure the network is of it."""
    answers = [each.garments.cuts for each in views if each.garments and each.garments.cuts is not None]
    cuts: dict[str, dict[str, Prediction]] = {}
    for (part, name), (values, errors) in (
        zip(CUT_VALUES, np.transpose(answers, (1, 2, 0)), strict=True) if answers else ()
    ):
        if name == "worn":
            cuts[part] = {name: Prediction(float(expit(values.mean())), 0)}
        else:
            _, least, most, _ = KINDS[part].parameters[name]
            share = float(np.clip(np.average(values, weights=errors**-2), 0, 1))
            cuts[part][name] = Prediction(least + share * (most - least), float(errors.min()) * (most - least))
    return cuts
