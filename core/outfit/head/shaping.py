"""The shape of each part on the head."""

from functools import cache

import numpy as np
from scipy.spatial import KDTree

from ...base.arrays import Floats, smoothstep
from ...body import anatomy
from ...body.mesh import neighbour_mean
from ...body.model import load_body
from ..parts import Part
from ..patterns import load_pattern
from .kinds import CROWN

_LOCK_DEPTH = 0.003  # metres


def shape_on_head(part: Part, shape: Floats) -> Floats:
    """The steps (N, 3) from the pattern, as it follows a body of this shape, to the part."""
    ((name, amount),) = part.kind.ease(part.pattern).items()
    height = part.cut[name] / 100 * amount + (0 if part.relief is None else part.relief)
    height = _hair_height(part, height) if part.name == "hair" else height + part.kind.gap
    return (part.pattern.outward * height[:, None]).astype(np.float32)


def _hair_height(part: Part, volume: Floats) -> Floats:
    """Hair grows out of the scalp at its edge, unless it hangs there. Short hair follows the head in to the nape."""
    pattern, cut = part.pattern, part.cut
    y, z = pattern.points[:, 1], pattern.points[:, 2]
    length = cut["side"] + smoothstep(0.04, -0.02, z) * (cut["back"] - 4 - cut["side"])
    loose = smoothstep(12, 19, length) * smoothstep(CROWN - 0.08, CROWN - 0.13, y)
    rooted = smoothstep(-0.006, 0.032, part.inside()) ** 0.7
    full = np.maximum(volume, -0.002) + part.kind.gap + _LOCK_DEPTH * _locks() * smoothstep(CROWN, CROWN - 0.1, y)
    return full * (rooted + 0.6 * loose * (1 - rooted)) + 0.001 - (1 - loose) * _off_the_head()


@cache
def _locks() -> Floats:
    pattern = load_pattern("hair")
    sway = 0.12 * np.sin(14 * pattern.points[:, 1] + 3 * pattern.angle)
    return abs(np.sin(5.5 * pattern.angle + sway * 5)) + 0.6 * abs(np.sin(8 * pattern.angle + 1 - sway * 6))


@cache
def _off_the_head() -> Floats:
    """The metres by which the hair's pattern hangs clear of the skull and the neck."""
    body, pattern = load_body(), load_pattern("hair")
    x, y, _ = body.mean_vertices.T
    skull = np.isin(body.vertex_part, anatomy.HEAD + anatomy.TORSO) & (y > 1.44) & ((abs(x) < 0.073) | (y > 1.62))
    near = body.mean_vertices[skull][KDTree(body.mean_vertices[skull]).query(pattern.points, 6)[1]].mean(axis=1)
    clear = np.einsum("ni,ni->n", pattern.points - near, pattern.outward).clip(0, 0.04)
    smooth = neighbour_mean(pattern.faces, len(clear))
    return smooth @ (smooth @ np.maximum(clear - 0.003, 0))
