"""Image quilting (Efros and Freeman, 2001): a fabric's detail, pieced from the most ordinary patches that are seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from ..base.arrays import Array, Bools, Bytes, Floats, Ints, compiled, smoothstep
from ..outfit.panels import Panel
from .flaws import share_of_light, without_lines, without_oddities

_PATCHES = (20, 12, 8)  # coarse texels a side, of 7 mm each: the largest that the photo has enough of
ENOUGH_SOURCES, _MOST_SOURCES = 60, 1000
_PLAIN_SOURCES, _PATTERN_SOURCES = 24, 300  # that a strip chooses among
STRIP = 90  # coarse texels across; a whole number of steps, of three quarters of any patch
SAME_COLOUR = 24.0  # levels of 255
_SAME_HEIGHT = 25.0  # coarse texels
_ORDINARY = 0.3  # the quantile of contrast, among patches of a colour, that is wanted
_PLAIN = 7.5  # the contrast of plain cloth
_PATTERNED = 1.32  # how much more contrast a pattern has in large patches than in small
_BOLD = (14, 32)  # the contrasts between which broad detail is a print, and not folds
_CREASED, _LEFT_OF_CREASES = (0.39, 0.6), 0.55  # shares of light, between which detail is folds; and what is kept then
_FAINT_PATTERN = 0.4  # the least boldness of one
_TRIED = 2.5  # the cost, over the least, of the dearest patch that is tried
_PLACKET = 0.018  # metres from the middle of the front
_OUT_OF_STEP, _FAINT = 2.5, 14.0  # the cost of stripes that miss the front's; the levels under which they are folds
_MISMATCH = 4.0  # the cost of an overlap that has nothing in common


@dataclass(frozen=True, eq=False)
class Swatch:
    """What the photos show of a panel."""

    panel: Panel
    colours: Bytes  # at the texture's resolution
    trust: Floats  # from 0 to 1, at the panel's own
    clean: Bools  # seen squarely, and labelled as this part
    shade: Floats  # the log of the light that was taken out, times the trust
    folds: Floats  # metres outwards, at the normal map's resolution

    @cached_property
    def coarse(self) -> Floats:
        return cv2.resize(self.colours, self.trust.shape[::-1], interpolation=cv2.INTER_AREA).astype(np.float32)

    @cached_property
    def local_colours(self) -> Floats:
        """(N, 3): round each clean texel, the mean of the clean ones within a few centimetres."""
        if not self.clean.any():
            return np.zeros((0, 3), np.float32)
        known = self.clean.astype(np.float32)
        total, count = (cv2.blur(each, (9, 9))[self.clean] for each in (self.coarse * known[..., None], known))
        return total / count[:, None]


@dataclass(frozen=True, eq=False)
class Sources:
    """Square patches that the photos show whole and clean. The swatches lie side by side in two pictures."""

    side: int  # coarse texels
    scale: int
    coarse: Floats
    colours: Bytes
    corners: Ints  # (S, 2) row and column in `coarse`
    rows: Ints  # (S,) of the fabric
    sleeve: Bools
    means: Floats  # (S, 3)
    contrast: Floats  # (S,)
    strength: float  # of the detail that is the fabric's own

    @classmethod
    def of(cls, swatches: Sequence[Swatch], scale: int, buttoned: bool) -> "Sources | None":
        if not (shown := [swatch for swatch in swatches if swatch.clean.any()]):
            return None
        height = max(len(swatch.clean) for swatch in shown)

        def beside(maps: list[Array], times: int = 1) -> Array:
            return np.hstack(
                [cv2.copyMakeBorder(m, 0, times * height - len(m), 0, 0, cv2.BORDER_CONSTANT) for m in maps]
            )

        clean = beside([swatch.clean.view(np.uint8) for swatch in shown])
        coarse = beside([swatch.coarse for swatch in shown])
        even = without_oddities(coarse, clean)
        plain = even & without_lines(coarse, clean)
        unbuttoned = beside([(abs(swatch.panel.points[..., 0]) > _PLACKET).view(np.uint8) for swatch in shown])
        for usable in (plain & unbuttoned, plain, even, clean)[
            not buttoned :
        ]:  # spots that leave no patch are the pattern
            if options := [found for side in _PATCHES if (found := _patches(coarse, usable, side))]:
                break
        else:
            return None
        # Large patches keep a pattern whole. In plain cloth, small ones fit between the buttons and the seams.
        finest, most_seen = np.quantile(options[-1][3], _ORDINARY), max(shown, key=lambda swatch: swatch.clean.sum())
        creased = share_of_light(most_seen.coarse, most_seen.clean, most_seen.shade)
        patterned = finest > _PLAIN and creased < _CREASED[0]
        side, corners, means, contrast = next(
            (each for each in options if patterned and np.quantile(each[3], _ORDINARY) < _PATTERNED * finest),
            options[-1],
        )
        which = np.repeat(np.arange(len(shown)), [swatch.clean.shape[1] for swatch in shown])[corners[:, 1]]
        first_rows, sleeve = np.array([(swatch.panel.first_row, swatch.panel.sleeve) for swatch in shown])[which].T
        colours = beside([swatch.colours for swatch in shown], scale)
        strength = float(np.interp(creased, _CREASED, (1, _LEFT_OF_CREASES)))
        return cls(
            side, scale, coarse, colours, corners, corners[:, 0] + first_rows, sleeve > 0, means, contrast, strength
        )

    def quilt(self, rows: Floats, seen: Floats, sleeve: bool) -> Floats:
        """The detail of a strip whose rows have these colours. It meets the front, whose rows are as `seen`."""
        side, scale, step = self.side, self.scale, self.side * 3 // 4
        tops = np.arange(step - side, len(rows), step)
        wanted = cv2.blur(rows[:, None], (1, side))[(tops + side // 2).clip(0, len(rows) - 1)]
        unlike = cdist(wanted[:, 0], self.means) / SAME_COLOUR
        order = self.contrast.argsort()
        votes = np.exp((unlike.min(axis=1, keepdims=True) ** 2 - unlike[:, order] ** 2) / 4).cumsum(axis=1)
        ordinary = self.contrast[order][(votes < _ORDINARY * votes[:, -1:]).sum(axis=1)]
        away = np.where(self.sleeve == sleeve, abs(self.rows - tops[:, None]) / _SAME_HEIGHT, 1)
        cost = unlike + 3 * abs(np.log(self.contrast / ordinary[:, None])) + 0.7 * np.minimum(away, 1.5)
        if side != _PATCHES[-1]:
            cost += _OUT_OF_STEP * self._unmatched(seen[(tops[:, None] + np.arange(side)).clip(0, len(seen) - 1), 1])
        across, excess = STRIP // step, (cost - cost.min(axis=1, keepdims=True)).min(axis=0)
        best = excess.argsort()[: _PLAIN_SOURCES if side == _PATCHES[-1] else _PATTERN_SOURCES]
        cost = np.repeat(cost[:, best], across, axis=0)
        cost += np.random.default_rng(0).uniform(0, 0.5, cost.shape)
        chosen = best[_choose(cost, self.coarse, self.corners[best], self.means[best], side, step, across)]
        strip = np.zeros((scale * (len(tops) * step + side), scale * (STRIP + side), 3), np.float32)
        sources, which = np.unique(chosen, return_inverse=True)
        strengths = (
            smoothstep(4, 2, unlike[np.arange(len(chosen)) // across, chosen]).astype(np.float32) * self.strength
        )
        details = self._details(sources) * _feather(scale * side, scale * step)
        _lay(details.reshape(len(sources), scale * side, -1), which, strengths, scale * step, across, strip)
        strip[:, : scale * side] += strip[:, scale * STRIP :]
        strip = strip[scale * (side - step) :][: scale * len(rows), : scale * STRIP]
        # Where the rows' own colours are stripes already, the patches must not draw them again.
        striped = cv2.resize(
            smoothstep(2, 12, cv2.blur(abs(rows - cv2.blur(rows, (1, side))), (3, side))[:, :1]), (1, len(strip))
        )
        stripes = (striped[..., None] * cv2.reduce(strip, 1, cv2.REDUCE_AVG)).astype(np.float32)
        return strip - stripes.repeat(strip.shape[1], axis=1)

    def _unmatched(self, wanted: Floats) -> Floats:
        """(n, S) from -1 to 1: how far each patch's rows go against the stripes of `wanted` (n, side)."""
        rows = cv2.blur(self.coarse[..., 1], (self.side, 1), anchor=(0, 0))
        own = rows[self.corners[:, :1] + np.arange(self.side), self.corners[:, 1:]]
        own, wanted = (each - each.mean(axis=1, keepdims=True) for each in (own, wanted))
        return (
            -2 * wanted @ own.T / np.add.outer(np.vecdot(wanted, wanted), np.vecdot(own, own) + self.side * _FAINT**2)
        )

    def _details(self, sources: Ints) -> Floats:
        """Faint, broad detail is folds and shadows, which would repeat as blotches. A bold print is kept whole."""
        side, contrast = self.scale * self.side, self.contrast[sources, None, None, None].astype(np.float32)
        patches = [self.colours[y : y + side, x : x + side] for y, x in (self.scale * self.corners[sources]).tolist()]
        detail = np.array(patches, np.float32) - self.means[sources, None, None].repeat(side, axis=2)
        bold = ((contrast - _BOLD[0]) / (_BOLD[1] - _BOLD[0])).clip(_FAINT_PATTERN * (self.side != _PATCHES[-1]), 1)
        broad = np.array([cv2.blur(each, (3 * self.scale | 1,) * 2) for each in detail])
        most = (1.2 + 1.5 * bold) * contrast
        if self.side == _PATCHES[-1]:  # what is rare in plain cloth is a flaw in the patch
            detail -= np.median(detail[:, ::3, ::3], axis=(1, 2), keepdims=True).repeat(side, axis=2)
            most = np.minimum(most, 2.5 * np.median(abs(detail[:, ::3, ::3]), axis=(1, 2, 3), keepdims=True) + 1)
        return ((0.75 + 0.25 * bold) * detail - 0.55 * (1 - bold) * broad).clip(-most, most)


