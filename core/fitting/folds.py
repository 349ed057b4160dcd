"""The large folds that the photo shows, pressed into the parts. Smaller ones go into the normal map."""

from dataclasses import replace

import cv2
import numpy as np

from ..avatar.folds import fold_slopes
from ..avatar.observation import Observation
from ..avatar.surface import Surface
from ..base.arrays import smoothstep, unit
from ..outfit.dressing import Draped
from ..outfit.parts import LABELS, ON_HEAD, Part
from ..render.crop import GARMENT_CELLS
from ..render.raster import Raster
from ..render.relief import integrate
from ..render.sampling import sample

_BROADEST, _FINEST = 0.1, 0.005  # metres
_DEEPEST = 0.018  # metres


def with_folds(
    parts: tuple[Part, ...], surface: Surface, patterns: dict[str, Draped], observation: Observation
) -> tuple[Part, ...]:
    """`surface` and `patterns` are the parts as they stand. Their slopes give way to those that the network sees."""
    dense = observation.dense_pose
    if not dense.garments:
        return parts
    camera = dense.crop.camera(observation.camera, GARMENT_CELLS)
    scale = camera.focal / float(camera.project(surface.joints[0])[2])
    raster = Raster(camera.size).draw(camera.project(surface.vertices), surface.faces)
    drawn = raster.interpolate((surface.normals @ camera.rotation.T.astype(np.float32))[surface.faces])
    slopes = fold_slopes(dense, _BROADEST * scale, drawn)
    heights = cv2.GaussianBlur(integrate(slopes, _BROADEST * scale), (0, 0), min(_FINEST * scale, 8)) / scale

    def folded(part: Part) -> Part:
        if part.name in ("shoes", *ON_HEAD) or part.relief is None:
            return part
        draped = patterns[part.name]
        seen = camera.project(draped.vertices)
        facing = np.einsum("ni,ni->n", draped.outward, unit(camera.position.astype(np.float32) - draped.vertices))
        own = cv2.blur((dense.labels == LABELS[part.name]).astype(np.float32), (5, 5))
        height, labelled, front = sample(np.dstack([heights, own, raster.depth]), seen[:, :2]).T
        weight = smoothstep(0.25, 0.6, facing) * facing * labelled * smoothstep(0.04, 0.02, seen[:, 2] - front)
        return replace(part, relief=(part.relief + weight * height.clip(-_DEEPEST, _DEEPEST)).astype("f4"))

    return tuple(map(folded, parts))
