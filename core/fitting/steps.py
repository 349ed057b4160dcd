"""Least squares within bounds."""

import numpy as np

from ..base.arrays import Floats


def bounded_step(normal: Floats, gradient: Floats, least: Floats, most: Floats) -> Floats:
    """The Gauss-Newton step within these bounds. What would pass its bound is held there, and the rest solved again."""
    step, free = np.zeros(len(gradient)), np.ones(len(gradient), bool)
    free[((least >= 0) & (gradient > 0)) | ((most <= 0) & (gradient < 0))] = False
    while True:
        step[free] = -np.linalg.solve(normal[np.ix_(free, free)], (gradient + normal @ (step * ~free))[free])
        if not (beyond := free & ((step < least) | (step > most))).any():
            return step
        step[beyond], free = step.clip(least, most)[beyond], free & ~beyond
