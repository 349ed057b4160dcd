"""The head's shape, pose and expression from dense landmarks, by Gauss-Newton (Wood et al., 2022).

All the views share one identity. Each has its own expression, its own turn of neck and head, and its own small change
to the neck's length and the head's size, which lays the head exactly on its photo without moving the body.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.linalg import block_diag

from ..avatar.figure import Figure
from ..avatar.landmarks import Landmarks
from ..avatar.observation import Keypoints
from ..base.arrays import Floats
from ..body import skeleton
from ..body.anatomy import FACE_KEYPOINTS
from ..body.head import IDENTITY_COMPONENTS, PLACING, expression_of, expression_steps, load_head, placing_steps
from ..body.landmarks import face_landmark_weights
from ..body.model import load_body
from ..render.camera import Camera
from .landmarks import landmark_rows, turning
from .steps import bounded_step

_STEPS = 5
_TRUST = (1.0, 0.08)  # in the landmarks' places and depths, against the priors; depths are little more than a guess
_FIRMNESS = 1.5  # of the identity prior, since neighbouring landmarks err together
_NECK_TURN, _HEAD_TURN = 0.1, 0.3  # radians from the body's fit
_PLACING = (0.4, 0.35)  # the spreads of PLACING
_MOST_PLACING = 1.5
# The expressions that are fitted: the spread of each, its most, and the weights that it stands for.
_EXPRESSIONS: list[tuple[float, float, dict[str, float]]] = [
    (0.9, 1.3, {"mouthSmile": 1, "cheekSquint": 0.35, "eyeSquint": 0.3}),
    (0.25, 1, {"jawOpen": 1}),
    (0.15, 1, {"eyeBlink": 1}),
    *((0.4, 1.2, {name: 1.0}) for name in ("mouthUpperUp", "mouthLowerDown")),
    *((0.12, 1.0, {name: 1.0}) for name in ("eyeWide", "eyeSquint", "browDown", "browInnerUp", "browOuterUp")),
    *((0.08, 1.0, {name: 1.0}) for name in ("mouthFunnel", "mouthPucker", "mouthStretch", "mouthFrown", "mouthPress")),
    *(
        (0.06, 1.0, {name + side: 1.0})
        for name in ("mouthSmile", "eyeBlink", "mouth", "jaw")
        for side in ("Left", "Right")
    ),
    *((0.2, 1.0, {name: 1.0}) for name in ("eyeLookUp", "eyeLookDown")),
    (0.3, 1, {"eyeLookOutLeft": 1, "eyeLookInRight": 1}),
    (0.3, 1, {"eyeLookInLeft": 1, "eyeLookOutRight": 1}),
]
# The network hedges, so a calm face's landmarks have a little of every expression. This pulls small ones to 0.
_CALM = 1.5
_TURNS = 6
_OWN = _TURNS + len(_PLACING) + len(_EXPRESSIONS)  # unknowns of one view
_OVERRULED = 0.01  # metres from a keypoint that the user placed, beyond which the close-up was wrong


def fit_heads(views: Sequence[tuple[Figure, Camera, Keypoints]]) -> list[Figure]:
    """The figures, of one body shape, with one head. A view that does not show the face keeps its pose."""
    heads = {
        number: _Head(figure, camera, found)
        for number, (figure, camera, keypoints) in enumerate(views)
        if (found := _face_in(keypoints))
    }
    identity = usual_identity = load_head().usual
    for step in range(_STEPS if heads else 0):
        systems = [head.equations(identity, robust=step > 1) for head in heads.values()]
        shared = _FIRMNESS * np.eye(len(identity)) + sum(each[_OWN:-1, _OWN:-1] for each in systems)
        normal = block_diag(*(each[:_OWN, :_OWN] for each in systems), shared)
        normal[: -len(identity), -len(identity) :] = np.vstack([each[:_OWN, _OWN:-1] for each in systems])
        normal[-len(identity) :, : -len(identity)] = normal[: -len(identity), -len(identity) :].T
        gradient = [
            *(each[:_OWN, -1] for each in systems),
            _FIRMNESS * (identity - usual_identity) + sum(each[_OWN:-1, -1] for each in systems),
        ]
        bounds = np.hstack(
            [*(head.room for head in heads.values()), np.outer((-np.inf, np.inf), np.ones_like(identity))]
        )
        update = bounded_step(normal, np.concatenate(gradient), *bounds)
        identity = identity + update[-len(identity) :]
        for head, own in zip(heads.values(), update[: -len(identity)].reshape(-1, _OWN), strict=True):
            head.move(own)
    fitted = {number: head.figure() for number, head in heads.items()}
    usual = np.mean([each.placing for each in fitted.values()] or [np.zeros(len(PLACING))], axis=0)
    return [replace(fitted.get(n) or replace(view[0], placing=usual), head=identity) for n, view in enumerate(views)]


def _face_in(keypoints: Keypoints) -> Landmarks | None:
    if not (found := keypoints.close_ups.get("face")):
        return None
    apart = np.linalg.norm(found.points[-len(FACE_KEYPOINTS) :, :2] - keypoints.points[FACE_KEYPOINTS], axis=1)
    return None if (apart * keypoints.corrected[FACE_KEYPOINTS]).max() > _OVERRULED * found.scale else found


class _Head:
    """One view's unknowns, each in its own standard deviations: the turns, the placing, then the expressions."""

    def __init__(self, figure: Figure, camera: Camera, found: Landmarks) -> None:
        body, self._camera, self._found = load_body(), camera, found
        self._figure, self._values = replace(figure, head=0 * figure.head, placing=0 * figure.placing), np.zeros(_OWN)
        self._bones = [body.bone("neck01"), body.bone("head")]
        vertices, joints = self._figure.rest
        self._points = np.vstack([face_landmark_weights() @ vertices, joints[self._bones]])
        transforms = skeleton.bone_transforms(joints, figure.pose)
        self._chest, self._rotations = transforms[body.parents[self._bones[0]]], transforms[self._bones, :, :3]
        placed = figure.shape[[body.modifier(name) for name in PLACING]]
        least = [*[-np.inf] * _TURNS, *(-_MOST_PLACING - placed), *[0] * len(_EXPRESSIONS)]
        most = [*[np.inf] * _TURNS, *(_MOST_PLACING - placed), *(each[1] for each in _EXPRESSIONS)]
        self._bounds = np.array([least, most]) / _spreads()

    @property
    def room(self) -> Floats:
        """(2, unknowns) the least and the most that each may still move."""
        return self._bounds - self._values

    def equations(self, identity: Floats, robust: bool) -> Floats:
        """JᵀJ, where J's columns are its own unknowns, the identity, and lastly the residuals."""
        steps, (neck, head) = _steps(), self._rotations
        at_rest = self._points + steps @ np.concatenate([self._values[_TURNS:], identity])

        def posed(points: Floats) -> Floats:
            return (
                self._chest[:, :3] @ points[-2] + neck @ (points[-1] - points[-2]) + head @ (points[:-2] - points[-1])
            )

        points = posed(at_rest[..., None])[..., 0] + self._chest[:, 3] + self._figure.position
        by_neck = turning(_NECK_TURN * np.eye(3), np.tile(neck @ (at_rest[-1] - at_rest[-2]), (len(points), 1)))
        by_head = turning(_HEAD_TURN * np.eye(3), (at_rest[:-2] - at_rest[-1]) @ head.T)
        rows = landmark_rows(
            self._found, self._camera, points, np.dstack([by_neck, by_head, posed(steps)]), _TRUST, robust
        )
        system = rows.T @ rows
        system[:_OWN, :_OWN] += np.eye(_OWN)
        system[:_OWN, -1] += self._values
        system[_OWN - len(_EXPRESSIONS) : _OWN, -1] += _CALM
        return system

    def move(self, update: Floats) -> None:
        self._values = self._values + update
        self._rotations = skeleton.matrices((update * _spreads())[:_TURNS].reshape(2, 3)) @ self._rotations

    def figure(self) -> Figure:
        pose = self._figure.pose.copy()
        placing, amounts = np.split((self._values * _spreads())[_TURNS:], [len(_PLACING)])
        neck, head = self._rotations
        pose[self._bones] = skeleton.rotation_vectors(np.array([self._chest[:, :3].T @ neck, neck.T @ head]))
        return replace(self._figure, placing=placing, pose=pose, expression=amounts.clip(min=0) @ _expression_weights())


@cache
def _spreads() -> Floats:
    return np.array([*[_NECK_TURN] * 3, *[_HEAD_TURN] * 3, *_PLACING, *(each[0] for each in _EXPRESSIONS)])


@cache
def _expression_weights() -> Floats:
    return np.array([expression_of(weights) for *_, weights in _EXPRESSIONS])


@cache
def _steps() -> Floats:
    """(landmarks + 2, 3, unknowns) for a deviation of placing, expression and identity. The two are neck and head."""
    body, joints = load_body(), [load_body().vertex_count + load_body().bone(name) for name in ("neck01", "head")]
    faces = [np.pad(expression_steps(each), ((0, len(body.parents)), (0, 0))) for each in _expression_weights()]
    own = [spread * each for spread, each in zip(_spreads()[_TURNS:], [*placing_steps(), *faces], strict=True)]
    steps = own + [load_head().steps(each) for each in np.eye(IDENTITY_COMPONENTS)]
    return np.dstack([np.vstack([face_landmark_weights() @ each[: body.vertex_count], each[joints]]) for each in steps])
