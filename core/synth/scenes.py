"""Staging one picture: a subject, a camera, bystanders and things in the way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Bools, Bytes, Floats
from ..body.limbs import clear_of_flesh
from ..body.skeleton import pose_from_world, turn
from ..render.camera import Camera
from ..render.raster import Raster
from . import props
from .assets import Assets
from .backgrounds import cast_shadow, draw_background
from .effects import Grade, through_lens
from .framing import Shot, frame
from .lighting import draw_light
from .people import Person
from .poses import draw_pose, still_pose
from .record import SIZE
from .rng import Rng
from .stage import Mesh, Stage


@dataclass(frozen=True)
class Plan:
    extent: str  # how much of the subject shows: whole, upper or head; or nobody
    wide: bool  # a whole scene, as the people network sees one
    crowded: bool
    facing: float  # degrees that the subject turns from the camera
    sporting: bool = False
    fashion: bool = False  # mostly standing, and seldom hidden
    home: bool = False  # standing alone, with the arms clear of the trunk, before a phone

    @classmethod
    def drawn(cls, rng: Rng, crowds: bool, sporting: bool, fashion: bool = False) -> "Plan":
        crowded = crowds or rng.happens(0.05)
        wide = rng.happens(0.5 if crowded else 0.14)
        extents = {"whole": 58, "upper": 31, "head": 11 * (not wide), "nobody": 28 * (wide and not crowded)}
        facing = rng.weighted({rng.normal(0, 22): 4.4, rng.normal(0, 70): 3.4, rng.uniform(-180, 180): 2.2})
        if sporting:
            extent, facing = rng.weighted({"whole": 3, "upper": 1}), facing + 180 * rng.happens(0.55)
            return cls(extent, False, crowds, facing, sporting)
        if fashion:
            facing = rng.normal(0, 22) if rng.happens(0.3) else facing
            return cls(rng.weighted({"whole": 4, "upper": 1}), False, crowds, facing, fashion=True)
        return cls(rng.weighted(extents), wide, crowded, facing)


@dataclass(frozen=True, eq=False)
class Placed:
    """A person in a pose, at a place."""

    meshes: list[Mesh]
    belongings: list[Mesh]
    bare: Floats  # (V, 3) the body under the clothes
    keypoints: Floats
    rotations: Floats
    pose: Floats
    position: Floats
    posture: str


@dataclass(frozen=True, eq=False)
class Scene:
    picture: Bytes
    subject: Placed
    shot: Shot
    alone: Raster  # the subject's outer surface, before anything hid it
    stage: Stage
    lit: Bytes
    grade: Grade


def draw_scene(
    rng: Rng, setting: Rng, assets: Assets, plan: Plan, person: Person, bystander: Callable[[], Person]
) -> Scene:
    """`setting` decides the light and the camera's colours, which several views of one person share."""
    empty, clear = plan.extent == "nobody", plan.home or (plan.fashion and rng.happens(0.55))
    subject = _place(rng, assets, person, plan.facing, np.zeros(3), plan.sporting, plan.fashion, plan.home)
    outline = np.concatenate([mesh.vertices[mesh.faces[::6, 0]] for mesh in subject.meshes])
    widest = (2.5 if plan.crowded else 4) if plan.wide else 1
    shot = frame(rng, outline, subject.keypoints, "whole" if empty else plan.extent, widest, plan.home)
    camera, stage = shot.camera, Stage(shot.camera)
    stage.add([] if empty else subject.meshes, owner=1)
    alone = stage.raster.copy()

    stage.add(
        subject.belongings + ([] if clear and not shot.table else _obstacles(rng, assets, subject, shot, plan.wide))
    )
    places = _rows(rng, camera) if plan.crowded else () if empty or clear else _passers_by(rng, plan.wide)
    for owner, place in enumerate(places, start=2):
        if -0.2 < camera.project(place + np.array([0, 1, 0]))[0] / SIZE < 1.2:
            other = _place(rng, assets, bystander(), plan.facing + rng.normal(0, rng.pick((25, 120))), place)
            stage.add(other.meshes, owner)
            stage.add(other.belongings)

    light, grade = draw_light(setting, assets.lights, np.array([0, 0, 1.0])), Grade(setting)
    lit = stage.lit(light, subject.belongings + ([] if empty else subject.meshes), subject.keypoints[11])
    backdrop = Grade(rng)(draw_background(rng, assets, camera))
    if not empty and rng.happens(0.7):
        backdrop = cast_shadow(rng, backdrop, camera, subject.meshes[0].vertices, light.direction)
    in_focus = stage.raster.depth < camera.project(subject.keypoints[11])[2] + 0.9
    picture = through_lens(
        rng, grade(_composite(rng, lit, backdrop, in_focus)), 0.3 if plan.fashion or plan.home else 1
    )
    return Scene(picture, subject, shot, alone, stage, lit, grade)