def _patches(picture: Floats, clean: Bytes, side: int) -> tuple[int, Ints, Floats, Floats] | None:
    """If there are enough wholly clean ones: their side, and each one's corner, mean colour and contrast."""
    corners = np.argwhere(cv2.erode(clean, np.ones((side, side), np.uint8), anchor=(0, 0), borderValue=0))
    if len(corners) < ENOUGH_SOURCES:
        return None
    corners = corners[np.random.default_rng(0).permutation(len(corners))[:_MOST_SOURCES]]
    means, squares = (cv2.blur(each, (side, side), anchor=(0, 0))[tuple(corners.T)] for each in (picture, picture**2))
    return side, corners, means, np.sqrt(np.maximum(squares - means**2, 0).mean(axis=1)) + 2


@cache
def _feather(side: int, step: int) -> Floats:
    inwards = np.minimum(np.arange(side), np.arange(side)[::-1]) + 0.5
    ramp = smoothstep(0.15, 0.85, inwards / (side - step)).astype(np.float32)
    return np.outer(ramp, ramp)[..., None].repeat(3, axis=2)


@compiled
def _lay(patches: Floats, which: Ints, strengths: Floats, step: int, across: int, strip: Floats) -> None:
    """Add patches, whose rows are flat, to the strip: `across` in a row and `step` apart."""
    flat = strip.reshape(len(strip), -1)
    for place in range(len(which)):
        patch, top, left = patches[which[place]], step * (place // across), 3 * step * (place % across)
        for y in range(len(patch)):
            row = flat[top + y, left:]
            for x in range(patch.shape[1]):
                row[x] += strengths[place] * patch[y, x]


@compiled
def _choose(cost: Floats, picture: Floats, corners: Ints, means: Floats, side: int, step: int, across: int) -> Ints:
    """Each place's source: cheap, and such that stripes and checks run on from the patches above and beside it."""
    chosen = np.full(len(cost), -1)
    for place in range(len(cost)):
        best, first = np.inf, place - place % across
        before, after = place - 1 if place > first else -1, first if place == first + across - 1 else -1
        hopeful = np.flatnonzero(cost[place] < cost[place].min() + _TRIED)
        for source in hopeful[cost[place][hopeful].argsort()][:150]:
            if cost[place, source] >= best:
                break
            missed, size = 0.0, 1e-9
            for other, down, right in ((place - across, step, 0), (before, 0, step), (after, 0, -step)):
                for y in range(side - down if other >= 0 else 0):
                    for x in range(max(-right, 0), side - max(right, 0)):
                        twin = chosen[other]
                        ours = picture[corners[source, 0] + y, corners[source, 1] + x, 1] - means[source, 1]
                        theirs = picture[corners[twin, 0] + y + down, corners[twin, 1] + x + right, 1] - means[twin, 1]
                        missed, size = missed + (ours - theirs) ** 2, size + ours**2 + theirs**2 + 30
            total = cost[place, source] + _MISMATCH * missed / size
            if total < best:
                best, chosen[place] = total, source
    return chosen
