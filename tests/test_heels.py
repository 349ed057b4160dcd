"""High heels: how they are built, walked in, and found."""

from dataclasses import replace

import numpy as np
import pytest

from manikin import core
from manikin.core.body import skeleton
from manikin.core.body.anatomy import POSED_BONES
from manikin.core.body.builtin_clips import builtin_clip
from manikin.core.body.model import load_body
from manikin.core.editing.posing import at_frame
from manikin.core.fitting.heels import on_heels
from manikin.core.outfit.heels import heel_of

body = load_body()


@pytest.fixture(scope="module")
def heeled(avatar):
    return core.set_cut(avatar, "shoes", {"heel": 8})


def shoes_of(surface):
    return surface.vertices[np.unique(surface.faces[surface.parts["shoes"]])]


def test_heel_and_toe_stand_on_the_floor_with_an_arch_between(avatar, heeled):
    flat, raised = (core.surface_of(each.figure, "rest") for each in (avatar, heeled))
    _, y, z = shoes_of(raised).T
    along = (z - z[y < 0.1].min()) / np.ptp(z[y < 0.1])
    assert y[along < 0.3].min() < 0.003 and y[along > 0.7].min() < 0.003
    assert y[abs(along - 0.45) < 0.06].min() > 0.012
    assert 0.03 < raised.joints[0, 1] - flat.joints[0, 1] < 0.08
    assert core.measure(heeled) == core.measure(avatar)


def test_a_walk_in_heels_stays_on_the_floor(heeled):
    clip = builtin_clip("walk")
    for frame in range(0, len(clip.world), 5):
        assert abs(shoes_of(core.surface_of(at_frame(heeled.figure, clip, frame)))[:, 1].min()) < 0.01


def test_a_project_keeps_the_heel_and_bare_feet_are_flat_again(avatar, heeled, tmp_path):
    core.save_project(heeled, tmp_path / "heels.manikin")
    assert heel_of(core.load_project(tmp_path / "heels.manikin").figure.parts) == 8
    bare, never_heeled = (core.surface_of(core.take_off(each, "shoes").figure, "rest") for each in (heeled, avatar))
    assert np.array_equal(bare.vertices, never_heeled.vertices)


@pytest.mark.parametrize(
    ("left", "right", "knees", "found"), [(30, 30, 0, True), (0, 0, 0, False), (0, 35, 0, False), (30, 30, 50, False)]
)
def test_only_someone_who_stands_with_both_feet_tipped_gets_heels(avatar, left, right, knees, found):
    feet, seen = [POSED_BONES.index("foot.L"), POSED_BONES.index("foot.R")], avatar.observations[0]
    world = np.tile(np.eye(3), (len(POSED_BONES), 1, 1))
    world[feet] = skeleton.turn(left), skeleton.turn(right)
    world[[POSED_BONES.index(f"lowerleg01.{side}") for side in "LR"]] = skeleton.turn(knees)
    seen = replace(seen, keypoints=replace(seen.keypoints, rotations=world, up=np.eye(3)[1]))
    figure = replace(avatar.figure, pose=skeleton.pose_from_world(world))
    [(shod, moved)] = on_heels([(figure, seen)])
    assert (heel_of(shod.parts) > 5) == found
    # The toes stay where the photo has them.
    before, after = (
        each.camera.project(core.surface_of(f).joints[body.bone("toe3-1.L")])[:2]
        for f, each in ((figure, seen), (shod, moved))
    )
    assert np.linalg.norm(after - before) < 0.01 * seen.box[3]
