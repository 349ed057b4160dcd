"""Continuing a garment's own fabric where no photo shows it.

One strip of fabric is made for the trunk or legs, and one for the sleeves. It runs their whole length, so that stripes
and hems stay at their height, and it repeats round them. Its colours are Texformer's, upsampled along the photo's
edges. Its detail is quilted, so that a print, a pocket or a strap stays at the front.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter
from scipy.spatial.distance import cdist

from ..base.arrays import Bytes, Floats, smoothstep
from ..outfit.panels import Panel
from .quilting import ENOUGH_SOURCES, SAME_COLOUR, STRIP, Sources, Swatch

_SHOULDER = 10  # coarse texels down a strip, from where it has the colour of the armhole
_LARGE_PRINT = 19.0  # levels by which the colour of a hand's breadth of cloth usually departs from the garment's
_BAND = (0.3, 0.55)  # of the darker colour; a row that differs from the fabric by less is in another light
_TEXFORMER_BLUR = 4  # coarse texels; its own are about three of these
_HUE = 0.7
_GUIDE_WINDOW, _FAINT = 5, 5.0  # of the guided filter: coarse texels, and the levels under which an edge is noise
_COLLAR = 1.37  # metres up the mean body; higher rows are a collar's in front, and the shoulders' behind
_YOKE = 5  # rows above that, which tell a yoke from a stripe
_ENOUGH_OF_ROW = 0.3  # of the fullest one
_MOST = 0.68  # of a row's width; dots and prints fill less
# The shares of a band in Texformer's colours, between which it comes to go round. On trousers and coats, most bands are
# a shadow or a lining.
_CARRIED = {"top": (0.1, 0.2), "skirt": (0.1, 0.2), "outer": (0.55, 0.75), "trousers": (0.4, 0.6)}
_AT_A_HEM = 0.35  # the share of a band that is assumed near an edge, where Texformer's colours are not this part's
_FAVOUR = 2.0  # how much more a colour counts for being the sleeves' too
_TINT_KEPT = 0.4  # of Texformer's change of hue, much of which has bled from other parts
_MIXTURE = 32.0  # levels from the fabric's colour, beyond which Texformer's is a mean of two colours


def weave(part: str, swatches: Sequence[Swatch], fallback: Floats, guess: Floats, scale: int) -> dict[bool, Bytes]:
    """A part's strips, by whether they are the sleeves'.

    `guess` (F, 3, 4) is Texformer's colour at the pattern's corners, and 1 where that colour is of this part.
    """
    sources, strips = Sources.of(swatches, scale, buttoned=part in ("top", "outer")), {}
    whole = main_colour(swatches, fallback)
    # A jacket's front may be mostly lapels or lining, but its sleeves are of its own fabric.
    of_sleeves = main_colour([swatch for swatch in swatches if swatch.panel.sleeve] or swatches, whole)
    for sleeve in {swatch.panel.sleeve for swatch in swatches}:
        own = [swatch for swatch in swatches if swatch.panel.sleeve == sleeve]
        colour = main_colour(own, whole, of_sleeves if part == "outer" else None)
        colour = whole + differs(colour, whole) * (colour - whole)
        seen = _seen_rows(own, colour)
        bands = seen * differs(colour + seen, colour)
        rows = colour + _upsampled(*_inferred_rows(own, guess, colour), bands, _CARRIED[part])
        strip = cv2.resize(rows[:, None].astype(np.float32), (scale * STRIP, scale * len(rows)))
        if sources:
            strip += sources.quilt(rows, colour + seen, sleeve)
        if not sleeve and _has_large_print(swatches):
            _repeat_front(max(own, key=lambda swatch: swatch.clean.sum()), strip, scale)
        strips[sleeve] = cv2.convertScaleAbs(np.maximum(strip, 0))
    return strips


def lay_fabric(strips: dict[bool, Bytes], panel: Panel, size: int) -> Bytes:
    """A panel's texels, cut from a strip. Its border is a staircase, so the armhole is drawn where it really runs."""
    rows, columns = panel.window(size)
    height, width = rows.stop - rows.start, columns.stop - columns.start
    scale = height // len(panel.points)

    def tiled(piece: Bytes) -> Bytes:
        piece = piece[:height, :width]
        return cv2.copyMakeBorder(piece, 0, height - len(piece), 0, width - piece.shape[1], cv2.BORDER_WRAP)

    colours = tiled(strips[panel.sleeve][scale * panel.first_row :][:height])
    if len(strips) > 1:
        beyond = cv2.resize(panel.reach, (width, height)) * (-1 if panel.sleeve else 1) > 0
        cv2.copyTo(
            tiled(strips[not panel.sleeve][scale * _SHOULDER : 3 * scale * _SHOULDER]), beyond.view(np.uint8), colours
        )
    return colours


def _has_large_print(swatches: Sequence[Swatch]) -> bool:
    """All over, and with figures larger than a patch. One that is not on the sleeves too is a chest's alone."""
    for sleeve in {swatch.panel.sleeve for swatch in swatches}:
        colours = np.concatenate([swatch.local_colours for swatch in swatches if swatch.panel.sleeve == sleeve])
        if len(colours) < ENOUGH_SOURCES or np.median(abs(colours - np.median(colours, axis=0))) < _LARGE_PRINT:
            return False
    return True


