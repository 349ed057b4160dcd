"""Carrying the pattern of cloth and hair round to where the camera did not see.

Texformer gives those places their colour, but at 128 texels a side it cannot draw a check or a print. So the surface
is covered in overlapping patches, and each borrows the fine detail of an ordinary piece of the photo of its colour.
Lapels, buttons and logos are not ordinary, and stay at the front.
"""

from dataclasses import dataclass
from functools import cache, partial
from itertools import takewhile

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..arrays import Bytes, Floats, Ints, compiled, farthest_points, smoothstep, unit
from ..avatar.sighting import Sighting
from ..body import anatomy
from ..body.anatomy import Material
from ..body.charts import rest_positions
from ..body.limbs import ARM, rest_segments
from ..body.model import load_body
from ..body.texels import mean_maps, texels
from ..crop import LABEL_CELLS
from ..processes import both
from ..render.sampling import sample

_SPACING, _REACH = 0.065, 0.05  # metres between patches, and round a source that must be all one material
_INDEX_SIZE = 256
_MOST_CELLS = 40  # a token; more would show no more in the texture
_COLOUR_TOLERANCE = 28.0  # of 255
_HEIGHT_TOLERANCE = 0.12  # metres; a source at the patch's own height keeps stripes level
_FARTHEST = 0.35  # metres up or down; further off it is another garment
_FINE, _BOLD = 0.008, (25, 60)  # metres; and the contrasts between which a pattern becomes bold
_STEEPEST = 700  # levels a metre
_ORDINARY = 0.35  # the quantile of contrast, among sources of a colour, that is wanted


@dataclass(frozen=True, eq=False)
class _Patches:
    centres: Floats  # (P, 3) on the mean surface
    axes: Floats  # (P, 2, 3) to the right and downwards, as seen from outside
    texel: Floats  # (P, 2) u, v
    nearest: Ints  # (size, size, 3) the patches that reach each texel


def weave(base: Bytes, materials: Bytes, wanted: Bytes, sighting: Sighting, pixels_per_metre: float) -> Bytes:
    """The texture `base` with detail added, as strongly as `wanted` says."""
    dense, patches = sighting.dense_pose, _patches()
    cells = int(np.clip(dense.crop.token, LABEL_CELLS, _MOST_CELLS))
    picture = dense.crop.cut(sighting.photo, cells).astype(np.float32)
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
    most = cv2.resize(usual * (1.3 + 1.2 * smoothstep(6, 20, usual)), picture.shape[1::-1])[..., None]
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
    higher = rest_positions(dense.part[y, x], dense.uv[y, x])[:, 1] - patches.centres[:, 1:2]
    unlike += 99 * (abs(higher) > _FARTHEST)
    order = np.argsort(contrast[y, x])
    likeness = np.exp(-(unlike[:, order] ** 2 - unlike.min(axis=1, keepdims=True) ** 2) / 4).cumsum(axis=1)
    ordinary = contrast[y, x][order][(likeness < _ORDINARY * likeness[:, -1:]).sum(axis=1)]
    cost = unlike + 4 * abs(np.log(contrast[y, x] / ordinary[:, None])) + np.minimum(abs(higher) / _HEIGHT_TOLERANCE, 2)
    source = (cost + np.random.default_rng(0).uniform(0, 0.3, cost.shape)).argmin(axis=1)
    strength = smoothstep(3.5, 2, unlike[np.arange(len(source)), source])

    woven, zoom = base.copy(), cells / LABEL_CELLS
    places = (np.column_stack([x, y])[source] + 0.5) * zoom
    maps = (mean_maps(len(base))[0], patches.nearest, patches.centres, patches.axes * scale * zoom)
    both(*(partial(_add_patches, half, woven, wanted, *maps, places, colours, strength, detail) for half in (0, 1)))
    return woven


def _blurred(values: Floats, pixels_per_metre: float) -> Floats:
    return cv2.GaussianBlur(values, (0, 0), min(0.7 * _REACH * pixels_per_metre, 12))


@cache
def _patches() -> _Patches:
    layout, (points, normals) = texels(_INDEX_SIZE), mean_maps(_INDEX_SIZE)
    candidates = np.flatnonzero(layout.on_island)[::3]
    # The skirt lies over the legs, so it is moved aside while neighbours are found.
    apart = (points + 9 * layout.on_skirt[..., None]).reshape(-1, 3)
    spaced = takewhile(lambda point: point[1] > 0.8 * _SPACING, farthest_points(apart[candidates]))
    chosen = candidates[[index for index, _ in spaced]]
    centres, outward = points.reshape(-1, 3)[chosen], normals.reshape(-1, 3)[chosen]
    on_arm = np.isin(load_body().part.take(layout.face.ravel()[chosen], mode="clip"), anatomy.ARMS) & (
        abs(centres[:, 0]) > 0.2
    )
    along_arm = sum(rest_segments(ARM, "L")) * np.where(centres[:, :1] > 0, 1, (-1, 1, 1))
    right = unit(
        np.cross(outward, np.where((on_arm & ~layout.on_skirt.ravel()[chosen])[:, None], along_arm, (0, -1, 0)))
    )
    row, column = np.divmod(chosen, _INDEX_SIZE)
    return _Patches(
        centres=centres,
        axes=np.stack([right, np.cross(right, outward)], axis=1),
        texel=(np.column_stack([column, row]) + 0.5) / _INDEX_SIZE,
        nearest=KDTree(apart[chosen]).query(apart, 3)[1].reshape(_INDEX_SIZE, _INDEX_SIZE, 3),
    )


@compiled
def _add_patches(
    half: int, texture: Bytes, wanted: Bytes, points: Floats, nearest: Ints, centres: Floats, axes: Floats,
    places: Floats, colours: Floats, strength: Floats, detail: Floats,
) -> None:  # fmt: skip
    step, (height, width) = len(texture) // len(nearest), detail.shape[:2]
    total = np.zeros(3)
    for row in range(half, len(texture), 2):
        for column in range(len(texture)):
            if not wanted[row, column]:
                continue
            total[:], squares = 0, 1e-30
            for patch in nearest[row // step, column // step]:
                x, y, distance, unlike = places[patch, 0] - 0.5, places[patch, 1] - 0.5, 1e-5, 0.0
                for k in range(3):
                    offset = points[row, column, k] - centres[patch, k]
                    x, y, distance = (
                        x + offset * axes[patch, 0, k],
                        y + offset * axes[patch, 1, k],
                        distance + offset**2,
                    )
                    unlike += (texture[row, column, k] - colours[patch, k]) ** 2
                weight = (1e-3 / distance) ** 3
                squares += weight**2
                if strength[patch] == 0 or not (0 <= x < width - 1 and 0 <= y < height - 1):
                    continue
                weight *= strength[patch] / (1 + (unlike / 3600) ** 2)  # a sleeve's pattern stops at the skin
                i, j = int(x), int(y)
                for k in range(3):
                    upper = detail[j, i, k] + (x - i) * (detail[j, i + 1, k] - detail[j, i, k])
                    lower = detail[j + 1, i, k] + (x - i) * (detail[j + 1, i + 1, k] - detail[j + 1, i, k])
                    total[k] += weight * (upper + (y - j) * (lower - upper))
            for k in range(3):
                # Dividing by the root of the squares keeps the contrast where patches overlap.
                added = total[k] / np.sqrt(squares) * wanted[row, column] / 255
                texture[row, column, k] = min(max(texture[row, column, k] + added + 0.5, 0), 255)
