"""Arms and hands, moved onto the pixels that look like them, or out of sight into a pocket or behind a coat.

The body's fit leaves them a few centimetres out, which is a hand's width. So many nearby poses of each arm are tried
against the photo, and tried again round the best of them.
"""

from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from ..avatar.figure import Figure
from ..avatar.observation import Observation
from ..avatar.surface import Surface
from ..base.arrays import Bools, Bytes, Floats, Ints, farthest_points, smoothstep, unit
from ..body import anatomy, skeleton
from ..body.anatomy import IS_ARM, KEYPOINTS, Material
from ..body.fingers import EASY_CURL, with_fingers
from ..body.limbs import ARM, SIDES
from ..body.model import load_body
from ..render.crop import LABEL_CELLS
from ..render.raster import Raster
from ..render.sampling import sample
from .hands import fit_hands

_CURLS = (EASY_CURL, 0.55, 0.85)  # radians a joint
_POINTS = (24, 36, 48)  # on the upper arm, the forearm and the hand
_HAND = slice(sum(_POINTS[:2]), None)
_TRIES, _KEPT, _ROUNDS = 96, 12, 5
# How far out the elbow, the wrist and the knuckles are likely to be, in metres across the picture and in depth.
_ACROSS, _DEEP = np.array([0.025, 0.03, 0.04]), np.array([0.07, 0.1, 0.05])
_ROLL = 0.45  # radians, likewise, of the hand about its length
_PRIOR, _COVER = 0.015, 0.5  # the weights of staying put and of covering a bare hand, against the pixels' 1
_HELD_BY = ("elbow", "wrist", "index_knuckle", "little_knuckle")  # an arm stays where the user put any of these
_SAME_COLOUR = (70, 25)  # levels of 255
_CELLS = 2 * LABEL_CELLS


@dataclass(frozen=True, eq=False)
class _Arm:
    chain: Floats  # (4, 3) shoulder, elbow, wrist and knuckles
    points: Floats  # (curls, P, 3) on its surface
    colours: Floats  # (P, 3) expected there
    bare: Bools  # (P,)


