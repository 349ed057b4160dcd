"""The body baked from Anny: mesh, UVs, skeleton, skinning and shape."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import sparse

from manikin import resources

from ..base.arrays import Array, Floats, Ints
from .anatomy import POSED_BONES
from .mesh import neighbour_mean, weight_matrix

# A shape is one vector: these four from 0 to 1, then a weight for each of `Body.modifier_names`.
BUILD = ("masculinity", "age", "muscle", "weight")
BUILD_STEPS = (2, 2, 3, 3)
EYE_VERTICES = 144  # the mesh's last


@dataclass(frozen=True, eq=False)
class Body:
    """Arrays over V vertices, F faces and B bones. In the shape arrays the B joints follow the V vertices."""

    faces: Ints  # (F, 3)
    uv: Floats  # (F, 3, 2) the texture's layout
    part: Ints  # (F,) 1 to 24, cut at the joints, with the neck in the torso. `charts` has DensePose's cuts
    bone_names: Array  # (B,)
    parents: Ints  # (B,) -1 for the root
    skin_bones: Ints  # (V, k)
    skin_weights: Floats  # (V, k)
    mean: Floats  # (V + B, 3)
    basis: Floats  # (K + M, V + B, 3) K components of build, then M modifiers
    build_grid: Floats  # (*BUILD_STEPS, K) the components at Anny's own anchors
    modifier_names: Array  # (M,)
    shod: Floats  # (V, 3) from bare feet to shoes
    draped: Floats  # (V, 3) from skin to cloth that spans the torso's hollows
    outward: Floats  # (V, 3) the smooth direction in which clothes and hair stand off
    keypoint_weights: Floats  # (keypoints, V)
    skirt_rings: Ints  # (levels, n) vertices round the hips and both legs, from waist to ankle
    makehuman_base: Floats  # (19158, 3) the mean shape with MakeHuman's helpers, which its clothes index

    @property
    def vertex_count(self) -> int:
        return len(self.skin_bones)

    @property
    def average_shape(self) -> Floats:
        return np.concatenate([np.full(len(BUILD), 0.5), np.zeros(len(self.modifier_names))])

    @property
    def shape_names(self) -> list[str]:
        return [*BUILD, *self.modifier_names.tolist()]

    def bone(self, name: str) -> int:
        return self._bone_numbers[name]

    def modifier(self, name: str) -> int:
        """The modifier's place in a shape vector."""
        return self.shape_names.index(name)

    def step_of(self, name: str) -> Floats:
        """(V + B, 3): what one unit of a modifier does."""
        return self.basis[self.modifier(name) - len(self.shape_names)]

    def padded(self, shape: Floats) -> Floats:
        """A shape from before the last modifiers were added."""
        return np.pad(shape, (0, len(self.shape_names) - len(shape)))

    def coefficients(self, shape: Floats) -> Floats:
        """The weights of `basis` for a shape."""
        build = self.build_grid
        for value in np.clip(shape[: len(BUILD)], 0, 1):
            steps = len(build)
            build = np.tensordot(np.maximum(1 - abs(value * (steps - 1) - np.arange(steps)), 0), build, 1)
        return np.concatenate([build, shape[len(BUILD) :]]).astype(np.float32)

    def rest(self, shape: Floats) -> tuple[Floats, Floats]:
        """The vertices (V, 3) and joints (B, 3) of a shape in the rest pose."""
        points = self.mean + np.tensordot(self.coefficients(shape), self.basis, 1)
        return points[: self.vertex_count], points[self.vertex_count :]

    def mean_joint(self, name: str) -> Floats:
        return self.mean[self.vertex_count + self.bone(name)]

    @property
    def mean_vertices(self) -> Floats:
        return self.mean[: self.vertex_count]

    @cached_property
    def mean_of_neighbours(self) -> sparse.csr_array:
        return neighbour_mean(self.faces, self.vertex_count)

    @cached_property
    def posed_bones(self) -> Ints:
        return np.array([self.bone(name) for name in POSED_BONES])

    @cached_property
    def vertex_part(self) -> Ints:
        parts = np.zeros(self.vertex_count, np.uint8)
        parts[self.faces] = self.part[:, None]
        return parts

    @cached_property
    def vertex_uv(self) -> Floats:
        """(V, 2); on a seam, either side's."""
        uv = np.zeros((self.vertex_count, 2), np.float32)
        uv[self.faces] = self.uv
        return uv

    @cached_property
    def skin_matrix(self) -> sparse.csr_array:
        """Skin weights as (V, B)."""
        return weight_matrix(self.skin_bones, self.skin_weights, len(self.parents))

    @cached_property
    def _bone_numbers(self) -> dict[str, int]:
        return {str(name): number for number, name in enumerate(self.bone_names)}


@cache
def load_body() -> Body:
    with np.load(resources.BODY) as stored:
        arrays = {name: stored[name] for name in Body.__dataclass_fields__}
    return Body(**{name: a.astype(np.float32) if a.dtype.kind == "f" else a for name, a in arrays.items()})
