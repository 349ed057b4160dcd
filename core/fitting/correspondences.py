"""Points on the body that the networks placed in the photo: the keypoints, and a sample of the dense pose."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..avatar.observation import DensePose, Keypoints
from ..base.arrays import Bools, Floats, Ints, unit
from ..body.anatomy import Material
from ..body.charts import surface_points
from ..body.limbs import ARM, LEG, PLACE, SIDES, rest_segments
from ..body.model import load_body
from ..render.crop import GARMENT_CELLS, LABEL_CELLS
from .articulation import posed_weights

_DENSE_POINTS = 400
_DENSE_ERROR = 0.62  # tokens; wide, because neighbouring pixels err together
_CORRECTION_WEIGHT = 6  # of a keypoint that the user placed, against one that the network did
_DEPTH_ERROR, _DENSE_DEPTH_ERROR = 0.07, 0.2  # metres
_SLANT_ERROR, _NORMAL_ERROR = 0.1, 0.3  # radians: of a whole limb, and of one pixel
_STAND_OFF = {
    Material.HAIR: 0.018,
    Material.TOP: 0.012,
    Material.TROUSERS: 0.008,
    Material.SHOE: 0.01,
}  # metres, on average


@dataclass(frozen=True, eq=False)
class Correspondences:
    mix: sparse.csr_array  # (N, V)
    stand_off: Floats  # (N, 3)
    pixels: Floats  # (N, 2)
    pixel_weights: Floats  # (N,) 1 / pixels
    certain: Bools  # (N,) never to be taken for an outlier
    depth: Floats  # (N,) metres behind the hips
    depth_weights: Floats  # (N,) 1 / metres
    slants: "Slants"

    def residuals(self, pixels: Floats, behind: Floats, tolerance: float) -> tuple[Floats, Floats]:
        """The errors (N, 3) of pixel x, y and depth, and their weights, which fall beyond `tolerance` deviations."""

        def robust(weights: Floats, errors: Floats) -> Floats:
            return weights / np.sqrt(1 + (weights * errors / tolerance) ** 2)

        missed, too_deep = pixels - self.pixels, behind - self.depth
        too_deep -= np.average(too_deep, weights=self.depth_weights**2 + 1e-9)
        in_picture = robust(self.pixel_weights, np.linalg.norm(missed, axis=1))
        in_picture = np.where(self.certain, _CORRECTION_WEIGHT * self.pixel_weights, in_picture)
        weights = np.column_stack([in_picture, in_picture, robust(self.depth_weights, too_deep)])
        return np.column_stack([missed, too_deep]), weights


@dataclass(frozen=True, eq=False)
class Slants:
    """The normals that the garment network saw on a bone's surface show how far it points at the camera."""

    bones: Ints  # (n,) in POSED_BONES
    axes: Floats  # (n, 3) along each, at rest
    normals: Floats  # (n, 3) the mean of those seen on it
    tapers: Floats  # (n,) the mean of the body's own normals there, along the axis
    weights: Floats  # (n,)

    @classmethod
    def of(cls, mix: sparse.csr_array, normals: Floats, trusted: Bools) -> "Slants":
        bones = np.array([[PLACE[f"{bone}.{side}"] for bone in limb[:2]] for limb in (ARM, LEG) for side, _ in SIDES])
        axes = unit(np.array([rest_segments(limb, side) for limb in (ARM, LEG) for side, _ in SIDES]).reshape(-1, 3))
        on_bone = ((mix @ posed_weights())[:, bones.ravel()] > 0.7) & trusted[:, None]
        counts = on_bone.sum(axis=0)
        means = on_bone.T / np.maximum(counts, 1)[:, None]
        tapers = np.vecdot(means @ (mix @ load_body().outward), axes)
        weights = (_SLANT_ERROR**2 + _NORMAL_ERROR**2 / np.maximum(counts, 1e-9)) ** -0.5
        return cls(bones.ravel(), axes, means @ normals, tapers, weights)

    def residuals(self, rotations: Floats) -> tuple[Floats, Floats]:
        """As `PosePrior.residuals`."""
        along = (rotations[self.bones] @ self.axes[..., None])[..., 0]
        slopes = np.zeros((len(along), len(rotations), 3))
        slopes[np.arange(len(along)), self.bones] = np.cross(along, self.normals) * self.weights[:, None]
        return (np.vecdot(along, self.normals) - self.tapers) * self.weights, slopes.reshape(len(along), -1)


def correspondences(keypoints: Keypoints, dense: DensePose) -> Correspondences:
    body, material = load_body(), dense.visible_material
    # A skirt says little of the legs within it, and long hair little of the back beneath it.
    trust = np.where(material == Material.SKIRT, 0.3, np.where(material == Material.HAIR, 0.6, 1.0))
    candidates = np.flatnonzero((material > 0) & (dense.part > 0))
    chosen = np.random.default_rng(0).permutation(candidates)[:_DENSE_POINTS]
    y, x = np.divmod(chosen, material.shape[1])
    face, barycentric = surface_points(dense.part[y, x], dense.uv[y, x])
    shares = np.column_stack([1 - barycentric.sum(axis=1), barycentric])
    places = (np.repeat(np.arange(len(chosen)), 3), body.faces[face].ravel())
    mix = sparse.csr_array((shares.ravel(), places), shape=(len(chosen), body.vertex_count))
    thickness = np.array([_STAND_OFF.get(each, 0) for each in Material])[material[y, x]]
    sure = keypoints.confidence * (keypoints.in_frame > 0.5)
    cells = GARMENT_CELLS // LABEL_CELLS
    normals = dense.garments.normal[cells * y, cells * x] if dense.garments else np.zeros((len(y), 3))
    return Correspondences(
        slants=Slants.of(mix, normals, trust[y, x] == 1),
        mix=sparse.vstack([sparse.csr_array(body.keypoint_weights), mix]).tocsr(),
        stand_off=np.vstack([np.zeros((len(sure), 3)), thickness[:, None] * (mix @ body.outward)]),
        pixels=np.vstack([keypoints.points, dense.crop.to_photo((np.column_stack([x, y]) + 0.5) / LABEL_CELLS)]),
        pixel_weights=np.concatenate([sure / keypoints.error, trust[y, x] / (_DENSE_ERROR * dense.crop.token)]),
        certain=np.concatenate([keypoints.corrected, np.zeros(len(chosen), bool)]),
        depth=np.concatenate([keypoints.depth, dense.depth[y, x]]),
        depth_weights=np.concatenate([sure / _DEPTH_ERROR, (trust[y, x] == 1) / _DENSE_DEPTH_ERROR]),
    )