def _passers_by(rng: Rng, wide: bool) -> Iterator[Floats]:
    for number in range(rng.pick((0, 0, 1, 1, 2, 3, 5, 8) if wide else (0, 0, 0, 0, 1, 1, 2, 3))):
        near = rng.happens(0.55)
        aside = rng.uniform(0.35, 0.75) * (1 + (number + 2) // 4) if near else rng.uniform(0.2, 3)
        yield np.array([rng.sign() * aside, 0, rng.normal(-0.2, 0.35) if near else -rng.log_uniform(0.8, 9)])


def _rows(rng: Rng, camera: Camera) -> Iterator[Floats]:
    """Places in a group photo: shoulder to shoulder with the subject, each row looking over the one in front."""
    spacing, rise = rng.uniform(0.38, 0.6), rng.uniform(0.1, 0.55)
    for row in range(-rng.pick((0, 0, 1)), rng.pick((1, 2, 3))):
        for column in range(-4, 5):
            place = rng.normal((spacing * (column + row % 2 / 2), rise * row, -0.45 * row), (0.06, 0.04, 0.1))
            if (row or column) and rng.happens(0.8):
                yield place


def _place(
    rng: Rng,
    assets: Assets,
    person: Person,
    facing: float,
    place: Floats,
    sporting: bool = False,
    fashion: bool = False,
    home: bool = False,
) -> Placed:
    heel = person.heels.pitch if person.heels else 0
    rotations, posture = (still_pose(rng), "stand") if home else draw_pose(rng, assets.clips, sporting, fashion, heel)
    rotations = turn(y=facing) @ clear_of_flesh(rotations, person.shape)
    pose = pose_from_world(rotations, (rng.uniform(0, 0.9), rng.uniform(0, 0.9)))
    meshes, bare, keypoints = person.posed(pose, wind=rng.normal(0, 0.12, 3) * (1, 0, 1))
    shift = (place - (0, meshes[0].vertices[:, 1].min(), 0)).astype(np.float32)
    belongings = [] if home else props.belongings(rng, assets, keypoints + shift, posture == "sit")
    meshes = [mesh.shifted(shift) for mesh in meshes]
    return Placed(meshes, belongings, bare + shift, keypoints + shift, rotations, pose, shift, posture)


def _obstacles(rng: Rng, assets: Assets, subject: Placed, shot: Shot, wide: bool) -> list[Mesh]:
    camera = shot.camera
    distance = float(np.median(camera.project(subject.keypoints)[:, 2]))

    def at(pixel: Floats, depth: float) -> Floats:
        ray = np.array([*(pixel - camera.centre) * (1, -1) / camera.focal, -1])
        return (ray * depth - camera.translation) @ camera.rotation

    things = []
    if shot.table:
        edge = at(shot.box[:2] + shot.box[2:] * (rng.uniform(0.3, 0.7), 1), distance - 0.55)
        size = np.array([rng.uniform(0.5, 1.2), 0.6, 0.12])
        things.append(props.lump(rng, assets, edge - (0, 0.6, 0), size, np.eye(3)))
    if rng.happens(0.25):
        place = at(shot.box[:2] + shot.box[2:] * rng.uniform((-0.1, 0.4), (1.1, 1.1)), distance - 0.55)
        things += props.clutter(rng, assets, place, 0.35 * shot.box[3] * distance / camera.focal)
    for _ in range(rng.pick((0, 1, 2, 4) if wide else (0, 0, 1, 2))):
        place = at(rng.uniform(0, 1, 2) * camera.size, distance + rng.uniform(0.9, 3))
        things += props.clutter(rng, assets, place, rng.uniform(0.5, 1.4))
    return things


def _composite(rng: Rng, lit: Bytes, backdrop: Bytes, in_focus: Bools) -> Bytes:
    picture = cv2.copyTo(cv2.cvtColor(lit, cv2.COLOR_RGBA2RGB), np.ascontiguousarray(lit[..., 3]), backdrop)
    if rng.happens(0.3):
        sigma, soft = rng.uniform(0.5, 2), cv2.resize((~in_focus).astype(np.float32), (SIZE // 2,) * 2)
        blurred: Floats = cv2.GaussianBlur(cv2.resize(picture, soft.shape) * soft[..., None], (0, 0), sigma)
        blurred /= cv2.GaussianBlur(soft, (0, 0), sigma)[..., None] + 1e-4
        picture = cv2.copyTo(picture, in_focus.view(np.uint8), cv2.resize(blurred.astype(np.uint8), (SIZE, SIZE)))
    return picture
