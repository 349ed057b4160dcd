"""Enlarging Texformer's small texture, and keeping UV seams from showing."""

from functools import cache

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, Ints
from ..body import anatomy
from ..body.model import load_body
from ..networks.texformer_inputs import TEXTURE_SIZE
from ..outfit.texels import Atlas, all_faces, face_owners, full_layout, texels
from ..render.sampling import nearest_known, sample

_MIDDLE = 4 * TEXTURE_SIZE  # fine enough that no two islands share a texel
_BLEED = np.ones((5, 5), np.uint8)


def enlarge(colours: Floats) -> Bytes:
    """(128, 128, 3) from 0 to 1, as (512, 512, 3) bytes."""
    sources, places = _islands_apart()
    large = sample(colours.reshape(-1, 3).take(sources, axis=0), places)
    # The two sides of a seam are predicted apart, so each corner is pulled to its vertex's mean colour.
    faces = all_faces()
    corners = sample(large, full_layout().reshape(-1, 2) * _MIDDLE)
    totals = np.column_stack([np.bincount(faces.ravel(), channel) for channel in corners.T])
    means = totals / np.maximum(np.bincount(faces.ravel()), 1)[:, None]
    large += texels(_MIDDLE).spread(means[faces] - corners.reshape(-1, 3, 3))
    return cv2.convertScaleAbs(np.maximum(large, 0), alpha=255)


def close_seams(texture: Bytes, atlas: Atlas = Atlas.BODY, name: str = "body") -> Bytes:
    """In place: the texels on the two sides of each seam of the body or a part, and their padding, get one colour."""
    edge, across = _seams(len(texture), atlas, name)
    flat = texture.reshape(-1, 3)
    flat[edge] = (flat[edge] + sample(texture, across).astype(np.uint16) + 1) // 2
    return texture


@cache
def _seams(size: int, atlas: Atlas, name: str) -> tuple[Ints, Floats]:
    """The texels that filtering reads at a seam, and the same places as the seam's other side has them."""
    own = face_owners(atlas) == atlas.value.index(name)
    faces, uv = all_faces(atlas)[own], full_layout(atlas)[own] * size
    starts, ends = faces.ravel().astype(np.int64), np.roll(faces, -1, axis=1).ravel().astype(np.int64)
    first, last = uv.reshape(-1, 2), np.roll(uv, -1, axis=1).reshape(-1, 2)
    keys, order = starts << 32 | ends, np.argsort(starts << 32 | ends)
    twin = order[np.searchsorted(keys, ends << 32 | starts, sorter=order).clip(0, len(keys) - 1)]
    cut = (keys[twin] == (ends << 32 | starts)) & (abs(first - last[twin]) + abs(last - first[twin]) > 0.5).any(axis=1)
    counts = np.ceil(2 * abs(last - first)[cut].max(axis=1, initial=0)).astype(int) + 1  # two to a texel
    edges, own = np.flatnonzero(cut).repeat(counts), counts.repeat(counts)
    shares = ((np.arange(len(edges)) - (counts.cumsum() - counts).repeat(counts)) / (own - 1).clip(1))[:, None]
    here, there = (
        a + shares * (b - a) for a, b in ((first[edges], last[edges]), (last[twin[edges]], first[twin[edges]]))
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
    places[..., 1] += TEXTURE_SIZE * group
    return sources, places.astype(np.float32)
