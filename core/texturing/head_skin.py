"""The skin of the head and the neck. None of this is a network.

A photo gives what it shows as bare skin, and its mirror image gives the far side of the face. The rest takes the
broad colour of the nearest skin that was seen, with the ears, lids and lips of a baked, bald head.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from manikin import resources

from ..base.arrays import Bools, Bytes, Floats, smoothstep
from ..body.anatomy import Garment
from ..body.model import load_body
from ..formats.photo import read_photo
from .head_layout import COARSE, head_layout, knots, zones
from .head_sight import HeadSight, look_at_head
from .headwear import colour_of_label
from .scalp import with_roots
from .symmetry import less_far_cheek, mirrored, side_light
from .visibility import Sight

_ENOUGH = 40  # texels from which to tell a colour
_BLACK = 12.0  # levels added before logs are taken, so that noise in a shadow is not a colour
# As logs, between which a colour stops being the skin's: its change of hue, and how much darker or lighter it is.
_OTHER_HUE, _DARKER, _LIGHTER = (0.1, 0.18), (-0.5, -0.85), (0.3, 0.5)
_SMOOTHNESS, _FADING = 0.5, 0.12  # of the broad colour, against a knot that is wholly seen
# The shares taken out of one side's light over the other's, of the jaw's shadow, and of the light on the face's sides.
_EVENED, _NECK_EVENED, _RIM_EVENED = 0.5, 0.25, 0.3
_BACKLIGHT_EVENED = 0.85
_FEATHER = 1.5, 5.0  # texels of the coarse sheet, over which the photo fades: among the features, and elsewhere
_PARTED = (0.005, 0.008)  # metres between the lips
_BROAD_SMILE, _CREASES_FADED = (0.15, 0.45), 0.5  # weights of mouthSmile; the share of its creases that is taken out
_PALEST_LIPS = 0.12  # the log of their green over the baked lips'; paler ones are teeth
_DARKEST_LIPS = -0.3  # the same of their red; darker ones are an open mouth
_OUT_OF_SHADE = (0.1, 0.8), (0, 0.45)  # as logs: how much darker a face is, and by how much it is lightened
_BRIGHTEST = 245  # a level, with _BLACK
_MOST_SHADE = 0.5  # as a log


@dataclass(frozen=True, eq=False)
class HeadSkin:
    colours: Bytes  # over `head_layout`
    observed: Floats  # over the coarse sheet
    shade: Floats  # likewise: the log of the light that was taken out


def texture_head(sights: Sequence[Sight], size: int, body_colour: Floats, arms: Floats | None = None) -> HeadSkin:
    """For a body's texture of `size`. `body_colour` is the skin's if no photo shows the face."""
    worn, shape = {part.name for part in sights[0].figure.parts}, head_layout(size).shape
    seen = [look_at_head(sight, size, worn) for sight in sights]
    colours, trust, facing, skin, exposure = _merged(seen, np.log(body_colour + _BLACK))
    logs, detail = _logs(colours), _detail(size)
    trust = less_far_cheek(trust, facing)
    broad = _broad_colour(logs - skin, _feathered(trust) * zones().plain)
    light = _light(broad, bearded=sights[0].figure.shape[load_body().modifier("masculinity")] > 0.5)
    exposure = exposure * (len(sights) > 1)  # a face keeps the tone of its photo, unless that must match others
    if arms is not None and "hat" in worn:  # one that is much darker than the arms is in the brim's shade
        exposure = exposure - np.interp((np.log(arms + _BLACK) - skin + exposure).mean(), *_OUT_OF_SHADE)
    exposure = exposure - min((exposure - skin).min() + np.log(_BRIGHTEST), 0)  # light skin must not clip
    shade = knots().spread(light).clip(-_MOST_SHADE, _MOST_SHADE)
    shadows = side_light(logs - shade, trust)
    logs, shade = logs - shadows, shade + exposure.astype(np.float32)
    colours = cv2.multiply(colours, cv2.resize(np.exp(-shadows), shape), dtype=cv2.CV_8U)
    colours = cv2.multiply(colours, cv2.resize(np.exp(-shade), shape), dtype=cv2.CV_8U)

    fill = knots().spread(broad + skin)
    if (lips := trust * zones().lips > 0.8).sum() > _ENOUGH:
        baked = np.log(np.quantile(_detail(COARSE)[lips], 0.7, axis=0) / 128)  # the rest is in shade
        redness = logs[..., 0] - logs[..., 1]
        lips &= redness >= np.quantile(redness[lips], 0.35)  # the rest may be teeth
        own = np.median((logs - fill)[lips], axis=0) - baked
        own -= max(own[1] - _PALEST_LIPS, 0) * np.array([0.5, 1, 1])
        own += max(_DARKEST_LIPS - own[0], 0)
        fill += cv2.GaussianBlur(zones().lips, (0, 0), 0.8)[..., None] * own.astype(np.float32)
        # Lips that are stretched in a laugh would close to a smear, so they are drawn in their own colour.
        apart, smile = min((each.lips_apart, each.smile) for each in seen if (each.trust * lips).any())
        laugh = float(smoothstep(*_BROAD_SMILE, smile))
        parted = float(smoothstep(*_PARTED, apart * (1 + laugh)))
        trust = trust * (1 - _teeth(logs, lips)) * (1 - parted * zones().mouth)
        trust = trust * (1 - _CREASES_FADED * laugh * parted * zones().creases)
    unlit = np.maximum(np.exp(fill) - _BLACK, 1) * np.exp(-shade)
    base = cv2.multiply(detail, cv2.resize(unlit, shape), scale=1 / 128, dtype=cv2.CV_8U)
    relit = cv2.resize((unlit + _BLACK) / (mirrored(unlit) + _BLACK), shape)  # the other side, in this one's light
    borrowed = cv2.multiply(mirrored(colours), relit, dtype=cv2.CV_8U)
    for layer, share in ((borrowed, mirrored(trust) * (1 - zones().neck)), (colours, trust)):
        share = cv2.resize(_feathered(share), shape)
        base = cv2.blendLinear(layer, base, share, 1 - share)
    for hair in (part for part in sights[0].figure.parts if part.name == "hair"):
        usual = np.median(unlit[zones().cheeks > 0], axis=0)
        base = with_roots(base, size, hair, colour_of_label(Garment.HAIR, sights), usual)
    return HeadSkin(base, trust, (shade + shadows).mean(axis=2) * trust)


def _merged(seen: list[HeadSight], usual: Floats) -> tuple[Bytes, Floats, Floats, Floats, Floats]:
    """Each texel from the photo that shows it best, in the light of the one that shows most of the face.

    Returns the colours, their trust and facing, the log of the skin's colour, and that photo's shade.
    """
    zone, seen = zones(), sorted(seen, key=lambda each: -float((each.trust * zones().cheeks).sum()))
    colours, (trust, facing, total), skin = seen[0].colours, np.zeros((3, *zone.plain.shape), np.float32), None
    for each in seen:
        logs = _logs(each.colours)
        known = next((k for z in (zone.cheeks, zone.plain) if (k := each.trust * z > 0.7).sum() > _ENOUGH), None)
        own = usual if known is None else np.median(logs[known], axis=0)
        skin = own if skin is None else skin
        sure = each.trust * (1 - each.doubt * cv2.dilate(_unlike_skin(logs - own), np.ones((3, 3))))
        weight = (sure * each.facing.clip(min=0) ** 2 * each.pixels_per_metre / seen[0].pixels_per_metre) ** 4
        if total.any():
            both = (trust > 0.7) & (sure > 0.7)
            gain = np.median((_logs(colours) - logs)[both], axis=0) if both.sum() > _ENOUGH else skin - own
            share = cv2.resize(weight / (total + weight + 1e-20), colours.shape[1::-1])
            exposed = cv2.transform(each.colours, np.diag(np.exp(gain.clip(-1, 1))))
            colours = cv2.blendLinear(exposed, colours, share, 1 - share)
        elif sure.any():
            colours = each.colours
        trust, facing, total = np.maximum(trust, sure), np.maximum(facing, each.facing * (sure > 0.3)), total + weight
    return colours, trust, facing, usual if skin is None else skin, seen[0].shade


def _unlike_skin(difference: Floats) -> Floats:
    """From logs over the skin's. Skin in shade is darker and a little redder; hair, cloth and sky are otherwise."""
    red, green, blue = cv2.split(difference.astype(np.float32))
    level = (red + green + blue) / 3
    hue = cv2.magnitude(red - green + 0.15 * level, green - blue + 0.05 * level)
    return np.max([smoothstep(*_OTHER_HUE, hue), smoothstep(*_DARKER, level), smoothstep(*_LIGHTER, level)], axis=0)


