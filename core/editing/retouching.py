"""Brushes that paint with the avatar's own texture: clone, mirror and heal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import cv2
import numpy as np
from scipy.spatial import KDTree

from ..avatar.document import Avatar
from ..base.arrays import Bools, Bytes, Floats, Ints, unit
from ..outfit.texels import Atlas, all_faces, face_owners, full_layout, mean_maps, mean_surface, texels
from ..render.raster import Raster, interpolate
from ..render.sampling import pad, sample
from .painting import HARDNESS, Window, lay, paint_size
from .strokes import ACROSS, Dab, Texel, Tip

_SPAN, _PIXELS = 0.7, 640  # metres across a flat view of the surface, and its pixels
_IN_FRONT = 0.06  # metres before a view's middle, beyond which the surface is left out of it
_RUN_LENGTH, _RUN_COSINE = 0.12, 0.75  # metres and turn, within which a stroke is healed in one view
_RING, _SEARCH = 7, 3  # pixels round a blemish by which a patch is judged, and how many of its widths away to look
_REFINED = 8  # pixels round the place that a search at a quarter of the size finds
_TWIN_NORMAL = 0.004  # metres that a difference of 1 between two faces' normals counts as


def clone(
    avatar: Avatar,
    stroke: Sequence[Texel],
    source: Texel,
    radius: float = 2,
    strength: float = 1,
    anchor: Texel | None = None,
    *,
    hardness: float = HARDNESS,
) -> Avatar:
    """Paint with what lies round `source`, which goes to `anchor`, or else to the stroke's first texel."""
    tip, atlas = Tip(radius, strength, hardness), avatar.figure.atlas
    if not (dabs := tip.dabs(stroke, atlas)):
        return avatar
    start = dabs[0] if anchor is None else Dab.at(anchor, atlas)
    return _lay_picture(avatar, tip, dabs, _source_picture(avatar, *map(float, source)), start)


def mirror(
    avatar: Avatar, stroke: Sequence[Texel], radius: float = 2, strength: float = 1, *, hardness: float = HARDNESS
) -> Avatar:
    """Paint with what the same part has on the other side of the body."""
    tip, atlas = Tip(radius, strength, hardness), avatar.figure.atlas
    layout, texture = texels(paint_size(avatar), atlas), avatar.texture

    def colours(tile: Window) -> Floats:
        return sample(texture, interpolate(layout.face[tile], layout.barycentric[tile], _twin_uv(atlas)) * len(texture))

    return lay(avatar, tip, tip.dabs(stroke, atlas), colours)


