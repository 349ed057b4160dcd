"""What the parts on the head look like where no photo shows them."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ...base.arrays import Bytes, Floats
from ...render.relief import normal_map
from ..panels import panels_of
from ..parts import Part
from .grid import baked
from .hair import combing_of

_CONTRAST, _SHEEN = 0.14, 3.5  # for one deviation of the strands: the share of the colour, and levels more
_STRAND_DEPTH = 0.75  # texels of a normal map of 1024
LENS_COLOUR = (26, 26, 30)


def strands(combing: str, number: int, size: int) -> Floats:
    """Over a panel of the hair, in an atlas of `size`: how much lighter each texel is, in deviations."""
    rows, columns = panels_of("hair")[number].window(size)
    picture = baked(f"{(combing, 'tail', 'bun')[number]}.strands")
    shape = columns.stop - columns.start, rows.stop - rows.start
    return (cv2.resize(picture, shape, interpolation=cv2.INTER_AREA) - np.float32(128)) / 32


def stranded(colours: ArrayLike, lighter: Floats) -> Bytes:
    """Hair of these colours, or this one. Black hair shows its strands only by their sheen."""
    colours = np.asarray(colours, np.float32)
    return (
        (colours + lighter[..., None] * (_CONTRAST * colours * (1 - colours / 400) + _SHEEN)).clip(0, 255).astype("u1")
    )


def head_normals(name: str, combing: str, number: int, size: int) -> Bytes:
    """A panel of the normal map."""
    if name == "hair":
        return normal_map(strands(combing, number, size) * np.float32(_STRAND_DEPTH * size / 1024))
    rows, columns = panels_of(name)[number].window(size)
    return normal_map(np.zeros((rows.stop - rows.start, columns.stop - columns.start), np.float32))


def plain_fabric(part: Part, colour: tuple[int, int, int]) -> tuple[Bytes, ...]:
    """A picture for each panel."""
    if part.name == "hair":
        return tuple(
            stranded(colour, strands(combing_of(part.cut), number, 2048)) for number in range(len(panels_of("hair")))
        )
    return tuple(np.full((1, 1, 3), each, np.uint8) for each in (LENS_COLOUR,) * (part.name == "glasses") + (colour,))
