"""The pictures over the atlas that texturing fills in."""

from dataclasses import dataclass

import numpy as np

from ..avatar.relighting import LIGHT_LEVELS
from ..base.arrays import Bytes, Floats
from ..outfit.panels import COARSE
from ..outfit.wrinkles import FINE
from ..render.relief import FLAT

_UNUSED = 128  # the grey of panels that are not worn


@dataclass(frozen=True, eq=False)
class Maps:
    """As `Estimate` has them."""

    texture: Bytes
    observed: Bytes
    normal_map: Bytes
    light: Bytes

    @classmethod
    def blank(cls, size: int) -> "Maps":
        normal_map = np.tile(np.tile(np.array(FLAT, np.uint8), (FINE * COARSE, 1)), (FINE * COARSE, 1, 1))
        texture, observed = np.full((size, size, 3), _UNUSED, np.uint8), np.zeros((size, size), np.uint8)
        return cls(texture, observed, normal_map, np.full((COARSE, COARSE), 128, np.uint8))

    def set_light(self, window: tuple[slice, slice], shade: Floats) -> None:
        self.light[window] = (shade * LIGHT_LEVELS + 128.5).clip(0, 255)
