"""Who the avatar is of, in photos as people really have them."""

import json

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from manikin import core
from manikin.core.detection.candidates import examine
from manikin.core.detection.orientation import promising_turns
from manikin.core.detection.subject import find_subject
from manikin.core.pictures.drawing import draw
from manikin.core.pipeline import choose_box, remake
from manikin.core.render.orbit import Orbit
from manikin.core.render.turns import turn_boxes, turn_picture, turn_points


@torch.inference_mode()
def subject_of(networks, photo, number=0):
    return find_subject(networks.pose, photo, networks.pose.find_people(photo), number)


@pytest.fixture(scope="module")
def sideways(networks, sample):
    return core.make_avatar(np.rot90(sample), networks=networks)


@given(st.integers(0, 6), st.integers(0, 4), st.integers(-4, 4))
def test_points_and_boxes_turn_with_their_picture(x, y, turns):
    picture = np.zeros((5, 7), np.uint8)
    picture[y, x] = 1
    place = np.argwhere(turn_picture(picture, turns))[0, ::-1]
    assert turn_points(np.array([x, y]) + 0.5, (7, 5), turns).tolist() == (place + 0.5).tolist()
    assert turn_boxes(np.array([x, y, 1.0, 1]), (7, 5), turns).tolist() == [*place, 1, 1]


def test_an_ordinary_photo_takes_two_whole_passes_of_the_backbone(networks, sample, monkeypatch):
    boxes, encode = [], networks.pose.encode
    monkeypatch.setattr(networks.pose, "encode", lambda *arguments: boxes.append(arguments[1]) or encode(*arguments))
    core.make_avatar(sample, networks=networks)
    assert len(boxes) == 2  # the scene and the person; close-ups are smaller


def test_turns_that_make_a_person_less_like_one_are_not_searched(networks, sample, avatar):
    box, size = avatar.observations[0].box, sample.shape[1::-1]
    upright = examine(networks.pose, sample, box)
    inverted = examine(networks.pose, turn_picture(sample, 2), turn_boxes(box, size, 2))
    assert not list(promising_turns(networks.pose, upright)) and 2 in promising_turns(networks.pose, inverted)


def test_a_sideways_photo_gives_the_upright_ones_avatar(sideways, avatar):
    assert np.array_equal(sideways.texture, avatar.texture) and core.measure(sideways) == core.measure(avatar)
    assert not sideways.doubts


@pytest.mark.parametrize("turns", [2, 3])
@pytest.mark.parametrize("rows", [1200, 330])
def test_a_whole_person_and_a_portrait_are_turned_upright(networks, sample, turns, rows):
    subject = subject_of(networks, turn_picture(sample[:rows], turns))
    assert subject.turns == 4 - turns and np.array_equal(subject.person.photo, sample[:rows])


def test_boxes_and_results_lie_on_the_photo_as_it_was_given(networks, avatar, sample, tmp_path):
    box, upright = [60, 200, 1080, 400], avatar.observations[0]
    core.write_results(core.make_avatar(np.rot90(sample), box=box, networks=networks), tmp_path)
    result = json.loads((tmp_path / "result.json").read_text())
    assert result["box"] == box and result["turn"] == 270 and result["people"][0][2] > 900
    x, y = upright.keypoints.points[0]
    assert result["keypoints"][0][:2] == pytest.approx([y, sample.shape[1] - x], abs=6)
    for name in ("mask.png", "iuv.png", "render.png"):
        covered = cv2.imread(str(tmp_path / name), cv2.IMREAD_UNCHANGED).reshape(800, 1200, -1).any(axis=2)
        assert (covered == np.rot90(upright.mask() > 0)).mean() > 0.97, name


def test_a_turned_photo_stays_as_it_is_when_saved_and_estimated_again(networks, sideways, tmp_path):
    core.save_project(sideways, tmp_path / "a.manikin")
    opened = core.load_project(tmp_path / "a.manikin")
    boxed = choose_box(opened, opened.observations[0].box.tolist(), networks=networks)
    again = remake(boxed, networks=networks).observations[0]
    assert again.keypoints.turns == 3 and again.photo.shape == (1200, 800, 3)


@pytest.mark.parametrize(("bend", "yaw"), [(60, 90), (85, 90), (85, 50)])
def test_someone_who_bends_over_is_not_turned(networks, avatar, bend, yaw):
    bent = core.turn_joint(core.set_pose(avatar, "standing"), "spine04", (bend, 0, 0))
    surface = core.surface_of(bent.figure)
    drawn = draw(surface, avatar.texture, Orbit.framing(surface.vertices, 1, yaw).camera((800, 800)), 0.5)
    assert subject_of(networks, np.where(drawn[..., 3:] > 0, drawn[..., :3], np.uint8([170, 185, 200]))).turns == 0


def test_someone_who_lies_beside_a_standing_person_does_not_turn_the_photo(networks, sample):
    standing = np.pad(sample[::2, ::2], ((200, 0), (0, 0), (0, 0)), "edge")
    lying = core.make_avatar(np.hstack([np.rot90(sample), standing]), box=(60, 200, 1080, 400), networks=networks)
    assert lying.observations[0].keypoints.turns == 0 and "unsure" in " ".join(lying.doubts)


@pytest.mark.parametrize(("corner", "turns"), [((2700, 1500), 0), ((300, 3000), 0), ((4500, 2000), 1)])
def test_a_person_a_fifth_as_tall_as_a_24_megapixel_photo_is_found(networks, avatar, sample, corner, turns):
    box = avatar.observations[0].box
    scale, (x, y) = 800 / box[3], corner
    small = cv2.resize(sample, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    photo = np.pad(small, ((y, 4000 - y - len(small)), (x, 6000 - x - small.shape[1]), (0, 0)), "edge")
    subject = subject_of(networks, turn_picture(photo, turns))
    assert subject.people == pytest.approx(np.array([box * scale + (x, y, 0, 0)]), abs=40)


def test_a_shawl_is_not_a_second_person(networks, shared):
    photo = core.read_photo(shared / "photos" / "hard" / "swimsuit.jpg")
    assert len(subject_of(networks, photo).people) == 1
    assert len(core.make_avatar(photo, box=(100, 70, 180, 435), networks=networks).observations[0].people) == 1


def test_a_box_and_a_person_together_are_refused(networks, sample):
    with pytest.raises(core.ManikinError, match="Both `box` and `person`"):
        core.make_avatar(sample, box=(0, 0, 400, 900), person=1, networks=networks)
