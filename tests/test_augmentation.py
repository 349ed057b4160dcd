import json

import numpy as np
import pytest

from manikin import core
from manikin.core.body.anatomy import KEYPOINTS, POSED_BONES
from manikin.core.body.limbs import LEG, rest_segments
from manikin.core.synth.rng import Rng
from manikin.core.training import garment_task
from manikin.core.training.augmentation import Augmentation
from manikin.core.training.datasets import entries
from manikin.core.training.examples import example_of


@pytest.fixture(scope="module")
def people(pictures):
    return [entry for entry in entries(pictures, "train", 12) if not entry.wide]


@pytest.mark.parametrize("seed", range(8))
def test_pictures_labels_and_points_move_together(seed):
    change = Augmentation.drawn(Rng(seed), (12, 10), 14, mirrors=True, degrees=10)
    picture, labels = np.zeros((168, 140, 3), np.uint8), np.zeros((96, 80), np.int8)
    picture[56:84, 28:56], labels[32:48, 16:32] = 255, -5
    bright, marked = change.picture(picture)[..., 1] > 150, change.labels(labels) == -5
    for found, cells in ((bright, 14), (marked, 8)):
        centre = (np.argwhere(found).mean(axis=0)[::-1] + 0.5) / cells
        assert centre == pytest.approx(change.points(np.array([3.0, 5.0])), abs=0.07)


def test_a_mirrored_thigh_still_runs_from_its_hip_to_its_knee(people):
    mirrored = 0
    for seed, entry in enumerate(people):
        example = example_of(entry).augmented(Rng(seed))
        mirrored += example.augmentation.mirrored
        hip, knee = (example.keypoints[KEYPOINTS.index(f"left_{joint}"), :2] for joint in ("hip", "knee"))
        thigh = (example.rotations[POSED_BONES.index("upperleg01.L")] @ rest_segments(LEG, "L")[0])[:2] * (1, -1)
        if np.linalg.norm(thigh) > 0.25:
            assert thigh @ (knee - hip) > 0.95 * np.linalg.norm(thigh) * np.linalg.norm(knee - hip)
        across = example.keypoints[KEYPOINTS.index("left_hip"), 0] - example.keypoints[KEYPOINTS.index("right_hip"), 0]
        assert abs(example.rotations[0, 0, 0]) < 0.5 or across * example.rotations[0, 0, 0] > 0
    assert 0 < mirrored < len(people)


def test_normals_at_the_left_edge_point_left_in_a_mirror_too(people):
    for seed in range(6):
        rough = garment_task._sample(people[0], Rng(seed), (9, 7), augments=True)[1]["rough"]
        on_person = rough[..., 0] > 0
        left, right = on_person[:, 1:] & ~on_person[:, :-1], on_person[:, :-1] & ~on_person[:, 1:]
        assert rough[:, 1:, 1][left].mean() < 0 < rough[:, :-1, 1][right].mean()


@pytest.mark.parametrize("network", ["people", "keypoints", "dense-pose", "garments", "landmarks"])
def test_augmented_training_changes_the_batches(pictures, close_ups, tmp_path, network):
    def first_loss(augment):
        data = close_ups if network == "landmarks" else pictures
        core.train(core.TrainingConfig(network, data, 1, 2, pictures=2, augment=augment), tmp_path / augment)
        return json.loads((tmp_path / augment / "events.jsonl").read_text())["loss"]

    augmented, plain = first_loss("yes"), first_loss("no")
    assert augmented != plain and augmented == pytest.approx(plain, rel=0.6)
