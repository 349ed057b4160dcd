"""Folds by position-based dynamics: cloth keeps its lengths, so it buckles where a pose gathers it."""

from functools import cache

import numpy as np

from ..base.arrays import Floats, Ints, compiled, smoothstep
from ..body.mesh import edges
from ..outfit.dressing import Draped
from ..outfit.patterns import load_pattern
from .rng import Rng

_ROUNDS, _PASSES = 14, 3
_SPARE = 0.03, 0.11  # the share of cloth that it has beyond what it needs at rest
_STIFFNESS = 0.3, 0.65  # stiffer cloth has broader folds
_BUMPS = 0.02  # metres of noise, from which folds grow
_FALL = 0.0012  # metres a round
_DEEPEST, _FURTHEST = 0.003, 0.03  # metres that cloth may go in, and move in all


def buckled(name: str, rest: Floats, posed: Draped, rng: Rng) -> Draped:
    """The pattern whose vertices at rest are `rest`, in cloth of a random weight."""
    spare, stiffness = rng.uniform(*_SPARE), rng.uniform(*_STIFFNESS)
    links, mean = _links(name), load_pattern(name).mean_of_neighbours
    lengths = np.linalg.norm(rest[links[:, 0]] - rest[links[:, 1]], axis=1) * np.float32(1 + spare)
    free = smoothstep(1.45, 1.33, load_pattern(name).points[:, 1:2]).astype(np.float32)  # it rests on the shoulders
    moved = posed.outward * (mean @ (mean @ rng.normal(0, _BUMPS, (len(rest), 1))))
    for _ in range(_ROUNDS):
        cloth = (posed.vertices + moved - (0, _FALL, 0)).astype(np.float32)
        _keep_lengths(cloth, links, lengths.astype(np.float32))
        moved = cloth - posed.vertices
        moved += stiffness * (mean @ moved - moved)
        height = np.einsum("ni,ni->n", moved, posed.outward)[:, None]
        moved += posed.outward * np.maximum(-_DEEPEST - height, 0)
        moved *= free * _FURTHEST / np.maximum(np.linalg.norm(moved, axis=1, keepdims=True), _FURTHEST)
    return Draped((posed.vertices + moved).astype(np.float32), posed.outward)


@cache
def _links(name: str) -> Ints:
    return edges(load_pattern(name).faces)


@compiled
def _keep_lengths(cloth: Floats, links: Ints, lengths: Floats) -> None:
    for _ in range(_PASSES):
        for link in range(len(links)):
            a, b, squared = links[link, 0], links[link, 1], 1e-12
            for k in range(3):
                squared += (cloth[b, k] - cloth[a, k]) ** 2
            excess = (1 - lengths[link] / np.sqrt(squared)) / 2
            for k in range(3):
                step = excess * (cloth[b, k] - cloth[a, k])
                cloth[a, k] += step
                cloth[b, k] -= step
