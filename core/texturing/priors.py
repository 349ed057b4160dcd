"""Holding Texformer's guesses to what the photo gives reason for. None of this is a network."""

import cv2
import numpy as np

from ..avatar.observation import DensePose
from ..base.arrays import Bools, Bytes, Floats
from ..body import anatomy
from ..body.anatomy import Material
from ..body.charts import surface_points
from ..body.model import load_body
from ..outfit.texels import texels
from ..render.crop import LABEL_CELLS
from ..render.raster import interpolate
from ..render.sampling import sample

_ENOUGH = 20  # label pixels
_BLACK = 0.04  # added before logs are taken
# As logs: how far the hue of arms, and of legs in sheer tights, may be from all the skin's; and Texformer's level.
_LIMBS = (anatomy.ARMS + anatomy.HANDS, 0.05), (anatomy.LEGS + anatomy.FEET, 0.15)
_MOST_GAIN = 0.3
_TINT_KEPT = 0.3


def apply_texture_priors(colours: Floats, materials: Bytes, dense: DensePose, photo: Bytes) -> Floats:
    return _own_skin(colours, materials, dense, dense.crop.cut(photo, LABEL_CELLS) / np.float32(255))


def _own_skin(colours: Floats, materials: Bytes, dense: DensePose, picture: Floats) -> Floats:
    """Texformer's skin is ruddy, and takes a tint from the clothes. The limbs' is brought back to the photo's."""
    part, shown = texels(len(colours)).part, _surely(dense, Material.SKIN)
    if shown.sum() < _ENOUGH:
        return colours
    uv = interpolate(*surface_points(dense.part[shown], dense.uv[shown]), load_body().uv)
    guessed, seen = np.log(colours.clip(0) + _BLACK), np.log(picture[shown] + _BLACK)
    lighter = (seen - sample(guessed, uv * len(colours))).mean(axis=1)
    bare = cv2.resize((materials == Material.SKIN).astype(np.float32), part.shape, interpolation=cv2.INTER_AREA)
    result = guessed.copy()
    for limbs, most_apart in _LIMBS:
        on_limbs, own = np.isin(dense.body_part[shown], limbs), bare * np.isin(part, limbs)
        if not (own == 1).any():
            continue
        hue, usual = _lit_hue(seen), np.median(guessed[own == 1], axis=0)
        if on_limbs.sum() >= _ENOUGH:
            hue = hue + (_lit_hue(seen[on_limbs]) - hue).clip(-most_apart, most_apart)
            gain = np.median(lighter[on_limbs]).clip(-_MOST_GAIN, _MOST_GAIN)
        else:  # hands in pockets take whatever skin does show
            gain = np.quantile(seen.mean(axis=1), 0.75) - usual.mean()
        result += own[..., None] * (gain + hue - _hue(guessed) + _TINT_KEPT * _hue(guessed - usual))
    return np.exp(result) - _BLACK


def _hue(logs: Floats) -> Floats:
    return logs - logs.mean(axis=-1, keepdims=True)


def _lit_hue(logs: Floats) -> Floats:
    """Of the lighter half, since skin in shade has the colour of what is beside it."""
    level = logs.mean(axis=1)
    return np.median(_hue(logs[level >= np.median(level)]), axis=0)


def _surely(dense: DensePose, material: Material) -> Bools:
    return cv2.erode((dense.visible_material == material).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
