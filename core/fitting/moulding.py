"""Each layer's ease and relief from all the views: outlines place its surface, and normals slope it in between."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ..avatar.figure import Figure
from ..base.arrays import Bools, Floats, Ints, smoothstep, unit
from ..base.processes import on_two_threads
from ..body import anatomy
from ..body.model import load_body
from ..outfit.layers import BODY, depth_under
from ..outfit.parts import LABELS, Part
from ..outfit.patterns import Pattern, load_pattern
from ..outfit.tailoring import ease_of, tailor
from ..render.sampling import sample
from .drawn import Drawn, Gaps
from .outline import spread

Evidence = Sequence[tuple[Drawn, Gaps]]
_EASE_PRIOR = 10  # how many points of an outline it takes to move an ease half way from what it was
# Against one point of an outline, for a square metre: the weights of relief, of its slope and of its curvature.
_HEIGHT, _SLOPE, _CURVATURE = 60.0, 0.6, 2e-4
_NORMALS = 1.5  # likewise, of the slope that a view which faces it sees
_NO_SWING, _SWING_REACH = 0.006, (0.04, 0.08)  # metres: of a gap that is only noise; along the grain, and across it
_HEM = 0.02  # metres from an edge, within which an outline tells of its length and not of relief
_STEEPEST = 0.7
_CLOTH, _SHOES, _SKIN = (-0.02, 0.07), (-0.012, 0.02), (-0.015, 0.02)  # metres: under the body, and of relief


@dataclass(frozen=True, eq=False)
class _Wanted:
    """How far some of a layer's vertices should move outwards."""

    vertices: Ints
    leverage: Floats  # how much of such a step shows
    metres: Floats  # as it shows
    weights: Floats


def with_ease(figure: Figure, gaps: Evidence, tolerance: float) -> Figure:
    def eased(part: Part) -> Part:
        if not (amounts := ease_of(part.name)):
            return part
        wanted = _wanted(part.name, gaps)
        basis = np.column_stack([amount[wanted.vertices] * wanted.leverage for amount in amounts.values()])
        change: Floats = np.zeros(len(amounts))
        for _ in range(4):
            weighted = basis.T * wanted.weights / (1 + ((wanted.metres - basis @ change) / tolerance) ** 2)
            change = np.linalg.solve(weighted @ basis + _EASE_PRIOR * np.eye(len(change)), weighted @ wanted.metres)
        limits = part.kind.parameters
        values = zip(amounts, change, strict=True)
        cut = {name: float(np.clip(part.cut[name] + 100 * step, *limits[name][1:3]).round(1)) for name, step in values}
        return replace(part, cut={**part.cut, **cut})

    return replace(figure, parts=tuple(map(eased, figure.parts)))


def with_relief(figure: Figure, plain: Floats, views: Sequence[Drawn], gaps: Evidence, tolerance: float) -> Figure:
    """`plain` is the body's offsets with no relief."""

    def moulded(part: Part) -> Part:
        before = np.zeros(len(part.pattern.points)) if part.relief is None else part.relief
        relief = _solved(part.name, part.inside() > -0.04, before, views, gaps, tolerance)
        least, most = _SHOES if part.name == "shoes" else _CLOTH
        room = (tailor(replace(part, relief=None), figure.shape) * part.pattern.outward).sum(axis=1).clip(0)
        return replace(part, relief=relief.clip(least - room, most))

    body, parts = load_body(), on_two_threads(moulded, figure.parts)
    bare = np.isin(body.vertex_part, anatomy.ARMS + anatomy.LEGS) & (depth_under(BODY, figure.parts) < 0.03)
    before = ((figure.offsets - plain) * body.outward).sum(axis=1)
    skin = _solved(BODY, bare, before, views, gaps, tolerance).clip(*_SKIN)
    return replace(figure, parts=tuple(parts), offsets=plain + body.outward * skin[:, None])


def with_swing(figure: Figure, view: Drawn, gaps: Gaps) -> Figure:
    """Cloth that hangs round both legs moves between photos, so each keeps what is left of its own outline."""

    def swung(part: Part) -> Part:
        if not (pattern := part.pattern).hanging.any():
            return part
        wanted = _wanted(part.name, [(view, gaps)])
        metres = wanted.metres - wanted.metres.clip(-_NO_SWING, _NO_SWING)
        whole = spread(pattern.points, pattern.outward, pattern.grain, wanted.vertices, metres, _SWING_REACH)
        return replace(part, swing=pattern.hanging * whole.clip(_CLOTH[0]))

    return replace(figure, parts=tuple(map(swung, figure.parts)), swung_in=figure.pose)