def heal(
    avatar: Avatar, stroke: Sequence[Texel], radius: float = 2, strength: float = 1, *, hardness: float = HARDNESS
) -> Avatar:
    """Replace what the stroke covers by the nearby patch that fits best, brought to the colours at its edge."""
    tip = Tip(radius, strength, hardness)
    for run in _runs(tip.dabs(stroke, avatar.figure.atlas)):
        view = _FlatView.of(avatar, run[len(run) // 2])
        hole = np.zeros((_PIXELS, _PIXELS), np.uint8)
        for centre in _pixels(view.middle, np.array([dab.point for dab in run])).astype(int).tolist():
            cv2.circle(hole, centre, round(tip.metres / _SPAN * _PIXELS) + 1, 1, cv2.FILLED)
        avatar = _lay_picture(avatar, tip, run, _healed(view.picture, hole, view.on_surface), view.middle)
    return avatar


@dataclass(frozen=True, eq=False)
class _FlatView:
    """The texture of one part on the mean body, seen square on, so that no UV seam cuts it."""

    middle: Dab
    picture: Bytes
    on_surface: Bools

    @classmethod
    def of(cls, avatar: Avatar, middle: Dab) -> "_FlatView":
        atlas = avatar.figure.atlas
        vertices, own = mean_surface(atlas)[0], np.flatnonzero(face_owners(atlas) == middle.owner)
        depth = (middle.point - vertices) @ middle.normal
        shown = own[depth[all_faces(atlas)[own]].min(axis=1) > -_IN_FRONT]
        raster = Raster((_PIXELS, _PIXELS))
        raster.draw(np.column_stack([_pixels(middle, vertices), depth + 10]), all_faces(atlas)[shown])
        picture = sample(avatar.texture, raster.interpolate(full_layout(atlas)[shown] * len(avatar.texture)))
        return cls(middle, pad(picture, raster.face >= 0), raster.face >= 0)


@lru_cache(maxsize=1)
def _source_picture(avatar: Avatar, u: float, v: float) -> Bytes:
    return _FlatView.of(avatar, Dab.at((u, v), avatar.figure.atlas)).picture


def _pixels(middle: Dab, points: Floats) -> Floats:
    """Where points (..., 3) are in a flat view, for someone who stands upright before its middle."""
    right = unit(np.cross((0, 1, 0.001), middle.normal))
    return ((points - middle.point) @ np.stack([right, np.cross(right, middle.normal)]).T / _SPAN + 0.5) * _PIXELS


def _lay_picture(avatar: Avatar, tip: Tip, dabs: Sequence[Dab], picture: Bytes, middle: Dab) -> Avatar:
    points = mean_maps(paint_size(avatar), avatar.figure.atlas)[0]
    return lay(avatar, tip, dabs, lambda tile: sample(picture, _pixels(middle, points[tile])))


def _runs(dabs: Sequence[Dab]) -> Iterator[Sequence[Dab]]:
    start = 0
    for end, dab in enumerate(dabs):
        first = dabs[start]
        far = np.linalg.norm(dab.point - first.point) > _RUN_LENGTH or dab.normal @ first.normal < _RUN_COSINE
        if far or dab.owner != first.owner:
            yield dabs[start:end]
            start = end
    if dabs:
        yield dabs[start:]


def _healed(picture: Bytes, hole: Bytes, on_surface: Bools) -> Bytes:
    """Poisson image editing (Pérez et al., 2003), with blurs in place of solving for the membrane."""
    around = cv2.dilate(hole, np.ones((2 * _RING + 1,) * 2, np.uint8))
    left, top, width, height = cv2.boundingRect(around)
    here = np.s_[top : top + height, left : left + width]
    ring = ((around > hole) & on_surface)[here].astype(np.float32)
    target = picture[here].astype(np.float32)
    patch = _best_patch(picture, here, ring, (hole > 0) | ~on_surface, around[here])
    result = picture.copy()
    result[here] = (patch + _membrane(target - patch, ring) + 0.5).clip(0, 255)
    return result


def _best_patch(picture: Bytes, here: Window, ring: Floats, unusable: Bools, shape: Bytes) -> Floats:
    """The place nearby whose ring is most like the one `here`; plain black if none has room."""
    reach = _SEARCH * min(ring.shape)
    near = tuple(slice(max(side.start - reach, 0), side.stop + reach) for side in here)
    source, target = picture[near].astype(np.float32), picture[here].astype(np.float32)
    blocked = unusable[near].astype(np.float32)
    coarse = (cv2.pyrDown(cv2.pyrDown(each)) for each in (source, target, ring, blocked, shape.astype(np.float32)))
    row, column = np.maximum(4 * _best_place(*coarse)[0] - _REFINED, 0)
    window = np.s_[row : row + len(ring) + 2 * _REFINED, column : column + ring.shape[1] + 2 * _REFINED]
    (row, column), found = _best_place(source[window], target, ring, blocked[window], shape.astype(np.float32))
    if found:
        source = source[window]
    else:  # the room is narrow
        (row, column), found = _best_place(source, target, ring, blocked, shape.astype(np.float32))
    return source[row : row + len(ring), column : column + ring.shape[1]] * found


def _best_place(source: Floats, target: Floats, ring: Floats, blocked: Floats, shape: Floats) -> tuple[Ints, bool]:
    """A row and a column, and whether `shape` is clear there of all that is `blocked`."""
    errors = cv2.matchTemplate(source, target, cv2.TM_SQDIFF, mask=ring)
    errors[cv2.matchTemplate(blocked, shape, cv2.TM_CCORR) > 0.5] = np.inf
    return np.array(np.unravel_index(errors.argmin(), errors.shape)), bool(np.isfinite(errors.min()))


def _membrane(values: Floats, known: Floats) -> Floats:
    """A smooth surface through the `known` values: the mean of them, with the nearest counting most."""
    weighted, total = np.dstack([values * known[..., None], known]), np.zeros((*known.shape, 4), np.float32)
    for level in range(max(known.shape).bit_length()):
        box = (2 ** (level + 1) + 1,) * 2
        total += cv2.blur(cv2.blur(weighted, box), box) * np.float32(0.25**level)
    return total[..., :3] / (total[..., 3:] + 1e-12)


@cache
def _twin_uv(atlas: Atlas) -> Floats:
    """(F, 3, 2): where the mirror image of each face's corners lies in the texture."""
    (vertices, normals), faces, uv = mean_surface(atlas), all_faces(atlas), full_layout(atlas)
    corners, mirrored = vertices[faces], vertices[faces] * ACROSS
    traits = np.column_stack([corners.mean(axis=1), _TWIN_NORMAL * normals[faces].mean(axis=1), face_owners(atlas)])
    twin = KDTree(traits).query(traits * (*ACROSS, *ACROSS, 1))[1]
    # The two sides' quads may be split along other diagonals, so a corner may lie beyond its twin face, in its plane.
    sides = (corners[twin, 1:] - corners[twin, :1]).astype(float)
    gram = sides @ sides.transpose(0, 2, 1) + 1e-16 * np.eye(2)
    shares = np.linalg.solve(gram, sides @ (mirrored - corners[twin, :1]).transpose(0, 2, 1)).clip(-2, 2)
    return (uv[twin, :1] + shares.transpose(0, 2, 1) @ (uv[twin, 1:] - uv[twin, :1])).astype(np.float32)
