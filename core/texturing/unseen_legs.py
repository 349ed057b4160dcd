"""Dressing the legs where a photo stops short of the feet. Texformer's guess there fades towards the colour of skin."""

import numpy as np

from ..avatar.coverage import WAIST, seen_down_to
from ..avatar.observation import DensePose
from ..base.arrays import Bytes, Floats, smoothstep
from ..body import anatomy
from ..body.anatomy import Material
from ..body.charts import rest_positions
from ..outfit.texels import mean_maps, texels

PLAIN_TROUSERS, _PLAIN_SHOES = np.array([0.2, 0.22, 0.27], np.float32), np.array([0.11, 0.11, 0.12], np.float32)
_ANKLE = 0.09  # metres up the mean body
_LAST_BAND = 0.08  # metres above the lowest that is seen
_SURELY_BARE = 0.72  # metres; skin higher up the leg may be a hand


def dress_unseen_legs(colours: Floats, materials: Bytes, dense: DensePose, picture: Floats) -> tuple[Floats, Bytes]:
    """What is worn lowest in `picture`, the dense pose's crop, goes on down to plain shoes."""
    if not (lowest := seen_down_to(dense)):
        return colours, materials
    colour, material = _worn_lowest(dense, picture, lowest)
    blend = 0.015 if material == Material.NONE else 0.05
    y, layout = mean_maps(len(colours))[0][..., 1:2], texels(len(colours))
    legs = (~anatomy.IS_ARM[layout.part] & (~layout.on_skirt | (material == Material.NONE)))[..., None]
    colours = colours + legs * smoothstep(lowest + blend, lowest - blend, y) * (colour - colours)
    colours = np.where((y < _ANKLE) & legs, _PLAIN_SHOES, colours)

    y, layout = mean_maps(len(materials))[0][..., 1], texels(len(materials))
    below = (y < lowest) & ~anatomy.IS_ARM[layout.part] & ~layout.on_skirt
    materials = np.select([np.isin(layout.part, anatomy.FEET), below], [Material.SHOE, material], materials)
    return colours.astype(np.float32), materials.astype(np.uint8)


def _worn_lowest(dense: DensePose, picture: Floats, lowest: float) -> tuple[Floats, Material]:
    """Plain trousers are of no material, so that they borrow no pattern from the top."""
    height = rest_positions(dense.part, dense.uv)[..., 1]
    band = np.isin(dense.part, anatomy.LEGS) & (height < lowest + _LAST_BAND)
    # Legs that show between a coat's tails count for more than the coat.
    weights = {Material.TROUSERS: 3, Material.SKIN: 3 * (lowest < _SURELY_BARE), Material.SKIRT: 1, Material.TOP: 1}
    pixels = {material: band & (dense.visible_material == material) for material in weights}
    worn = max(weights, key=lambda material: weights[material] * int(pixels[material].sum()))
    if lowest == WAIST or not pixels[worn].any():
        return PLAIN_TROUSERS, Material.NONE
    return np.median(picture[pixels[worn]], axis=0), worn if worn == Material.SKIN else Material.TROUSERS
