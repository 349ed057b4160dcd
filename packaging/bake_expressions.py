"""Bake resources/expressions.npz: python packaging/bake_expressions.py VISEMES

ARKit's expressions come from Anny. VISEMES is a folder of MakeHuman's viseme_*.target files, from
makehumancommunity/extra-targets.
"""

import sys
from pathlib import Path

import numpy as np
from bake_body import KEPT_VERTICES, load_anny, rest_points

from manikin import resources
from manikin.core.body.expressions import NORMAL_UNIT, STEP_UNIT
from manikin.core.body.mesh import vertex_normals
from manikin.core.body.model import load_body

LEAST_STEP = 1.5e-4  # metres; a vertex that moves less is left out
LEAST_TURN = 0.1  # radians, for a normal
TARGET_UNIT = 0.1  # metres; MakeHuman works in decimetres


def arkit():
    model = load_anny()
    neutral = rest_points(model)
    return {
        name: (rest_points(model, facial_actions={name: 1.0}) - neutral)[: len(KEPT_VERTICES)]
        for name in model.facial_action_labels
    }


def viseme(path):
    rows, steps = np.loadtxt(path), np.zeros_like(load_body().makehuman_base)
    steps[rows[:, 0].astype(int)] = TARGET_UNIT * rows[:, 1:]
    return steps[KEPT_VERTICES]


def bake(folder):
    body = load_body()
    visemes = {path.stem: viseme(path) for path in sorted(folder.glob("viseme_*.target"))}
    if not visemes:
        sys.exit(f"{folder}: it holds no viseme_*.target.")
    shapes = arkit() | {"viseme_sil": np.zeros_like(body.mean_vertices)} | visemes
    steps = np.array(list(shapes.values()))
    steps *= np.linalg.norm(steps, axis=2, keepdims=True) > LEAST_STEP
    turns = np.array([vertex_normals(body.mean_vertices + each, body.faces) - body.mean_normals for each in steps])
    turns *= np.linalg.norm(turns, axis=2, keepdims=True) > LEAST_TURN
    moved = np.flatnonzero(steps.any(axis=(0, 2)) | turns.any(axis=(0, 2)))
    np.savez_compressed(
        resources.EXPRESSIONS,
        names=np.array(list(shapes)),
        vertices=moved.astype(np.int32),
        steps=np.round(steps[:, moved] / STEP_UNIT).astype(np.int16),
        normals=np.round(turns[:, moved] / NORMAL_UNIT).astype(np.int8),
    )


if __name__ == "__main__":
    bake(Path(sys.argv[1]))
