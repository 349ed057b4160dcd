"""Where clothes cover the body, as maps in its own layout. There the trunk is grey cloth, and no edit makes it skin."""

from dataclasses import replace

import numpy as np

from ..base.arrays import Floats, smoothstep
from ..body import anatomy
from ..body.model import load_body
from .layers import BODY, depth_under
from .parts import ON_HEAD, Part
from .texels import all_faces, mean_maps, texels

_MID_THIGH = 0.68  # metres up the mean body


def clothed_depth(parts: tuple[Part, ...], size: int) -> Floats:
    """The metres by which each texel lies within the edge of the clothes."""
    depth = np.full(all_faces().max() + 1, -1, np.float32)
    # Legs show between a coat's tails, so a coat counts only as far down as a jacket.
    clothes = (replace(p, cut={**p.cut, "length": min(p.cut["length"], 55)}) if p.name == "outer" else p for p in parts)
    depth[: load_body().vertex_count] = depth_under(BODY, tuple(part for part in clothes if part.name not in ON_HEAD))
    return texels(size).spread(depth[all_faces(), None])[..., 0]


def underclothes(depth: Floats) -> Floats:
    """The share of each texel that is the grey cloth, from `clothed_depth`."""
    y, part = mean_maps(len(depth))[0][..., 1], texels(len(depth)).part
    trunk = ~anatomy.IS_ARM[part] * smoothstep(_MID_THIGH - 0.004, _MID_THIGH + 0.004, y) * smoothstep(1.42, 1.41, y)
    return (trunk * smoothstep(0.012, 0.02, depth)).astype(np.float32)
