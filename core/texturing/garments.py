"""Each part's texture: the photos' pixels where they show it, over its own fabric."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, smoothstep
from ..body.anatomy import ARMS, HANDS, IS_ARM, Garment
from ..outfit.layers import depth_under
from ..outfit.panels import COARSE, Panel, panels_of
from ..outfit.parts import LABELS, ON_HEAD, Part
from ..outfit.seams import seams
from ..outfit.texels import Atlas
from ..outfit.wrinkles import FINE, fold_normals, wrinkles
from ..render.crop import GARMENT_CELLS, LABEL_CELLS
from ..render.sampling import sample
from .background import EDGE_CELLS, ONE_PIXEL
from .belts import belt_of, lay_belt
from .fabric import lay_fabric, main_colour, weave
from .harmony import blended, shares_of
from .maps import Maps
from .quilting import Swatch
from .shoes import lay_shoe, shoe_colours
from .upsampling import close_seams
from .visibility import Sight

_ENOUGH = 30  # coarse texels or pixels from which to tell a colour
_FOLDS_REPLACED = 0.75  # of the plausible ones, where the photo shows its own
_EDGE_ERROR, _HEM_RIDES = 0.05, {"trousers": 0.16, "skirt": 0.35}  # metres
_TEXFORMER_EDGE = 0.085  # metres within an edge, up to which Texformer mixes in what lies beyond it
_UNSEEN = {"trousers": (52, 57, 70), "shoes": (30, 30, 32)}  # where the photo stops short of them


def texture_part(part: Part, sights: Sequence[Sight], inferred: Floats, maps: Maps) -> None:
    """Fill the part's panels of the maps. `inferred` is Texformer's texture."""
    panels, size = panels_of(part.name), len(maps.texture)
    views = [_project(part, panels, sight, size) for sight in sights]
    swatches = []
    for seen in zip(*views, strict=True):
        own, facings = zip(*seen, strict=True)
        swatches.append(_joined(own, shares_of(sights, [each.trust for each in own], facings)))
    guess = 255 * sample(inferred, part.pattern.query * len(inferred))
    colour = _colour_of(part, sights[0], guess)
    if part.name == "shoes":
        unseen = partial(lay_shoe, shoe_colours(swatches, colour))
    else:
        worn = sights[0].figure.parts
        over = tuple(each for each in worn[worn.index(part) + 1 :] if each.name not in ON_HEAD)
        outermost = np.minimum(part.inside(), -depth_under(part.name, over)) > _TEXFORMER_EDGE
        corners = np.column_stack([guess, outermost]).astype(np.float32)[part.pattern.faces]
        unseen = partial(lay_fabric, weave(part.name, swatches, colour, corners, size // COARSE))
    belt = belt_of(part, swatches, main_colour(swatches, colour)) if part.name == "trousers" else np.zeros((1, 4))
    for number, swatch in enumerate(swatches):
        heights = wrinkles(part, number)
        window = swatch.panel.window(size)
        colours = unseen(swatch.panel, size)
        lay_belt(belt, part, swatch.panel, colours)
        sewn = seams(part, number, heights.shape[::-1], colours.shape[1::-1])
        colours, heights = cv2.multiply(colours, sewn.shade, scale=1 / 255), heights + sewn.heights
        if swatch.trust.any():
            weight = cv2.resize(swatch.trust, colours.shape[1::-1])
            colours = cv2.blendLinear(swatch.colours, colours, weight, 1 - weight)
            maps.observed[window] = cv2.convertScaleAbs(weight, alpha=255)
            maps.set_light(swatch.panel.window(COARSE), swatch.shade)
            seen = cv2.resize(swatch.trust, heights.shape[::-1])
            heights = seen * swatch.folds + (1 - _FOLDS_REPLACED * seen) * heights
        maps.texture[window] = colours
        maps.normal_map[swatch.panel.window(len(maps.normal_map))] = fold_normals(heights)
    close_seams(maps.texture, Atlas.DRESSED, part.name)


def _colour_of(part: Part, sight: Sight, guess: Floats) -> Floats:
    """For a part of which too little is seen squarely: its pixels' colour, or else Texformer's."""
    dense = sight.observation.dense_pose
    own = cv2.erode((dense.labels == LABELS[part.name]).view(np.uint8), ONE_PIXEL) > 0
    if own.sum() > _ENOUGH:
        return np.median(cv2.resize(sight.picture, own.shape[::-1])[own], axis=0)
    return np.array(_UNSEEN.get(part.name) or np.median(guess[part.inside() > 0], axis=0), float)


def _project(part: Part, panels: Sequence[Panel], sight: Sight, size: int) -> list[tuple[Swatch, Floats]]:
    """With the cosine by which each texel faces the camera."""
    dense, pattern, draped = sight.observation.dense_pose, part.pattern, sight.patterns[part.name]
    corners = np.column_stack([sight.place(draped.vertices, draped.outward), part.inside(), pattern.reach])[
        pattern.faces
    ]
    names = list(sight.surface.parts)
    shown = (sight.owners == (names.index(part.name) + 1 if part.name in names else 255)) | (sight.owners == 0)
    shown_here, swatches = cv2.dilate(shown.view(np.uint8), ONE_PIXEL), []
    worn = [each.name for each in sight.figure.parts if each.name not in ON_HEAD]
    beside = [LABELS[name] for name in worn if name != part.name and part.name != "shoes"]
    beside += [Garment.SKIN] * (sight.observation.stance is not None)  # a hem moves from one photo to the next
    over = [Garment.OUTER] * ("outer" in worn and part.name != "outer")
    over += [Garment.SKIRT] * ("skirt" in worn and part.name == "trousers")
    by_hand = _hands_and_arms(sight)
    for panel in panels:
        x, y, depth, facing, inside, reach = cv2.split(panel.texels.spread(corners))
        pixels = cv2.merge([x, y])
        on_maps = pixels * np.float32(GARMENT_CELLS / EDGE_CELLS)
        label = sample(dense.labels, on_maps, cv2.INTER_NEAREST)
        on_arm = IS_ARM[sample(dense.part, pixels * (LABEL_CELLS / EDGE_CELLS), cv2.INTER_NEAREST)]
        own = label == LABELS[part.name]
        # A hand or a sleeve must not be printed on what it lies against.
        foreign = ((on_arm != (reach > 0)) & (abs(reach) > 0.1)) | (label == Garment.HAIR)
        foreign |= (sample(by_hand, on_maps, cv2.INTER_NEAREST) > 0) & (reach <= 0)
        # Nor is the next layer, where the fit has put an edge a little to one side.
        foreign |= np.isin(label, over) | (np.isin(label, beside) & (inside < _EDGE_ERROR))
        if part.name in _HEM_RIDES:  # a hem that rides up hangs otherwise in every other pose and view
            legs = cv2.dilate(np.isin(label, (Garment.SKIN, Garment.SHOES)).view(np.uint8), np.ones((5, 3), np.uint8))
            foreign |= (legs > 0) & (inside < _HEM_RIDES[part.name])
        agrees = sample(shown_here, pixels, cv2.INTER_NEAREST) * ~foreign * sight.unhidden(pixels, depth)
        agrees = cv2.erode((agrees * sight.clear(pixels, depth)).astype(np.float32), np.ones((1, 3), np.uint8))
        in_front = sample(sight.matte, pixels)[..., 0]
        trust = agrees * smoothstep(0.1, 0.42, facing) * in_front * np.where(own, inside > -0.02, inside > -0.008)
        # Softened inwards only: beyond lies background or a hand, which a flank would stretch into a streak.
        trust = np.minimum(cv2.blur(trust.astype(np.float32), (3, 3)), cv2.erode(in_front, ONE_PIXEL) * ~foreign)
        clean = own & (trust > 0.8) & (facing > 0.45) & (inside > 0.008) & panel.texels.on_island
        shade, folds = (
            trust * sample(sight.shade, on_maps),
            sample(sight.folds, cv2.resize(on_maps, None, fx=FINE, fy=FINE), cv2.INTER_CUBIC),
        )
        colours = _colours(sight, pixels, trust, size // COARSE)
        swatches.append((Swatch(panel, colours, trust, clean, shade, folds), facing))
    return swatches


def _hands_and_arms(sight: Sight) -> Bytes:
    """Over the garment maps: their bare skin, with its blurred edge. The dense pose is too coarse for fingers."""
    dense = sight.observation.dense_pose
    near = cv2.dilate(np.isin(dense.part, HANDS + ARMS[4:]).view(np.uint8), np.ones((7, 7), np.uint8))
    bare = cv2.resize(near, dense.labels.shape[::-1]) & (dense.labels == Garment.SKIN)
    return cv2.dilate(bare, np.ones((5, 5), np.uint8))


def _colours(sight: Sight, pixels: Floats, trust: Floats, scale: int) -> Bytes:
    """The photo on a panel, wherever it is trusted at all."""
    colours = np.zeros((scale * trust.shape[0], scale * trust.shape[1], 3), np.uint8)
    left, top, width, height = cv2.boundingRect(cv2.dilate((trust > 0).view(np.uint8), ONE_PIXEL))
    if width:
        places = cv2.resize(pixels[top : top + height, left : left + width] * sight.zoom, None, fx=scale, fy=scale)
        window = slice(scale * top, scale * (top + height)), slice(scale * left, scale * (left + width))
        colours[window] = sample(sight.picture, places, cv2.INTER_CUBIC)
    return colours


def _joined(swatches: Sequence[Swatch], shares: Floats) -> Swatch:
    """One panel as all the photos show it."""
    colours, shade, folds = (
        blended([getattr(each, n) for each in swatches], shares) for n in ("colours", "shade", "folds")
    )
    trust, clean = np.max([each.trust for each in swatches], axis=0), np.any([each.clean for each in swatches], axis=0)
    return Swatch(swatches[0].panel, colours, trust, clean, shade, folds)
