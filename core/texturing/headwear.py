"""The texture of the hair, a hat and glasses: the photos' pixels where they show it, and its own colours elsewhere."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, smoothstep
from ..body.anatomy import Garment
from ..outfit.head.fabrics import LENS_COLOUR, head_normals, stranded, strands
from ..outfit.head.grid import ARCS, SHELL
from ..outfit.head.hair import combing_of, hanging_of
from ..outfit.head.opacity import LENSES
from ..outfit.panels import COARSE, Panel, panels_of
from ..outfit.parts import LABELS, Part
from ..render.crop import GARMENT_CELLS
from ..render.sampling import sample
from .background import EDGE_CELLS, ONE_PIXEL
from .harmony import blended, shares_of
from .maps import Maps
from .scalp import ROOTS, within_growth
from .visibility import Sight

_UNSEEN = {"hair": (60, 44, 34), "hat": (62, 68, 84), "glasses": (30, 28, 28), "skin": (150, 115, 95)}
_THINNING = 0.011  # metres from the hairline within which skin shows through
# By its mean level, the quantile that is its own colour. Dark hair mirrors the sky, and fair hair shades itself.
_SHADE_OF_HAIR = (60, 120), (0.28, 0.62)
_ENOUGH = 12  # coarse texels from which to tell a colour
_HANGS = 15  # centimetres of length at the sides, from which hair shows well below a hat
_STRAY_IN_LENS = 130, 70  # the same, lighter than its tint
_SHARP = 500, 1100  # pixels a metre, between which a photo comes to show strands of its own
_STRAY = 75, 40  # levels of 255 from a part's colour, between which a doubtful pixel comes to be trusted


class _Seen(NamedTuple):
    """A panel in the photos."""

    colours: Bytes  # at the atlas's size
    coarse: Floats  # the same, at the size of `trust`
    trust: Floats

    @classmethod
    def of(cls, colours: Bytes, trust: Floats) -> "_Seen":
        return cls(colours, cv2.resize(colours, trust.shape[::-1], interpolation=cv2.INTER_AREA).astype("f4"), trust)


def texture_on_head(part: Part, sights: Sequence[Sight], inferred: Floats, maps: Maps) -> None:
    """Fill the part's panels of the maps."""
    panels, size = panels_of(part.name), len(maps.texture)
    colour, combing = colour_of_label(LABELS[part.name], sights), combing_of(part.cut) if part.name == "hair" else ""
    seen = [_seen(part, panel, sights, colour, size) for panel in panels]
    if part.name != "glasses" and seen[0].trust.sum() > _ENOUGH:
        shown = seen[0].coarse[seen[0].trust > 0.5 * seen[0].trust.max()]
        colour = _typical(shown, float(np.interp(shown.mean(), *_SHADE_OF_HAIR)) if part.name == "hair" else 0.5)
    if _is_the_hats(part, colour, sights):
        colour, seen = np.array(_UNSEEN["hair"], np.float32), [each._replace(trust=0 * each.trust) for each in seen]
    if part.name == "hat":
        seen = [_with_far_side(each) for each in seen]
    for number, (panel, own) in enumerate(zip(panels, seen, strict=True)):
        window, shape = panel.window(size), own.colours.shape[1::-1]
        if part.name == "glasses":
            maps.texture[window] = _lenses(part, own) if number == LENSES else _frame_colour(own, colour)
            continue
        weight = cv2.resize(own.trust, shape)
        unseen = cv2.resize(_continued(own, colour, number == 0, part.name == "hair"), shape)
        colours = cv2.blendLinear(own.colours.astype(np.float32), unseen, weight, 1 - weight)
        if part.name == "hair":
            if number == 0:
                colours = _thinning(part, panel, colours, colour_of_label(Garment.SKIN, sights))
            shown = 0.45 + 0.45 * smoothstep(*_SHARP, sights[0].pixels_per_metre)
            maps.texture[window] = stranded(colours, strands(combing, number, size) * (1 - np.float32(shown) * weight))
        else:
            maps.texture[window] = colours
        maps.observed[window] = cv2.convertScaleAbs(weight, alpha=255)
        maps.normal_map[panel.window(len(maps.normal_map))] = head_normals(
            part.name, combing, number, len(maps.normal_map)
        )


