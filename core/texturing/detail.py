"""The finished atlas: the body's texture in its corner, and each part's in its panels."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import cv2

from ..avatar.figure import Figure
from ..avatar.observation import Observation
from ..base.arrays import Bytes, Floats
from ..base.processes import on_two_threads
from ..outfit.panels import COARSE
from ..outfit.parts import ON_HEAD
from ..outfit.texels import BODY_SCALE
from .features import texture_features
from .garments import texture_part
from .harmony import harmonise
from .headwear import texture_on_head
from .maps import Maps
from .rims import wipe_rims
from .skin import texture_body
from .visibility import Sight

_SHARP = 290  # pixels a metre, from which a photo shows more than an atlas of 1024 holds


def add_detail(
    inferred: Floats, materials: Bytes, views: Sequence[tuple[Figure, Observation]], size: int | None
) -> Maps:
    """Each photo has a figure fitted to it. With no `size`, the atlas is as large as the photos can fill."""
    if size is None:
        sharpest = max(each.camera.focal / float(each.camera.project(figure.position)[2]) for figure, each in views)
        size = 2048 if sharpest > _SHARP else 1024
    sights, corner = on_two_threads(lambda view: Sight(view[0], view[1], size), views), round(BODY_SCALE * size)
    harmonise(sights)
    maps = Maps.blank(size)

    with ThreadPoolExecutor(2) as pool:  # each fills panels of its own
        body = pool.submit(texture_body, inferred, materials, sights, corner)
        parts = sights[0].figure.parts
        fills = [texture_on_head if part.name in ON_HEAD else texture_part for part in parts]
        list(pool.map(lambda fill, part: fill(part, sights, inferred, maps), fills, parts))
    texture, observed, shade = body.result()
    maps.texture[:corner, :corner], maps.observed[:corner, :corner] = texture, observed
    window = slice(round(BODY_SCALE * COARSE))
    maps.set_light((window, window), cv2.resize(shade, (window.stop, window.stop), interpolation=cv2.INTER_AREA))
    if any(part.name == "glasses" for part in parts):
        wipe_rims(maps.texture[:corner, :corner], sights)
    texture_features(sights, maps)
    return maps