def _repeat_front(front: Swatch, strip: Floats, scale: int) -> None:
    """Lay the middle of the front on a strip, and its mirror image beside that, in the rows where it is seen whole."""
    half, columns = STRIP // 2, front.clean.shape[1]
    if columns < half:
        return
    left = int(np.clip(np.nonzero(front.clean)[1].mean() - half / 2, 0, columns - half))
    clean = front.clean[:, left : left + half].astype(np.float32)
    weight = cv2.blur(cv2.erode(clean, np.ones((3, 3))), (3, 3)) * smoothstep(0.4, 0.6, clean.mean(axis=1))[:, None]
    pieces = front.colours[:, scale * left : scale * (left + half)], cv2.resize(weight, None, fx=scale, fy=scale)
    colours, weight = (np.hstack([each, each[:, ::-1]]) for each in pieces)
    rows = strip[scale * front.panel.first_row :][: len(colours)]
    rows += weight[..., None] * (colours - rows)


def main_colour(swatches: Sequence[Swatch], fallback: Floats, favoured: Floats | None = None) -> Floats:
    """The mean of the commonest colours; for a check or a print, that of all of it."""
    colours = np.concatenate([swatch.local_colours for swatch in swatches])
    if len(colours) < ENOUGH_SOURCES:
        return fallback
    colours = colours[:: len(colours) // 200 + 1]
    alike = _alike(colours, colours)
    votes = alike.sum(axis=1) * (1 if favoured is None else 1 + _FAVOUR * _alike(colours, favoured[None])[:, 0])
    return np.average(colours, axis=0, weights=alike[votes.argmax()])


def _alike(first: Floats, second: Floats) -> Floats:
    return np.exp(-cdist(first, second, "sqeuclidean") / (3 * SAME_COLOUR**2))


def differs(first: Floats, second: Floats) -> Floats:
    """Light changes all three channels alike, so a change of hue counts for more."""
    change = (first - second) / (np.minimum(first, second) + 45)
    return smoothstep(*_BAND, (abs(change).mean(axis=-1) + _HUE * np.ptp(change, axis=-1))[..., None])


def _seen_rows(swatches: Sequence[Swatch], colour: Floats) -> Floats:
    """How far most of what the photos show of each row departs from `colour`; 0 where they show too little."""
    count = max(swatch.panel.first_row + len(swatch.clean) for swatch in swatches)
    pieces = []
    for swatch in swatches:
        pieces.append(np.full((count, swatch.clean.shape[1], 3), np.inf, np.float32))
        np.copyto(
            pieces[-1][swatch.panel.first_row :][: len(swatch.clean)], swatch.coarse, where=swatch.clean[..., None]
        )
    ordered = np.sort(np.hstack(pieces)[:, ::2], axis=1)
    known = np.isfinite(ordered[..., 0]).sum(axis=1)
    low, middle, high = (
        np.where(
            known[:, None] > max(2, _ENOUGH_OF_ROW * known.max()),
            ordered[np.arange(count), (share * known).astype(int)] - colour,
            0,
        )
        for share in (1 - _MOST, 0.5, _MOST)
    )
    common = abs(np.clip(0, low, high)).sum(axis=1) / (abs(middle).sum(axis=1) + 1e-3)
    return _up_to_the_shoulders(swatches[0].panel, smoothstep(0.2, 0.6, common)[:, None] * middle, colour)


def _up_to_the_shoulders(panel: Panel, rows: Floats, colour: Floats) -> Floats:
    """A collar stays at the front. A band that runs on up into it is a yoke, and covers the shoulders."""
    first = panel.first_row + int((panel.points[:, panel.points.shape[1] // 2, 1] > _COLLAR).sum())
    if not panel.sleeve and first > _YOKE:
        below, above = rows[first + 1], np.median(rows[first - _YOKE : first], axis=0)
        rows[:first] = below * (1 - differs(colour + below, colour + above))
    return rows


def _upsampled(inferred: Floats, known: Floats, seen: Floats, carried_between: tuple[float, float]) -> Floats:
    """Guided filtering (He et al., 2010): rows take the photo's sharp edges as far as Texformer follows them."""
    soft = gaussian_filter1d(seen, _TEXFORMER_BLUR + 1, axis=0)
    inferred_or_likely = inferred + _AT_A_HEM * (1 - known) * soft
    alike, size = gaussian_filter1d([np.vecdot(soft, inferred_or_likely), np.vecdot(soft, soft)], _GUIDE_WINDOW)
    carried = smoothstep(*carried_between, alike / (size + 3 * _FAINT**2))[:, None]
    own = inferred * np.exp(-(inferred**2).mean(axis=1, keepdims=True) / _MIXTURE**2)
    own += (1 - _TINT_KEPT) * (own.mean(axis=1, keepdims=True) - own)
    return own + carried * (median_filter(seen, (3, 1)) - own)


def _inferred_rows(swatches: Sequence[Swatch], guess: Floats, colour: Floats) -> tuple[Floats, Floats]:
    """Texformer's colour for each row's unseen side, in the exposure of the seen one, less `colour`.

    Also how far it has one, from 0 to 1.
    """
    count = max(swatch.panel.first_row + len(swatch.clean) for swatch in swatches)
    sums, seen = np.zeros((count, 4)), np.full((2, 3), ENOUGH_SOURCES * 100.0)
    for swatch in swatches:
        panel, values = swatch.panel, swatch.panel.texels.spread(guess)
        own = (values[..., 3] > 0.5) & panel.texels.on_island
        values[..., 3] = 1
        unseen, both = (own & (swatch.trust < 0.1)).astype(np.float32), own & swatch.clean
        sums[panel.first_row : panel.first_row + len(values)] += (unseen[:, None] @ values)[:, 0]
        seen += swatch.coarse[both].sum(axis=0), values[both, :3].sum(axis=0)
    sums = gaussian_filter1d(sums, _TEXFORMER_BLUR, axis=0)
    return (sums[:, :3] * seen[0] / seen[1] - sums[:, 3:] * colour) / (sums[:, 3:] + 2), sums[:, 3:] / (sums[:, 3:] + 2)