def _with_far_side(seen: _Seen) -> _Seen:
    """Where only one side of a hat is seen, the other is its mirror image."""
    borrowed = np.maximum(seen.trust[:, ::-1] - 2 * seen.trust, 0)
    share = cv2.resize(borrowed / (borrowed + seen.trust + 1e-6), seen.colours.shape[1::-1])
    colours = cv2.blendLinear(cv2.flip(seen.colours, 1), seen.colours, share, 1 - share)
    return _Seen.of(colours, seen.trust + borrowed)


def _is_the_hats(part: Part, colour: Floats, sights: Sequence[Sight]) -> bool:
    """Whether what little was labelled as short hair is the hat's edge."""
    hats = [each for each in sights[0].figure.parts if each.name == "hat"]
    if part.name != "hair" or part.cut["side"] > _HANGS or not hats:
        return False
    return bool(abs(colour - colour_of_label(Garment.HAT, sights)).mean() < 1.5 * _STRAY[1] and colour.max() > 70)


def _median(colours: Floats | Bytes) -> Floats:
    return np.median(colours[:: len(colours) // 400 + 1], axis=0).astype(np.float32)


def _typical(colours: Floats, quantile: float) -> Floats:
    """The median of the colours that are about as bright as this quantile of them."""
    first, last = (np.array([quantile - 0.12, quantile + 0.12]) * len(colours)).astype(int)
    return _median(colours[np.argsort(colours.sum(axis=1))[first : last + 1]])


def colour_of_label(label: Garment, sights: Sequence[Sight]) -> Floats:
    """Of the pixels with this label, in the first photo that has enough."""
    for sight in sights:
        own = (sight.observation.dense_pose.labels == label).view(np.uint8)
        for region in (cv2.erode(own, ONE_PIXEL), own):
            if cv2.countNonZero(region) > _ENOUGH:
                places = cv2.findNonZero(region).reshape(-1, 2)[:: cv2.countNonZero(region) // 400 + 1] + 0.5
                return _median(sample(sight.picture, places * (sight.zoom * EDGE_CELLS / GARMENT_CELLS)))
    return np.array(_UNSEEN[label.name.lower()], np.float32)


def _seen(part: Part, panel: Panel, sights: Sequence[Sight], colour: Floats, size: int) -> _Seen:
    scale, shape = size // COARSE, panel.texels.face.shape
    if (part.inside()[part.pattern.faces[panel.texels.face, 0]] > 0).any():
        layers, trusts, facings = zip(*(_projected(part, panel, each, colour, scale) for each in sights), strict=True)
        colours, trust = blended(layers, shares_of(sights, trusts, facings)), np.max(trusts, axis=0)
    else:
        colours, trust = np.zeros((scale * shape[0], scale * shape[1], 3), np.uint8), np.zeros(shape, np.float32)
    return _Seen.of(colours, trust)


def _projected(part: Part, panel: Panel, sight: Sight, colour: Floats, scale: int) -> tuple[Bytes, Floats, Floats]:
    """A photo on a panel, how far each texel can be trusted, and how squarely it is seen."""
    draped = sight.patterns[part.name]
    corners = np.column_stack([sight.place(draped.vertices, draped.outward), part.inside()])[part.pattern.faces]
    x, y, depth, facing, inside = cv2.split(panel.texels.spread(corners))
    pixels = cv2.merge([x, y])
    colours = sample(sight.picture, cv2.resize(pixels * sight.zoom, None, fx=scale, fy=scale), cv2.INTER_CUBIC)
    if part.name == "hat":  # a brim has one texture for both its sides
        facing = np.where(panel.points[..., 1] < 1.63, abs(facing), facing)
    trust = smoothstep(0.1, 0.45, facing) * (inside > -0.004) * sight.unhidden(pixels, depth)
    if part.name != "glasses":
        on_maps = pixels * np.float32(GARMENT_CELLS / EDGE_CELLS)
        label = sample(sight.observation.dense_pose.labels, on_maps, cv2.INTER_NEAREST)
        alike = smoothstep(
            *_STRAY, cv2.transform(abs(cv2.resize(colours, x.shape[::-1]) - colour), np.ones((1, 3)) / 3)
        )
        # Near the label's edge, a pixel that is unlike the rest may be skin or background.
        own = (label == LABELS[part.name]).astype(np.float32)
        well_within = cv2.blur(cv2.erode(own * sample(sight.matte, pixels)[..., 0], np.ones((5, 5))), (3, 3))
        own += 0.7 * (label == Garment.HAIR) * (part.name == "hat") * alike**4
        trust *= np.maximum(well_within, alike * cv2.erode(own, ONE_PIXEL))
    return colours, cv2.blur(trust.astype(np.float32), (3, 3)) * (trust > 0), facing


def _continued(seen: _Seen, colour: Floats, on_disc: bool, hair: bool) -> Floats:
    """Smooth colours over a panel. Dark roots, light ends and a hat's band go round the crown."""
    trust = seen.trust**2
    far = np.broadcast_to(colour, seen.coarse.shape)
    if on_disc:
        rows, columns = (np.linspace(-1, 1, count) for count in trust.shape)
        ring = (np.hypot(rows[:, None], columns) * 28).astype(int)
        sums = [np.bincount(ring.ravel(), each.ravel()) for each in (*cv2.split(seen.coarse * trust[..., None]), trust)]
        sums = cv2.GaussianBlur(np.array(sums).T[:, None], (1, 0), 0, sigmaY=3.5 if hair else 0.6)[:, 0]
        prior = 2 + 0.5 * sums[:, 3].max()
        far = ((sums[:, :3] + prior * colour) / (sums[:, 3:] + prior)).astype(np.float32)[ring]
    near = cv2.GaussianBlur(np.dstack([seen.coarse * trust[..., None], trust]), (0, 0), 2.5)
    return ((near[..., :3] + 0.12 * far) / (near[..., 3:] + 0.12)).astype(np.float32)


def _thinning(hair: Part, panel: Panel, colours: Floats, skin: Floats) -> Floats:
    """Where hair grows out of the scalp it fades into the skin, which a cut-out alone cannot do."""
    share = np.zeros(len(hair.inside()), np.float32)
    rooted = (1 - np.tile(hanging_of(hair.whole_cut), len(ARCS))) * smoothstep(
        -0.002, 0.008, within_growth() - hair.inside()[SHELL]
    )
    share[SHELL] = (1 - ROOTS) * rooted * smoothstep(_THINNING, 0, hair.inside()[SHELL])
    weight = cv2.resize(panel.texels.spread(share[hair.pattern.faces, None]), colours.shape[1::-1])
    return cv2.blendLinear(np.full_like(colours, skin), colours, weight, 1 - weight)


def _lenses(part: Part, seen: _Seen) -> Floats:
    """Sunglasses keep the photo's pixels, but for those far from their tint: skin beside them, or a glare."""
    shown = seen.coarse[seen.trust > 0.3]
    if not part.cut["tinted"] or len(shown) < _ENOUGH:
        return np.array(LENS_COLOUR)
    tint, trust = np.quantile(shown, 0.35, axis=0), cv2.resize(seen.trust, seen.colours.shape[1::-1])
    step = seen.colours - tint
    return tint + step * (trust * smoothstep(*_STRAY_IN_LENS, step.mean(axis=2)))[..., None]


def _frame_colour(seen: _Seen, fallback: Floats) -> Floats:
    """The darker of its pixels, since a rim is thin and the others have skin in them."""
    shown = seen.coarse[seen.trust > 0.1]
    return _typical(shown, 0.125) if len(shown) > _ENOUGH else fallback
