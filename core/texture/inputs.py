"""What Texformer is shown: the Query map of the body, and the person cut out of their picture."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ..arrays import Bytes, Floats, Ints
from ..body.anatomy import Material
from ..body.texels import mean_maps, texels
from ..crop import Crop

TEXTURE_SIZE = 128
INPUT_GRID, INPUT_CELLS = (16, 8), 8  # the paper's 128 x 64 picture
BODY_CENTRE = np.array([0, 0.9, 0.03], np.float32)
# The channels of a person's map.
RGB, POSITION, MATERIALS = slice(0, 3), slice(3, 6), slice(6, 5 + len(Material))


@dataclass(frozen=True, eq=False)
class CutOut:
    crop: Crop  # within the picture that it was cut from
    channels: Floats  # (128, 64, C) RGB from -1 to 1, rest position and materials, each times the pixel's coverage


@cache
def query_map() -> Floats:
    """(size, size, 7): each texel's position and normal on the mean body, and whether it is on the skirt."""
    positions, normals = mean_maps(TEXTURE_SIZE)
    return np.dstack([positions - BODY_CENTRE, normals, texels(TEXTURE_SIZE).on_skirt]).astype(np.float32)


def cut_out(picture: Bytes, material: Ints, positions: Floats) -> CutOut:
    """From maps of one size. Pixels off the person are zero, so no background can reach the texture."""
    visible = (material > 0).astype(np.uint8)
    left, top, width, height = cv2.boundingRect(visible)
    crop = Crop.around(np.array([left, top, max(width, 8), max(height, 8)], float), (INPUT_GRID,), 1.04)
    one_hot = np.eye(len(Material), dtype=np.float32)[:, 1:].take(material, axis=0)
    covered = visible[..., None].astype(np.float32)
    layers = (
        (picture * np.float32(2 / 255) - 1) * covered,
        (positions - BODY_CENTRE) * covered,
        *np.dsplit(one_hot, 2),
    )
    return CutOut(
        crop,
        np.dstack(
            [crop.cut(np.ascontiguousarray(layer), INPUT_CELLS, (0, 0, 0), cv2.INTER_LINEAR) for layer in layers]
        ),
    )
