import shutil

import cv2
import numpy as np
import pytest
import torch
from samples import SAMPLE

from manikin import core
from manikin.core.body.anatomy import Garment
from manikin.core.networks.garments import GarmentNetwork, pixel_channels
from manikin.core.networks.weights import load_weights, save_weights, weights_file
from manikin.core.render.crop import GARMENT_CELLS
from manikin.core.synth.record import SPLITS, label_paths, load_arrays


def maps_of(avatar):
    return avatar.observations[0].dense_pose.garments


def test_the_sample_is_labelled_from_hair_to_shoes_with_normals_that_face_outwards(avatar):
    dense, maps = avatar.observations[0].dense_pose, maps_of(avatar)
    assert maps.label.shape == maps.shading.shape == tuple(GARMENT_CELLS * n for n in dense.crop.grid)
    person, visible = maps.label > 0, cv2.resize(dense.visibility, maps.label.shape[::-1]) > 0.5
    assert (person & visible).sum() / (person | visible).sum() > 0.9
    rows = [
        np.nonzero(np.isin(maps.label, kinds))[0].mean()
        for kinds in ([Garment.HAIR], [Garment.TOP, Garment.OUTER], [Garment.SHOES])
    ]
    assert rows == sorted(rows)
    assert np.allclose(np.linalg.norm(maps.normal, axis=2), 1, atol=1e-3) and maps.normal[person, 2].mean() > 0.6
    assert maps.normal[person & ~np.roll(person, -2, axis=1), 0].mean() > 0.4
    assert abs(maps.shading[person].mean()) < 1e-3 and maps.shading[person].std() > 0.05
    assert not maps.shading[~person].any()


def test_the_maps_outlast_a_moved_keypoint(avatar, networks):
    wrist = avatar.observations[0].keypoints.points[9] + 3
    moved = core.move_keypoints(avatar, {"left_wrist": wrist}, networks=networks)
    assert (maps_of(moved).label == maps_of(avatar).label).mean() > 0.99


def test_a_folder_with_only_this_network_replaces_it(avatar, tmp_path):
    network = load_weights(GarmentNetwork(), weights_file("garments"))
    network.head.bias.data[Garment.OUTER] += 30
    network.head.bias.data[Garment.NONE] += 30
    save_weights(network, tmp_path / "garments.safetensors", {})
    label = maps_of(core.make_avatar(SAMPLE, networks=core.Networks(weights=tmp_path))).label
    assert set(np.unique(label)) == {Garment.NONE, Garment.OUTER}


def test_a_window_decodes_as_it_does_within_the_whole_crop(sample):
    network = load_weights(GarmentNetwork(), weights_file("garments")).eval()
    pixels = torch.from_numpy(pixel_channels(cv2.resize(sample, (256, 256))))[None]
    tokens = torch.randn(1, 16, 16, 128, generator=torch.Generator().manual_seed(0))
    whole, window = network.decode(tokens, pixels), network.decode(tokens[:, 2:14, 4:], pixels[:, 32:224, 64:])
    assert torch.allclose(whole.normal[..., 112:144, 144:176], window.normal[..., 80:112, 80:112], atol=1e-3)


def test_it_beats_the_baseline_on_pictures_that_it_never_saw(pictures, tmp_path):
    found, baseline, *_ = core.evaluate(
        core.EvaluationConfig("garments", pictures, split="train", pictures=10), tmp_path
    ).values()
    assert found["mean IoU"] > baseline["mean IoU"] + 0.08
    assert found["normal degrees"] < 0.6 * baseline["normal degrees"]
    assert found["shading error"] < 0.8 * baseline["shading error"]
    assert found["worn right"] > baseline["worn right"] and found["edge error cm"] < 0.8 * baseline["edge error cm"]


def test_a_set_without_garment_labels_trains_the_other_networks_and_says_why_not_this_one(pictures, tmp_path):
    old = shutil.copytree(pictures, tmp_path / "old", ignore=shutil.ignore_patterns("cache", "set.json"))
    for path in (path for split in SPLITS for path in label_paths(old, split)):
        np.savez(
            path,
            **{
                n: a
                for n, a in load_arrays(path).items()
                if n not in ("garment", "normal", "shading", "texture_garment")
            },
        )
    assert core.train(core.TrainingConfig("dense-pose", old, steps=1, batch=2), tmp_path / "pose").exists()
    with pytest.raises(core.ManikinError, match="before garments were labelled"):
        core.train(core.TrainingConfig("garments", old, steps=1, batch=2), tmp_path / "run")
    with pytest.raises(core.ManikinError, match="before garments were labelled"):
        core.evaluate(core.EvaluationConfig("garments", old), tmp_path / "scores")
