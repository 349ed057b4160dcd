"""Laying colour over the texture, and rubbing it off again."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import cv2
import numpy as np

from ..avatar.document import Avatar, Estimate
from ..avatar.edits import TILE, Paint, window
from ..base.arrays import Bools, Bytes, Floats, to_bytes
from ..base.errors import ManikinError
from ..outfit.texels import BODY_SCALE, Atlas, mean_maps, texels
from ..outfit.underclothes import clothed_depth, underclothes
from ..render.sampling import sample
from .strokes import Dab, Texel, Tip, by_owner

HARDNESS = 0.6
Window = tuple[slice, slice]
_Shares = Iterator[tuple[tuple[int, int], Floats]]  # of each tile that a brush touches
_BLANK = np.zeros((TILE, TILE, 4), np.uint8)
_COVER_SIZE = 512


def paint(
    avatar: Avatar,
    stroke: Sequence[Texel],
    colour: Sequence[int],
    radius: float = 2,
    strength: float = 1,
    *,
    hardness: float = HARDNESS,
    symmetric: bool = False,
) -> Avatar:
    """Lay an RGB colour, from 0 to 255, within `radius` centimetres of the stroke's texels."""
    values, tip = np.array(check_colour(colour), np.float32), Tip(radius, strength, hardness, symmetric)
    return lay(avatar, tip, tip.dabs(stroke, avatar.figure.atlas), lambda _: values)


def erase(
    avatar: Avatar,
    stroke: Sequence[Texel],
    radius: float = 2,
    strength: float = 1,
    *,
    hardness: float = HARDNESS,
    symmetric: bool = False,
) -> Avatar:
    """Rub off what any brush has laid, down to the photo's texture or the part's dye."""
    tip = Tip(radius, strength, hardness, symmetric)
    dabs, old = tip.dabs(stroke, avatar.figure.atlas), _paint_of(avatar)
    tiles = dict(old.tiles)
    for place, share in _touched(avatar, tip, dabs):
        if place in tiles:
            tiles[place] = np.dstack([tiles[place][..., :3], to_bytes(tiles[place][..., 3] / 255 * (1 - share))])
            if not tiles[place][..., 3].any():
                del tiles[place]
    return _with_tiles(avatar, tiles)


def fill(avatar: Avatar, part: str, colour: Sequence[int], strength: float = 1) -> Avatar:
    """Paint all of a part that is worn. Unlike `recolour`, this covers its pattern."""
    values, figure, old = np.array(check_colour(colour), np.float32), avatar.figure, _paint_of(avatar)
    worn = [each.name for each in figure.parts] + ["skirt"] * bool(figure.skirt)
    if part not in worn:
        raise ManikinError(f"Only a part that is worn can be filled ({', '.join(worn) or 'none is'}), not the {part}.")
    if not 0 <= strength <= 1:
        raise ManikinError(f"The strength is from 0 to 1, not {strength}.")
    own, tiles = texels(old.size, figure.atlas).owner == figure.atlas.value.index(part), dict(old.tiles)
    for place in np.ndindex(old.size // TILE, old.size // TILE):
        if strength and own[window(*place)].any():
            tiles[place] = _over(tiles.get(place, _BLANK), values, np.float32(strength) * own[window(*place)])
    return _with_tiles(avatar, tiles)


def check_colour(colour: Sequence[int]) -> tuple[int, int, int]:
    if np.shape(colour) != (3,) or not all(0 <= value <= 255 for value in colour):
        raise ManikinError(f"A colour is red, green and blue, each from 0 to 255, not {colour}.")
    red, green, blue = (round(float(value)) for value in colour)
    return red, green, blue


def pick_colour(avatar: Avatar, texel: Texel) -> tuple[int, int, int]:
    Dab.at(texel, avatar.figure.atlas)
    red, green, blue = sample(avatar.texture, np.array([texel]) * len(avatar.texture), cv2.INTER_NEAREST)[0].tolist()
    return red, green, blue


def lay(avatar: Avatar, tip: Tip, dabs: Sequence[Dab], colours: Callable[[Window], Floats]) -> Avatar:
    """`colours` gives those of a tile, in a texture of `paint_size`."""
    tiles = dict(_paint_of(avatar).tiles)
    for place, share in _touched(avatar, tip, dabs):
        tiles[place] = _over(tiles.get(place, _BLANK), colours(window(*place)), share)
    return _with_tiles(avatar, tiles)


def paint_size(avatar: Avatar) -> int:
    return _paint_of(avatar).size


@lru_cache(maxsize=1)
def paintable(estimate: Estimate, size: int) -> Bools:
    """All texels but the grey cloth under the photo's clothes, where paint could undress the avatar."""
    allowed, corner = np.ones((size, size), bool), round(BODY_SCALE * size)
    if parts := estimate.figure.parts:
        allowed[:corner, :corner] = cv2.resize(underclothes(clothed_depth(parts, _COVER_SIZE)), (corner, corner)) < 0.5
    return allowed


def _paint_of(avatar: Avatar) -> Paint:
    return avatar.edits.paint or Paint(len(avatar.estimate.texture), {})


def _with_tiles(avatar: Avatar, tiles: dict[tuple[int, int], Bytes]) -> Avatar:
    """The same avatar if no tile is new, so that a stroke that does nothing is no step to undo."""
    old = _paint_of(avatar)
    if len(tiles) == len(old.tiles) and all(tiles.get(place) is tile for place, tile in old.tiles.items()):
        return avatar
    return avatar.edited(paint=Paint(old.size, tiles) if tiles else None)


def _touched(avatar: Avatar, tip: Tip, dabs: Sequence[Dab]) -> _Shares:
    size, atlas = paint_size(avatar), avatar.figure.atlas
    (points, normals), (low, high) = mean_maps(size, atlas), _tile_bounds(size, atlas)
    for owner, own in by_owner(dabs).items():
        centres = np.array([dab.point for dab in own], np.float32)[:, None, None]
        reached = np.linalg.norm(centres - centres.clip(low, high), axis=-1) < tip.metres
        for row, column in np.argwhere(reached.any(axis=0)).tolist():
            tile = window(row, column)
            allowed = (texels(size, atlas).owner[tile] == owner) & paintable(avatar.estimate, size)[tile]
            if allowed.any():
                near = [own[number] for number in np.flatnonzero(reached[:, row, column])]
                if (share := tip.shares(near, points[tile], normals[tile]) * allowed).any():
                    yield (row, column), share


def _over(under: Bytes, colours: Floats, share: Floats) -> Bytes:
    kept = under[..., 3] * np.float32(1 / 255) * (1 - share)
    new, tile = np.empty((TILE, TILE, 3), np.uint8), np.empty_like(under)
    new[:] = colours
    tile[..., :3], tile[..., 3] = cv2.blendLinear(new, under[..., :3].copy(), share, kept), to_bytes(share + kept)
    return tile


@lru_cache(maxsize=2)
def _tile_bounds(size: int, atlas: Atlas) -> tuple[Floats, Floats]:
    rows = mean_maps(size, atlas)[0].reshape(size // TILE, TILE, -1)
    low, high = (extreme(rows, axis=1).reshape(size // TILE, size // TILE, TILE, 3) for extreme in (np.min, np.max))
    return low.min(axis=2), high.max(axis=2)
