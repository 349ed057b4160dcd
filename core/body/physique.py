"""How adults' girths go with sex, height and mass. The generator draws from this, and the fit has it as its prior.

The figures follow linear regressions on the ANSUR II survey (4,082 men and 1,986 women), moved to where our tapes lie.
"""

from functools import cache

import numpy as np

from ..base.arrays import Floats
from .measurements import tape
from .model import load_body

HEIGHTS, HEIGHT_SPREAD = (1.63, 1.76), 0.067  # metres: of the average woman and man, and within one sex
DENSITY = 1015.0  # kilograms a cubic metre, with air in the lungs
BMI_OF_FAT, BMI_OF_BRAWN = 20.0, 7.7  # what one unit of each modifier adds
BULK_LIMITS = {"fat": (-0.5, 2.0), "brawn": (-0.3, 1.5)}
_USUAL_BMI = 25.0
_GIRTH_POWER = 0.8  # girths grow more slowly than mass, which shows beyond the survey's range
# Girths in centimetres, then breadths and depths in percent of their girth. The columns: the modifier that sets it;
# a woman and a man of average height and the usual BMI; the change for a unit of BMI, a centimetre of height and a unit
# of brawn; the spread that is left; and its correlation with weight that is carried high, and with strong arms.
_SURVEY = {
    "chest_girth": ("chest_girth", 93.8, 100.3, 1.94, 0.3, 7.0, 3.8, 0.55, 0.0),
    "waist_girth": ("waist_girth", 81.5, 87.5, 2.45, 0.32, -13.0, 4.6, 0.5, -0.35),
    "hip_girth": ("hip_girth", 102.0, 99.0, 1.75, 0.38, -6.5, 3.0, -0.45, -0.3),
    "upper_arm_girth": ("upper_arm_girth", 29.0, 31.5, 0.72, 0.1, 10.5, 1.6, 0.0, 0.7),
    "forearm_girth": ("forearm_girth", 24.6, 27.2, 0.4, 0.1, 6.0, 1.1, 0.0, 0.75),
    "thigh_girth": ("thigh_girth", 52.5, 52.5, 1.0, 0.18, 4.0, 2.2, -0.7, 0.0),
    "calf_girth": ("calf_girth", 37.0, 37.7, 0.6, 0.12, -0.6, 1.7, -0.55, 0.1),
    "neck_girth": ("neck_girth", 32.8, 38.4, 0.45, 0.08, 4.4, 1.3, 0.3, 0.2),
    "chest_depth": ("chest_depth", 25.4, 24.6, 0.09, 0.0, 0.3, 1.0, 0.0, 0.0),
    "waist_breadth": ("waist_width", 35.4, 35.3, -0.13, 0.0, 0.8, 0.9, 0.0, 0.0),
    "hip_breadth": ("hip_width", 37.3, 36.5, -0.09, 0.0, 0.0, 0.9, 0.0, 0.0),
}
_TABLE = np.array([row[1:] for row in _SURVEY.values()])
_AXES = {"breadth": 0, "depth": 2}


def height_of(vertices: Floats) -> float:
    return float(np.ptp(vertices[:, 1]))


def mass_of(vertices: Floats) -> float:
    """Kilograms, from the volume."""
    return float(np.vdot(mass_gradient(vertices), vertices) / 3)


def mass_gradient(vertices: Floats) -> Floats:
    """(V, 3): the kilograms gained for each metre that a vertex moves."""
    faces = load_body().faces
    first, second, third = vertices[faces.T]
    areas = np.cross(second - first, third - first) * (DENSITY / 6)
    return np.column_stack([np.bincount(faces.ravel(), np.repeat(each, 3), len(vertices)) for each in areas.T])


def bmi_of(vertices: Floats) -> float:
    return mass_of(vertices) / height_of(vertices) ** 2


def usual_height(masculinity: float) -> float:
    return float(np.interp(masculinity, (0, 1), HEIGHTS))


def weight_for(bmi: float) -> float:
    """The build's `weight`, which covers only slim people. The `fat` modifier does the rest."""
    return float(np.interp(bmi, (16, 27), (0, 0.9)))


def with_height(shape: Floats, metres: float) -> Floats:
    body, shape = load_body(), shape.copy()
    stature, vertices = body.modifier("stature"), body.rest(shape)[0]
    rise = body.step_of("stature")[: len(vertices), 1]
    shape[stature] += (metres - height_of(vertices)) / (rise[vertices[:, 1].argmax()] - rise[vertices[:, 1].argmin()])
    return shape


def typical_shape(shape: Floats, height: float, bmi: float) -> Floats:
    """`shape`, with its build, lengths and brawn, at this height in metres and with the girths that are usual then."""
    body, shape = load_body(), with_height(shape, height)
    shape[body.modifier("fat")] += (bmi - bmi_of(body.rest(shape)[0])) / BMI_OF_FAT
    taller, brawn = 100 * (height - usual_height(shape[0])), shape[body.modifier("brawn")]
    heavier = _USUAL_BMI / _GIRTH_POWER * ((bmi / _USUAL_BMI) ** _GIRTH_POWER - 1)
    usual = _TABLE[:, :5] @ (1 - shape[0], shape[0], heavier, taller, brawn)
    for _ in range(2):
        shape += (usual - _surveyed(shape)) @ _steps()
    return shape


@cache
def variations() -> Floats:
    """(n, shape): independent ways in which people of one height and mass differ, each by one standard deviation."""
    spread, shared = _TABLE[:, 5], _TABLE[:, 6:]
    correlation = shared @ shared.T + np.diag(1 - (shared**2).sum(axis=1))
    return (np.linalg.cholesky(correlation).T * spread) @ _steps()


def _surveyed(shape: Floats) -> Floats:
    rest = load_body().rest(shape)
    tapes = {name.removesuffix("_girth"): tape(*rest, name) for name in _SURVEY if name.endswith("_girth")}
    return 100 * np.array(
        [
            np.ptp(tapes[place].points[:, _AXES[kind]]) / tapes[place].metres if kind in _AXES else tapes[place].metres
            for place, kind in (name.rsplit("_", 1) for name in _SURVEY)
        ]
    )


@cache
def _steps() -> Floats:
    """(survey, shape): the change of shape that adds 1 to one of the survey's measures and leaves the others."""
    body = load_body()
    shape, steps = body.average_shape, np.eye(len(body.shape_names))[[body.modifier(r[0]) for r in _SURVEY.values()]]
    shape[body.modifier("fat")] = 0.3
    before = _surveyed(shape)
    return np.linalg.solve([(_surveyed(shape + step / 4) - before) * 4 for step in steps], steps)
