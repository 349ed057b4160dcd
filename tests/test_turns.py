"""One avatar from several photos, or from the frames of a video."""

import json

import cv2
import numpy as np
import pytest
import torch
import trimesh
from scipy.spatial import KDTree
from videos import seen_from, write_turn, write_video

from manikin import core
from manikin.cli.main import main
from manikin.core.body import skeleton
from manikin.core.body.model import load_body
from manikin.core.detection.following import follow
from manikin.core.detection.subject import find_subject
from manikin.core.formats.video import Video
from manikin.core.render.flow import Shot, match
from manikin.core.render.sampling import pixel_centres, sample


@pytest.fixture(scope="module")
def sides(avatar):
    return [seen_from(avatar, yaw) for yaw in (0, 90, 200)]


@pytest.fixture(scope="module")
def front_only(networks, sides):
    return core.make_avatar(sides[0], networks=networks)


@pytest.fixture(scope="module")
def joint(networks, front_only, sides):
    darker = cv2.convertScaleAbs(sides[2], alpha=0.75)
    return core.add_photos(front_only, [sides[1], darker], networks=networks)


def points_on(made, count):
    surface = core.surface_of(made.figure)
    return trimesh.sample.sample_surface(
        trimesh.Trimesh(surface.vertices, surface.faces, process=False), count, seed=0
    )[0]


def centimetres_from(made, truth):
    ours, theirs = points_on(made, 3000), points_on(truth, 60_000)
    ours = (ours - ours.mean(axis=0)) * np.ptp(theirs[:, 1]) / np.ptp(ours[:, 1]) + theirs.mean(axis=0)
    tree = KDTree(theirs)
    for _ in range(15):
        near = theirs[tree.query(ours)[1]]
        left, _, right = np.linalg.svd((ours - ours.mean(axis=0)).T @ (near - near.mean(axis=0)))
        ours = (ours - ours.mean(axis=0)) @ left @ right + near.mean(axis=0)
    return 100 * tree.query(ours)[0].mean()


def test_more_sides_bring_the_surface_nearer(avatar, front_only, joint):
    truth = core.set_pose(avatar, "standing")
    assert centimetres_from(joint, truth) < 0.95 * centimetres_from(front_only, truth)


def test_a_darker_photo_leaves_no_step(networks, front_only, sides, joint):
    def back_over_front(made):
        back, front = (core.render_avatar(made, view, "rest", 200) for view in ("back", "front"))
        return np.divide(
            *(np.median(each[115:170][each[115:170, :, 3] == 255, :3].sum(axis=1)) for each in (back, front))
        )

    even = core.add_photos(front_only, sides[1:], networks=networks)
    assert back_over_front(joint) == pytest.approx(back_over_front(even), abs=0.08)


def test_the_main_photo_gives_only_the_pose(networks, joint):
    other = core.set_main_photo(joint, 2, networks=networks)
    assert other.observations[0].photo is joint.observations[2].photo
    assert np.array_equal(other.figure.pose, joint.seen_in(2).figure.pose)
    assert np.array_equal(other.texture, joint.texture)
    assert np.array_equal(*(core.surface_of(each.figure, "rest").vertices for each in (other, joint)))


def test_photos_that_are_removed_leave_nothing_behind(networks, front_only, joint):
    alone = core.remove_photo(core.remove_photo(joint, 1, networks=networks), 1, networks=networks)
    assert np.array_equal(alone.texture, front_only.texture)
    for photo, cause in ((0, "only photo"), (1, "no photo number 1"), (-1, "no photo number -1")):
        with pytest.raises(core.ManikinError, match=cause):
            core.remove_photo(alone, photo, networks=networks)


def test_photos_in_other_poses_keep_their_own(networks, avatar):
    both = core.add_photo(avatar, seen_from(avatar, 20, pose="t"), networks=networks)

    def wrist_heights(figure):
        joints = skeleton.posed_joints(figure.rest[1], skeleton.bone_transforms(figure.rest[1], figure.pose))
        return joints[[load_body().bone(f"wrist.{side}") for side in "LR"], 1] / figure.height

    assert wrist_heights(both.figure) == pytest.approx(wrist_heights(avatar.figure), abs=0.03)
    assert wrist_heights(both.seen_in(1).figure) == pytest.approx(
        wrist_heights(core.set_pose(avatar, "t").figure), abs=0.04
    )


def test_flow_finds_detail_that_a_photo_has_elsewhere(avatar):
    surface, camera = avatar.estimate.surface, avatar.observations[0].camera.window(np.zeros(2), 0.35, (280, 420))
    picture = cv2.resize(np.random.default_rng(0).integers(0, 255, (84, 56, 3), np.uint8), camera.size)
    moved, mask = sample(picture, pixel_centres(picture) - (3, -2)), np.ones((420, 280), np.float32)
    mesh = camera, surface.vertices, surface.normals, surface.faces, surface.transforms[0]
    found = match(Shot(picture, mask, *mesh), Shot(moved, mask, *mesh))
    assert np.median(found.flow[found.confidence > 0.5], axis=0) == pytest.approx((3, -2), abs=0.3)


def test_a_video_gives_a_project_of_its_chosen_frames(half_turn, tmp_path, capsys):
    assert main(["avatar", str(half_turn), "-o", str(tmp_path)]) == 0
    assert "No frame shows the person's right side" in capsys.readouterr().err
    assert "right side" in json.loads((tmp_path / "turn" / "result.json").read_text())["doubts"][-1]
    made = core.load_project(tmp_path / "turn" / "avatar.manikin")
    assert [each.seconds for each in made.observations] == [0, 0.5, 0.25]
    for number, observation in enumerate(made.observations):
        drawn, mask = core.render_avatar(made.seen_in(number))[..., 3] > 127, observation.mask() > 0
        assert (drawn & mask).sum() > 0.85 * (drawn | mask).sum()


@torch.inference_mode()
def test_the_person_is_followed_past_a_stranger_and_blurred_frames_are_left(networks, avatar, tmp_path):
    """The stranger is alone at first, and stands where the person is later found."""
    stranger, count = seen_from(avatar, 0, (400, 600))[..., [2, 0, 1]], iter(range(9))

    def scene(picture, _):
        number = next(count)
        picture = cv2.blur(picture, (7, 1)) if number in (1, 4) else picture
        return np.hstack([stranger, 0 * picture + 180] if number == 0 else [picture, stranger])

    video = Video(write_turn(tmp_path / "a.mp4", avatar, (0, 0, 0, 180, 180), scene))
    still, estimator = video.still(0.5), networks.pose
    people = estimator.find_people(still)
    subject = find_subject(estimator, still, people, int(people.boxes[:, 0].argmin()))
    chosen = follow(estimator, video, subject, lambda _: None)
    assert [seconds for seconds, _ in chosen] == [0.5, 0.75]
    assert all(each.person.box[0] < 300 for _, each in chosen)


def test_a_video_of_nobody_says_so(networks, tmp_path):
    with pytest.raises(core.NobodyFoundError, match="in this video"):
        core.make_avatar(write_video(tmp_path / "a.mp4", [np.full((96, 64, 3), 150, np.uint8)] * 3), networks=networks)
