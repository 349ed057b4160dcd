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
    expressions, (bones, weights) = load_expressions(), skeleton.four_bone_skin()
    face = expressions["cheekPuff"].positions.vertices
    size = np.linalg.norm(figure.rest[0][face].std(axis=0)) / np.linalg.norm(load_body().mean[face].std(axis=0))
    turns = surface.transforms * (1, 1, 1, 0)

    def posed(steps: Steps, transforms: Floats) -> Steps:
        skin = bones.take(steps.vertices, axis=0), weights.take(steps.vertices, axis=0)
        return Steps(steps.vertices, skeleton.skin(steps.values, *skin, transforms))

    return {
        name: Morph(posed(morph.positions, size * turns), morph.normals and posed(morph.normals, turns))
        for name, morph in expressions.items()
    }
