"""An avatar's own picture with true labels, for testing the fit without the networks."""

from dataclasses import replace

import cv2
import numpy as np

from manikin import core
from manikin.core.avatar.observation import GarmentMaps
from manikin.core.body.anatomy import Garment
from manikin.core.outfit.parts import LABELS
from manikin.core.pictures.drawing import draw
from manikin.core.render.crop import GARMENT_CELLS
from manikin.core.render.raster import Raster


def owners(surface, camera):
    """The name of what each pixel shows."""
    names = np.repeat(list(surface.parts), [each.stop - each.start for each in surface.parts.values()])
    return np.append(names, "")[Raster(camera.size).draw(camera.project(surface.vertices), surface.faces).face]


def observed(avatar):
    """The avatar's own picture, with true labels."""
    surface, first = core.surface_of(avatar.figure), avatar.observations[0]
    names = owners(surface, first.dense_pose.crop.camera(first.camera, GARMENT_CELLS))
    labels = np.select([names == name for name in ("body", *LABELS)], [Garment.SKIN, *LABELS.values()]).astype("u1")
    shown = cv2.resize((labels > 0).astype(np.float32), first.dense_pose.part.shape[::-1])
    maps = GarmentMaps(labels, np.zeros((*labels.shape, 3), np.float32), np.zeros(labels.shape, np.float32))
    dense = replace(first.dense_pose, visibility=shown, part=(shown > 0.5).view(np.uint8), garments=maps)
    photo, keypoints = draw(surface, avatar.texture, first.camera)[..., :3].copy(), first.keypoints
    return replace(first, photo=photo, dense_pose=dense, keypoints=replace(keypoints, close_ups={}))
