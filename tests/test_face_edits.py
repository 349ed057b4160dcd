"""The face's sliders, and the photo's expression."""

import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest

from manikin import core
from manikin.core.avatar.figure import Sculpt
from manikin.core.avatar.surface import surface_of
from manikin.core.body.head import FACE_SLIDERS, IDENTITY_COMPONENTS, expression_of, load_head
from manikin.core.body.landmarks import face_landmark_weights
from manikin.core.body.model import EYE_VERTICES, load_body

BODY = load_body()
# A slider, two landmarks, and the axis along which it takes the first further from the second.
WIDENS = [
    *(("face_width", 15, 1, 0), ("jaw_width", 12, 4, 0), ("chin_width", 10, 6, 0), ("chin_length", 57, 8, 1)),
    *(("chin_forward", 8, 27, 2), ("nose_width", 35, 31, 0), ("nose_length", 27, 33, 1), ("nose_forward", 30, 42, 2)),
    *(("eye_size", 45, 42, 0), ("eye_spacing", 42, 39, 0), ("eye_opening", 43, 47, 1), ("brow_height", 24, 46, 1)),
    *(("mouth_width", 54, 48, 0), ("upper_lip", 51, 62, 1), ("lower_lip", 66, 57, 1), ("nose_tip", 30, 8, 1)),
]


@pytest.fixture(scope="module")
def laughing(avatar):
    identity, grin = np.random.default_rng(1).normal(size=IDENTITY_COMPONENTS), expression_of({"jawOpen": 0.5})
    return core.Avatar(replace(avatar.estimate, figure=replace(avatar.figure, head=identity, expression=grin)))


def marks(avatar, pose="rest"):
    return face_landmark_weights() @ surface_of(avatar.figure, pose).vertices[: BODY.vertex_count]


def lips_apart(avatar, pose):
    return np.linalg.norm(np.subtract(*marks(avatar, pose)[[62, 66]]))


@pytest.mark.parametrize(("name", "first", "second", "axis"), WIDENS)
def test_a_slider_does_what_its_name_says(avatar, name, first, second, axis):
    less, more = (marks(core.set_sliders(avatar, {name: amount}))[:, axis] for amount in (-1, 1))
    assert (more[first] - more[second]) - (less[first] - less[second]) > 0.001


def test_the_sliders_leave_the_body_alone_and_reset(avatar):
    changed = core.set_sliders(avatar, dict.fromkeys(FACE_SLIDERS, 0.7))
    assert not (changed.figure.rest[0] - avatar.figure.rest[0])[BODY.mean_vertices[:, 1] < 1.4].any()
    assert core.sliders(changed)["cheeks"].value == 0.7
    assert not core.reset(changed, "face").edits and core.reset(changed, "body").edits
    with pytest.raises(core.ManikinError, match="nose_width"):
        core.set_sliders(avatar, {"nose_width": 3})


def test_any_head_is_symmetric_and_carries_its_eyes_whole():
    steps = load_head().steps(np.random.default_rng(2).normal(size=IDENTITY_COMPONENTS))
    left, right = steps[load_head().landmarks[[45, 36]]]
    assert left == pytest.approx(right * (-1, 1, 1), abs=2e-4) and abs(left).max() > 5e-4
    balls = np.arange(BODY.vertex_count - EYE_VERTICES, BODY.vertex_count)
    assert abs(steps[balls[BODY.mean[balls, 0] > 0]] - steps[BODY.vertex_count + BODY.bone("eye.L")]).max() < 1e-5


def test_only_the_photos_pose_keeps_the_expression(laughing):
    assert lips_apart(laughing, "photo") > 0.01 > 2 * lips_apart(laughing, "rest")
    assert lips_apart(core.turn_joint(laughing, "head", (0, 20, 0)), "photo") > 0.01
    for calm in (core.set_pose(laughing, "t"), core.set_sliders(laughing, {"photo_expression": 0})):
        assert lips_apart(calm, "photo") < 0.005


def test_a_project_keeps_the_head_and_one_without_it_opens(laughing, tmp_path):
    edited = core.set_sliders(laughing, {"jaw_width": -0.5, "photo_expression": 0.8})
    core.save_project(edited, tmp_path / "a.manikin")
    opened = core.load_project(tmp_path / "a.manikin")
    assert marks(opened, "photo") == pytest.approx(marks(edited, "photo"), abs=1e-6)

    with zipfile.ZipFile(tmp_path / "a.manikin") as new, zipfile.ZipFile(tmp_path / "b.manikin", "w") as old:
        description = json.loads(new.read("project.json"))
        del description["head"], description["edits"]["face"], description["edits"]["photo_expression"]
        for name in new.namelist():
            if "/face/" not in name:
                old.writestr(name, json.dumps(description) if name == "project.json" else new.read(name))
    figure = core.load_project(tmp_path / "b.manikin").figure
    assert not (figure.head.any() or figure.face.any() or figure.expression.any())


def test_a_sculpt_that_has_the_name_of_a_face_slider_keeps_it(avatar):
    sculpted = avatar.edited(sculpts=(Sculpt("cheeks", np.full_like(BODY.mean, 0.01), 1.0),))
    changed = core.set_sliders(sculpted, {"cheeks": 2})
    assert core.sliders(changed)["cheeks"].value == 2 and not changed.figure.face.any()
