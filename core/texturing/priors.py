"""Holding Texformer's guesses to what the photo gives reason for. None of this is a network."""

import cv2
import numpy as np

from ..avatar.coverage import shows_feet
from ..avatar.observation import DensePose, Detection
from ..base.arrays import Bools, Bytes, Floats, smoothstep, unit
from ..body import anatomy
from ..body.anatomy import Material
from ..body.charts import rest_positions, surface_points
from ..body.model import load_body
from ..outfit import skirt
from ..outfit.texels import mean_maps, texels
from ..render.crop import LABEL_CELLS
from ..render.raster import interpolate
from ..render.sampling import sample
from .unseen_legs import PLAIN_TROUSERS, dress_unseen_legs

_ENOUGH = 20  # label pixels
_LONG_HAIR = 1.46  # metres up the mean body; below the jaw
_HIDDEN_HAIR = 0.09  # metres by which hair may hang lower than it is seen to


def apply_texture_priors(colours: Floats, materials: Bytes, found: Detection) -> tuple[Floats, Bytes]:
    dense = found.dense_pose
    hair = dense.visible_material == Material.HAIR
    lowest = float(np.quantile(rest_positions(dense.part[hair], dense.uv[hair])[:, 1], 0.01)) if hair.any() else 1.5
    colours, materials = _shorten_hair(colours, materials, lowest - _HIDDEN_HAIR)
    if lowest < _LONG_HAIR:
        colours = _under_long_hair(colours, materials)
    picture = dense.crop.cut(found.photo, LABEL_CELLS) / np.float32(255)
    colours = _one_garment(_heel_cups(_own_skin(colours, materials, dense, picture), dense, picture))
    return dress_unseen_legs(colours, materials, dense, picture)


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
        seen, own = np.isin(dense.part[shown], limbs), bare * np.isin(part, limbs)
        if seen.sum() >= _ENOUGH:
            result *= 1 + own[..., None] * (np.median(gains[seen], axis=0).clip(0.75, 1.3) - 1)
        elif (own == 1).any():
            # Hands in pockets take whatever skin does show, but legs out of sight are not guessed to be bare.
            wanted = lit_skin if limbs[0] in anatomy.ARMS or shows_feet(dense) else PLAIN_TROUSERS
            result += own[..., None] * (wanted - np.median(colours[own == 1], axis=0))
    return result


def _heel_cups(colours: Floats, dense: DensePose, picture: Floats) -> Floats:
    """A low shoe shows mostly instep from the front, so its back is guessed to be skin. It takes the shoe's colour."""
    shoes, skin = (picture[_surely(dense, material)] for material in (Material.SHOE, Material.SKIN))
    if min(len(shoes), len(skin)) < _ENOUGH:
        return colours

    def from_skin(values: Floats) -> Floats:
        return np.linalg.norm(unit(values + 0.03) - unit(np.median(skin, axis=0) + 0.03), axis=-1)

    shoe = np.median(shoes[from_skin(shoes) >= np.median(from_skin(shoes))], axis=0)
    low = np.isin(texels(len(colours)).part, anatomy.FEET) * smoothstep(0.075, 0.06, mean_maps(len(colours))[0][..., 1])
    share = low * smoothstep(0.75, 0.55, from_skin(colours) / (from_skin(shoe) + 1e-6))
    return colours + share[..., None] * (shoe - colours)


def _surely(dense: DensePose, material: Material) -> Bools:
    return cv2.erode((dense.visible_material == material).view(np.uint8), np.ones((3, 3), np.uint8)) > 0


def _one_garment(colours: Floats) -> Floats:
    """A dress or a coat lies on two islands, which are guessed apart. If they nearly agree at the waist, they meet."""
    layout, (x, y, z) = texels(len(colours)), np.moveaxis(mean_maps(len(colours))[0], -1, 0)
    level, behind = skirt.level_at(y), layout.on_island & (z < 0) & (abs(x) < 0.12)
    trunk = np.isin(layout.part, anatomy.TORSO)
    above = np.median(colours[behind & trunk & (abs(level + 0.04) < 0.05)], axis=0)
    below = np.median(colours[behind & layout.on_skirt & (abs(level - 0.08) < 0.06)], axis=0)
    step = (above - below) * smoothstep(0.16, 0.1, abs(above - below).max())
    return (colours + (layout.on_skirt * smoothstep(0.5, 0.05, level))[..., None] * step).clip(0, 1).astype(np.float32)


def _under_long_hair(colours: Floats, materials: Bytes) -> Floats:
    """No ear or nape shows through it."""
    head, (_, y, z) = np.isin(texels(len(colours)).part, anatomy.HEAD), np.moveaxis(mean_maps(len(colours))[0], -1, 0)
    behind = head * smoothstep(0.08, 0.06, z) * smoothstep(1.47, 1.5, y)
    hair = (behind > 0.5) & (cv2.resize(materials, head.shape, interpolation=cv2.INTER_NEAREST) == Material.HAIR)
    if not hair.any():
        return colours
    step = np.median(colours[hair], axis=0) - colours
    return colours + step * (behind * smoothstep(0.04, 0.12, abs(step).max(axis=2)))[..., None]


def _shorten_hair(colours: Floats, materials: Bytes, end: float) -> tuple[Floats, Bytes]:
    """Below where hair can end, the back takes the colour of the clothes beside it."""
    layout, (x, y, z) = texels(len(colours)), np.moveaxis(mean_maps(len(colours))[0], -1, 0)
    back = np.isin(layout.part, anatomy.TORSO) & (z < 0.05)
    guessed = cv2.resize((materials == Material.HAIR).astype(np.float32), colours.shape[:2]) * back
    spoilt = np.minimum(2 * cv2.GaussianBlur(cv2.dilate(guessed, np.ones((9, 5))), (0, 0), 2), 1) * back
    beside = back & (spoilt < 0.5) & layout.on_island
    if not (beside.any() and (guessed * (y < end)).any()):
        return colours, materials
    near = np.exp(-(((y[back][:, None] - y[beside]) / 0.025) ** 2)) + 1e-12
    result, share = colours.copy(), (spoilt * smoothstep(end + 0.015, end - 0.015, y - 3 * x**2))[back][:, None]
    result[back] += share * (near @ colours[beside] / near.sum(axis=1, keepdims=True) - colours[back])
    too_low = (materials == Material.HAIR) & (mean_maps(len(materials))[0][..., 1] < end)
    return result, np.where(too_low, np.uint8(Material.TOP), materials)
