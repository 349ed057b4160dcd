"""The outer surface of a figure, which views, renders and exports all show."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

import numpy as np

from ..base.arrays import Floats, Ints, smoothstep, unit
from ..body import anatomy, skeleton
from ..body.head import expression_steps
from ..body.measurements import GIRTHS, LENGTHS, tape
from ..body.mesh import vertex_normals
from ..body.model import load_body
from ..body.presets import preset_pose
from ..outfit.assembly import Assembly, assemble, one_surface
from ..outfit.dressing import Draped, drape, dress
from ..outfit.skirt import plain_skirt
from ..render.camera import Camera
from ..render.raster import Raster
from .figure import Figure

PoseName = Literal["photo", "rest", "t"]  # the figure's own pose, which is the photo's until it is edited; A; T
POSE_NAMES = ("photo", "rest", "t")


_SWING_KEPT = (0.35, 0.1)  # radians from the photo's pose, between which cloth that was held or blown comes to hang


@dataclass(frozen=True, eq=False)
class Surface:
    """The body's vertices, hidden or not, and then each part's; and the faces that can be seen."""

    vertices: Floats  # (V, 3)
    normals: Floats  # (V, 3)
    joints: Floats  # (B, 3)
    transforms: Floats  # (B, 3, 4) from the figure's rest body to this
    assembly: Assembly

    @property
    def faces(self) -> Ints:
        return self.assembly.faces

    @property
    def uv(self) -> Floats:
        """(F, 3, 2)."""
        return self.assembly.uv

    @property
    def parts(self) -> dict[str, slice]:
        """The range of `faces` that the body has, and each part."""
        return self.assembly.parts

    @property
    def skin_bones(self) -> Ints:
        return self.assembly.skin_bones

    @property
    def skin_weights(self) -> Floats:
        return self.assembly.skin_weights

    @property
    def split_at_seams(self) -> tuple[Ints, Floats, Ints]:
        return self.assembly.split_at_seams

    def depth_at(self, camera: Camera, pixel: Floats) -> float:
        return float(Raster.of_pixel(camera.project(self.vertices), self.faces, pixel).depth[0, 0])


def surface_of(figure: Figure, pose: PoseName = "photo") -> Surface:
    return surface_and_patterns(figure, pose)[0]


def surface_and_patterns(figure: Figure, pose: PoseName = "photo") -> tuple[Surface, dict[str, Draped]]:
    """Also each part's whole pattern, as it lies before it is cut."""
    (bare, joints), scale = figure.shod, np.float32(figure.scale)
    turns = figure.pose if pose == "photo" else preset_pose(pose)
    # Clothes are made for the body at a scale of 1.
    rest, transforms = bare / scale, skeleton.bone_transforms(joints / scale, turns)
    if pose == "photo" and figure.expression.any():
        rest = rest + expression_steps(figure.expression)
    vertices = skeleton.skin(rest + figure.offsets, *skeleton.four_bone_skin(), transforms)
    assembly, draped = one_surface(figure.skirt.hem if figure.skirt else 0.0), {}
    if figure.parts:
        posed = skeleton.skin(rest, *skeleton.four_bone_skin(), transforms)
        draped = drape(figure.parts, figure.shape, rest, posed, transforms, _swing(figure, turns))
        assembly = assemble(figure.parts)
        vertices = dress(assembly, vertices, draped)
    shift, lowest = (figure.position.copy(), figure.lowest) if pose == "photo" else (np.zeros(3), 0.0)
    if lowest is not None:
        shift[1] = lowest - scale * lowest_point(vertices, assembly)
    if figure.skirt:
        vertices = np.concatenate([vertices, figure.skirt.vertices(vertices, transforms[0, :, :3])])
    for each in (vertices, *(pattern.vertices for pattern in draped.values())):
        each *= scale
        each += shift.astype(np.float32)
    transforms[..., 3] = scale * transforms[..., 3] + shift
    normals = _normals(figure, vertices, assembly.faces, transforms)
    return Surface(vertices, normals, skeleton.posed_joints(joints, transforms), transforms, assembly), draped


def lowest_point(vertices: Floats, assembly: Assembly) -> float:
    """The height of the lowest vertex. Those that a part hides do not count."""
    return float(vertices[assembly.faces[:, 0] if assembly.cloths else slice(None), 1].min())


def _swing(figure: Figure, turns: Floats) -> float:
    if figure.swung_in is None:
        return 0
    return float(smoothstep(*_SWING_KEPT, abs(turns - figure.swung_in)[load_body().posed_bones].max()))


def _normals(figure: Figure, vertices: Floats, faces: Ints, transforms: Floats) -> Floats:
    normals = vertex_normals(vertices, faces)
    # Closing the toes folds a few triangles, whose own normals would show as black specks.
    feet, (bones, weights) = _feet(), skeleton.four_bone_skin()
    in_shoe = smoothstep(0.001, 0.004, np.linalg.norm(figure.offsets[feet], axis=1))[:, None]
    outward = skeleton.skin(load_body().outward[feet], bones[feet], weights[feet], transforms * (1, 1, 1, 0))
    normals[feet] = unit(normals[feet] + in_shoe * (outward - normals[feet]))
    return normals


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
    """The whole body and a skirt to the ankles, which is what `Atlas.BODY` is of."""
    skirt = replace(figure.skirt, hem=1.0) if figure.skirt else plain_skirt()
    return surface_of(replace(figure, skirt=skirt, parts=()))


@cache
def _feet() -> Ints:
    return np.flatnonzero(np.isin(load_body().vertex_part, anatomy.FEET))
