"""Close-ups from the generator to the avatar, with the shipped weights."""

import json

import cv2
import numpy as np
import pytest

from manikin import core
from manikin.cli.main import main
from manikin.core.avatar.surface import surface_of
from manikin.core.body.anatomy import Garment
from manikin.core.body.landmarks import LANDMARK_COUNTS, face_landmark_weights, fingertips, hand_landmarks
from manikin.core.body.model import load_body
from manikin.core.render.close_up import FRAMINGS, CloseUp
from manikin.core.render.sampling import sample as read_at
from manikin.core.synth.close_ups.studio import CloseUpRecord
from manikin.core.training.datasets import close_ups as entries_of


@pytest.mark.parametrize("side", [40.0, 900.0])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_close_up_shows_a_spot_where_its_own_sums_put_it(side, mirrored):
    close_up, shares = CloseUp.of(np.array([500.3, 480.8]), np.array([0.5, -1.0]), side, mirrored), np.array([0.3, 0.6])
    centres = np.dstack(np.meshgrid(*[np.arange(1000) + 0.5] * 2))
    spot = 255 * np.exp(-np.square((centres - close_up.to_photo(shares)) / (0.06 * side)).sum(axis=2))
    picture = close_up.cut(cv2.merge([spot.astype(np.uint8)] * 3), 160)[20:-20, 20:-20, 0]
    moments = cv2.moments(picture)
    assert np.divide((moments["m10"], moments["m01"]), moments["m00"]) + 20.5 == pytest.approx(160 * shares, abs=0.3)
    assert close_up.to_shares(close_up.to_photo(shares)) == pytest.approx(shares)


def test_generated_landmarks_lie_on_their_people(close_ups):
    for kind, framing in FRAMINGS.items():
        records = [CloseUpRecord.load(each.path) for each in entries_of(close_ups, "train") if each.close_up == kind]
        assert {(len(r.picture), len(r.landmarks)) for r in records} == {(framing.pixels, LANDMARK_COUNTS[kind])}
        under = [read_at(r.garment, r.landmarks[:, :2] * len(r.garment), cv2.INTER_NEAREST) for r in records]
        assert np.mean(np.array(under) == Garment.SKIN) > 0.6


def test_close_ups_train_only_the_landmarks(close_ups, pictures, tmp_path):
    options = ["--steps", "40", "--batch", "2", "--device", "cpu", "--pictures", "4"]
    assert main(["train", "landmarks", "--data", str(close_ups), "-o", str(tmp_path / "a"), *options]) == 0
    losses = [json.loads(line)["votes"] for line in (tmp_path / "a" / "events.jsonl").read_text().splitlines()]
    assert np.mean(losses[-10:]) < 0.97 * np.mean(losses[:10]) and (tmp_path / "a" / "sample.jpg").exists()
    for network, data in (("landmarks", pictures), ("keypoints", close_ups)):
        with pytest.raises(core.ManikinError, match="no picture here suits"):
            core.train(core.TrainingConfig(network, data, steps=1), tmp_path / network)
    with pytest.raises(core.ManikinError, match="does not go with"):
        core.generate(tmp_path / "b", 2, crowds=True, close_ups="face")


def test_the_shipped_weights_beat_the_mean_landmarks(close_ups, tmp_path):
    table = core.evaluate(core.EvaluationConfig("landmarks", close_ups, split="train"), tmp_path)
    assert table["all"]["close-ups"] == 32 and table["face: front"]["error mm"] < 4
    assert table["all"]["error mm"] < 0.45 * table["mean landmarks"]["error mm"]


def missed(observation, name, points):
    found = observation.keypoints.close_ups[name]
    return np.linalg.norm(observation.camera.project(points)[:, :2] - found.points[:, :2], axis=1).mean() / found.scale


def test_the_avatars_face_lies_on_the_photos_and_a_project_keeps_the_landmarks(avatar, project):
    for each in (avatar, core.load_project(project)):
        vertices = surface_of(each.figure).vertices[: load_body().vertex_count]
        assert missed(each.observations[0], "face", face_landmark_weights() @ vertices) < 0.0025  # the network's error
        assert each.figure.head.any()


def test_a_spread_hand_is_open(shared, networks):
    avatar = core.make_avatar(shared / "photos/hard/spread-hand.jpg", networks=networks)
    surface, spans = surface_of(avatar.figure), []
    for side, name in (("L", "left_hand"), ("R", "right_hand")):
        if name in avatar.observations[0].keypoints.close_ups:
            points = hand_landmarks(surface.vertices[fingertips(side)], surface.joints, side)
            fingers = points[5:].reshape(4, 4, 3)
            lengths = np.linalg.norm(np.diff(fingers, axis=1), axis=2).sum(axis=1)
            spans.append((np.linalg.norm(fingers[:, 3] - fingers[:, 0], axis=1) / lengths).min())
    assert max(spans) > 0.94
