"""Overlapping patches that cover the surface, each of which shows a piece of a picture."""

from dataclasses import dataclass
from functools import cache
from itertools import takewhile

import numpy as np
from scipy.spatial import KDTree

from ..base.arrays import Bytes, Floats, Ints, compiled, farthest_points, unit
from ..body import anatomy
from ..body.limbs import ARM, rest_segments
from ..body.model import load_body
from ..outfit.texels import mean_maps, texels

_SPACING = 0.065  # metres between patches
_INDEX_SIZE = 256
_NEIGHBOURS, _ALONG_BORDER = 6, np.linspace(-0.035, 0.035, 9)  # metres
_MISMATCH = 3.5  # the cost of borders that have nothing in common; more would favour creases and button bands
_FAINT = 30.0  # squared levels of 255; detail under this hardly needs to meet


@dataclass(frozen=True, eq=False)
class Patches:
    centres: Floats  # (P, 3) on the mean surface
    axes: Floats  # (P, 2, 3) to the right and downwards, as seen from outside
    texel: Floats  # (P, 2) u, v
    nearest: Ints  # (size, size, 3) the patches that reach each texel
    neighbours: Ints  # (P, N)
    borders: Floats  # (P, N, B, 3) points along the border with each
    order: Ints  # (P,) outwards from the middle of the back


@cache
def load_patches() -> Patches:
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
    tree = KDTree(apart[chosen])
    neighbours = tree.query(apart[chosen], _NEIGHBOURS + 1)[1][:, 1:]
    across = centres[neighbours] - centres[:, None]
    along = unit(np.cross(across, outward[:, None]))
    return Patches(
        centres=centres,
        axes=np.stack([right, np.cross(right, outward)], axis=1),
        texel=(np.column_stack([column, row]) + 0.5) / _INDEX_SIZE,
        nearest=tree.query(apart, 3)[1].reshape(_INDEX_SIZE, _INDEX_SIZE, 3),
        neighbours=neighbours,
        borders=(centres[:, None] + across / 2)[:, :, None] + along[:, :, None] * _ALONG_BORDER[:, None],
        order=np.linalg.norm(centres - (0, 1.2, -0.12), axis=1).argsort(),
    )


def choose_sources(cost: Floats, places: Floats, frames: Floats, detail: Floats) -> Ints:
    """Each patch's source: cheap by `cost` (P, S), and such that stripes and checks run on from its neighbours'.

    A source is a pixel of `detail` in `places` (S, 2), with `frames` (S, 2, 2) from a patch's metres to pixels.
    """
    patches = load_patches()
    own, theirs = (
        np.einsum("pnij,pnbj->pnbi", patches.axes[each], patches.borders - patches.centres[each][:, :, None])
        for each in (np.indices(patches.neighbours.shape)[0], patches.neighbours)
    )
    chosen, layout = np.full(len(cost), -1), (patches.order, patches.neighbours, np.stack([own, theirs]))
    _quilt(chosen, *layout, cost.argsort(axis=1), cost, places, frames, detail)
    return chosen


@compiled
def _quilt(
    chosen: Ints, order: Ints, neighbours: Ints, borders: Floats, ranked: Ints, cost: Floats, places: Floats,
    frames: Floats, detail: Floats,
) -> None:  # fmt: skip
    colours, (height, width) = np.zeros((2, 3)), detail.shape[:2]
    for patch in order:
        best = np.inf
        for source in ranked[patch]:
            if cost[patch, source] >= best:
                break
            missed, size = 0.0, 1e-9
            for n in range(neighbours.shape[1]):
                other = chosen[neighbours[patch, n]]
                for point in range(borders.shape[3] if other >= 0 else 0):
                    for side in range(2):
                        each = other if side else source
                        right, down = borders[side, patch, n, point, 0], borders[side, patch, n, point, 1]
                        x = int(places[each, 0] + frames[each, 0, 0] * right + frames[each, 0, 1] * down)
                        y = int(places[each, 1] + frames[each, 1, 0] * right + frames[each, 1, 1] * down)
                        for k in range(3):
                            colours[side, k] = detail[min(max(y, 0), height - 1), min(max(x, 0), width - 1), k]
                    for k in range(3):
                        missed += (colours[0, k] - colours[1, k]) ** 2
                        size += colours[0, k] ** 2 + colours[1, k] ** 2 + _FAINT
            total = cost[patch, source] + _MISMATCH * missed / size
            if total < best:
                best, chosen[patch] = total, source


@compiled
def add_patches(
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
