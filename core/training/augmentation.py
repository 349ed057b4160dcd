"""Moving, mirroring and recolouring a cut-out picture, with its labels kept in step."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Array, Bytes, Floats
from ..render.crop import OUTSIDE
from ..synth.rng import Rng

_SHIFT, _ZOOM = 0.4, 0.05  # standard deviations, in tokens and as a share
_RESAMPLED = 0.5  # the share of pictures that are zoomed and turned; the others move by whole pixels, and stay sharp
_MIRROR = np.diag([-1, 1, 1]).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Augmentation:
    grid: tuple[int, int]
    linear: Floats  # (2, 2) about the picture's centre
    shift: Floats  # (2,) in tokens
    colours: Floats  # (3, 3)

    @classmethod
    def drawn(
        cls, rng: Rng, grid: tuple[int, int], cells: int, mirrors: bool = False, degrees: float = 0
    ) -> "Augmentation":
        """For a picture of `cells` pixels a token. `degrees` is the standard deviation of its turn."""
        resampled, flip = rng.happens(_RESAMPLED), -1 if mirrors and rng.happens(0.5) else 1
        angle, zoom = np.radians(rng.normal(0, degrees * resampled)), rng.lognormal(0, _ZOOM * resampled)
        turn = np.array([(np.cos(angle), -np.sin(angle)), (np.sin(angle), np.cos(angle))]) * (flip, 1)
        return cls(grid, zoom * turn, rng.normal(0, _SHIFT * cells, 2).round() / cells, colour_change(rng))

    @property
    def mirrored(self) -> bool:
        return bool(np.linalg.det(self.linear) < 0)

    @property
    def zoom(self) -> float:
        return float(np.linalg.norm(self.linear[0]))

    def points(self, tokens: Floats) -> Floats:
        centre = np.array(self.grid[::-1]) / 2
        return (tokens - centre) @ self.linear.T + centre + self.shift

    def picture(self, picture: Bytes) -> Bytes:
        return self._warped(cv2.transform(picture, self.colours), cv2.INTER_LINEAR, OUTSIDE)

    def labels(self, labels: Array) -> Array:
        """Of one byte a value. Zero beyond the edge."""
        return self._warped(labels.view(np.uint8), cv2.INTER_NEAREST, 0).view(labels.dtype)

    def rotations(self, rotations: Floats, names: tuple[str, ...]) -> Floats:
        """(N, 3, 3) in the camera's frame, for an augmentation that does not turn."""
        return _MIRROR @ self.sides(rotations, names) @ _MIRROR if self.mirrored else rotations

    def sides(self, values: Array, names: tuple[str, ...]) -> Array:
        """A mirror image's left is the person's right."""
        return values[[names.index(_other_side(name)) for name in names]] if self.mirrored else values

    def _warped(self, picture: Bytes, interpolation: int, outside: tuple[int, ...] | int) -> Bytes:
        cells = len(picture) / self.grid[0]
        # OpenCV puts pixel centres on whole numbers; ours are at the halves.
        matrix = np.column_stack([self.linear, self.points(np.full(2, 0.5 / cells)) * cells - 0.5])
        return cv2.warpAffine(picture, matrix, picture.shape[1::-1], flags=interpolation, borderValue=outside)


def colour_change(rng: Rng) -> Floats:
    """(3, 3) of saturation, white balance and exposure. It is linear, so the shading's labels stay true."""
    saturation = rng.uniform(0.6, 1.3)
    return (saturation * np.eye(3) + (1 - saturation) / 3) * rng.normal(1, 0.05, (3, 1)) * rng.uniform(0.75, 1.2)


def _other_side(name: str) -> str:
    for first, second in (("left", "right"), ("right", "left"), (".L", ".R"), (".R", ".L")):
        if first in name:
            return name.replace(first, second)
    return name
