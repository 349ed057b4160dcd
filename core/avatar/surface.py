"""The outer surface of a figure, which views, renders and exports all show."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

import numpy as np

from ..base.arrays import Floats, Ints, smoothstep, unit
from ..body import anatomy, skeleton
from ..body.measurements import GIRTHS, LENGTHS, tape
from ..body.mesh import vertex_normals
from ..body.model import load_body
from ..body.presets import preset_pose
from ..outfit.skirt import plain_skirt
from ..outfit.texels import all_faces
from ..render.camera import Camera
from ..render.raster import Raster
from .figure import Figure

PoseName = Literal["photo", "rest", "t"]  # the figure's own pose, which is the photo's until it is edited; A; T
POSE_NAMES = ("photo", "rest", "t")


@dataclass(frozen=True, eq=False)
class Surface:
    """The body's vertices and faces, then the skirt's if there is one."""

    vertices: Floats  # (V, 3)
    normals: Floats  # (V, 3)
    faces: Ints  # (F, 3)
    uv: Floats  # (F, 3, 2)
    joints: Floats  # (B, 3)
    transforms: Floats  # (B, 3, 4) from the figure's rest body to this
    hem: float  # 0 without a skirt

    def depth_at(self, camera: Camera, pixel: Floats) -> float:
        return float(Raster.of_pixel(camera.project(self.vertices), self.faces, pixel).depth[0, 0])

    @property
    def split_at_seams(self) -> tuple[Ints, Floats, Ints]:
        """For formats with one UV a vertex: each new vertex's old number, its UV, and the new faces."""
        return _split(self.hem)


def surface_of(figure: Figure, pose: PoseName = "photo") -> Surface:
    body, (bare, joints), scale = load_body(), figure.rest, np.float32(figure.scale)
    transforms = skeleton.bone_transforms(joints, figure.pose if pose == "photo" else preset_pose(pose))
    vertices = skeleton.skin(bare + scale * figure.offsets, *skeleton.four_bone_skin(), transforms)
    shift, lowest = (figure.position.copy(), figure.lowest) if pose == "photo" else (np.zeros(3), 0.0)
    if lowest is not None:
        shift[1] = lowest - vertices[:, 1].min()
    vertices += shift.astype(np.float32)
    transforms[..., 3] += shift
    if figure.skirt:
        vertices = np.concatenate([vertices, scale * figure.skirt.vertices(vertices / scale, transforms[0, :, :3])])
    hem = figure.skirt.hem if figure.skirt else 0.0
    faces, uv = layout_for(hem)
    normals = vertex_normals(vertices, faces)
    # Closing the toes folds a few triangles, whose own normals would show as black specks.
    feet, (bones, weights) = _feet(), skeleton.four_bone_skin()
    in_shoe = smoothstep(0.001, 0.004, np.linalg.norm(figure.offsets[feet], axis=1))[:, None]
    outward = skeleton.skin(body.outward[feet], bones[feet], weights[feet], transforms * (1, 1, 1, 0))
    normals[feet] = unit(normals[feet] + in_shoe * (outward - normals[feet]))
    return Surface(vertices, normals, faces, uv, skeleton.posed_joints(joints, transforms), transforms, hem)


def tape_on(figure: Figure, surface: Surface, name: str) -> Floats:
    """The points of a slider's tape, carried to where the figure's surface stands."""
    vertices, joints = figure.rest
    if name == "height":
        return np.array([(0, 0, 0), (0, figure.height, 0)]) + surface.joints[0] * (1, 0, 1)
    if name in LENGTHS:
        return surface.joints[[load_body().bone(joint) for joint in LENGTHS[name]]]
    carrier = surface.transforms[load_body().bone(GIRTHS[name][0])]
    return tape(vertices, joints, name).points @ carrier[:, :3].T + carrier[:, 3]


def whole_surface(figure: Figure) -> Surface:
    """With a skirt to the ankles whatever the hem, which is what the texture's layout is of."""
    return surface_of(replace(figure, skirt=replace(figure.skirt, hem=1.0) if figure.skirt else plain_skirt()))


@lru_cache(maxsize=4)
def layout_for(hem: float) -> tuple[Ints, Floats]:
    body = load_body()
    return (all_faces(), np.concatenate([body.uv, plain_skirt(hem).uv()])) if hem else (body.faces, body.uv)


@lru_cache(maxsize=4)
def _split(hem: float) -> tuple[Ints, Floats, Ints]:
    old_faces, uv = layout_for(hem)
    cells = np.round(uv.reshape(-1, 2) * 0xFFFF).astype(np.int64)
    keys = old_faces.ravel().astype(np.int64) << 32 | cells[:, 0] << 16 | cells[:, 1]
    _, first, faces = np.unique(keys, return_index=True, return_inverse=True)
    return old_faces.ravel()[first], uv.reshape(-1, 2)[first], faces.reshape(-1, 3).astype(np.uint32)


@cache
def _feet() -> Ints:
    return np.flatnonzero(np.isin(load_body().vertex_part, anatomy.FEET))
