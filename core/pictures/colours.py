"""The colours in which parts, values and attention are shown."""

import colorsys
from functools import reduce

import cv2
import numpy as np
from PIL import Image

from ..base.arrays import Bools, Bytes, Floats, to_bytes
from ..body.anatomy import COARSE_OF_PART

OUTFIT_COLOURS = {
    **{"top": (235, 200, 110), "outer": (205, 110, 90), "trousers": (95, 130, 190), "skirt": (170, 140, 200)},
    **{"shoes": (90, 160, 130), "hair": (135, 100, 75), "hat": (210, 130, 170), "glasses": (70, 75, 90)},
}
_SECOND_HALVES = (1, 7, 8, 11, 12, 17, 18, 21, 22, 24)
# Neighbouring limbs get distant hues, and the two halves of a limb share one.
PART_COLOURS = to_bytes(
    np.array(
        [
            colorsys.hsv_to_rgb((coarse * 5 / 14 + 0.22) % 1, *((0.85, 0.66) if part in _SECOND_HALVES else (0.62, 1)))
            for part, coarse in enumerate(COARSE_OF_PART)
        ]
    )
)
_POSITIVE, _NEGATIVE = (255, 70, 50), (40, 140, 255)


def ramp(values: Floats, colour_map: int = cv2.COLORMAP_VIRIDIS) -> Bytes:
    """Values from 0 to 1 as RGB."""
    return cv2.cvtColor(cv2.applyColorMap(to_bytes(values), colour_map), cv2.COLOR_BGR2RGB)


def with_alpha(colours: Bytes | tuple[int, ...], alpha: Floats | Bools) -> Bytes:
    return np.dstack([np.broadcast_to(np.asarray(colours, np.uint8), (*alpha.shape, 3)), to_bytes(alpha)])


def heat(weights: Floats, signed: bool, colour: tuple[int, ...] | None = None) -> Bytes:
    """Attention as RGBA, scaled to its largest weight. Signed weights are red above zero and blue below."""
    scaled = weights / max(float(abs(weights).max()), 1e-20)
    if colour:
        return with_alpha(np.where(scaled[..., None] < 0, np.divide(colour, 4), colour), 0.9 * abs(scaled) ** 0.6)
    if signed:
        return with_alpha(np.where(scaled[..., None] < 0, _NEGATIVE, _POSITIVE), 0.85 * abs(scaled))
    strength = np.sqrt(scaled.clip(0))
    return with_alpha(ramp(0.25 + 0.75 * strength, cv2.COLORMAP_INFERNO), np.minimum(1.6 * strength, 0.9))


def stacked(layers: list[Bytes]) -> Bytes:
    """RGBA layers of one size, the last on top."""
    return np.asarray(reduce(Image.alpha_composite, map(Image.fromarray, layers)))
