"""Seeded random choices, in the forms that the generator uses."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import cv2
import numpy as np

from ..base.arrays import Floats

_Option = TypeVar("_Option")


class Rng(np.random.Generator):
    def __init__(self, *seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def happens(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, options: Sequence[_Option]) -> _Option:
        return options[int(self.integers(len(options)))]

    def weighted(self, weights: Mapping[_Option, float]) -> _Option:
        shares = np.array(list(weights.values()), float)
        return list(weights)[self.choice(len(shares), p=shares / shares.sum())]

    def log_uniform(self, low: float, high: float) -> float:
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def sign(self) -> int:
        return self.pick((-1, 1))

    def noise(self, cells: tuple[int, int], size: tuple[int, int]) -> Floats:
        """Smooth noise of about unit spread: `cells` (across, down) stretched to `size` (width, height)."""
        return cv2.resize(self.standard_normal(cells[::-1], np.float32), size, interpolation=cv2.INTER_CUBIC)
