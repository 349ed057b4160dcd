"""Finding the sliders that a rest body was exported with, from the vertices that its sculptor left alone.

Measuring a sculpt from the present body would make its slider cancel whatever has been changed since.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ..avatar.document import Avatar
from ..base.arrays import Bools, Floats
from ..body.model import BUILD, load_body

UNMOVED = 1e-4  # metres, beyond the rounding of any program that saves OBJ
_BY_CHANCE = 0.01  # the share of a mesh that can match any body
_ROUNDS = 5
_TOLERANCES = np.geomspace(0.02, UNMOVED / 4, 10)  # metres; the wide ones let a slider of one place be found
_STEP = 0.01  # of a slider, for its derivative
_SUPPORT = 0.25  # the share of a slider's effect that must lie on unmoved vertices, for its value to be known


def find_origin(avatar: Avatar, mesh: Floats, counts: Sequence[int], export: Callable[[Avatar], Floats]) -> Avatar:
    """The avatar as it was when it had one of `counts` sculpts, and `export` gave most of the `mesh` (V, 3)."""

    def share_unmoved(state: Avatar) -> float:
        return max(float(_unmoved(mesh - export(state)).mean()), _BY_CHANCE)

    sculpts = avatar.edits.sculpts
    bodies = avatar, avatar.edited(amounts=0 * avatar.edits.amounts), Avatar(avatar.estimate)
    states = (
        body.edited(sculpts=earlier)
        for count in counts
        for earlier in (sculpts[:count], *(tuple(replace(s, amount=x) for s in sculpts[:count]) for x in (1.0, 0.0)))
        for body in bodies
    )
    likely = max(states, key=share_unmoved)  # of equals the first, which is the most likely
    fitted = _fitted(likely, mesh, export)
    return fitted if share_unmoved(fitted) > share_unmoved(likely) + _BY_CHANCE else likely


def _fitted(start: Avatar, mesh: Floats, export: Callable[[Avatar], Floats]) -> Avatar:
    """Gauss-Newton over the sliders, with Geman-McClure weights that close in on the vertices that fit exactly."""
    edits, names = start.edits, sorted({*BUILD, *start.edits.shape})
    shape = [start.figure.shape[load_body().modifier(name)] for name in names]
    sculpted = (sculpt.amount for sculpt in edits.sculpts)
    first = np.array([*shape, *edits.face.values(), *edits.amounts, edits.scale, *sculpted])

    def state(values: Floats) -> Avatar:
        ends = np.cumsum([len(names), len(edits.face), len(edits.amounts)])
        shape, face, amounts, (scale, *sculpted) = np.split(values, ends)
        sculpts = tuple(replace(sculpt, amount=amount) for sculpt, amount in zip(edits.sculpts, sculpted, strict=True))
        named = {"shape": dict(zip(names, shape, strict=True)), "face": dict(zip(edits.face, face, strict=True))}
        return start.edited(**named, amounts=amounts, scale=scale, sculpts=sculpts)

    values, builds = first, np.isin(np.arange(len(first)), [names.index(name) for name in BUILD])
    for _ in range(_ROUNDS):
        body, steps = export(state(values)), np.where(values > 0.5, -_STEP, _STEP)
        slopes = np.stack([export(state(values + step)) - body for step in np.diag(steps)], axis=-1) / steps
        change = _robust_step(slopes[::5], (mesh - body)[::5])
        values = np.where(builds, (values + change).clip(0, 1), values + change.clip(-0.5, 0.5))
        if abs(change).max() < 1e-4:
            break
    # A slider that acts only where the mesh was sculpted would take up some of the sculpt.
    effect = np.square(slopes).sum(axis=1)
    known = effect[_unmoved(mesh - export(state(values)))].sum(axis=0) > _SUPPORT * effect.sum(axis=0)
    return state(np.where(known | builds, values, first))


def _robust_step(slopes: Floats, missing: Floats) -> Floats:
    change, flat = np.zeros(slopes.shape[-1]), slopes.reshape(-1, slopes.shape[-1])
    for tolerance in _TOLERANCES:
        errors = np.linalg.norm(missing - slopes @ change, axis=1)
        weights = np.repeat((1 + (errors / max(float(np.median(errors)), tolerance)) ** 2) ** -2, 3)
        weighted = flat.T * weights
        change = np.linalg.solve(weighted @ flat + 1e-7 * np.eye(len(change)), weighted @ missing.ravel())
    return change


def _unmoved(steps: Floats) -> Bools:
    return np.linalg.norm(steps, axis=1) < UNMOVED
