"""The modifiers that take the body beyond Anny's own range: very large, very muscular, short and tall."""

import numpy as np

from manikin.core.body import anatomy, deepdaz
from manikin.core.body.measurements import SLIDERS
from manikin.core.body.model import load_body

# Mixes of Anny's targets; a name without its side stands for both. `obese` and `athlete` are corners of its builds.
# A unit of fat changes the girths as 20 units of body mass index do in `core/body/physique.py`.
MIXES = {
    "fat": {
        **{"obese": 1.07, "measure-bust-circ": 0.24, "measure-underbust-circ": 0.76, "measure-waist-circ": 0.14},
        **{"measure-hips-circ": 0.35, "hip-scale-horiz": 0.37, "torso-scale-horiz": 0.57, "torso-scale-depth": -0.3},
        **{"buttocks-volume": 0.25, "upperleg-fat": 0.32, "measure-thigh-circ": 0.32, "measure-knee-circ": 0.3},
        **{"measure-calf-circ": 0.2, "upperarm-fat": 0.56, "measure-upperarm-circ": 0.43, "measure-wrist-circ": 0.4},
        **{"measure-neck-circ": -0.3, "head-fat": 0.5, "measure-shoulder-dist": 0.4},
    },
    "brawn": {
        **{"athlete": 0.83, "measure-neck-circ": -1.03, "torso-muscle-dorsi": 0.55, "torso-muscle-pectoral": 0.53},
        **{"upperarm-shoulder-muscle": 0.5, "upperarm-muscle": 0.14, "upperleg-muscle": 0.27},
        **{"measure-waist-circ": 0.19, "measure-hips-circ": 0.4, "measure-shoulder-dist": 0.48},
    },
    "forearm_girth": {"lowerarm-fat": 0.5, "lowerarm-muscle": 0.5},
    "chest_depth": {"torso-scale-depth": 1},
    "hip_width": {"hip-scale-horiz": 1},
    "buttocks": {"buttocks-volume": 1},
}
SMOOTHING = {"fat": 24, "brawn": 3}  # passes; rolls of fat would show through cloth
STATURE, HEAD_GROWTH = 0.1, 0.35  # a unit's share of the height; how much of that the head takes
WAIST_WIDTH = 0.15


def bake_physique(labels, rest_points):
    """By name, each modifier's steps. `rest_points(build, **changes)` gives Anny's vertices and joints.

    The mesh is the baked body's, so after a change to that, bake twice.
    """
    body, mean = load_body(), rest_points()
    count, plain, athlete = body.vertex_count, rest_points((0.5, 0, 0.5, 0.5)), rest_points((0.5, 0, 1, 1))
    athlete *= np.ptp(plain[:count, 1]) / np.ptp(athlete[:count, 1])
    athlete[:, 1] += plain[:count, 1].min() - athlete[:count, 1].min()
    corners = {"obese": rest_points((0.5, 0.3, 0, 1)) - rest_points((0.5, 0.3, 0.5, 1)), "athlete": athlete - plain}

    def target(name):
        sides = [label for label in labels if label in (f"{name}-incr", f"l-{name}-incr", f"r-{name}-incr")]
        return rest_points(local_changes_kwargs=dict.fromkeys(sides, 1.0)) - mean if sides else corners[name]

    steps = {name: sum(amount * target(each) for each, amount in mix.items()) for name, mix in MIXES.items()}
    fleshy = ~np.isin(body.vertex_part, anatomy.HEAD + anatomy.HANDS + anatomy.FEET)[:, None]
    for name, passes in SMOOTHING.items():
        for _ in range(passes):
            steps[name][:count] += 0.6 * fleshy * (body.mean_of_neighbours @ steps[name][:count] - steps[name][:count])
    components = dict(zip(SLIDERS, deepdaz.components(mean), strict=True))
    return steps | {
        "waist_width": WAIST_WIDTH * components["waist_girth"] * (1, 0, 0),
        "stature": STATURE * (mean - (1 - HEAD_GROWTH) * components["head_girth"]),
    }
