"""Carrying the pattern of cloth and hair round to where the camera did not see.

Texformer gives those places their colour, but at 128 texels a side it cannot draw a check or a print. So the surface
is covered in overlapping patches, and each borrows the fine detail of an ordinary piece of the photo of its colour.
Lapels, buttons and logos are not ordinary, and stay at the front.
"""

from functools import partial

import cv2
import numpy as np

from ..avatar.coverage import seen_down_to
from ..avatar.observation import Keypoints, Observation
from ..base.arrays import Bytes, Floats, smoothstep, unit
from ..base.processes import in_parallel
from ..body import anatomy
from ..body.anatomy import Material
from ..body.charts import rest_positions
from ..outfit.texels import mean_maps
from ..render.crop import LABEL_CELLS
from ..render.sampling import sample
from .patches import add_patches, choose_sources, load_patches

_REACH = 0.05  # metres round a source that must be all one material
_MOST_CELLS = 40  # a token; more would show no more in the texture
_COLOUR_TOLERANCE = 28.0  # of 255
_HEIGHT_TOLERANCE = 0.12  # metres; a source at the patch's own height keeps stripes level
_FARTHEST = 0.35  # metres up or down; further off it is another garment
_FINE, _BOLD = 0.008, (25, 60)  # metres; and the contrasts between which a pattern becomes bold
_STRAND = 11  # levels of 255; what stands out more in hair is a clip, a badge or sunglasses
_STEEPEST = 700  # levels a metre
_ORDINARY = 0.35  # the quantile of contrast, among sources of a colour, that is wanted
# By coarse part, the keypoints at its upper and its lower end.
_ENDS = {
    **{1: ([5, 6], [11, 12]), 6: ([12], [14]), 7: ([11], [13]), 8: ([14], [16]), 9: ([13], [15])},
    **{10: ([5], [7]), 11: ([6], [8]), 12: ([7], [9]), 13: ([8], [10])},
}


