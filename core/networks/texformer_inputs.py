"""What Texformer is shown: the Query map of the body, and the person cut out of their picture."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ..avatar.observation import DensePose
from ..base.arrays import Bytes, Floats, Ints
from ..body.anatomy import COARSE_OF_PART, WORN, Garment, Material
from ..body.charts import rest_positions
from ..outfit.texels import mean_maps, texels
from ..render.crop import LABEL_CELLS, Crop

TEXTURE_SIZE = 128
INPUT_GRID, INPUT_CELLS = (16, 8), 8  # the paper's 128 x 64 picture
BODY_CENTRE = np.array([0, 0.9, 0.03], np.float32)
# The channels of a person's map.
RGB, POSITION, MATERIALS = slice(0, 3), slice(3, 6), slice(6, 5 + len(Material))
GARMENTS = slice(MATERIALS.stop, MATERIALS.stop + len(WORN))
PICTURE, SEGMENT = slice(GARMENTS.stop, -1), slice(-1, None)
# The paper's seven parts: background, head, torso, upper arms, lower arms and hands, upper legs, lower legs and feet.
SEGMENTS = 7
SEGMENT_OF_PART = np.array([0, 2, 4, 4, 6, 6, 5, 5, 6, 6, 3, 3, 4, 4, 1], np.uint8)[list(COARSE_OF_PART)]


@dataclass(frozen=True, eq=False)
class CutOut:
    crop: Crop  # within the picture that it was cut from
    # (128, 64, C) RGB from -1 to 1, rest position, materials and garments, each times the pixel's coverage; then what
    # the paper's preset reads instead: the whole picture, and the seven parts as one number.
    channels: Floats


@cache
def query_map() -> Floats:
    """(size, size, 7): each texel's position and normal on the mean body, and whether it is on the skirt."""
    positions, normals = mean_maps(TEXTURE_SIZE)
    return np.dstack([positions - BODY_CENTRE, normals, texels(TEXTURE_SIZE).on_skirt]).astype(np.float32)


def one_hot_garments(garment: Ints) -> Floats:
    """(..., 5): 1 for whichever of WORN it is, and all 0 for skin, hair and the rest."""
    return np.eye(len(Garment), dtype=np.float32)[:, WORN].take(garment, axis=0)


def cut_out_person(photo: Bytes, dense: DensePose) -> CutOut:
    # Pixels at the mask's edge are part background, so only the surest count.
    material = dense.material * (dense.visibility > min(0.85, 0.9 * dense.visibility.max()))
    garment = cv2.resize(dense.labels, material.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    picture = dense.crop.cut(photo, LABEL_CELLS)
    return cut_out(picture, material, garment, dense.body_part, rest_positions(dense.part, dense.uv))


def cut_out(picture: Bytes, material: Ints, garment: Ints, part: Ints, positions: Floats) -> CutOut:
    """From maps of one size, with `Body.part`. The compact preset's channels are zero off the person."""
    visible = (material > 0).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(visible)
    crop = Crop.around(np.array([left, top, max(width, 8), max(height, 8)], float), (INPUT_GRID,), 1.04)
    one_hot = np.eye(len(Material), dtype=np.float32)[:, 1:].take(material, axis=0)
    covered = visible[..., None].astype(np.float32)
    colours = picture * np.float32(2 / 255) - 1
    layers = (
        colours * covered,
        (positions - BODY_CENTRE) * covered,
        *np.dsplit(one_hot, 2),
        *np.dsplit(one_hot_garments(garment * visible), [3]),
        np.dstack([colours, SEGMENT_OF_PART[part] * covered[..., 0] / (SEGMENTS - 1)]),
    )
    return CutOut(
        crop,
        np.dstack(
            [crop.cut(np.ascontiguousarray(layer), INPUT_CELLS, (0, 0, 0), cv2.INTER_LINEAR) for layer in layers]
        ),
    )
