"""Eyeballs, lashes, teeth and tongue. They are part of the body's mesh, and follow its vertices.

Each of their vertices is a fixed affine combination of the body's, by way of a few control points. So they take any
shape and expression of the head without knowing of them.
"""

from functools import cache

import numpy as np
from scipy import sparse

from ...base.arrays import Floats
from ...body.expressions import Morph, Steps, load_expressions
from ...body.mesh import vertex_normals, weight_matrix
from ...body.model import load_body
from ..patterns import FEATURES, load_pattern
from .grid import baked

PANELS = ("left eye", "right eye", "upper teeth", "lower teeth", "tongue", "lashes")
_LEAST_STEP, _LEAST_TURN = 3.5e-4, 0.1  # metres and radians; a morph leaves out less


def features_on(body: Floats) -> Floats:
    """Their vertices (N, 3) from the body's (V, 3) at rest; or their steps from its steps."""
    return (_matrices()[1] @ (_matrices()[0] @ body)).astype(np.float32)


@cache
def feature_morphs() -> dict[str, Morph]:
    """What each expression does to them, on the mean body. The tongue also has motions of its own."""
    pattern, morphs = load_pattern(FEATURES), {}
    own = dict(zip(baked("tongue.names").tolist(), baked("tongue.steps"), strict=True))
    normals = vertex_normals(pattern.points, pattern.faces)
    for name, morph in load_expressions().items():
        steps = features_on(morph.positions.dense(load_body().vertex_count)) + own.get(name, 0)
        turns = vertex_normals(pattern.points + steps, pattern.faces) - normals
        morphs[name] = Morph(Steps.of(steps, _LEAST_STEP), Steps.of(turns, _LEAST_TURN))
    return morphs


@cache
def _matrices() -> tuple[sparse.csr_array, sparse.csr_array]:
    controls = weight_matrix(baked("controls.anchors"), baked("controls.weights"), load_body().vertex_count)
    mix = weight_matrix(baked("mix.anchors"), baked("mix.weights"), controls.shape[0])
    return controls.astype(float), mix.astype(float)
