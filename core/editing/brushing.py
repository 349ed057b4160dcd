"""Changing the mesh: the push, pull and smooth brush, and shapes sculpted elsewhere."""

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
from ..outfit.patterns import load_pattern
from ..outfit.texels import Atlas
from .strokes import Texel, dabs

BRUSHES = ("pull", "push", "smooth")
_DEPTH = 0.12  # of the brush's radius, that a dab at full strength moves the surface


def brush(
    avatar: Avatar, kind: str, stroke: Sequence[Texel], radius: float = 6, strength: float = 0.5, symmetric: bool = True
) -> Avatar:
    """Move the outer surface round the stroke's texels. The body under it, and so its measures, stay."""
    if kind not in BRUSHES:
        raise ManikinError(f"There is no brush {kind!r}. The brushes are {', '.join(BRUSHES)}.")
    figure, work = avatar.figure, avatar.edits.brushwork or Brushwork.none()
    shares: dict[str, Floats] = {}
    for dab in dabs(stroke, radius, strength, figure.atlas):
        name = figure.atlas.value[dab.owner]
        for each in (dab, dab.mirrored())[: 1 + symmetric]:
            share = strength * each.reach(*_mean_surface(name, figure.atlas), radius / 100, 0)
            shares[name] = np.maximum(shares.get(name, 0), share).astype(np.float32)
    depth, body = {"pull": 1, "push": -1, "smooth": 0}[kind] * _DEPTH * radius / 100, load_body()
    for name, share in shares.items():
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
