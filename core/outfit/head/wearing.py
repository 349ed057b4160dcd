"""The meshes of the parts on the head, as they are worn together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse

from ...base.arrays import Bools, Bytes, Floats, Ints, smoothstep, unit
from ...body.mesh import weight_matrix
from ...body.model import load_body
from ..cutting import cut_out
from ..layers import BODY, Cover
from ..parts import Part
from .grid import ARCS, BUN, COLUMNS, SHELL, SKULL, TAIL
from .hair import hair_points, hanging_of
from .hat import CROWN_ROWS, above_band, hat_rows
from .locks import locks_of
from .opacity import opacity_of

_THICKNESS = 0.004  # metres, of a hat's brim
_PAST_THE_SHELL = 0.012  # metres by which hanging locks reach beyond it
_UP_A_HAT, _BELOW_A_HAT = 0.008, 0.055  # metres from the band: where hair ends, and where it is pressed in
_UNDER_THE_BAND = 0.005  # metres
_EARS, _EAR_FOLD = 0.072, 0.025  # metres: from the head's middle; and below a band, from where it presses them in


@dataclass(frozen=True, eq=False)
class Piece:
    """A mesh of n vertices, each of which lies over a few of its part's pattern."""

    mix: sparse.csr_array  # (n, N)
    lift: Floats  # (n, 1) metres outwards
    nearest: Ints  # (n,) the pattern's vertex whose skin weights it takes
    faces: Ints  # (F, 3)
    uv: Floats  # (F, 3, 2)

    def on(self, vertices: Floats, outward: Floats) -> Floats:
        return self.mix @ vertices + self.lift * (self.mix @ outward)


@dataclass(frozen=True, eq=False)
class Headwear:
    parts: tuple[Part, ...] = ()  # without their relief
    pieces: dict[str, Piece] = field(default_factory=dict)
    covers: tuple[Cover, ...] = ()

    @cached_property
    def opacity(self) -> Bytes | None:
        return opacity_of(self.parts) if {"hair", "glasses"} & self.pieces.keys() else None


def headwear_of(parts: Iterable[Part]) -> Headwear:
    """The same object for as long as the cuts are the same."""
    return _headwear(tuple((part.name, part.edges, part.lengths) for part in parts))


@lru_cache(maxsize=3)
def _headwear(cuts: tuple[tuple[str, tuple[tuple[str, float], ...], tuple[float, ...]], ...]) -> Headwear:
    parts = tuple(Part(name, dict(cut), lengths=lengths) for name, cut, lengths in cuts)
    return Headwear(parts, *_pieces(parts))


def _pieces(parts: tuple[Part, ...]) -> tuple[dict[str, Piece], tuple[Cover, ...]]:
    """Also what keeps the hair and the ears inside the hat."""
    worn = {part.name: part for part in parts}
    pieces = {part.name: _piece(part, part.inside()) for part in parts if part.name != "hair"}
    covers = [_ears_under(worn["hat"])] if "hat" in worn else []
    if not (hair := worn.get("hair")):
        return pieces, tuple(covers)
    inside = hair.inside().copy()
    inside[SHELL] -= _PAST_THE_SHELL * np.outer(smoothstep(0.17, 0.22, ARCS), hanging_of(hair.whole_cut)).ravel()
    hidden, shown = np.zeros(len(inside), bool), np.ones(SHELL.stop, np.float32)
    if hat := worn.get("hat"):
        shell = hair_points(hair.whole_cut, hair.inside(), np.zeros(len(inside), np.float32))[SHELL]
        height, shown = above_band(hat.cut, shell), smoothstep(-0.004, -0.03, above_band(hat.cut, shell))
        inside[SHELL] = np.minimum(inside[SHELL], _UP_A_HAT - height)
        knot = np.interp(hair.cut["knot"] / 100, ARCS, height[COLUMNS // 2 :: COLUMNS])
        hidden[BUN], hidden[TAIL] = knot > -0.01, knot > 0.05  # a ponytail comes out through the back
        covers.append(_under_hat(hat, shell, height))
    return {"hair": _piece(hair, inside, hidden, locks_of(hair.whole_cut, shown))} | pieces, tuple(covers)


def _piece(
    part: Part,
    inside: Floats,
    hidden: Bools | None = None,
    locks: tuple[Ints, Floats, Floats, Ints, Floats] | None = None,
) -> Piece:
    cloth = cut_out(part.pattern, inside, np.zeros(len(inside), bool) if hidden is None else hidden)
    under, weights = np.pad(cloth.ends, ((0, 0), (0, 2))), np.pad(cloth.shares * (-1, 1) + (1, 0), ((0, 0), (0, 2)))
    kept = ~cloth.turned_in[cloth.faces].any(axis=1) | (part.name == "hat")  # hair's edge has no thickness
    arrays = [under, weights, -_THICKNESS * cloth.turned_in, cloth.faces[kept], cloth.uv[kept]]
    if locks:
        more = (*locks[:3], locks[3] + len(under), locks[4])
        arrays = [np.concatenate(each) for each in zip(arrays, more, strict=True)]
    under, weights, lift, faces, uv = (each.astype(np.int32 if each.dtype.kind == "i" else "f4") for each in arrays)
    return Piece(weight_matrix(under, weights, len(inside)), lift[:, None], under[:, 0], faces, uv)


def _under_hat(hat: Part, shell: Floats, height: Floats) -> Cover:
    near = np.flatnonzero((height > -_BELOW_A_HAT) & (height < _UP_A_HAT + 0.02))
    over = _crown_over(hat, shell[near])
    weights = smoothstep(-_BELOW_A_HAT, -0.008, height[near]).astype(np.float32)
    return Cover("hair", "hat", near, over, weights, np.full(len(near), _UNDER_THE_BAND, np.float32))


def _ears_under(hat: Part) -> Cover:
    points = load_body().mean_vertices
    height = above_band(hat.cut, points) + 0.002 * max(hat.cut["droop"], 0)
    near = np.flatnonzero((abs(points[:, 0]) > _EARS) & (points[:, 1] > 1.54) & (height > -_EAR_FOLD))
    weights = smoothstep(-_EAR_FOLD, -0.005, height[near]).astype(np.float32)
    return Cover(BODY, "hat", near, _crown_over(hat, points[near]), weights, np.full(len(near), 0.002, np.float32))


def _crown_over(hat: Part, points: Floats) -> Ints:
    crown = hat_rows(hat.cut)[:CROWN_ROWS].reshape(-1, 3)
    return (unit(points - SKULL) @ unit(crown - SKULL).T).argmax(axis=1)
