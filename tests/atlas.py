"""Places in a dressed avatar's texture, and photos of one that was painted there."""

from functools import cache

import cv2
import numpy as np

from manikin import core
from manikin.core.outfit.panels import panels_of
from manikin.core.outfit.texels import Atlas, mean_maps, texels
from manikin.core.pictures.drawing import draw
from manikin.core.render.orbit import Orbit
from manikin.core.render.raster import Raster

SIZE = 1024  # of all the maps here
LAYOUT, (POINTS, NORMALS) = texels(SIZE, Atlas.DRESSED), mean_maps(SIZE, Atlas.DRESSED)
X, Y, Z = np.moveaxis(POINTS, -1, 0)


def mapped(picture):
    return cv2.resize(picture, (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def shown(avatar):
    """The texels of faces that are neither cut away nor hidden under another layer."""
    return Raster.of_layout(core.surface_of(avatar.figure).uv, SIZE).face >= 0


@cache
def owned_by(name):
    return LAYOUT.owner == Atlas.DRESSED.value.index(name)


def sleeves_of(name):
    inside = np.zeros((SIZE, SIZE), bool)
    for panel in panels_of(name):
        inside[panel.window(SIZE)] = panel.sleeve
    return inside


def texel_near(point, owner):
    """The u and v at which the body or a part comes nearest to a point on the mean body."""
    places = np.argwhere(owned_by(owner) & LAYOUT.on_island)
    return (places[np.linalg.norm(POINTS[tuple(places.T)] - point, axis=1).argmin(), ::-1] + 0.5) / SIZE


def photograph(figure, texture, yaw=0, shading=0.5):
    surface = core.surface_of(figure)
    drawn = draw(surface, texture, Orbit.framing(surface.vertices, 2 / 3, yaw).camera((600, 900)), shading)
    return np.where(drawn[..., 3:] > 0, drawn[..., :3], np.uint8([170, 185, 200]))