def _wanted(name: str, gaps: Evidence) -> _Wanted:
    columns = []
    for view, found in gaps:
        layer, source = (each[found.vertices] for each in view.sources)
        leverage = (view.outward[found.vertices] * found.directions).sum(axis=1)
        own = (layer == list(view.layers).index(name)) & (leverage > 0.5)
        for part in (each for each in view.figure.parts if each.name == name):
            own[own] = part.inside()[source[own]] > _HEM
        columns.append([each[own] for each in (source, leverage, found.metres, found.weights)])
    return _Wanted(*map(np.concatenate, zip(*columns, strict=True)))


def _solved(name: str, free: Bools, before: Floats, views: Sequence[Drawn], gaps: Evidence, tolerance: float) -> Floats:
    """The relief, by sparse least squares. Only the `free` vertices have any."""
    mesh, wanted, count = _mesh(name), _wanted(name, gaps), len(before)
    weights = wanted.weights / (1 + (wanted.metres / tolerance) ** 2) * wanted.leverage
    pinned = np.bincount(wanted.vertices, weights * wanted.leverage, count).astype(float)
    pulled = pinned * before + np.bincount(wanted.vertices, weights * wanted.metres, count)
    seen, rises = _rises(name, views) if name != BODY else (np.zeros(len(mesh.ends)), 0)
    seen = _NORMALS * seen / np.maximum(seen, 1) ** 0.5  # neighbouring views err alike
    system = mesh.prior + sparse.diags_array(pinned) + mesh.along.T @ (mesh.along * (seen * mesh.widths)[:, None])
    pulled += mesh.along.T @ (seen * mesh.widths * (rises + mesh.along @ before))
    relief, chosen = np.zeros(count, np.float32), np.flatnonzero(free)
    if len(chosen):
        system = sparse.csr_array(system)[chosen][:, chosen].tocsc()
        factors = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        relief[chosen] = factors.solve(pulled[chosen])
    return relief


def _rises(name: str, views: Sequence[Drawn]) -> tuple[Floats, Floats]:
    """For each edge: how well the views see it, and how much further out they put its second end than it is."""
    first, second = _mesh(name).ends.T
    seen, total = np.zeros(len(first)), np.zeros(len(first))
    for view in views:
        dense, layer = view.observation.dense_pose, view.layers[name]
        if not dense.garments:
            continue
        pixels = view.camera.project(layer.vertices)
        own = cv2.erode((dense.labels == LABELS[name]).view(np.uint8), np.ones((5, 5), np.uint8))
        facing = -np.einsum("ni,ni->n", layer.outward, view.rays(layer.vertices))
        weights = smoothstep(0.3, 0.9, facing) * view.unhidden(pixels) * sample(own, pixels[:, :2], cv2.INTER_NEAREST)
        normals = sample(dense.garments.normal, pixels[:, :2]) @ view.camera.rotation.astype(np.float32)
        shown = np.flatnonzero(weights[first] * weights[second])
        a, b = first[shown], second[shown]
        normal, edge = unit(normals[a] + normals[b]), layer.vertices[b] - layer.vertices[a]
        upright, most = np.einsum("ni,ni->n", normal, layer.outward[a]), _STEEPEST * np.linalg.norm(edge, axis=1)
        weight = np.minimum(weights[a], weights[b]) * smoothstep(0.4, 0.7, upright)
        seen[shown] += weight
        total[shown] += weight * (-np.einsum("ni,ni->n", normal, edge) / np.maximum(upright, 0.4)).clip(-most, most)
    return seen, total / np.maximum(seen, 1e-6)


@dataclass(frozen=True, eq=False)
class _Mesh:
    ends: Ints  # (E, 2)
    along: sparse.csr_array  # (E, N) each edge's second end less its first
    widths: Floats  # (E,) the area that each edge stands for, over its length squared
    prior: sparse.csr_array  # (N, N)


@cache
def _mesh(name: str) -> _Mesh:
    source = load_body() if name == BODY else load_pattern(name)
    points, faces = (source.points if isinstance(source, Pattern) else source.mean_vertices), source.faces
    sides = np.diff(points[faces], axis=1)
    thirds = np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1).repeat(3) / 6
    pairs = np.sort(np.stack([faces, np.roll(faces, 1, axis=1)], axis=-1).reshape(-1, 2)).astype(np.int64)
    keys, edge = np.unique(pairs @ (len(points), 1), return_inverse=True)
    ends = np.column_stack(np.divmod(keys, len(points)))
    along = sparse.csr_array(
        (np.tile((-1.0, 1.0), len(ends)), ends.ravel(), np.arange(0, ends.size + 1, 2)), (len(ends), len(points))
    )
    widths = 2 * np.bincount(edge, thirds) / (np.square(along @ points).sum(axis=1) + 1e-6)
    areas, laplacian = np.bincount(faces.ravel(), thirds, len(points)) + 1e-6, along.T @ (along * widths[:, None])
    prior = (
        _HEIGHT * sparse.diags_array(areas) + _SLOPE * laplacian + _CURVATURE * laplacian @ (laplacian / areas[:, None])
    )
    return _Mesh(ends, along, widths, sparse.csr_array(prior))
