"""ARKit's 52 expressions and the 15 visemes of speech, on the mean body."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from manikin import resources

from ..base.arrays import Floats, Ints

STEP_UNIT = 5e-5  # metres, of the stored integers
NORMAL_UNIT = 1 / 60


@dataclass(frozen=True, eq=False)
class Steps:
    """A sparse change to some vertices' positions or normals."""

    vertices: Ints  # (n,) rising
    values: Floats  # (n, 3)

    @classmethod
    def of(cls, dense: Floats, least: float = 0) -> "Steps":
        vertices = np.flatnonzero(np.einsum("vi,vi->v", dense, dense) > least**2)
        return cls(vertices, dense.take(vertices, axis=0))

    def dense(self, count: int) -> Floats:
        values = np.zeros((count, 3), np.float32)
        values[self.vertices] = self.values
        return values

    def listed(self) -> "Steps":
        """With at least one vertex, since files take an empty list to be missing."""
        return self if len(self.vertices) else Steps(np.zeros(1, int), np.zeros((1, 3), np.float32))

    def on(self, chosen: Ints, count: int) -> "Steps":
        """For a mesh whose vertices are the `chosen` of these `count`."""
        rows = np.full(count, -1, np.int32)
        rows[self.vertices] = np.arange(len(self.vertices))
        rows = rows.take(chosen)
        vertices = np.flatnonzero(rows >= 0)
        return Steps(vertices, self.values.take(rows.take(vertices), axis=0))


@dataclass(frozen=True, eq=False)
class Morph:
    positions: Steps
    normals: Steps | None = None


@cache
def load_expressions() -> dict[str, Morph]:
    def spread(values: Ints, unit: float) -> Steps:
        steps = Steps.of(values * np.float32(unit))
        return Steps(vertices[steps.vertices], steps.values)

    with np.load(resources.EXPRESSIONS) as stored:
        vertices = stored["vertices"]
        return {
            str(name): Morph(spread(steps, STEP_UNIT), spread(normals, NORMAL_UNIT))
            for name, steps, normals in zip(stored["names"], stored["steps"], stored["normals"], strict=True)
        }
