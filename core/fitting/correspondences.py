"""Points on the body that the networks placed in the photo: the keypoints, and a sample of the dense pose."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..avatar.observation import DensePose, Keypoints
from ..base.arrays import Bools, Floats
from ..body.anatomy import Material
from ..body.charts import surface_points
from ..body.model import load_body
from ..render.crop import LABEL_CELLS

_DENSE_POINTS = 400
_DENSE_ERROR = 0.62  # tokens; wide, because neighbouring pixels err together
_CORRECTION_WEIGHT = 6  # of a keypoint that the user placed, against one that the network did
_DEPTH_ERROR, _DENSE_DEPTH_ERROR = 0.07, 0.2  # metres
_STAND_OFF = {Material.HAIR: 0.018, Material.TOP: 0.012, Material.TROUSERS: 0.008, Material.SHOE: 0.01}  # metres, on average


@dataclass(frozen=True, eq=False)
class Correspondences:
    mix: sparse.csr_array  # (N, V)
    stand_off: Floats  # (N, 3)
    pixels: Floats  # (N, 2)
    pixel_weights: Floats  # (N,) 1 / pixels
    certain: Bools  # (N,) never to be taken for an outlier
    depth: Floats  # (N,) metres behind the hips
    depth_weights: Floats  # (N,) 1 / metres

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
    return Correspondences(
        mix=sparse.vstack([sparse.csr_array(body.keypoint_weights), mix]).tocsr(),
        stand_off=np.vstack([np.zeros((len(sure), 3)), thickness[:, None] * (mix @ body.outward)]),
        pixels=np.vstack([keypoints.points, dense.crop.to_photo((np.column_stack([x, y]) + 0.5) / LABEL_CELLS)]),
        pixel_weights=np.concatenate([sure / keypoints.error, trust[y, x] / (_DENSE_ERROR * dense.crop.token)]),
        certain=np.concatenate([keypoints.corrected, np.zeros(len(chosen), bool)]),
        depth=np.concatenate([keypoints.depth, dense.depth[y, x]]),
        depth_weights=np.concatenate([sure / _DEPTH_ERROR, (trust[y, x] == 1) / _DENSE_DEPTH_ERROR]),
    )