class _Evidence:
    """The photo, its labels and the rest of the figure, in the crop's pixels."""

    def __init__(self, surface: Surface, observation: Observation) -> None:
        dense = observation.dense_pose
        self.camera = dense.crop.camera(observation.camera, _CELLS)
        arm, skin = IS_ARM[dense.part], dense.visible_material == Material.SKIN
        background = (dense.part == 0) * (1 - dense.visibility) * dense.crop.on_photo(observation.photo, LABEL_CELLS)
        labels = np.dstack([dense.visibility, arm, arm & skin, background])
        picture = dense.crop.cut(observation.photo, _CELLS, flags=cv2.INTER_LINEAR)
        rest = (
            Raster(self.camera.size)
            .draw(self.camera.project(surface.vertices), surface.faces[~surface.assembly.on_arm])
            .depth
        )
        self._maps = np.dstack([picture, cv2.resize(labels.astype(np.float32), self.camera.size), rest])
        self._hands = (np.argwhere(np.isin(dense.part, anatomy.HANDS) & skin)[:, ::-1] + 0.5) * _CELLS / LABEL_CELLS

    def score(self, arm: _Arm, points: Floats) -> Floats:
        """How well each try's points (N, P, 3) explain the pixels that they fall on. Hidden ones count for nothing."""
        seen = self.camera.project(points)
        x, y = np.moveaxis(np.clip(seen[..., :2], 0, np.array(self.camera.size) - 1).astype(np.intp), -1, 0)
        found = self._maps[y, x]
        visible, any_arm, bare_arm, background, rest_depth = np.moveaxis(found[..., 3:], -1, 0)
        alike = smoothstep(*_SAME_COLOUR, abs(found[..., :3] - arm.colours) @ np.full(3, 1 / 3, np.float32))
        shown = smoothstep(0.01, -0.01, seen[..., 2] - rest_depth)
        gain = shown * (visible * (np.where(arm.bare, bare_arm, any_arm) + alike - 1) - background)
        return gain.mean(axis=1) + _COVER * self._hand_covered(arm, seen[:, _HAND, :2], shown[:, _HAND])

    def _hand_covered(self, arm: _Arm, pixels: Floats, shown: Floats) -> Floats:
        """How much of the bare hand that the photo shows nearby each try accounts for, from 0 to 1."""
        *knuckles, depth = self.camera.project(arm.chain[3])
        metres = depth / self.camera.focal
        near = self._hands[np.linalg.norm(self._hands - knuckles, axis=1) * metres < 0.13]
        if not len(near):
            return np.zeros(len(pixels))
        area = len(near) * (metres * _CELLS / LABEL_CELLS) ** 2
        apart = cdist(near[:: len(near) // 16 + 1], pixels.reshape(-1, 2)).reshape(-1, *shown.shape) * metres
        covered = smoothstep(0.04, 0.005, (apart + 0.04 * (1 - shown)).min(axis=2)).mean(axis=0)
        return covered * smoothstep(0.0005, 0.004, area)


def fit_arms(figure: Figure, surface: Surface, observation: Observation, colours: Floats, materials: Bytes) -> Figure:
    """`surface` is the figure's; `colours` and `materials` are Texformer's maps. A close-up comes first."""
    figure, from_close_ups = fit_hands(figure, observation.camera, observation.keypoints)
    body, evidence, joints, pose = load_body(), _Evidence(surface, observation), figure.rest[1], figure.pose
    for (side, sign), word in zip(SIDES, ("left", "right"), strict=True):
        if side in from_close_ups:
            continue
        if observation.keypoints.corrected[[KEYPOINTS.index(f"{word}_{name}") for name in _HELD_BY]].any():
            pose = with_fingers(pose, side, sign, EASY_CURL)
            continue
        vertices, bones = _spread_over_arm(side), [body.bone(f"{name}.{side}") for name in (*ARM, "finger3-1")]
        options = [with_fingers(pose, side, sign, curl) for curl in _CURLS]
        transforms = [skeleton.bone_transforms(joints, option) for option in options]
        rest, uv = (figure.rest[0] + figure.offsets)[vertices], body.vertex_uv[vertices]
        skin = skeleton.four_bone_skin()[0][vertices], skeleton.four_bone_skin()[1][vertices]
        arm = _Arm(
            chain=skeleton.posed_joints(joints, transforms[0])[bones] + figure.position,
            points=np.array([skeleton.skin(rest, *skin, each) for each in transforms]) + figure.position,
            colours=255 * sample(colours, uv * len(colours)),
            bare=sample(materials, uv * len(materials), cv2.INTER_NEAREST) == Material.SKIN,
        )
        turns, curl = _search(arm, evidence)
        pose = options[curl].copy()
        for bone, parent_turn, turn in zip(bones, [np.eye(3), *turns], turns, strict=False):
            axes = transforms[0][body.parents[bone], :, :3]
            pose[bone] = skeleton.rotation_vectors(axes.T @ parent_turn.T @ turn @ axes @ skeleton.matrices(pose[bone]))
    return replace(figure, pose=pose)


def _search(arm: _Arm, evidence: _Evidence) -> tuple[Floats, int]:
    """The best turn (3, 3, 3) of each segment, in the world, and the number of the best curl."""
    random, curls = np.random.default_rng(0), np.arange(_TRIES) % len(_CURLS)
    likely = np.column_stack([_ACROSS, _ACROSS, _DEEP])
    middle, spread = np.zeros(likely.size + 1), np.full(likely.size + 1, 1.2)
    for _ in range(_ROUNDS):
        tried = middle + spread * random.standard_normal((_TRIES, len(middle)))
        tried[: len(_CURLS)] = middle
        moves = (tried[:, 1:].reshape(-1, 3, 3) * likely) @ evidence.camera.rotation
        turns, points = _reaching(arm, moves, _ROLL * tried[:, :1], curls)
        best = np.argsort(_PRIOR * ((tried**2).sum(axis=1) / 2 + curls) - evidence.score(arm, points))[:_KEPT]
        middle, spread = tried[best].mean(axis=0), 0.7 * tried[best].std(axis=0) + 0.25 * spread
    return turns[:, best[0]], int(curls[best[0]])


def _reaching(arm: _Arm, moves: Floats, roll: Floats, curls: Ints) -> tuple[Floats, Floats]:
    """The turns (3, N, 3, 3) that aim each segment at its end as moved (N, 3, 3), and where the points then are."""
    goals = arm.chain[1:] + moves
    goals[:, 2] += moves[:, 1]  # the hand goes with its wrist
    start, turns, points = np.tile(arm.chain[0], (len(moves), 1)), [], []
    for link, own in enumerate(np.split(arm.points, np.cumsum(_POINTS[:2]), axis=1)):
        segment = arm.chain[link + 1] - arm.chain[link]
        turn = skeleton.matrices(np.cross(unit(segment), unit(goals[:, link] - start)))
        turns.append(turn @ skeleton.matrices(roll * unit(segment) * (0, 0.5, 1)[link]))
        points.append((own - arm.chain[link])[curls] @ turns[-1].mT + start[:, None])
        start = start + turns[-1] @ segment
    return np.array(turns), np.hstack(points, dtype=np.float32)


@cache
def _spread_over_arm(side: str) -> Ints:
    body, chosen = load_body(), []
    owner = skeleton.posed_ancestors()[body.skin_bones[np.arange(body.vertex_count), body.skin_weights.argmax(axis=1)]]
    for name, count in zip(ARM, _POINTS, strict=True):
        own = np.flatnonzero(owner == anatomy.POSED_BONES.index(f"{name}.{side}"))
        chosen.append(own[[index for index, _ in islice(farthest_points(body.mean_vertices[own]), count)]])
    return np.concatenate(chosen)
