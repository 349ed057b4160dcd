"""The garment network's maps as pictures."""

import numpy as np

from ..avatar.observation import GarmentMaps
from ..base.arrays import Bytes, to_bytes
from ..body.anatomy import Garment

GARMENT_COLOURS = np.array(
    [
        {
            Garment.NONE: (0, 0, 0),
            Garment.SKIN: (240, 190, 150),
            Garment.HAIR: (120, 70, 20),
            Garment.TOP: (230, 60, 50),
            Garment.OUTER: (40, 170, 110),
            Garment.TROUSERS: (50, 90, 240),
            Garment.SKIRT: (200, 90, 220),
            Garment.SHOES: (250, 230, 40),
            Garment.HAT: (40, 220, 230),
            Garment.GLASSES: (255, 255, 255),
        }[garment]
        for garment in Garment
    ],
    np.uint8,
)


def garment_pictures(maps: GarmentMaps) -> dict[str, Bytes]:
    """RGB by heading, black off the person."""
    person = maps.label[..., None] > 0
    return {
        "Garments": GARMENT_COLOURS[maps.label],
        "Normals": to_bytes(maps.normal / 2 + 0.5) * person,
        "Shading": to_bytes(np.exp(maps.shading) / 2)[..., None].repeat(3, axis=2) * person,
    }
