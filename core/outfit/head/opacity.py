"""What can be seen through, as a map over the atlas: the gaps between strands at the hair's edge, and clear lenses."""

from functools import cache

import cv2
import numpy as np

from ...base.arrays import Bytes, Floats, smoothstep, to_bytes
from ..panels import panels_of
from ..parts import Part
from .grid import ANGLES, DISC, TAIL_ARCS, baked
from .hair import combing_of, ends_of, hanging_of, within_edge

SIZE = 2048  # texels a side
LENSES = 0  # which of the glasses' panels
_FRAYED = 0.0025, 0.035  # metres from the edge within which strands part: at the roots, and at hanging ends
_CLEAR_LENS = 24  # of 255


def opacity_of(parts: tuple[Part, ...]) -> Bytes:
    """(SIZE, SIZE) for the parts on a head: 255 but for these."""
    opacity = np.full((SIZE, SIZE), 255, np.uint8)
    for part in parts:
        if part.name == "glasses" and not part.cut["tinted"]:
            opacity[panels_of("glasses")[LENSES].window(SIZE)] = _CLEAR_LENS
        if part.name == "hair":
            cut, (angle, arc) = part.whole_cut, _shell_places()
            hanging, ends = (np.interp(angle, ANGLES, of(cut), period=2 * np.pi) for of in (hanging_of, ends_of))
            frayed = _FRAYED[0] + (_FRAYED[1] - _FRAYED[0]) * hanging * smoothstep(0.14, 0.24, arc)
            shell = np.minimum(within_edge(cut, angle, arc) / _FRAYED[0], (ends - arc) / frayed)
            tail = (cut["ponytail"] / 100 - np.linspace(0, TAIL_ARCS[-1], 64)[:, None]) / (2 * _FRAYED[1])
            for panel, within, name in zip(panels_of("hair"), (shell, tail), (combing_of(cut), "tail"), strict=False):
                own = opacity[panel.window(SIZE)]
                own[:] = to_bytes(0.5 + 3 * (cv2.resize(within.astype("f4"), own.shape[::-1]) - _gaps(name)))
    return opacity


@cache
def _shell_places() -> tuple[Floats, Floats]:
    """The angle and the arc over the shell's panel, at half its size."""
    side = len(baked("short.strands")) // 2
    x, y = np.meshgrid(*[(np.arange(side) + 0.5) * 2 / side - 1] * 2)
    return np.arctan2(x, y), np.interp(np.hypot(x, y), *DISC[::-1])


@cache
def _gaps(combing: str) -> Floats:
    """From 0 to 1: how far in from the edge each texel is a gap. The darkest strands part first."""
    strands = baked(f"{combing}.strands")
    fine = cv2.addWeighted(strands, 1, cv2.blur(strands, (13, 13)), -1, 128)
    return (1 - cv2.equalizeHist(fine) / np.float32(255)) ** 1.6