def quilt(base: Bytes, materials: Bytes, wanted: Bytes, observation: Observation, pixels_per_metre: float) -> Bytes:
    """The texture `base` with detail added, as strongly as `wanted` says."""
    dense, patches = observation.dense_pose, load_patches()
    cells = int(np.clip(dense.crop.token, LABEL_CELLS, _MOST_CELLS))
    picture = dense.crop.cut(observation.photo, cells).astype(np.float32)
    scale = pixels_per_metre * LABEL_CELLS / dense.crop.token  # label pixels a metre
    # Skirts, tops and trousers are often one garment, and are told apart by colour anyway.
    kinds = np.array(
        [0 if m in (Material.NONE, Material.SKIN, Material.SHOE) else 1 + (m == Material.HAIR) for m in Material]
    )
    kind = kinds[dense.visible_material].astype(np.uint8)
    small = cv2.resize(picture, kind.shape[::-1], interpolation=cv2.INTER_AREA)

    room, mean = np.zeros(kind.shape, np.float32), np.zeros_like(small)
    for number in (1, 2):
        own = (kind == number).astype(np.float32)
        room += cv2.distanceTransform(own.astype(np.uint8), cv2.DIST_L2, 3)
        mean += own[..., None] * _blurred(small * own[..., None], scale) / (_blurred(own, scale)[..., None] + 1e-6)
    usable = cv2.resize(smoothstep(1, 2.5, room), picture.shape[1::-1])
    detail = (picture - cv2.resize(mean, picture.shape[1::-1])) * usable[..., None]
    contrast = (
        np.sqrt(
            _blurred(
                cv2.resize(np.einsum("yxc,yxc->yx", detail, detail), kind.shape[::-1], interpolation=cv2.INTER_AREA),
                scale,
            )
        )
        + 2
    )

    # Faint, broad detail is folds and their shadows, which would repeat as blotches; a bold print is kept whole.
    broad = cv2.GaussianBlur(detail, (0, 0), min(_FINE * scale * cells / LABEL_CELLS, 8))
    bold = cv2.resize(smoothstep(*_BOLD, contrast), picture.shape[1::-1])[..., None]
    detail = (0.7 + 0.2 * bold) * (detail - broad) + (0.15 + 0.7 * bold) * broad

    # A pattern is everywhere and a crease is not, so the detail is cut to a little over its usual size nearby.
    size = cv2.resize(
        np.log1p(cv2.transform(abs(detail), np.full((1, 3), 1 / 3))), kind.shape[::-1], interpolation=cv2.INTER_AREA
    )
    usual = np.expm1(_blurred(size * (room > 2), scale) / (_blurred((room > 2).astype(np.float32), scale) + 1e-6))
    limit = usual * (1.3 + 1.2 * smoothstep(6, 20, usual))
    most = cv2.resize(np.where(kind == 2, np.minimum(limit, _STRAND), limit), picture.shape[1::-1])[..., None]
    detail = detail.clip(-most, most)

    # The edge between two colours is no pattern.
    step = cv2.morphologyEx(mean.mean(axis=2), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) * scale / 2
    y, x = np.nonzero((room > np.where(kind == 2, 0.4, 0.85) * _REACH * scale) & (step < _STEEPEST))
    if not len(x):
        return base
    y, x = (values[:: len(values) // 700 + 1] for values in (y, x))
    colours = sample(cv2.blur(base, (len(base) // 64,) * 2), patches.texel * len(base)).astype(np.float32)
    patch_kind = kinds[sample(materials, patches.texel * len(materials), cv2.INTER_NEAREST)]
    unlike = np.linalg.norm(colours[:, None] - mean[y, x], axis=2) / _COLOUR_TOLERANCE + 99 * (
        patch_kind[:, None] != kind[y, x]
    )
    heights = np.maximum(patches.centres[:, 1:2], seen_down_to(dense))  # trousers that are cut off go on to the ankle
    higher = rest_positions(dense.part[y, x], dense.uv[y, x])[:, 1] - heights
    unlike += 99 * (abs(higher) > _FARTHEST)
    order = np.argsort(contrast[y, x])
    likeness = np.exp(-(unlike[:, order] ** 2 - unlike.min(axis=1, keepdims=True) ** 2) / 4).cumsum(axis=1)
    ordinary = contrast[y, x][order][(likeness < _ORDINARY * likeness[:, -1:]).sum(axis=1)]
    cost = unlike + 4 * abs(np.log(contrast[y, x] / ordinary[:, None])) + np.minimum(abs(higher) / _HEIGHT_TOLERANCE, 2)
    cost += np.random.default_rng(0).uniform(0, 0.3, cost.shape)

    zoom, down = cells / LABEL_CELLS, _downwards(observation.keypoints)[dense.part[y, x]]
    places, frames = (np.column_stack([x, y]) + 0.5) * zoom, np.dstack([down[:, ::-1] * (1, -1), down]) * scale * zoom
    source = choose_sources(cost, places, frames, detail)
    strength = smoothstep(3.5, 2, unlike[np.arange(len(source)), source])
    woven = base.copy()
    maps = (mean_maps(len(base))[0], patches.nearest, patches.centres, frames[source] @ patches.axes, places[source])
    in_parallel(*(partial(add_patches, half, woven, wanted, *maps, colours, strength, detail) for half in (0, 1)))
    return woven


def _blurred(values: Floats, pixels_per_metre: float) -> Floats:
    return cv2.GaussianBlur(values, (0, 0), min(0.7 * _REACH * pixels_per_metre, 12))


def _downwards(keypoints: Keypoints) -> Floats:
    """For each part, the way (x, y) that it hangs in the photo. Stripes lean with the trunk or limb that wears them."""
    directions = np.tile([0.0, 1.0], (len(anatomy.PARTS), 1))
    for part, (upper, lower) in _ENDS.items():
        along = np.mean(keypoints.points[lower] - keypoints.points[upper], axis=0)
        if (keypoints.in_frame[upper + lower] > 0.5).all() and along.any():
            directions[np.equal(anatomy.COARSE_OF_PART, part)] = unit(along)
    return directions
