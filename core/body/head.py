"""The head's own shape space, which is added to the body's: identity from scans, sliders, and expression."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

import numpy as np

from manikin import resources

from ..base.arrays import Floats, Ints
from .expressions import load_expressions
from .model import load_body

FACE_SLIDERS = (
    *("face_width", "cheeks", "cheekbones", "jaw_width", "chin_width", "chin_length", "chin_forward"),
    *("nose_width", "nose_length", "nose_forward", "nose_bridge", "nose_tip"),
    *("eye_size", "eye_spacing", "eye_opening", "brow_height", "mouth_width", "upper_lip", "lower_lip", "ear_size"),
)
FACE_AMOUNTS = (-1.0, 1.0)  # 0 is the face as it was fitted
PLACING = ("neck_length", "head_size")  # the body's modifiers that lay a head on its photo
IDENTITY_COMPONENTS = 64
ARKIT_EXPRESSIONS = 52  # the first of `load_expressions`; the visemes follow


@dataclass(frozen=True, eq=False)
class HeadSpace:
    """Steps of the n points, among the body's vertices and then its joints, that belong to the head."""

    points: Ints  # (n,)
    identity: Floats  # (IDENTITY_COMPONENTS, n, 3) symmetric, each one standard deviation
    sliders: Floats  # (FACE_SLIDERS, n, 3)
    landmarks: Ints  # vertices: Multi-PIE's 68, the left iris and the right, then ears and others in pairs
    usual: Floats  # (IDENTITY_COMPONENTS,) the scans' mean head; the body's own has a flatter face than people do

    def steps(self, identity: Floats, sliders: Floats | None = None) -> Floats:
        """(V + B, 3) to add to the body at rest."""
        steps = np.zeros_like(load_body().mean)
        steps[self.points] = np.tensordot(identity.astype(np.float32), self.identity, 1)
        if sliders is not None:
            steps[self.points] += np.tensordot(sliders.astype(np.float32), self.sliders, 1)
        return steps


@cache
def load_head() -> HeadSpace:
    with np.load(resources.HEAD) as stored:
        identity, sliders = np.split(stored["steps"] * stored["units"], [IDENTITY_COMPONENTS])
        return HeadSpace(stored["points"], identity, sliders, stored["landmarks"], stored["usual"].astype(float))


def placing_steps() -> Floats:
    """(PLACING, V + B, 3)"""
    body = load_body()
    return body.basis[[body.modifier(name) - len(body.shape_names) for name in PLACING]]


def expression_names() -> list[str]:
    return list(load_expressions())[:ARKIT_EXPRESSIONS]


def expression_of(weights: Mapping[str, float]) -> Floats:
    """(ARKIT_EXPRESSIONS,) from weights by name. A name without its `Left` or `Right` means both."""
    names = expression_names()
    return np.array([weights.get(n, weights.get(n.removesuffix("Left").removesuffix("Right"), 0.0)) for n in names])


def expression_steps(expression: Floats) -> Floats:
    """(V, 3) to add to the body at rest."""
    steps = np.zeros_like(load_body().mean_vertices)
    for weight, morph in zip(expression.tolist(), load_expressions().values(), strict=False):
        if weight:
            steps[morph.positions.vertices] += weight * morph.positions.values
    return steps
