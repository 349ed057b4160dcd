"""Cutting a pattern along a part's edge, and turning that edge in so that the cloth has thickness."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from ..base.arrays import Bools, Bytes, Floats, Ints, smoothstep
from .patterns import Pattern
from .plies import Ply

_BEVEL = 0.003  # metres; a sloping edge catches the light from straight in front too
_PLY_BEVEL = 0.004
_TUCKED = 0.012  # metres by which a ply goes on under the next layer
_CLEAR_OF_EDGE = 0.0004  # metres; a vertex nearer than this to the edge would leave a sliver


@dataclass(frozen=True, eq=False)
class Cloth:
    """A mesh of n vertices, each of which lies between two of a pattern's."""

    ends: Ints  # (n, 2); the first is inside the edge
    shares: Floats  # (n, 1) of the second
    turned_in: Bools  # (n,) on the inner side of the edge's thickness
    faces: Ints  # (F, 3)
    uv: Floats  # (F, 3, 2)
    lift: Floats  # (n,) metres by which a ply stands off the pattern

    def at(self, values: Floats) -> Floats:
        """Values (N, C) of the pattern's vertices, at these."""
        first = values.take(self.ends[:, 0], axis=0)
        return first + self.shares * (values.take(self.ends[:, 1], axis=0) - first)


def cut_out(pattern: Pattern, inside: Floats, hidden: Bools, bevel: Floats | float = _BEVEL) -> Cloth:
    """What has `inside` (N,) above 0, less the faces whose corners are all `hidden` (N,)."""
    inside = np.where(abs(inside) < _CLEAR_OF_EDGE, np.copysign(_CLEAR_OF_EDGE, inside), inside)
    count, shown = _corners_of(pattern.faces, inside > 0), _corners_of(pattern.faces, ~hidden) > 0
    whole, crossed = np.flatnonzero(shown & (count == 3)), np.flatnonzero(shown & (count % 3 > 0))
    # Each crossed triangle is turned so that its first corner is the one alone on its side.
    tip = count[crossed] == 1
    order = (((inside[pattern.faces[crossed]] > 0) == tip[:, None]).argmax(axis=1)[:, None] + np.arange(3)) % 3
    corners, uv = pattern.faces[crossed[:, None], order], pattern.uv[crossed[:, None], order]
    shares = inside[corners[:, :1]] / (inside[corners[:, :1]] - inside[corners[:, 1:]])
    pairs = np.stack([np.repeat(corners[:, :1], 2, axis=1), corners[:, 1:]], axis=-1)
    pairs, which = np.unique(
        np.where(tip[:, None, None], pairs, pairs[..., ::-1]).reshape(-1, 2), axis=0, return_inverse=True
    )
    size, on_edge = len(inside), len(inside) + which.reshape(-1, 2)

    # Its places: three corners, the edge's two crossings, and those twice more, so that the turn is a sharp one.
    places = np.hstack([corners, *(on_edge + copy * len(pairs) for copy in range(3))])
    crossings = uv[:, :1] + shares[..., None] * (uv[:, 1:] - uv[:, :1])
    inwards = np.where(tip[:, None, None], uv[:, :1], uv[:, 1:])
    place_uv = np.hstack([uv, crossings, crossings, (crossings + inwards) / 2])
    tips, stumps = [(0, 3, 4), (6, 5, 7), (6, 7, 8)], [(3, 1, 2), (3, 2, 4), (5, 6, 8), (5, 8, 7)]
    faces = [pattern.faces[whole], places[tip][:, tips].reshape(-1, 3), places[~tip][:, stumps].reshape(-1, 3)]
    uvs = [pattern.uv[whole], place_uv[tip][:, tips].reshape(-1, 3, 2), place_uv[~tip][:, stumps].reshape(-1, 3, 2)]

    used = np.bincount(np.concatenate(faces).ravel(), minlength=size + 3 * len(pairs)) > 0
    ends = np.vstack([np.repeat(np.arange(size)[:, None], 2, axis=1), pairs, pairs, pairs])[used]
    turned_in = np.flatnonzero(used) >= size + 2 * len(pairs)
    fall = np.where(ends[:, 0] == ends[:, 1], np.inf, inside[ends[:, 0]] - inside[ends[:, 1]])
    along = (inside[ends[:, 0]] / fall + turned_in * np.minimum(np.broadcast_to(bevel, size)[ends[:, 1]] / fall, 0.6))[
        :, None
    ]
    renumbered = (used.cumsum() - 1).astype(np.int32)[np.concatenate(faces)]
    return Cloth(
        ends,
        along.astype(np.float32),
        turned_in,
        renumbered,
        np.concatenate(uvs, dtype=np.float32),
        np.zeros(len(ends), np.float32),
    )


def with_plies(pattern: Pattern, inside: Floats, hidden: Bools, plies: Sequence[Ply], exposed: Floats) -> Cloth:
    """As `cut_out`. Plies stop, and lie flat, where another layer covers them: `exposed` (N,) is metres from there."""
    pieces = [cut_out(pattern, inside, hidden)]
    for ply in plies:
        piece = cut_out(
            pattern, np.minimum(np.minimum(ply.inside, inside), exposed + _TUCKED), hidden, _PLY_BEVEL * (inside > 0)
        )
        lift = piece.at((ply.lift * (0.2 + 0.8 * smoothstep(-_TUCKED, _TUCKED, exposed)))[:, None])[:, 0]
        start = np.int32(sum(len(each.ends) for each in pieces))
        pieces.append(
            replace(
                piece,
                faces=piece.faces + start,
                lift=np.where(piece.turned_in, 0, lift).astype(np.float32),
                turned_in=np.zeros_like(piece.turned_in),
            )
        )
    return Cloth(*(np.concatenate([getattr(piece, field.name) for piece in pieces]) for field in fields(Cloth)))


def _corners_of(faces: Ints, chosen: Bools) -> Bytes:
    """How many of each face's corners are chosen."""
    first, second, third = chosen.view(np.uint8).take(faces).T
    return first + second + third
