"""Carrying pictures between the body's own layout and the dressed atlas."""

from functools import cache

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..base.arrays import Array, Bytes, Floats, Ints
from ..body.anatomy import WORN
from ..body.model import load_body
from ..render.sampling import sample
from .layers import BODY, covered
from .panels import COARSE
from .parts import LABELS, Part
from .patterns import load_pattern
from .texels import BODY_SCALE, Atlas, all_faces, full_layout, mean_surface, texels

_ACROSS_A_SEAM = 0.05  # of the body's layout; a triangle whose corners lie further apart there is on two islands


@cache
def query_texels() -> Floats:
    """For each coarse texel of the dressed atlas, the u and v in the body's layout of the place under it."""
    return _places_under(COARSE)


def to_dressed(picture: Array, size: int = COARSE) -> Array:
    """A picture in the body's layout, on the body and on every part over it."""
    places = query_texels() if size == COARSE else _places_under(size)
    result, corner = sample(picture, places * len(picture), cv2.INTER_NEAREST), round(BODY_SCALE * size)
    result[:corner, :corner] = cv2.resize(picture, (corner, corner), interpolation=cv2.INTER_NEAREST)
    return result


def _places_under(size: int) -> Floats:
    layout, patterns = texels(size, Atlas.DRESSED), map(load_pattern, Atlas.DRESSED.value[1:])
    corners = np.concatenate([load_body().uv, *(pattern.query[pattern.faces] for pattern in patterns)])
    torn = np.ptp(corners, axis=1).max(axis=1) > _ACROSS_A_SEAM
    torn[: len(load_body().uv)] = False
    # There a texel takes its nearest corner's place, and mixes none.
    places, on_seam = layout.spread(corners), torn[layout.face]
    shares = layout.barycentric[on_seam]
    places[on_seam] = corners[layout.face[on_seam], np.column_stack([1 - shares.sum(axis=1), shares]).argmax(axis=1)]
    return places


def outermost(parts: tuple[Part, ...], size: int) -> Bytes:
    """The Garment over each texel of the body's layout, or NONE. Only cloth and shoes count."""
    layout, count = texels(size), load_body().vertex_count
    garments = np.zeros((size, size), np.uint8)
    for part in (each for each in parts if LABELS.get(each.name) in WORN):
        inside = np.full(len(mean_surface()[0]), -1, np.float32)
        inside[:count] = covered(BODY, part)[0]
        if part.pattern.hanging.any():
            inside[count:] = part.inside()[_over_the_skirt(part.name)]
        garments[layout.spread(inside[all_faces(), None])[..., 0] > 0] = LABELS[part.name]
    return garments


@cache
def _over_the_skirt(name: str) -> Ints:
    return load_pattern(name).tree.query(mean_surface()[0][load_body().vertex_count :])[1]


def to_body(texture: Bytes, parts: tuple[Part, ...], size: int) -> Bytes:
    """What is worn outermost, printed on the body in its own layout. With no parts, the texture has that layout."""
    if not parts:
        return cv2.resize(texture, (size, size), interpolation=cv2.INTER_AREA)
    body, corners = load_body(), mean_surface()[0][all_faces()]
    uv, on_body = full_layout() * BODY_SCALE, np.arange(len(corners)) < len(body.faces)
    for part in (each for each in parts if each.name != "glasses"):
        pattern = part.pattern
        over = ~on_body & bool((part.inside() * pattern.hanging > 0.03).any())
        over[on_body] = covered(BODY, part)[0][body.faces].mean(axis=1) > 0
        triangles = pattern.points[pattern.faces]
        nearest = KDTree(triangles.mean(axis=1)).query(corners[over].mean(axis=1))[1]
        over[np.flatnonzero(over)[~(keep := part.inside()[pattern.faces[nearest, 0]] > -0.02)]] = False
        first, nearest = triangles[nearest[keep], :1], nearest[keep]
        shares = (corners[over] - first) @ np.linalg.pinv(triangles[nearest, 1:] - first)
        uv[over] = pattern.uv[nearest, :1] + shares @ (pattern.uv[nearest, 1:] - pattern.uv[nearest, :1])
    return sample(texture, texels(size).spread(uv * len(texture)))
