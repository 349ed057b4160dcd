"""Cloth folds, as heights in metres on a tube's fine grid. They owe nothing to the fabric's pattern."""

import cv2
import numpy as np

from ..base.arrays import Floats, compiled
from .rng import Rng
from .tubes import Tube

UPRIGHT = 90.0  # degrees; a fold at 0 runs round the tube


class Folds:
    def __init__(self, rng: Rng, tube: Tube, depth: float, width: float) -> None:
        """`depth` and `width` scale every fold: about 1 for shirting, and wider for a coat's cloth."""
        self._rng, self._tube, self._depth, self._width = rng, tube, depth, width
        self.heights = np.zeros((len(tube.level), len(tube.angle)), np.float32)

    def add(
        self, count: float, level: tuple[float, float], slope: tuple[float, float], length: float, width: float,
        angle: tuple[float, float] = (0, 9),
    ) -> None:  # fmt: skip
        """About `count` ridges of about this length and width, in metres.

        Their middles' `level` and `angle` round the tube, and their `slope` in degrees, are each a mean and a spread.
        """
        rng, tube = self._rng, self._tube
        count, order = rng.poisson(count * rng.uniform(0.5, 1.4)), np.argsort(tube.level[:, 0])
        widths = np.maximum(width * self._width * rng.lognormal(0, 0.3, count), 0.006)
        ridges = [
            np.interp(rng.normal(*level, count), tube.level[order, 0], tube.down[order]),
            (rng.normal(*angle, count) / (2 * np.pi) + 0.5) % 1 * tube.girth,
            np.radians(rng.normal(*slope, count)),
            length / 2 * rng.lognormal(0, 0.3, count),
            widths,
            widths * self._depth * rng.uniform(0.3, 1, count) * rng.choice((1, 1, 1, -0.7), count),
            rng.normal(0, 0.12, count),
            rng.uniform(-0.6, 0.6, count),
        ]
        _add_ridges(self.heights, tube.down, tube.girth, np.column_stack(ridges))

    def bunch(self, count: float, level: tuple[float, float], length: float = 0.13) -> None:
        """The zigzag of cloth that is pushed together, as at an elbow, a knee or an ankle."""
        for slope in (-22, 22):
            self.add(count / 2, level, (slope, 14), length, 0.01)

    def drape(self, depth: Floats, count: int, regular: bool = False) -> None:
        """About `count` folds that fall the whole way, round on top and sharp between. `depth` is each ring's."""
        rng, size = self._rng, self.heights.shape[::-1]
        wander = (0.01 if regular else 0.05) * rng.noise((6, 5), size) + self._tube.angle
        if regular:
            waves = 1.6 * abs(np.sin(wander * count / 2))
        else:
            across = ((wander / (2 * np.pi) + 0.5) * size[0]).astype(np.float32)
            down = np.repeat(np.arange(size[1], dtype=np.float32)[:, None], size[0], axis=1)
            waves = cv2.remap(rng.noise((2 * count, 4), size), across, down, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
            waves = np.sqrt(waves**2 + 0.03) if rng.happens(0.6) else 0.8 + 0.6 * waves
        self.heights += depth * (np.minimum(waves, 2) - 0.5)

    def crumple(self) -> None:
        """The unevenness of cloth that has been worn, at two scales."""
        rng, tube = self._rng, self._tube
        for metres in (0.09, 0.03):
            cells = int(tube.girth / metres) + 2, int(tube.down[-1] / metres / rng.uniform(0.8, 2)) + 2
            self.heights += metres * rng.uniform(0, 0.03) * self._depth * rng.noise(cells, self.heights.shape[::-1])


@compiled
def _add_ridges(heights: Floats, down: Floats, girth: float, ridges: Floats) -> None:
    columns = heights.shape[1]
    for top, left, slope, half, width, height, bend, lean in ridges:
        cosine, sine = np.cos(slope), np.sin(slope)
        for row in range(len(down)):
            dy = down[row] - top
            if abs(dy) > half * (abs(sine) + abs(bend)) + 3 * width:
                continue
            for column in range(columns):
                dx = (column + 0.5) * girth / columns - left
                dx -= girth * np.rint(dx / girth)
                along = (dx * cosine + dy * sine) / half
                across = (dy * cosine - dx * sine - bend * half * along**2) / width
                if abs(along) < 1 and abs(across) < 4:
                    across *= 1 + lean * np.sign(across)  # one flank is steeper
                    heights[row, column] += (
                        height * (1 - along**2) ** 2 * (1 - 0.5 * across**2) * np.exp(-0.5 * across**2)
                    )
