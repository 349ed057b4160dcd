"""Carrying hems, belts, cuffs and broad stripes round the body.

Texformer blurs them. But a band of one colour that runs right across what the camera saw goes on round the back.
"""

from functools import cache

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..base.arrays import Bytes, Floats, Ints, smoothstep
from ..body import anatomy
from ..body.anatomy import Material
from ..body.limbs import ARM, rest_segments
from ..body.model import load_body
from ..outfit.texels import mean_maps, texels
from .projection import WEIGHT_SIZE, Projection

_BAND, _BANDS = 0.005, 400  # metres; and how many each limb has room for
_LIMBS = 7  # none, the trunk, each arm, each leg, the skirt
_TWINS = [0, 1, 3, 2, 5, 4, 6]
_EVEN = (34, 20)  # a band's spread of colour, in levels of 255, between which it becomes one colour
_NOTICEABLE = (0.28, 0.5)  # of the darker of its colour and Texformer's; less is a fold's light, and would be a ring


def carry_bands(base: Bytes, seen: Projection, materials: Bytes) -> tuple[Bytes, Floats]:
    """The texture, and how much of each texel (WEIGHT_SIZE, WEIGHT_SIZE) a band decided."""
    (band, say), size = _bands(), (WEIGHT_SIZE, WEIGHT_SIZE)
    colours, inferred = (
        cv2.resize(each, size, interpolation=cv2.INTER_AREA).astype(np.float32) for each in (seen.colours, base)
    )
    counted = np.flatnonzero((seen.trust * say > 0.05) & (seen.material != Material.HAIR))
    weights, where, values = (seen.trust * say).ravel()[counted], band.ravel()[counted], colours.reshape(-1, 3)[counted]

    def total(values: Floats) -> Floats:
        return gaussian_filter1d(np.bincount(where, weights * values, _LIMBS * _BANDS), 0.5)

    count = total(np.ones(len(where)))
    mean = np.column_stack([total(channel) for channel in values.T]) / (count[:, None] + 1e-6)
    calm = cv2.blur(colours, (3, 3)).reshape(-1, 3)[counted]  # a stripe may have a small pattern of its own
    spread = np.sqrt(total(((calm - mean[where]) ** 2).mean(axis=1)) / (count + 1e-6))
    # Where two bands meet, a slanting edge mixes them, so a band's neighbours speak for it too.
    even = smoothstep(*_EVEN, spread) * smoothstep(3, 8, count)
    sure = gaussian_filter1d(cv2.morphologyEx(even, cv2.MORPH_CLOSE, np.ones((9, 1))).ravel(), 1.5) * smoothstep(
        2, 6, count
    )
    sure *= _borne_out(mean, count)
    change = mean.astype(np.float32)[band] - inferred
    hair = cv2.blur(cv2.resize((materials == Material.HAIR).astype(np.float32), size), (9, 9))
    bare = cv2.erode(cv2.resize((materials == Material.SKIN).astype(np.float32), size), np.ones((15, 15), np.uint8))
    share = sure.astype(np.float32)[band] * (band >= _BANDS) * (1 - hair) * (1 - bare)
    darker = np.minimum(inferred, inferred + change) + 45
    share *= cv2.blur(smoothstep(*_NOTICEABLE, cv2.transform(abs(change) / darker, np.full((1, 3), 1 / 3))), (3, 3))
    change = cv2.resize((change * share[..., None]).astype(np.int16), base.shape[:2])
    return cv2.add(base, change, dtype=cv2.CV_8U), share


def _borne_out(mean: Floats, count: Floats) -> Floats:
    """A cuff or a hem is on the other arm or leg too, at about the same place. A shadow seldom is."""
    mean, known = mean.reshape(_LIMBS, _BANDS, 3), count.reshape(_LIMBS, _BANDS) > 4
    apart = [
        np.where(np.roll(known[_TWINS], step, 1), abs(mean - np.roll(mean[_TWINS], step, 1)).mean(axis=2), 255)
        for step in range(-6, 7)
    ]
    return gaussian_filter1d(smoothstep(30, 16, np.min(apart, axis=0)).ravel(), 1)


@cache
def _bands() -> tuple[Ints, Floats]:
    """Each texel's band, and its say in the band's colour. Prints and open fronts lie in the middle, which has none."""
    points, layout = mean_maps(WEIGHT_SIZE)[0], texels(WEIGHT_SIZE)
    x, y, z = np.moveaxis(points, -1, 0)
    arm = sum(rest_segments(ARM, "L")) / np.linalg.norm(sum(rest_segments(ARM, "L")))
    along_arm = (np.dstack([abs(x), y, z]) - load_body().mean_joint("upperarm01.L")) @ arm
    on_arm, on_body = (
        np.isin(layout.part, anatomy.ARMS) & (along_arm > 0.06),
        np.isin(layout.part, anatomy.TORSO + anatomy.LEGS),
    )
    limb = np.select(
        [layout.on_skirt, on_arm, on_body & (y < 0.78), on_body & (y < 1.34)], [6, 2 + (x > 0), 4 + (x > 0), 1]
    )
    band = limb * _BANDS + (np.where(on_arm, along_arm, y) / _BAND).clip(0, _BANDS - 1).astype(np.intp)
    return band, (np.where(np.isin(limb, (1, 6)), smoothstep(0.04, 0.09, abs(x)), 1) * layout.on_island).astype(
        np.float32
    )
