"""The roots of the hair, drawn on the skin. A cut-out edge on bare skin would look like a wig's."""

from functools import cache

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..base.arrays import Bytes, Floats, smoothstep
from ..body.mesh import weight_matrix
from ..body.model import load_body
from ..outfit.head.grid import SHELL, baked
from ..outfit.parts import Part
from ..outfit.patterns import load_pattern
from .head_layout import COARSE, head_layout, zones

ROOTS = 0.5  # the hair's share of the colour at the hairline, on the skin and on the hair alike
_FADING = 0.014  # metres beyond the hairline
_BELOW_THE_USUAL = 0.014  # metres by which hair may grow lower than it usually does; beyond that it only hangs there
_BLACK = 12  # levels added before colours are mixed as logs


def with_roots(sheet: Bytes, size: int, hair: Part, colour: Floats, skin: Floats) -> Bytes:
    """The head's sheet, for a body's texture of `size`. `colour` is the hair's."""
    grown = np.minimum(hair.inside()[SHELL], within_growth())
    within = head_layout(COARSE).spread((_over_vertices() @ grown)[:, None])[..., 0]
    share = smoothstep(-_FADING, 0.003, within) ** 1.5 * _may_grow()
    tint = (ROOTS * colour + (1 - ROOTS) * skin + _BLACK) / (skin + _BLACK)
    gain = cv2.merge([1 + share * np.float32(each - 1) for each in tint.clip(max=1.2)])
    return cv2.multiply(sheet, cv2.resize(gain, head_layout(size).shape), dtype=cv2.CV_8U)


@cache
def within_growth() -> Floats:
    """For each vertex of the hair's shell, the metres by which it lies within where hair may grow."""
    return Part.usual("hair").inside()[SHELL] + _BELOW_THE_USUAL


@cache
def _may_grow() -> Floats:
    return (1 - zones().ears) * (1 - zones().features) * smoothstep(1.49, 1.51, head_layout(COARSE).points[..., 1])


@cache
def _over_vertices() -> sparse.csr_array:
    """(V, shell): the hair's vertices over each of the head's."""
    pattern, points = load_pattern("hair"), load_body().mean_vertices
    lying, head = pattern.points[SHELL] - pattern.outward[SHELL] * baked("hair.slack")[:, None], points[:, 1] > 1.47
    nearest, shares = np.zeros((len(points), 4), np.int32), np.ones((len(points), 4), np.float32)
    apart, nearest[head] = KDTree(lying).query(points[head], 4)
    shares[head] = 1 / (apart - 0.8 * apart[:, :1] + 1e-3)
    return weight_matrix(nearest, shares / shares.sum(axis=1, keepdims=True), len(lying))
