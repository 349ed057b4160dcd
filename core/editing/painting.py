"""Changing the texture: paint, clone, and a texture edited elsewhere."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import cv2
import numpy as np

from ..avatar.document import Avatar
from ..avatar.edits import TILE, Paint, window
from ..base.arrays import Bytes, Floats, to_bytes, unit
from ..base.errors import ManikinError
from ..outfit.texels import Atlas, all_faces, face_owners, full_layout, mean_maps, mean_surface, texels
from ..render.raster import Raster
from ..render.sampling import pad, sample
from .strokes import Dab, Texel, dabs

_HARDNESS = 0.6
_SOURCE_SPAN, _SOURCE_PIXELS = 0.7, 640  # metres across the picture that cloning copies from, and its pixels


def paint(
    avatar: Avatar, stroke: Sequence[Texel], colour: Sequence[int], radius: float = 2, strength: float = 1
) -> Avatar:
    """Lay an RGB colour, from 0 to 255, within `radius` centimetres of the stroke's texels."""
    values = np.array(check_colour(colour), np.float32)
    return _lay(avatar, dabs(stroke, radius, strength, avatar.figure.atlas), radius, strength, lambda _: values)


def check_colour(colour: Sequence[int]) -> tuple[int, int, int]:
    if np.shape(colour) != (3,) or not all(0 <= value <= 255 for value in colour):
        raise ManikinError(f"A colour is red, green and blue, each from 0 to 255, not {colour}.")
    red, green, blue = (round(float(value)) for value in colour)
    return red, green, blue


def pick_colour(avatar: Avatar, texel: Texel) -> tuple[int, int, int]:
    Dab.at(texel, avatar.figure.atlas)
    red, green, blue = sample(avatar.texture, np.array([texel]) * len(avatar.texture), cv2.INTER_NEAREST)[0].tolist()
    return red, green, blue


def clone(
    avatar: Avatar,
    stroke: Sequence[Texel],
    source: Texel,
    radius: float = 2,
    strength: float = 1,
    anchor: Texel | None = None,
) -> Avatar:
    """Paint with what lies round `source`, which goes to `anchor`, or else to the stroke's first texel."""
    along = dabs(stroke, radius, strength, avatar.figure.atlas)
    if not along:
        return avatar
    start = along[0] if anchor is None else Dab.at(anchor, avatar.figure.atlas)
    picture, axes = _view_from(avatar, *map(float, source)), _axes(start.normal)

    def colours(points: Floats) -> Floats:
        return sample(picture, ((points - start.point) @ axes[:2].T / _SOURCE_SPAN + 0.5) * _SOURCE_PIXELS)

    return _lay(avatar, along, radius, strength, colours)


def _lay(
    avatar: Avatar, along: list[Dab], radius: float, strength: float, colours: Callable[[Floats], Floats]
) -> Avatar:
    old = avatar.edits.paint or Paint(len(avatar.estimate.texture), {})
    atlas = avatar.figure.atlas
    (points, normals), (low, high) = mean_maps(old.size, atlas), _tile_bounds(old.size, atlas)
    owners = texels(old.size, atlas).owner
    shares: dict[tuple[int, int], Floats] = {}
    for dab in along:
        reached = np.linalg.norm(dab.point - dab.point.clip(low, high), axis=-1) < radius / 100
        for row, column in np.argwhere(reached).tolist():
            tile = window(row, column)
            if not (own := owners[tile] == dab.owner).any():
                continue
            share = dab.reach(points[tile], normals[tile], radius / 100, _HARDNESS) * own
            shares[row, column] = np.maximum(shares.get((row, column), 0), share)
    tiles = dict(old.tiles)
    for place, share in shares.items():
        if strength and share.any():
            under, share = tiles.get(place, np.zeros((TILE, TILE, 4), np.uint8)), strength * share[..., None]
            kept = under[..., 3:] / np.float32(255) * (1 - share)
            mixed = (colours(points[window(*place)]) * share + under[..., :3] * kept) / np.maximum(share + kept, 1e-6)
            tiles[place] = np.dstack([to_bytes(mixed / 255), to_bytes(share + kept)])
    return avatar.edited(paint=Paint(old.size, tiles) if tiles else None)


@lru_cache(maxsize=2)
def _tile_bounds(size: int, atlas: Atlas) -> tuple[Floats, Floats]:
    rows = mean_maps(size, atlas)[0].reshape(size // TILE, TILE, -1)
    low, high = (extreme(rows, axis=1).reshape(size // TILE, size // TILE, TILE, 3) for extreme in (np.min, np.max))
    return low.min(axis=2), high.max(axis=2)


@lru_cache(maxsize=1)
def _view_from(avatar: Avatar, u: float, v: float) -> Bytes:
    """The texture on the mean body, seen square on at a texel, with nothing in front."""
    atlas = avatar.figure.atlas
    dab, faces = Dab.at((u, v), atlas), all_faces(atlas)
    flat = (mean_surface(atlas)[0] - dab.point) @ _axes(dab.normal).T
    shown = (flat[faces, 2].min(axis=1) > -0.06) & (face_owners(atlas) == dab.owner)
    points = np.column_stack([(flat[:, :2] / _SOURCE_SPAN + 0.5) * _SOURCE_PIXELS, flat[:, 2] + 10])
    raster = Raster((_SOURCE_PIXELS, _SOURCE_PIXELS)).draw(points, faces[shown])
    return pad(
        sample(avatar.texture, raster.interpolate(full_layout(atlas)[shown] * len(avatar.texture))), raster.face >= 0
    )


def _axes(normal: Floats) -> Floats:
    """Right, down and into the surface, for someone who looks at it."""
    right = unit(np.cross((0, 1, 0.001), normal))
    return np.stack([right, np.cross(right, normal), -normal])
