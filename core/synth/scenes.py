"""Staging one picture: a subject, a camera, bystanders and things in the way."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from ..arrays import Bools, Bytes, Floats, to_bytes
from ..body.anatomy import FACE_KEYPOINTS
from ..body.skeleton import pose_from_world, turn
from ..crop import LABEL_CELLS, OUTSIDE, PATCH, SCENE_GRIDS, Crop, head_box
from ..formats.photo import encode_jpeg
from ..render.camera import Camera
from ..render.raster import interpolate
from . import props
from .assets import Assets
from .backgrounds import cast_shadow, draw_background
from .chance import Chance
from .effects import Grade, degrade
from .example import TRUE_TEXTURE_SIZE, Example
from .people import Person
from .poses import draw_pose
from .stage import Light, Mesh, Stage

_SUPERSAMPLING = 3  # drawn pixels a side of one label pixel
_LABELS = (slice(_SUPERSAMPLING // 2, None, _SUPERSAMPLING),) * 2


@dataclass(frozen=True, eq=False)
class _Figure:
    meshes: list[Mesh]
    belongings: list[Mesh]
    keypoints: Floats
    rotations: Floats


@dataclass(frozen=True, eq=False)
class _Shot:
    camera: Camera  # in tokens
    box: Floats
    frame: Floats  # left, top, right and bottom of the photo that the picture is cut from
    table: bool  # something hides the subject below the box

    def camera_at(self, cells: int) -> Camera:
        width, height = self.camera.size
        return self.camera.window(np.zeros(2), cells, (width * cells, height * cells))

    def beyond_frame(self, cells: int) -> Bools:
        x, y = ((np.arange(count * cells) + 0.5) / cells for count in self.camera.size)
        return ((y < self.frame[1]) | (y > self.frame[3]))[:, None] | (x < self.frame[0]) | (x > self.frame[2])


def draw_example(
    chance: Chance, assets: Assets, subject: Person, others: list[Person], whole_scene: bool, crowded: bool
) -> Example:
    """A crop round the subject, or with `whole_scene` an uncropped photo, which may have nobody in it."""
    facing = chance.weighted({chance.normal(0, 22): 5, chance.normal(0, 65): 3.2, chance.uniform(-180, 180): 1.8})
    figure = _place(chance, assets, subject, facing, np.zeros(3))
    shot = _frame(chance, figure, whole_scene, crowded)
    stage = Stage(shot.camera_at(LABEL_CELLS * _SUPERSAMPLING))
    empty = whole_scene and not crowded and chance.happens(0.25)
    if not empty:
        stage.add(figure.meshes, owner=1)
    face, barycentric, depth = (
        a[_LABELS].copy() for a in (stage.raster.face, stage.raster.barycentric, stage.raster.depth)
    )

    stage.add(figure.belongings + _obstacles(chance, assets, figure, shot, whole_scene))
    places = _rows(chance, shot.camera) if crowded else () if empty else _passers_by(chance, whole_scene)
    for owner, place in enumerate(places, start=2):
        bystander = _place(
            chance, assets, chance.pick(others), facing + chance.normal(0, chance.pick((25, 120))), place
        )
        stage.add(bystander.meshes, owner)
        stage.add(bystander.belongings)

    keypoints = shot.camera.project(figure.keypoints)
    hips = keypoints[11:13, 2].mean()
    light, grade = Light.drawn(chance, shot.camera), Grade(chance)
    lit = stage.lit(light, figure.meshes + figure.belongings)
    backdrop = draw_background(chance, assets, shot.camera_at(PATCH))
    backdrop = Grade(chance)(backdrop)
    if not empty and chance.happens(0.7):
        backdrop = cast_shadow(chance, backdrop, shot.camera_at(PATCH), figure.meshes[0].vertices, light.directions[0])
    picture = degrade(chance, grade(_composite(chance, lit, backdrop, stage.raster.depth < hips + 0.9)))
    picture[shot.beyond_frame(PATCH)] = OUTSIDE

    inside = ~shot.beyond_frame(LABEL_CELLS)
    face[~inside] = -1
    owners = stage.owner[_LABELS] * inside
    part, chart_uv = subject.face_labels()
    corner = np.minimum(shot.frame[2:], shot.camera.size)
    return Example(
        jpeg=np.frombuffer(encode_jpeg(picture, int(chance.integers(55, 96))), np.uint8),
        owner=owners,
        material=stage.surface[_LABELS][..., 3] * (owners == 1),
        part=part[face] * (face >= 0),
        chart_uv=to_bytes(interpolate(face, barycentric, chart_uv)),
        depth=(np.clip(100 * (depth - hips), -127, 127) * (face >= 0)).round().astype(np.int8),
        box=shot.box.astype(np.float32),
        keypoints=keypoints - np.array([0, 0, hips], np.float32),
        in_frame=np.minimum(keypoints[:, :2] - np.maximum(shot.frame[:2], 0), corner - keypoints[:, :2]).min(axis=1)
        > 0,
        rotations=(shot.camera.rotation @ np.concatenate([figure.rotations, np.eye(3)[None]])).astype(np.float32),
        shape=subject.shape.astype(np.float32),
        texture=_true_texture(subject.texture, stage.surface[_LABELS][owners == 1], lit[_LABELS][owners == 1], grade),
        hem=np.array(subject.hem, np.float32),
    )


def _passers_by(chance: Chance, whole_scene: bool) -> Iterator[Floats]:
    for number in range(chance.pick((0, 0, 1, 1, 2, 3, 5, 8) if whole_scene else (0, 0, 0, 0, 1, 1, 2, 3))):
        near = chance.happens(0.55)
        aside = chance.sign() * (
            chance.uniform(0.35, 0.75) * (1 + (number + 2) // 4) if near else chance.uniform(0.2, 3)
        )
        yield np.array([aside, 0, chance.normal(-0.2, 0.35) if near else -chance.log_uniform(0.8, 9)])


def _rows(chance: Chance, camera: Camera) -> Iterator[Floats]:
    """Places in a group photo: shoulder to shoulder with the subject, each row looking over the one in front."""
    spacing, rise = chance.uniform(0.38, 0.6), chance.uniform(0.1, 0.55)
    for row in range(-chance.pick((0, 0, 1)), chance.pick((1, 2, 3))):
        for column in range(-4, 5):
            place = chance.normal((spacing * (column + row % 2 / 2), rise * row, -0.45 * row), (0.06, 0.04, 0.1))
            across = camera.project(place + np.array([0, 1, 0]))[0] / camera.size[0]
            if (row or column) and -0.15 < across < 1.15 and chance.happens(0.8):
                yield place


def _place(chance: Chance, assets: Assets, person: Person, facing: float, place: Floats) -> _Figure:
    rotations, seated = draw_pose(chance, assets.clips)
    rotations = turn(y=facing) @ rotations
    meshes, keypoints = person.posed(pose_from_world(rotations, (chance.uniform(0, 0.9), chance.uniform(0, 0.9))))
    shift = place - (0, meshes[0].vertices[:, 1].min(), 0)
    belongings = props.belongings(chance, assets, keypoints + shift, seated)
    return _Figure([mesh.moved(np.eye(3), shift) for mesh in meshes], belongings, keypoints + shift, rotations)


def _frame(chance: Chance, figure: _Figure, whole_scene: bool, crowded: bool) -> _Shot:
    kind = chance.weighted({"whole": 58, "upper": 31, "head": 0 if whole_scene else 11})
    vertices = np.concatenate([mesh.vertices[::3] for mesh in figure.meshes])
    head, middle = figure.keypoints[FACE_KEYPOINTS].mean(axis=0), (vertices.min(axis=0) + vertices.max(axis=0)) / 2
    target = {"whole": middle, "upper": (head + middle) / 2, "head": head}[kind]
    distance = chance.log_uniform(2.3, 9) if kind == "whole" else chance.log_uniform(1.3, 5)
    pitch = max(chance.normal(5, chance.pick((6, 6, 15))), -np.degrees(np.arcsin(min(0.9 * target[1] / distance, 1))))
    rotation = turn(z=chance.normal(0, chance.pick((1.5, 1.5, 7)))) @ turn(x=pitch)
    camera = Camera(rotation, -rotation @ target - (0, 0, distance), 1000.0, np.zeros(2), (1, 1))

    points, keypoints = camera.project(vertices)[:, :2], camera.project(figure.keypoints)
    low, high = points.min(axis=0), points.max(axis=0)
    frame = np.concatenate([low, high]) + np.array([-1, -1, 1, 1]) * (high - low).max() * chance.exponential(0.7, 4)
    table = kind == "upper" and chance.happens(0.3)
    if kind == "upper":
        shoulders = max(keypoints[5:7, 1].max(), keypoints[0, 1])
        cut = shoulders + (high[1] - shoulders) * chance.uniform(0.08, 0.8)
        points = points[points[:, 1] <= cut]
        frame[3] = frame[3] if table else cut
    if chance.happens(0.1):  # the photo's edge takes an arm, or the top of the head
        edge = chance.pick((0, 1, 2))
        frame[edge] = np.quantile(points[:, edge % 2], abs(edge // 2 - chance.uniform(0, 0.06)))
    low, high = np.maximum(points.min(axis=0), frame[:2]), np.minimum(points.max(axis=0), frame[2:])
    if kind == "head":
        square = head_box(keypoints[:, :2], camera.focal / distance * chance.log_uniform(0.8, 1.25))
        low, high = square[:2], square[:2] + square[2:]
    errors = chance.normal(0, chance.pick((0.01, 0.03, 0.06)), (2, 2)) * (high - low)
    box = np.concatenate([low + errors[0], high - low + errors[1] - errors[0]])

    crop = Crop.around(box)
    if whole_scene:
        shape = np.array(chance.pick(((4, 3), (3, 2), (16, 9), (3, 4), (2, 3), (1, 1))))
        size = (
            shape
            * (box[2:] / shape).max()
            * chance.pick((chance.uniform(1, 1.4), chance.log_uniform(1, 2.5 if crowded else 5)))
        )
        corner = box[:2] - (size - box[2:]) * np.array(
            [chance.beta(2, 2), 1 if kind == "upper" and not table else chance.beta(2, 2)]
        )
        frame, crop = (
            np.concatenate([corner, corner + size]),
            Crop.around(np.concatenate([corner, size]), SCENE_GRIDS, 1),
        )
    in_tokens = camera.window(crop.corner, 1 / crop.token, (crop.grid[1], crop.grid[0]))
    return _Shot(in_tokens, crop.box_in_tokens(box), crop.to_tokens(frame.reshape(2, 2)).ravel(), table)


def _obstacles(chance: Chance, assets: Assets, figure: _Figure, shot: _Shot, whole_scene: bool) -> list[Mesh]:
    camera = shot.camera
    distance = float(np.median(camera.project(figure.keypoints)[:, 2]))

    def at(token: Floats, depth: float) -> Floats:
        return (
            np.array([*(token - camera.centre) * (1, -1) / camera.focal, -1]) * depth - camera.translation
        ) @ camera.rotation

    things = []
    if shot.table:
        edge = at(shot.box[:2] + shot.box[2:] * (chance.uniform(0.3, 0.7), 1), distance - 0.55)
        things.append(
            props.lump(chance, assets, edge - (0, 0.6, 0), np.array([chance.uniform(0.5, 1.2), 0.6, 0.12]), np.eye(3))
        )
    if chance.happens(0.2):
        place = at(shot.box[:2] + shot.box[2:] * chance.uniform((-0.1, 0.4), (1.1, 1.1)), distance - 0.55)
        things += props.clutter(chance, assets, place, 0.35 * shot.box[3] * distance / camera.focal)
    for _ in range(chance.pick((0, 1, 2, 4) if whole_scene else (0, 0, 1, 2))):
        place = at(chance.uniform(0, 1, 2) * camera.size, distance + chance.uniform(0.9, 3))
        things += props.clutter(chance, assets, place, chance.uniform(0.5, 1.4))
    return things


def _composite(chance: Chance, lit: Bytes, backdrop: Bytes, in_focus: Bools) -> Bytes:
    size = backdrop.shape[1::-1]
    front = cv2.resize(lit, size, interpolation=cv2.INTER_AREA)
    behind = cv2.multiply(backdrop, cv2.merge([255 - front[..., 3]] * 3), scale=1 / 255)
    picture = cv2.add(behind, cv2.cvtColor(front, cv2.COLOR_RGBA2RGB))
    if chance.happens(0.3):
        sharp = cv2.resize(in_focus.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        sigma, soft = chance.uniform(0.8, 3), 1 - sharp
        blurred: Floats = cv2.GaussianBlur(picture * soft[..., None], (0, 0), sigma)
        blurred /= cv2.GaussianBlur(soft, (0, 0), sigma)[..., None] + 1e-4
        picture = cv2.blendLinear(picture, blurred.astype(np.uint8), sharp, soft)
    return picture


def _true_texture(texture: Bytes, unlit: Bytes, lit: Bytes, grade: Grade) -> Bytes:
    """The texture under the mean light that fell on the subject's visible pixels."""
    gain = (lit[:, :3].sum(axis=0) + 1.0) / (unlit[:, :3].sum(axis=0) + 1.0)
    colours = cv2.resize(texture, (TRUE_TEXTURE_SIZE,) * 2, interpolation=cv2.INTER_AREA)[..., :3]
    step = len(texture) // TRUE_TEXTURE_SIZE
    graded = grade(cv2.transform(np.ascontiguousarray(colours), np.diag(gain)))
    return np.dstack([graded, texture[step // 2 :: step, step // 2 :: step, 3]])
