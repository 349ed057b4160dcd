"""The head's shape and expression, and the close-ups' landmarks, as a project stores them."""

import zipfile
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..avatar.figure import Figure
from ..avatar.landmarks import CLOSE_UPS, Landmarks
from ..base.arrays import Array
from ..body.anatomy import Garment
from ..body.head import IDENTITY_COMPONENTS, PLACING, expression_names
from ..body.landmarks import LANDMARK_COUNTS
from ..render.close_up import FRAMINGS, LABEL_STEP, CloseUp
from .archive import array, numbers

_LARGEST_WEIGHT = 20
_LARGEST_PIXEL = 1e6


def describe_head(figure: Figure) -> dict[str, Any]:
    weights = zip(expression_names(), figure.expression.tolist(), strict=True)
    return {
        "identity": figure.head.tolist(),
        "placing": figure.placing.tolist(),
        "expression": {name: weight for name, weight in weights if weight},
    }


def with_head(figure: Figure, description: dict[str, Any] | None) -> Figure:
    """A project from before heads were fitted has no description, and keeps the body's own head."""
    if description is None:
        return figure
    identity, weights = numbers(description["identity"], IDENTITY_COMPONENTS), description["expression"]
    expression = numbers([weights.get(name, 0) for name in expression_names()], -1)
    placing = numbers(description.get("placing", figure.placing), len(PLACING))
    if (
        set(weights) - set(expression_names())
        or abs(np.hstack([identity, placing, expression])).max() > _LARGEST_WEIGHT
    ):
        raise ValueError("its head is not of a known kind")
    return replace(figure, head=identity, placing=placing, expression=expression)


def describe_close_ups(close_ups: Mapping[str, Landmarks], folder: str) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, found in close_ups.items():
        arrays[f"{folder}/{name}/frame"] = np.vstack([found.close_up.centre, found.close_up.axes])
        arrays[f"{folder}/{name}/landmarks"] = np.hstack([found.points, found.error])
        arrays[f"{folder}/{name}/garments"] = found.garments
    return arrays


def read_close_ups(archive: zipfile.ZipFile, folder: str) -> dict[str, Landmarks]:
    stored = (name for name in CLOSE_UPS if f"{folder}/{name}/frame.npy" in archive.namelist())
    return {name: _landmarks(archive, f"{folder}/{name}", CLOSE_UPS[name]) for name in stored}


def _landmarks(archive: zipfile.ZipFile, folder: str, kind: str) -> Landmarks:
    frame, rows = (
        array(archive, f"{folder}/frame", (3, 2)),
        array(archive, f"{folder}/landmarks", (LANDMARK_COUNTS[kind], 5)),
    )
    garments = array(archive, f"{folder}/garments", (*[FRAMINGS[kind].pixels // LABEL_STEP] * 2, len(Garment)))
    sound = max(abs(frame).max(), abs(rows).max()) < _LARGEST_PIXEL and abs(np.linalg.det(frame[1:])) > 1
    if not (sound and rows[:, 3:].min() > 0 and garments.dtype == np.uint8):
        raise ValueError("its landmarks are not of a known kind")
    return Landmarks(CloseUp(frame[0], frame[1:]), rows[:, :3], rows[:, 3:], garments)
