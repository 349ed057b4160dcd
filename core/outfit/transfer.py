"""Carrying pictures between the body's own layout and the dressed atlas."""

from functools import cache

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..base.arrays import Array, Bytes, Floats
from ..body.model import load_body
from ..render.sampling import sample
from .layers import BODY, covered
from .panels import COARSE
from .parts import Part
from .patterns import PART_NAMES, load_pattern
from .texels import BODY_SCALE, Atlas, all_faces, full_layout, mean_surface, texels


@cache
def query_texels() -> Floats:
    """For each coarse texel of the dressed atlas, the u and v in the body's layout of the place under it."""
    layout, nearest = texels(COARSE, Atlas.DRESSED), [load_pattern(name).query for name in PART_NAMES]
    # The body's seams cross the patterns, so a texel takes its nearest vertex's place and mixes none.
    corner = np.dstack([1 - layout.barycentric.sum(axis=2), layout.barycentric]).argmax(axis=2)
    places = np.concatenate([load_body().vertex_uv, *nearest])[all_faces(Atlas.DRESSED)[layout.face, corner]]
    return np.where(layout.owner[..., None] == 0, layout.spread(full_layout(Atlas.DRESSED)) / BODY_SCALE, places)


def to_dressed(picture: Array, size: int = COARSE) -> Array:
    """A picture in the body's layout, on the body and on every part over it."""
    result = cv2.resize(sample(picture, query_texels() * len(picture), cv2.INTER_NEAREST), (size, size))
    corner = round(BODY_SCALE * size)
    result[:corner, :corner] = cv2.resize(picture, (corner, corner), interpolation=cv2.INTER_NEAREST)
    return result


def to_body(texture: Bytes, parts: tuple[Part, ...], size: int) -> Bytes:
    """What is worn outermost, printed on the body in its own layout. With no parts, the texture has that layout."""
    if not parts:
        return cv2.resize(texture, (size, size), interpolation=cv2.INTER_AREA)
    body, corners = load_body(), mean_surface()[0][all_faces()]
    uv, on_body = full_layout() * BODY_SCALE, np.arange(len(corners)) < len(body.faces)
    for part in parts:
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
