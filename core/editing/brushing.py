"""Changing the mesh: the pull, push, smooth and grab brushes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter

from ..avatar.document import Avatar
from ..avatar.edits import Brushwork
from ..avatar.figure import Figure
from ..avatar.surface import surface_and_patterns
from ..base.arrays import Floats
from ..base.errors import ManikinError
from ..body.mesh import neighbour_mean, vertex_normals
from ..body.model import load_body
from ..outfit import skirt
from ..outfit.layers import BODY
from ..outfit.parts import ON_HEAD
from ..outfit.patterns import load_pattern
from ..outfit.texels import Atlas
from .strokes import ACROSS, Dab, Texel, Tip, by_owner

BRUSHES = ("pull", "push", "smooth")
_DEPTH = 0.12  # of the brush's radius, that a dab at full strength moves the surface
MOST_STEP = 50  # centimetres in one grab
_MOST_SLIDE = 0.025  # metres that a garment is dragged along the body: less than it overlaps what it hides


def brush(
    avatar: Avatar,
    kind: str,
    stroke: Sequence[Texel],
    radius: float = 6,
    strength: float = 0.5,
    symmetric: bool = True,
    *,
    hardness: float = 0,
) -> Avatar:
    """Move the outer surface round the stroke's texels. The body under it, and so its measures, stay."""
    if kind not in BRUSHES:
        raise ManikinError(f"There is no brush {kind!r}. The brushes are {', '.join(BRUSHES)}.")
    figure, work = avatar.figure, avatar.edits.brushwork or Brushwork.none()
    tip = Tip(radius, strength, hardness, symmetric)
    depth, body = {"pull": 1, "push": -1, "smooth": 0}[kind] * _DEPTH * radius / 100, load_body()
    for owner, dabs in by_owner(tip.dabs(stroke, figure.atlas)).items():
        name = figure.atlas.value[owner]
        share = tip.shares(dabs, *_mean_surface(name, figure.atlas))
        if name == BODY:
            outer = figure.rest[0] / figure.scale + figure.offsets
            moved = (
                depth * share[:, None] * body.outward if depth else _smoothing(outer, share, body.mean_of_neighbours)
            )
            work = replace(work, offsets=(work.offsets + moved).astype(np.float32))
        elif figure.atlas is Atlas.BODY:
            ease = figure.skirt.ease if figure.skirt else work.ease
            moved = np.asarray(depth or gaussian_filter(ease, 1, mode=("nearest", "wrap")) - ease)
            work = replace(work, ease=work.ease + share.reshape(ease.shape) * moved)
        elif any(part.name == name for part in figure.parts):
            moved = depth * share if depth else _smoothing_relief(figure, name, share)
            work = replace(work, relief={**work.relief, name: (work.relief.get(name, 0) + moved).astype(np.float32)})
    return avatar.edited(brushwork=work)


def grab(
    avatar: Avatar,
    texel: Texel,
    step: Sequence[float] | Floats,
    radius: float = 6,
    symmetric: bool = True,
    *,
    hardness: float = 0,
) -> Avatar:
    """Drag the outer surface round a texel by `step`: centimetres to the left, up and forwards, in the rest pose.

    A garment moves freely off the body, but only a little along it, so that it goes on covering what it did.
    """
    if np.shape(step) != (3,) or not np.linalg.norm(step) <= MOST_STEP:
        raise ManikinError(f"A step is X, Y and Z in centimetres, and at most {MOST_STEP} long, not {step}.")
    figure, work, tip = avatar.figure, avatar.edits.brushwork or Brushwork.none(), Tip(radius, 1, hardness)
    dab, metres = Dab.at(texel, figure.atlas), np.array(step, np.float32) / np.float32(100 * figure.scale)
    name = figure.atlas.value[dab.owner]
    points, outward = _mean_surface(name, figure.atlas)
    near, far = (tip.shares([each], points, outward)[:, None] for each in (dab, dab.mirrored()))
    moved = metres * ((near + far * ACROSS) / np.maximum(near + far, 1) if symmetric else near)
    if name == BODY:
        work = replace(work, offsets=(work.offsets + moved).astype(np.float32))
    elif figure.atlas is Atlas.BODY:
        work = replace(work, ease=work.ease + (moved * outward).sum(axis=1).reshape(work.ease.shape))
    elif any(part.name == name for part in figure.parts):
        steps = work.steps.get(name, 0) + moved
        work = replace(work, steps={**work.steps, name: steps if name in ON_HEAD else _still_covering(steps, outward)})
    return avatar.edited(brushwork=work)


def _still_covering(steps: Floats, outward: Floats) -> Floats:
    off = (steps * outward).sum(axis=1, keepdims=True) * outward
    slide = np.linalg.norm(steps - off, axis=1, keepdims=True)
    return (off + (steps - off) * _MOST_SLIDE / np.maximum(slide, _MOST_SLIDE)).astype(np.float32)


def _smoothing(vertices: Floats, share: Floats, mean_of_neighbours: sparse.csr_array) -> Floats:
    smoothed = vertices
    for _ in range(4):
        smoothed = smoothed + 0.7 * share[:, None] * (mean_of_neighbours @ smoothed - smoothed)
    return smoothed - vertices


def _smoothing_relief(figure: Figure, name: str, share: Floats) -> Floats:
    draped = surface_and_patterns(figure, "rest")[1][name]
    return (_smoothing(draped.vertices / figure.scale, share, _neighbours(name)) * draped.outward).sum(axis=1)


@cache
def _mean_surface(name: str, atlas: Atlas) -> tuple[Floats, Floats]:
    body = load_body()
    if name == BODY:
        return body.mean_vertices, body.outward
    if atlas is Atlas.DRESSED:
        return load_pattern(name).points, load_pattern(name).outward
    cloth = skirt.plain_skirt().vertices(body.mean_vertices, np.eye(3))
    return cloth, vertex_normals(cloth, skirt.faces())


@cache
def _neighbours(name: str) -> sparse.csr_array:
    return neighbour_mean(load_pattern(name).faces, len(load_pattern(name).points))
