"""Wiping the rims of glasses from the face's texture, since they are a mesh of their own."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, smoothstep
from ..body.model import load_body
from ..outfit.head.glasses import EYE_LEVEL
from ..outfit.head.opacity import LENSES
from ..outfit.texels import mean_maps, texels
from ..render.raster import Raster
from ..render.sampling import sample
from .visibility import Sight

_SIZE = 256  # texels a side of the body's layout, at which the rims are found
_SIDE, _CELL = 96, 0.0025  # the frame as a photo shows it: pixels a side, and the metres of one
_DOUBT = 5  # of those pixels, over which the fitted frame may miss the true one
_WIDEST = 0.017  # of the body's layout: a darker line that is narrower than this is a rim


def wipe_rims(texture: Bytes, sights: Sequence[Sight]) -> None:
    """In place, on the body's own texture. Dark lines that lie behind the frame take the colour beside them."""
    window, spared = _round_the_eyes()
    behind = np.max([_behind_frame(sight, window) for sight in sights], axis=0) * (1 - spared)
    own = texture[
        tuple(slice(each.start * len(texture) // _SIZE, each.stop * len(texture) // _SIZE) for each in window)
    ]
    side = 2 * round(_WIDEST * len(texture) / 2) + 1
    closed = cv2.morphologyEx(own, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    weight = cv2.resize(behind.astype(np.float32), own.shape[1::-1])
    own[:] = cv2.blendLinear(cv2.blur(closed, (side // 2, side // 2)), own, weight, 1 - weight)


def _behind_frame(sight: Sight, window: tuple[slice, ...]) -> Floats:
    body, glasses, camera = load_body(), sight.patterns["glasses"].vertices, sight.observation.camera
    x, y, depth = camera.project(glasses.mean(axis=0))
    zoom = depth / (_CELL * camera.focal)
    camera = camera.window(np.array([x, y]) - _SIDE / 2 / zoom, zoom, (_SIDE, _SIDE))
    pattern = next(part.pattern for part in sight.figure.parts if part.name == "glasses")
    frame = pattern.faces[pattern.panel != LENSES]
    drawn = (Raster(camera.size).draw(camera.project(glasses), frame).face >= 0).view(np.uint8)
    drawn[tuple(camera.project(glasses[np.unique(frame)])[:, 1::-1].astype(int).clip(0, _SIDE - 1).T)] = 1
    near = cv2.blur(cv2.dilate(drawn, np.ones((_DOUBT, _DOUBT), np.uint8)).astype(np.float32), (2, 2))
    corners = camera.project(sight.surface.vertices[: body.vertex_count])[:, :2]
    layout = texels(_SIZE)
    return sample(near, corners[body.faces[layout.face[window].clip(max=len(body.faces) - 1), 0]])


@cache
def _round_the_eyes() -> tuple[tuple[slice, ...], Floats]:
    """The window of the layout that glasses may cover, and over it 1 on the lids and brows and off the face."""
    x, y, z = abs(mean_maps(_SIZE)[0]).transpose(2, 0, 1)
    face = (abs(y - EYE_LEVEL + 0.01) < 0.04) & (z > 0.07) & (x < 0.085) & (mean_maps(_SIZE)[1][..., 2] > -0.2)
    count, islands = cv2.connectedComponents((face & texels(_SIZE).on_island).view(np.uint8))
    face = islands == np.bincount(islands.ravel(), minlength=count)[1:].argmax() + 1
    left, top, width, height = cv2.boundingRect(face.view(np.uint8))
    lids = smoothstep(1.2, 0.8, np.hypot((x - 0.031) / 0.017, (y - EYE_LEVEL) / 0.008))
    brows = 0.6 * smoothstep(0.012, 0.017, y - EYE_LEVEL) * (x > 0.012)
    window = slice(top, top + height), slice(left, left + width)
    return window, np.maximum(np.maximum(lids, brows), ~face)[window]
