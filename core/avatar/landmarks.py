"""What the landmark network found in a close-up."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats
from ..body.anatomy import Garment
from ..body.landmarks import FACE_LANDMARKS
from ..render.close_up import FRAMINGS, LABEL_STEP, CloseUp
from ..render.sampling import sample

CLOSE_UPS = {"face": "face", "left_hand": "hand", "right_hand": "hand"}  # and their FRAMINGS


@dataclass(frozen=True, eq=False)
class Landmarks:
    """Lengths are in the photo's pixels, depths too."""

    close_up: CloseUp
    points: Floats  # (K, 3) x, y, and away from their mean depth
    error: Floats  # (K, 2) the expected distance from the truth in the picture, and in depth
    garments: Bytes  # (n, n, garments) over the close-up: the probability of each Garment, times 255

    @property
    def scale(self) -> float:
        """About how many pixels a metre has there."""
        return self.close_up.side / FRAMINGS["face" if len(self.points) == FACE_LANDMARKS else "hand"].metres

    @cached_property
    def labels(self) -> Bytes:
        """The likeliest Garment at each pixel of the close-up. Any clothing is TOP, and a beard is SKIN."""
        layers = [cv2.resize(each, None, fx=LABEL_STEP, fy=LABEL_STEP) for each in cv2.split(self.garments)]
        return np.argmax(layers, axis=0).astype(np.uint8)

    def chance_of(self, garment: Garment, pixels: Floats) -> Floats:
        """From 0 to 1 at pixels of the photo, (H, W, 2) or (N, 2). Beyond the close-up it is as at its edge."""
        return sample(
            self.garments[..., garment] / np.float32(255), self.close_up.to_shares(pixels) * len(self.garments)
        )
