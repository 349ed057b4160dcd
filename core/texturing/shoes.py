"""The unseen sides of shoes: the colours that the photo shows at each height, of the sole, the upper and the shaft."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, smoothstep
from ..outfit.panels import Panel
from .quilting import Swatch

_LAYERS = np.array([0.02, 0.11, 0.25])  # metres up, between sole, upper, and the shaft's two halves
_ENOUGH = 12  # coarse texels
_TREAD = 0.004  # metres


def shoe_colours(swatches: Sequence[Swatch], fallback: Floats) -> Floats:
    """(layers, 3). A layer that is not seen is like the upper."""
    # Soles are seldom labelled as shoes, and sandals may be so nowhere.
    highest = _LAYERS[0 if sum(swatch.clean.sum() for swatch in swatches) > _ENOUGH else 1]
    seen = [swatch.clean | ((swatch.trust > 0.7) & (swatch.panel.points[..., 1] < highest)) for swatch in swatches]
    colours = np.concatenate([swatch.coarse[own] for swatch, own in zip(swatches, seen, strict=True)])
    heights = np.concatenate([swatch.panel.points[own, 1] for swatch, own in zip(swatches, seen, strict=True)])
    layer, found = np.searchsorted(_LAYERS, heights), np.zeros((len(_LAYERS) + 1, 3))
    for number, otherwise in ((1, None), (0, 1), (2, 1), (3, 2)):
        own = colours[layer == number]
        found[number] = np.median(own, axis=0) if len(own) > _ENOUGH else found[otherwise] if otherwise else fallback
    return found


def lay_shoe(colours: Floats, panel: Panel, size: int) -> Bytes:
    rows, columns = panel.window(size)
    y = panel.points[..., 1]
    steps = smoothstep(-0.15, 0.15, y[..., None] / _LAYERS - 1) @ np.diff(colours, axis=0)
    coarse = (colours[0] + steps) * (1 - 0.45 * smoothstep(_TREAD, 0, y))[..., None]
    return cv2.resize(coarse.astype(np.uint8), (columns.stop - columns.start, rows.stop - rows.start))
