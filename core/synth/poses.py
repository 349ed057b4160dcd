"""Poses as people stand, walk and sit in photos, mixed with motion capture where there is some."""

import numpy as np

from ..base.arrays import Floats, unit
from ..body.anatomy import POSED_BONES
from ..body.limbs import ARM, LEG, PLACE, SIDES, aim, rest_segments
from ..body.model import load_body
from ..body.skeleton import matrices, turn
from .rng import Rng

# For the left arm of the mean body: the wrist's place, its spread, where the elbow points, and how common it is.
_ARMS = {
    "hanging": ((0.24, 0.87, 0.06), 0.035, (0.4, 0, -1), 8),
    "apart": ((0.42, 0.95, 0.05), 0.06, (0.3, 0, -1), 2.5),
    "pocket": ((0.16, 0.96, 0.10), 0.025, (1, 0, -0.9), 2.5),
    "on hip": ((0.19, 1.03, 0.04), 0.025, (1, 0, -0.3), 1),
    "crossed": ((-0.06, 1.19, 0.2), 0.025, (1, -1, 0.3), 1),
    "clasped": ((0.07, 0.97, 0.18), 0.03, (1, -0.3, -0.4), 1.5),
    "holding": ((0.13, 1.16, 0.27), 0.06, (0.5, -1, -0.5), 4),
    "at face": ((0.1, 1.42, 0.18), 0.04, (0.4, -1, 0.4), 1.3),
    "at head": ((0.18, 1.63, 0.08), 0.05, (1, 0, 0.5), 0.5),
    "behind": ((0.09, 0.95, -0.16), 0.03, (1, 0, -0.6), 0.6),
    "forward": ((0.18, 1.05, 0.34), 0.08, (0.6, -0.6, -0.5), 2.5),
    "anywhere": ((0.38, 1.3, 0.2), 0.24, (0.5, -1, -0.6), 3),
}
_DOWN, _LEFT = np.array([0, -1.0, 0]), np.array([1.0, 0, 0])
_MIRROR = np.diag([-1.0, 1, 1])
_OTHER_SIDE = [PLACE[name.translate(str.maketrans("LR", "RL"))] for name in POSED_BONES]


def draw_pose(
    rng: Rng, clips: list[Floats], sporting: bool = False, fashion: bool = False, heel: float = 0
) -> tuple[Floats, str]:
    """World rotations (posed bones, 3, 3) of someone facing +Z, and the kind of pose. `heel` tips the feet."""
    kind = rng.weighted(
        {
            "stand": 31 + 150 * fashion,
            "walk": 9 + 40 * fashion,
            "sit": 21,
            "crouch": 8 + 12 * sporting,
            "sport": 9 + 30 * sporting,
            "captured": 22 * bool(clips),
        }
    )
    if kind == "captured":
        clip = rng.pick(clips)
        world = clip[rng.integers(len(clip))].copy()
        world[PLACE["head"]] @= turn(*rng.normal(0, (8, 15, 5)))
    else:
        leans = {"sit": rng.normal(6, 16), "crouch": rng.uniform(10, 70), "sport": rng.normal(14, 16)}
        world = _trunk(rng, leans.get(kind, 0))
        _legs(rng, world, kind, heel)
    if kind != "captured" or rng.happens(0.25):
        weights = {name: row[3] for name, row in _ARMS.items()}
        if kind in ("sit", "crouch", "sport"):
            weights |= {"hanging": 2, "pocket": 0, "behind": 0, "forward": 9, "anywhere": 3 if kind == "sit" else 18}
        style = rng.weighted(weights)
        for side, sign in SIDES:
            _arm(rng, world, side, sign, style)
            style = style if rng.happens(0.85 if style in ("crossed", "clasped") else 0.4) else rng.weighted(weights)
    for side, sign in SIDES:
        _shoulder_and_wrist(rng, world, side, sign)
    if kind == "sport":
        world = turn(x=rng.normal(0, 6), z=rng.normal(0, 12)) @ world
    if rng.happens(0.5):
        world = _MIRROR @ world[_OTHER_SIDE] @ _MIRROR
    return world, kind


def still_pose(rng: Rng) -> Floats:
    """World rotations of someone who stands to be measured."""
    world, arms = _trunk(rng, 0), rng.weighted({"apart": 3, "hanging": 2})
    _legs(rng, world, "still")
    for side, sign in SIDES:
        _arm(rng, world, side, sign, arms)
        _shoulder_and_wrist(rng, world, side, sign)
    return world


