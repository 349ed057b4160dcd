"""One close-up of a left hand: open, at ease, closed or holding something. A right hand is seen in a mirror."""

from functools import cache

import numpy as np

from ...base.arrays import Floats, smoothstep, to_bytes, unit
from ...body import grips
from ...body.anatomy import Material
from ...body.landmarks import fingertips, hand_landmarks
from ...body.model import load_body
from ...body.skeleton import bone_transforms, four_bone_skin, posed_joints, rest_pose, skin, turn
from ...render.close_up import FRAMINGS
from ...render.raster import interpolate
from .. import props
from ..assets import Assets
from ..fabrics import Fabric
from ..people import draw_shape
from ..rng import Rng
from ..stage import Mesh, Stage
from .complexion import draw_skin
from .studio import CloseUpRecord, Piece, Studio, skin_group

_FRAMING_ERROR = 0.055  # of the close-up's side
_KNUCKLES = [5, 9, 13, 17]


def draw_hand(rng: Rng, assets: Assets) -> CloseUpRecord:
    body, arm = load_body(), _arm()
    rest, joints = body.rest(draw_shape(rng))
    kind = rng.weighted({"open": 28, "easy": 34, "grip": 22, "sign": 16})
    pose = grips.with_grip(rest_pose(), _draw_angles(rng, kind), "L")
    pose[body.bone("wrist.L")] = rng.normal(0, 0.28, 3)
    transforms = bone_transforms(joints, pose)
    cuff, loose = rng.pick((1.0, rng.uniform(-0.01, 0.04), rng.uniform(0, 0.15))), rng.uniform(0.003, 0.02)
    sleeve = loose * smoothstep(cuff - 0.005, cuff + 0.005, _above_wrist(body.mean_vertices))
    posed = skin(rest + sleeve[:, None] * body.outward, *four_bone_skin(), transforms)
    marks = hand_landmarks(posed[fingertips("L")], posed_joints(joints, transforms), "L")

    middle = marks[_KNUCKLES].mean(axis=0)
    along, across = unit(middle - marks[0]), marks[17] - marks[5]
    normal = unit(np.cross(across, along))
    round_about = rng.pick((rng.uniform(0, 360), rng.normal(0, 35), rng.normal(180, 35)))
    rotation = turn(z=rng.normal(0, rng.pick((14, 14, 35)))) @ turn(x=rng.normal(0, 24)) @ turn(y=round_about)
    rotation = rotation @ np.array([np.cross(along, normal), along, normal])
    studio, tone = Studio(rng, FRAMINGS["hand"], middle, rotation, _FRAMING_ERROR), rng.random() ** 1.1
    texture, gains = draw_skin(rng, assets, tone)
    studio.add(Mesh(posed[arm.vertices], arm.faces, arm.uv, texture))
    _paint(rng, assets, studio.stage, gains, cuff)

    def add(centre: Floats, half_size: Floats, facing: Floats) -> None:
        studio.add(props.lump(rng, assets, centre, half_size, facing))

    if kind == "grip" and rng.happens(0.75):
        size = rng.pick(((0.1, 0.012, 0.012), (0.07, 0.035, 0.008), (0.06, 0.028, 0.028), (0.12, 0.09, 0.012)))
        add(marks[[5, 8, 12, 17, 20]].mean(axis=0), np.array(size), np.array([unit(across), along, normal]).T)
    if rng.happens(0.6):  # the person's own clothes, close behind
        farthest = (marks - middle) @ rotation[2]
        place = np.array([*rng.normal(0, 0.09, 2), farthest.min() - rng.uniform(0.03, 0.1)]) @ rotation
        add(middle + place, rng.uniform((0.1, 0.25, 0.03), (0.22, 0.4, 0.04)), rotation.T @ turn(z=rng.normal(0, 40)))
    if rng.happens(0.12):  # a pocket, or whatever else is in the way
        place = np.array([rng.normal(0, 0.04), rng.uniform(0.03, 0.13), 0.07]) @ rotation
        add(middle + place, np.array([0.12, 0.08, 0.015]), rotation.T @ turn(z=rng.normal(0, 30)))
    return studio.shoot(assets, marks, {"grip": kind, "skin": skin_group(tone)})


def _draw_angles(rng: Rng, kind: str) -> Floats:
    curls = {
        "open": rng.uniform(-0.22, 0.12) + rng.normal(0, 0.05, 5),
        "easy": rng.uniform(0.05, 0.6) + rng.uniform(0, 0.12) * np.arange(-2, 3) + rng.normal(0, 0.08, 5),
        "grip": rng.uniform(0.55, 1.35) + rng.normal(0, 0.12, 5),
        "sign": np.where(rng.random(5) < (0.5, 0.2, 0.5, 0.7, 0.65), 1.25, -0.05) + rng.normal(0, 0.1, 5),
    }[kind]
    bends = curls[:, None] * rng.uniform((0.5, 0.8, 0.5), (1.2, 1.4, 0.9)) + rng.normal(0, 0.07, (5, 3))
    bends[0] = rng.normal(curls[0] * np.array([0.3, 0.45, 0.5]), 0.2)
    closed = rng.uniform(-0.7, 1) if kind in ("open", "sign") else rng.uniform(0.4, 1.05)
    spreads = closed * grips.closed_spread() + rng.normal(0, (0.2, 0.05, 0.04, 0.04, 0.06))
    return np.clip(np.column_stack([spreads, bends]), grips.LEAST, grips.MOST)


def _paint(rng: Rng, assets: Assets, stage: Stage, gains: Floats, cuff: float) -> None:
    arm, shown = _arm(), stage.raster.face >= 0
    corners = load_body().mean_vertices[arm.vertices[arm.faces]]
    points = interpolate(stage.raster.face[shown], stage.raster.barycentric[shown], corners)
    surface, height = stage.surface[shown], _above_wrist(points)
    surface[:, :3] = to_bytes(np.multiply(surface[:, :3], gains / 255, dtype=np.float32))
    watch = rng.happens(0.25) & (abs(height - rng.uniform(0.01, 0.04)) < rng.uniform(0.003, 0.015))
    worn = (height > cuff) | watch
    surface[worn, :3], surface[worn, 3] = Fabric(rng, assets, 2).at(points[worn]), Material.TOP
    stage.surface[shown] = surface


def _above_wrist(points: Floats) -> Floats:
    """Metres up the forearm, on the mean body."""
    wrist, elbow = (load_body().mean_joint(name) for name in ("wrist.L", "lowerarm01.L"))
    return (points - wrist) @ unit(elbow - wrist)


@cache
def _arm() -> Piece:
    return Piece.within(load_body().mean_vertices[:, 0] > 0.25)
