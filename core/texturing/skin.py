"""The body's own texture: the photos' pixels where they show it, Texformer's skin elsewhere, and grey under clothes."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, Ints, smoothstep
from ..body import anatomy
from ..body.anatomy import Material
from ..outfit.texels import full_layout, mean_maps, texels
from ..outfit.underclothes import clothed_depth, underclothes
from .head_layout import head_layout
from .head_skin import texture_head
from .projection import WEIGHT_SIZE, Projection, project_all
from .upsampling import close_seams, enlarge
from .visibility import Sight

UNDERCLOTHES = (135, 135, 138)
_LIMBS = np.isin(range(len(anatomy.PARTS)), anatomy.ARMS + anatomy.LEGS)
_ENOUGH = 30  # samples from which to tell a colour
_USUAL_SKIN, _MOUTH = (190, 150, 128), (52, 18, 22)
_MOUTH_ISLAND = (0.38, 0.74)  # u and v


def texture_body(inferred: Floats, materials: Bytes, sights: Sequence[Sight], size: int) -> tuple[Bytes, Bytes, Floats]:
    """In the body's own layout: the texture, how much of each texel came from a photo, and its light."""
    base = enlarge(inferred)
    depth = clothed_depth(sights[0].figure.parts, WEIGHT_SIZE)
    seen = project_all(sights, base, materials, depth, size)
    weight = cv2.resize(seen.trust, (size, size))
    skin = _skin_colours(seen, inferred, materials)
    base = cv2.resize(_meeting(_under_clothes(base, skin, depth, materials), seen), (size, size))
    texture, shade = cv2.blendLinear(seen.colours, base, weight, 1 - weight), seen.shade * seen.trust
    head, sheet = texture_head(sights, size, skin[anatomy.HEAD[0]], _seen_arms(seen)), head_layout(size)
    sheet.lay(head.colours, texture)
    sheet.lay(cv2.resize(head.observed, sheet.shape), weight)
    head_layout(WEIGHT_SIZE).lay(head.shade, shade)
    texture.reshape(-1, 3)[_inside_mouth(size)] = _MOUTH
    return close_seams(texture), cv2.convertScaleAbs(weight, alpha=255), shade


@cache
def _inside_mouth(size: int) -> Ints:
    """Its texels, which an open jaw shows and no photo does."""
    return np.flatnonzero((np.linalg.norm(full_layout()[:, 0] - _MOUTH_ISLAND, axis=1) < 0.055)[texels(size).face])


def _skin_colours(seen: Projection, inferred: Floats, materials: Bytes) -> Bytes:
    """For each DensePose part. Arms and legs keep their own colour, which may be that of a tan or of tights."""
    trusted, part = seen.trust[::4, ::4] > 0.8, texels(WEIGHT_SIZE).part[::4, ::4]
    picture, guessed = cv2.resize(seen.colours, trusted.shape), materials[::2, ::2] == Material.SKIN
    colours = np.tile(
        255 * np.median(inferred[guessed], axis=0) if guessed.any() else _USUAL_SKIN, (len(anatomy.PARTS), 1)
    )
    if (bare := trusted & (seen.material[::4, ::4] == Material.SKIN)).sum() > _ENOUGH:
        colours[:] = np.quantile(picture[bare], 0.66, axis=0)
    for limbs in (anatomy.ARMS, anatomy.LEGS):
        if (own := trusted & np.isin(part, limbs)).sum() > 3 * _ENOUGH:
            colours[list(limbs)] = np.median(picture[own], axis=0)
    return colours.astype(np.uint8)


def _seen_arms(seen: Projection) -> Floats | None:
    """The colour of the bare arms and hands, if the photos show any."""
    bare = (seen.trust[::2, ::2] > 0.8) & (seen.material[::2, ::2] == Material.SKIN)
    bare &= anatomy.IS_ARM[texels(WEIGHT_SIZE).part[::2, ::2]]
    return np.median(cv2.resize(seen.colours, bare.shape)[bare], axis=0) if bare.sum() > 3 * _ENOUGH else None


def _under_clothes(base: Bytes, skin: Bytes, depth: Floats, materials: Bytes) -> Bytes:
    """Skin on the limbs, for when a sleeve is shortened. On the trunk, never more of it than the photo shows."""
    y, part = mean_maps(WEIGHT_SIZE)[0][..., 1], texels(WEIGHT_SIZE).part
    grey = underclothes(depth)
    skin = skin.take(part, axis=0)
    colours = np.full_like(skin, UNDERCLOTHES), skin
    under = cv2.blendLinear(*colours, grey, 1 - grey)
    # Texformer's own sleeves, hems and hair need not end where the parts do.
    cloth = cv2.resize(
        cv2.blur(cv2.dilate((materials != Material.SKIN).astype("f4"), np.ones((5, 5))), (5, 5)), y.shape
    )
    share = np.maximum(
        smoothstep(-0.05, -0.015, depth - 0.05 * smoothstep(1.42, 1.46, y)),
        cloth * np.maximum(_LIMBS[part], smoothstep(1.25, 1.3, y)),
    )
    return cv2.blendLinear(under, base, share, 1 - share)


def _meeting(base: Bytes, seen: Projection) -> Bytes:
    """The inferred colours, bent to meet the seen ones, so that no border shows between them."""
    size = (WEIGHT_SIZE // 2,) * 2
    colours, inferred, trust = (
        cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (seen.colours, base, seen.trust)
    )
    trust = trust**2 * texels(size[0]).on_island
    missed = np.dstack([cv2.subtract(colours, inferred, dtype=cv2.CV_32F) * trust[..., None], trust])
    near, far = (cv2.GaussianBlur(missed, (0, 0), sigma) for sigma in (0.8, 3))
    # What lies near in the texture may be another island, far away on the body.
    points = mean_maps(size[0])[0]
    source = cv2.GaussianBlur(points * trust[..., None], (0, 0), 3) / (far[..., 3:] + 1e-9)
    same_place = smoothstep(0.13, 0.08, np.linalg.norm(source - points, axis=2, keepdims=True))
    # A lapel or a strap at the edge must not smear, so only a little of a large difference goes far.
    change = (far[..., :3] / (far[..., 3:] + 0.06)).clip(-22, 22)
    change = (near[..., :3] + 0.04 * change) / (near[..., 3:] + 0.04) * same_place
    return cv2.add(base, cv2.resize(change.astype(np.int16), base.shape[:2]), dtype=cv2.CV_8U)