def _trunk(rng: Rng, lean: float) -> Floats:
    world = np.tile(np.eye(3), (len(POSED_BONES), 1, 1))
    vigour = 2.5 if lean else rng.pick((1, 1, 2))
    sway = rng.normal(0, 3)
    world[0] = turn(0.4 * lean + rng.normal(0, 2), rng.normal(0, 5), sway)
    bend = turn(0.2 * lean + rng.normal(0, 1.2 * vigour), *rng.normal((0, -0.4 * sway), (2.5 * vigour, vigour)))
    for place in (1, 2, 3):
        world[place] = world[place - 1] @ bend
    look = rng.normal((2 - 0.3 * lean, 0, 0), (5, 13, 4)) * rng.pick((0.5, 1, 1.3))
    world[4] = world[3] @ turn(*look)
    world[5] = world[4] @ turn(*look)
    return world


def _legs(rng: Rng, world: Floats, kind: str, heel: float = 0) -> None:
    """Angles are hip flexion, abduction, turn-out and knee flexion, in degrees, against the vertical."""
    if kind == "stand":
        apart = rng.pick((-2.5, -1.5, 0, 2, 6))
        angles = rng.normal((1, apart, 8, 5), (2.5, 1.5, 7, 2.5), (2, 4))
        free_leg = {
            "level": (0, 0, 0, 0),
            "eased": (12, 2, 10, 18),
            "crossed": (13, -13, 8, 12),
            "back": (-2, -5, 5, 30),
        }
        angles[0] += np.multiply(
            free_leg[rng.weighted({"level": 5, "eased": 3, "crossed": 1.5, "back": 1})], rng.uniform(0.6, 1.3)
        )
    elif kind == "still":
        angles = rng.normal((1, rng.uniform(-1, 7), 8, 4), (1.5, 1, 5, 2), (2, 4))
    elif kind == "walk":
        stride = rng.uniform(0.2, 1.3)
        angles = rng.normal(((24 * stride, -1, 5, 10), (-13 * stride, -1, 5, 28)), (4, 2, 5, 9))
    elif kind == "sport":
        angles = rng.normal(((35, 14, 12, 45), (5, 14, 12, 35)), (24, 11, 12, 26))
    else:
        usual = (rng.uniform(65, 115), rng.uniform(-3, 22), 5, rng.uniform(40, 125))
        if kind == "crouch":
            depth = rng.uniform(20, 115)
            usual = (depth, rng.uniform(3, 25), 10, depth * 1.2)
        angles = rng.normal(usual, (7, 5, 8, 14) if kind == "sit" else (20, 7, 8, 18), (2, 4))
        if kind == "sit" and rng.happens(0.22):
            angles = rng.normal(((108, -16, 22, 80), (85, -5, 0, 90)), 6)
        elif kind == "sit" and rng.happens(0.1):  # on the floor, cross-legged
            angles = rng.normal((95, 42, 78, 130), 7, (2, 4))
    heel = heel or rng.pick((0, 0, 0, 0, rng.uniform(5, 25))) * (kind != "still")
    for (side, sign), (flexion, abduction, out, knee) in zip(SIDES, angles, strict=True):
        thigh = turn(x=-flexion) @ turn(z=sign * abduction) @ turn(y=sign * out)
        aim(world, LEG, side, thigh @ _DOWN, thigh @ turn(x=np.clip(knee, 2, 150)) @ _DOWN, thigh @ _LEFT)
        if abs(knee - flexion) < 25 and out < 50:  # the foot is on the ground
            world[PLACE[f"foot.{side}"]] = turn(x=heel + rng.normal(0, 4), y=sign * out + rng.normal(0, 6))


def _arm(rng: Rng, world: Floats, side: str, sign: int, style: str) -> None:
    place, spread, elbow, _ = _ARMS[style]
    flip, chest = np.array([sign, 1, 1]), world[PLACE["spine01"]]
    reach = rng.normal(place, spread) * flip - load_body().mean_joint(f"upperarm01.{side}")
    first, second = (float(np.linalg.norm(segment)) for segment in rest_segments(ARM, side))
    distance = np.clip(np.linalg.norm(reach), 0.15, (first + second) * rng.uniform(0.975, 0.999))
    along = chest @ unit(reach)
    hinge = unit(np.cross(chest @ (rng.normal(elbow, 0.2) * flip), along))
    cosine = (first**2 + distance**2 - second**2) / (2 * first * distance)
    upper = along * cosine + np.cross(along, hinge) * np.sqrt(1 - cosine**2)
    aim(world, ARM, side, upper, along * distance - upper * first, hinge)


def _shoulder_and_wrist(rng: Rng, world: Floats, side: str, sign: int) -> None:
    upper, lower = rest_segments(ARM, side)
    chest = world[PLACE["spine01"]]
    arm = chest.T @ world[PLACE[f"upperarm01.{side}"]] @ unit(upper)
    lift = 16 * (arm[1] + 0.65) + rng.normal(0, 3)
    world[PLACE[f"clavicle.{side}"]] = chest @ turn(y=-sign * (10 * arm[2] + rng.normal(0, 4)), z=sign * lift)
    world[PLACE[f"wrist.{side}"]] @= matrices(unit(lower) * rng.normal(0, 0.45) + rng.normal(0, 0.18, 3))
