"""The outer surface of a figure, which views, renders and exports all show."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..arrays import Floats, Ints, smoothstep, unit
from ..body import anatomy, skeleton
from ..body.mesh import vertex_normals
from ..body.model import load_body
from ..body.texels import all_faces
from ..render.camera import Camera
from ..render.raster import Raster
from .document import Figure

PoseName = Literal["photo", "rest"]


@dataclass(frozen=True, eq=False)
class Surface:
    """The body's vertices and faces, then the skirt's if there is one."""

    vertices: Floats  # (V, 3)
    normals: Floats  # (V, 3)
    faces: Ints  # (F, 3)
    uv: Floats  # (F, 3, 2)
    joints: Floats  # (B, 3)

    def depth_at(self, camera: Camera, pixel: Floats) -> float:
        return float(Raster.of_pixel(camera.project(self.vertices), self.faces, pixel).depth[0, 0])

    @cached_property
    def split_at_seams(self) -> tuple[Ints, Floats, Ints]:
        """For formats with one UV a vertex: each new vertex's old number, its UV, and the new faces."""
        cells = np.round(self.uv.reshape(-1, 2) * 0xFFFF).astype(np.int64)
        keys = self.faces.ravel().astype(np.int64) << 32 | cells[:, 0] << 16 | cells[:, 1]
        _, first, faces = np.unique(keys, return_index=True, return_inverse=True)
        return self.faces.ravel()[first], self.uv.reshape(-1, 2)[first], faces.reshape(-1, 3).astype(np.uint32)


def surface_of(figure: Figure, pose: PoseName = "photo") -> Surface:
    body = load_body()
    bare, joints = body.rest(figure.shape)
    outer = bare + figure.offsets
    transforms = skeleton.bone_transforms(joints, figure.pose if pose == "photo" else skeleton.rest_pose())
    # Closing the toes folds a few triangles, whose own normals would show as black specks.
    in_shoe = np.isin(body.vertex_part, anatomy.FEET) * smoothstep(0.001, 0.004, np.linalg.norm(figure.offsets, axis=1))
    shoe_normals = skeleton.skin(body.outward, body.skin_bones, body.skin_weights, transforms * (1, 1, 1, 0))
    transforms[..., 3] += figure.position if pose == "photo" else (0, -outer[:, 1].min(), 0)
    vertices = skeleton.skin(outer, body.skin_bones, body.skin_weights, transforms)
    faces, uv = body.faces, body.uv
    if figure.skirt:
        vertices = np.concatenate([vertices, figure.skirt.vertices(vertices, transforms[0, :, :3])])
        faces, uv = all_faces(), np.concatenate([uv, figure.skirt.uv()])
    normals = vertex_normals(vertices, faces)
    normals[: len(outer)] += in_shoe[:, None] * (shoe_normals - normals[: len(outer)])
    return Surface(vertices, unit(normals), faces, uv, skeleton.posed_joints(joints, transforms))