def _broad_colour(difference: Floats, weights: Floats) -> Floats:
    """At the knots (N, 3), the log of the colour over the skin's usual one, to which it fades where nothing is seen."""
    owner, count = knots().of_texel.ravel(), len(knots().points)
    totals = np.column_stack([np.bincount(owner, (weights * each).ravel(), count) for each in cv2.split(difference)])
    area = np.bincount(owner, zones().plain.ravel(), count) + 5
    shares = np.bincount(owner, weights.ravel(), count) / area, totals / area[:, None]
    # A side that is not seen is like the other.
    seen, pulls = (each + 0.05 * np.roll(each, count // 2, axis=0) for each in shares)
    normal = np.diag(4 * seen + _FADING) + _SMOOTHNESS * knots().laplacian
    return np.linalg.solve(normal, 4 * pulls)


def _light(broad: Floats, bearded: bool) -> Floats:
    """What of the broad colour is light: most of the difference between the sides, and of that round the face's rim."""
    lopsided = (broad - np.roll(broad, len(broad) // 2, axis=0)) / 2
    x, y, z = knots().points.T
    on_neck = smoothstep(1.545, 1.515, y + 0.45 * z)
    rim = smoothstep(0.135, 0.1, z) * (1 - on_neck) * (1 - 0.7 * bearded * smoothstep(1.555, 1.54, y - 3 * x**2))
    rim *= 1 - 0.6 * smoothstep(1.6, 1.63, y)  # the hair's shade on the brow makes its edge look rooted
    backlit = smoothstep(0, 0.15, broad.mean(axis=1))  # a rim that is brighter than the face has a light of its own
    shared = np.maximum(_NECK_EVENED * on_neck + _RIM_EVENED * rim, _BACKLIGHT_EVENED * backlit * rim)[:, None]
    return np.maximum(_EVENED, shared) * lopsided + shared * (broad - lopsided)


def _teeth(logs: Floats, lips: Bools) -> Floats:
    """On the lips, what is both lighter and less red than they are."""
    red, green, _ = cv2.split(logs - np.median(logs[lips], axis=0))
    return (
        cv2.dilate(smoothstep(0.1, 0.25, green) * smoothstep(0.06, 0.14, green - red), np.ones((3, 3)))
        * zones().inner_lips
    )


def _feathered(share: Floats) -> Floats:
    """Softer at its edges, and nowhere more than it was. Lone patches, which would be blotches, fade out."""
    near, far = (cv2.GaussianBlur(share, (0, 0), sigma) for sigma in _FEATHER)
    return np.minimum(share, np.maximum(smoothstep(0.5, 0.97, far), smoothstep(0.3, 0.9, near) * zones().features))


def _logs(colours: Bytes) -> Floats:
    return np.log(cv2.resize(colours, head_layout(COARSE).shape, interpolation=cv2.INTER_AREA) + np.float32(_BLACK))


@cache
def _detail(size: int) -> Bytes:
    return cv2.resize(read_photo(resources.HEAD_SKIN), head_layout(size).shape, interpolation=cv2.INTER_AREA)
