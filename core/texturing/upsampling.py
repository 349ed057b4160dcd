"""Enlarging Texformer's small texture, and keeping UV seams from showing."""

from functools import cache

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, Ints, to_bytes
from ..body import anatomy
from ..body.model import load_body
from ..networks.texformer_inputs import TEXTURE_SIZE
from ..outfit import skirt
from ..outfit.texels import all_faces, full_layout, mean_maps, texels
from ..render.sampling import nearest_known, sample

_MIDDLE = 4 * TEXTURE_SIZE  # fine enough that no two islands share a texel
_BLUR = 7  # of those texels, to each side of an edge
_KINDS = np.array([0, 0, 1, 1, 2, 1, 3], np.uint8)  # by Material: skin, whatever is worn above, trousers, shoes
_SHARPENED = np.isin(range(len(anatomy.PARTS)), anatomy.TORSO + anatomy.ARMS + anatomy.LEGS + anatomy.FEET)
_BLEED = np.ones((5, 5), np.uint8)


def enlarge(colours: Floats, materials: Bytes, size: int) -> Bytes:
    """(128, 128, 3) from 0 to 1, as (size, size, 3) bytes."""
    sources, places = _islands_apart()
    large = sample(colours.reshape(-1, 3).take(sources, axis=0), places, cv2.INTER_CUBIC)
    large = _sharpened(large, materials)
    # The two sides of a seam are predicted apart, so each corner is pulled to its vertex's mean colour.
    faces = all_faces()
    corners = sample(large, full_layout().reshape(-1, 2) * _MIDDLE)
    totals = np.column_stack([np.bincount(faces.ravel(), channel) for channel in corners.T])
    means = totals / np.maximum(np.bincount(faces.ravel()), 1)[:, None]
    large += texels(_MIDDLE).spread(means[faces] - corners.reshape(-1, 3, 3))
    return cv2.resize(to_bytes(large), (size, size))


def _sharpened(colours: Floats, materials: Bytes) -> Floats:
    """Where a sleeve, a hem or a shoe ends, each side takes the colour from beyond Texformer's blur."""
    size, layout = colours.shape[:2], texels(_MIDDLE)
    # Each material's outline is smoothed on its own, so that no stairs show.
    smooth = cv2.resize(cv2.GaussianBlur(np.eye(4, dtype=np.float32)[_KINDS[materials]], (0, 0), 1.5), size)
    kind = smooth.argmax(axis=2).astype(np.uint8)
    edge = (cv2.morphologyEx(kind, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0) & layout.on_island
    nearest = nearest_known(layout.on_island & (cv2.distanceTransform((~edge).view(np.uint8), cv2.DIST_L2, 3) > _BLUR))
    points = mean_maps(_MIDDLE)[0]
    close = abs(points.reshape(-1, 3).take(nearest, axis=0) - points) @ np.ones(3, np.float32) < 0.12
    moved = close & (kind.take(nearest) == kind) & _SHARPENED[layout.part]
    sharp = colours.copy()
    sharp[moved] = colours.reshape(-1, 3)[nearest[moved]]
    return cv2.blur(sharp, (3, 3))


def close_seams(texture: Bytes) -> Bytes:
    """The texels on the two sides of each seam, and the padding beyond them, drawn to one colour."""
    edge, across = _seams(len(texture))
    flat = texture.reshape(-1, 3)
    flat[edge] = (flat[edge] + sample(texture, across).astype(np.uint16) + 1) // 2
    return texture


@cache
def _seams(size: int) -> tuple[Ints, Floats]:
    """The texels that filtering reads at a seam, and the same places as the seam's other side has them."""
    faces, uv = all_faces(), full_layout() * size
    starts, ends = faces.ravel().astype(np.int64), np.roll(faces, -1, axis=1).ravel().astype(np.int64)
    first, last = uv.reshape(-1, 2), np.roll(uv, -1, axis=1).reshape(-1, 2)
    keys, order = starts << 32 | ends, np.argsort(starts << 32 | ends)
    twin = order[np.searchsorted(keys, ends << 32 | starts, sorter=order).clip(0, len(keys) - 1)]
    cut = (keys[twin] == (ends << 32 | starts)) & (abs(first - last[twin]) + abs(last - first[twin]) > 0.5).any(axis=1)
    shares = np.linspace(0, 1, size // 24)[:, None, None]
    here, there = (
        (a + shares * (b - a)).reshape(-1, 2) for a, b in ((first[cut], last[cut]), (last[twin[cut]], first[twin[cut]]))
    )
    columns, rows = (
        (here[:, None] + [(-0.5, -0.5), (0.5, -0.5), (-0.5, 0.5), (0.5, 0.5)]).clip(0, size - 1).astype(int).T
    )
    edge, chosen = np.unique((rows * size + columns).T, return_index=True)
    return edge, there[chosen // 4]


@cache
def _islands_apart() -> tuple[Ints, Floats]:
    """A stack of copies of the small texture, each holding one group of islands, and where each texel reads it."""
    layout, part = texels(_MIDDLE), load_body().part
    of_face = np.select([np.isin(part, parts) for parts in (anatomy.HEAD, anatomy.HANDS, anatomy.FEET)], (1, 2, 3))
    group = np.where(layout.on_skirt, 4, of_face.take(layout.face, mode="clip"))
    blocks = group.reshape(TEXTURE_SIZE, 4, TEXTURE_SIZE, 4)
    # The network's colours also bleed for a texel or two from one island into the next.
    cores = (cv2.erode((blocks == number).all(axis=(1, 3)).astype(np.uint8), _BLEED) > 0 for number in range(5))
    sources = np.vstack([nearest_known(core) for core in cores])
    x, y = np.meshgrid(*[np.clip((np.arange(_MIDDLE) + 0.5) / 4, 1.5, TEXTURE_SIZE - 1.5)] * 2)
    places = np.dstack([x, y])
    # Through the gap of an open coat one sees its back, so the skirt's front is read from straight behind.
    front, back = np.array(skirt.ISLANDS).reshape(2, 2, 2) * TEXTURE_SIZE
    in_front = layout.on_skirt & (y < TEXTURE_SIZE / 2)
    within = ((places[in_front] - front[0]) / front[1]).clip(0, 1)
    places[in_front] = np.minimum(back[0] + back[1] * (within * (1, -1) + (0, 1)), TEXTURE_SIZE - 1.5)
    places[..., 1] += TEXTURE_SIZE * group
    return sources, places.astype(np.float32)
