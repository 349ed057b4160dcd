"""The final texture: the photos' own pixels wherever a camera saw the surface well, over what was inferred."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..avatar.figure import Figure
from ..avatar.observation import Observation
from ..base.arrays import Bytes, Floats, smoothstep, to_bytes
from ..body import anatomy
from ..body.anatomy import Material
from ..outfit.texels import mean_maps, texels
from .bands import carry_bands
from .projection import WEIGHT_SIZE, Projection, project
from .quilting import quilt
from .symmetry import mirror_face
from .upsampling import close_seams, enlarge

_SHARPER = (1.3, 1.8)  # times the first photo's resolution, between which another takes over what both show


def add_detail(
    inferred: Floats, materials: Bytes, views: Sequence[tuple[Figure, Observation]], size: int
) -> tuple[Bytes, Bytes]:
    """The texture (size, size, 3), and how much of each texel came from a photo. Each has a figure fitted to it."""
    base = enlarge(inferred, materials, size)
    first, *others = (project(figure, observation, base, materials) for figure, observation in views)
    base, banded = carry_bands(_with_soles(base, materials), first, materials)
    seen = first
    for other in others:
        seen = _joined(seen, other, base)
    weight = cv2.resize(seen.trust, (size, size))
    wanted = to_bytes(cv2.resize((1 - 0.75 * banded) * (seen.trust < 0.99), (size, size)))
    base = quilt(_meeting(base, seen), materials, wanted, views[0][1], first.pixels_per_metre)
    base = mirror_face(base, seen.colours, weight, materials)
    return close_seams(cv2.blendLinear(seen.colours, base, weight, 1 - weight)), to_bytes(weight)


def _joined(seen: Projection, other: Projection, base: Bytes) -> Projection:
    """`other`, brought to the first photo's exposure, where that one saw nothing or saw it less sharply."""
    size, layout = (WEIGHT_SIZE, WEIGHT_SIZE), texels(WEIGHT_SIZE)
    ours, theirs, guessed = (
        cv2.resize(each, size).astype(np.float32) + 10 for each in (seen.colours, other.colours, base)
    )
    known = np.where(seen.trust[..., None] > 0.5, ours, guessed)
    compared = (other.trust > 0.8) & layout.on_island & (other.material != Material.HAIR)
    gain = np.median(known[compared] / theirs[compared], axis=0).clip(0.7, 1.4) if compared.sum() > 200 else np.ones(3)
    sharper = float(smoothstep(*_SHARPER, other.pixels_per_metre / seen.pixels_per_metre))
    theirs_counts = other.trust**2 * (0.02 + 50 * sharper) + other.trust * (1 - seen.trust)
    share = cv2.resize(theirs_counts / (theirs_counts + seen.trust**2 + 1e-6), base.shape[:2])
    colours = cv2.blendLinear(cv2.transform(other.colours, np.diag(gain)), seen.colours, share, 1 - share)
    return Projection(colours, np.maximum(seen.trust, other.trust), seen.material, seen.pixels_per_metre)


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


def _with_soles(base: Bytes, materials: Bytes) -> Bytes:
    feet = np.isin(texels(len(materials)).part, anatomy.FEET)
    if (materials[feet] == Material.SHOE).mean() < 0.3:
        return base
    sole = np.flatnonzero(mean_maps(len(base))[0][..., 1] < mean_maps(WEIGHT_SIZE)[0][..., 1].min() + 0.016)
    base.reshape(-1, 3)[sole] = 0.55 * base.reshape(-1, 3)[sole] + 8
    return base
