"""The morph targets of an exported surface: DeepDaz's measures, ARKit's expressions and the visemes."""

from dataclasses import replace

import numpy as np

from ..avatar.figure import Figure
from ..avatar.surface import PoseName, Surface, surface_of
from ..base.arrays import Floats
from ..body import skeleton
from ..body.expressions import Morph, Steps, load_expressions
from ..body.measurements import SLIDERS
from ..body.model import load_body
from ..outfit.head.features import feature_morphs
from ..outfit.patterns import FEATURES, load_pattern

MORPH_STEP = 0.1  # a morph at weight 1 adds this share to its measure
_LEAST_STEP = 2e-5  # metres; a vertex that moves less is left out


def measure_morphs(figure: Figure, pose: PoseName, surface: Surface) -> dict[str, Morph]:
    morphs = {}
    for place, name in enumerate(SLIDERS):
        amounts = figure.amounts.copy()
        amounts[place] += MORPH_STEP * (1 + amounts[place])
        steps = surface_of(replace(figure, amounts=amounts), pose).vertices - surface.vertices
        morphs[name] = Morph(Steps.of(steps, _LEAST_STEP))
    return morphs


def face_morphs(figure: Figure, surface: Surface) -> dict[str, Morph]:
    """Sized to the figure's face, and turned as its head is."""
    expressions, bones, weights = load_expressions(), surface.skin_bones, surface.skin_weights
    face = expressions["cheekPuff"].positions.vertices
    size = np.linalg.norm(figure.rest[0][face].std(axis=0)) / np.linalg.norm(load_body().mean[face].std(axis=0))
    turns = surface.transforms * (1, 1, 1, 0)

    def posed(steps: Steps, transforms: Floats) -> Steps:
        skin = bones.take(steps.vertices, axis=0), weights.take(steps.vertices, axis=0)
        return Steps(steps.vertices, skeleton.skin(steps.values, *skin, transforms))

    if surface.assembly.headwear:
        first, more = len(bones) - len(load_pattern(FEATURES).points), feature_morphs()
        expressions = {name: _joined(morph, more[name], first) for name, morph in expressions.items()}
    return {
        name: Morph(posed(morph.positions, size * turns), morph.normals and posed(morph.normals, turns))
        for name, morph in expressions.items()
    }


def _joined(morph: Morph, more: Morph, first: int) -> Morph:
    """With another, whose vertices are numbered from `first`."""

    def both(ours: Steps, theirs: Steps) -> Steps:
        return Steps(np.append(ours.vertices, theirs.vertices + first), np.vstack([ours.values, theirs.values]))

    return Morph(
        both(morph.positions, more.positions), morph.normals and more.normals and both(morph.normals, more.normals)
    )
