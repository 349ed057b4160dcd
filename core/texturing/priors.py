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


def apply_texture_priors(colours: Floats, materials: Bytes, dense: DensePose, photo: Bytes) -> Floats:
    return _own_skin(colours, materials, dense, dense.crop.cut(photo, LABEL_CELLS) / np.float32(255))


def _own_skin(colours: Floats, materials: Bytes, dense: DensePose, picture: Floats) -> Floats:
    """Texformer leans to the generator's ruddier skins, so the limbs' are brought back to the photo's."""
    part, shown = texels(len(colours)).part, _surely(dense, Material.SKIN)
    if shown.sum() < _ENOUGH:
        return colours
    uv = interpolate(*surface_points(dense.part[shown], dense.uv[shown]), load_body().uv)
    gains = (picture[shown] + 0.02) / (sample(colours, uv * len(colours)) + 0.02)
    bare = cv2.resize((materials == Material.SKIN).astype(np.float32), part.shape, interpolation=cv2.INTER_AREA)
    result, lit_skin = colours.copy(), np.quantile(picture[shown], 0.75, axis=0)
    for limbs in (anatomy.ARMS + anatomy.HANDS, anatomy.LEGS + anatomy.FEET):
        seen, own = np.isin(dense.body_part[shown], limbs), bare * np.isin(part, limbs)
        if seen.sum() >= _ENOUGH:
            result *= 1 + own[..., None] * (np.median(gains[seen], axis=0).clip(0.75, 1.3) - 1)
        elif (own == 1).any():
            # Hands in pockets take whatever skin does show.
            result += own[..., None] * (lit_skin - np.median(colours[own == 1], axis=0))
    return result


def _surely(dense: DensePose, material: Material) -> Bools:
    return cv2.erode((dense.visible_material == material).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
