import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from atlas import NORMALS, X, Y, Z, mapped, owned_by, shown

from manikin import core
from manikin.core.body.anatomy import KEYPOINTS, LEGS, TORSO
from manikin.core.body.model import load_body
from manikin.core.networks.batching import Batcher
from manikin.core.render.crop import LABEL_CELLS, PATCH
from manikin.core.training.datasets import entries
from manikin.core.training.examples import example_of


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def test_shipped_networks_find_generated_people(networks, pictures):
    misses, overlaps, parts = [], [], []
    for example in [example_of(entry) for entry in entries(pictures, "train", 16) if not entry.wide]:
        with torch.inference_mode():
            encoded = networks.pose.encode(example.picture, example.box.astype(float) * PATCH)
            keypoints = networks.pose.find_keypoints(encoded)
            dense = networks.pose.find_dense_pose(encoded, keypoints)
        misses += [*np.linalg.norm(keypoints.points / PATCH - example.keypoints[:, :2], axis=1)[example.in_frame]]
        assert dense.part.shape == (example.grid[0] * LABEL_CELLS, example.grid[1] * LABEL_CELLS)
        overlaps.append(overlap(dense.visibility > 0.5, example.owner == 1))
        parts.append((dense.part == example.part)[example.owner == 1].mean())
    assert np.median(misses) < 0.4 and np.mean(overlaps) > 0.85 and np.mean(parts) > 0.75


def test_the_avatar_matches_its_photo(avatar, sample):
    drawn = core.render_avatar(core.set_sliders(avatar, {"even_light": 0}))
    covered = drawn[..., 3] > 0
    assert overlap(covered, avatar.observations[0].mask() > 0) > 0.88
    assert np.median(abs(drawn[covered, :3].astype(int) - sample[covered])) <= 3


def test_a_walking_person_stands_upright_on_the_floor(avatar):
    surface, body = core.surface_of(avatar.figure), load_body()
    line = surface.joints[body.bone("neck01")] - surface.joints[[body.bone("foot.L"), body.bone("foot.R")]].mean(axis=0)
    assert np.degrees(np.arccos(line[1] / np.linalg.norm(line))) < 5
    assert abs(surface.vertices[:, 1].min()) < 0.02


def test_the_unseen_back_continues_the_clothes_and_hair(avatar):
    used, texture, observed = shown(avatar), mapped(avatar.texture), mapped(avatar.observed)
    behind, in_front = used & (NORMALS[..., 2] < -0.6), used & (NORMALS[..., 2] > 0.6)
    shirt, hair = owned_by("top") & (abs(Y - 1.25) < 0.07) & (abs(X) < 0.12), owned_by("hair") & used
    assert observed[shirt & behind].max() == 0 and observed[shirt & in_front].mean() > 240
    for back, front in ((shirt & behind, shirt & in_front), (hair & behind, hair & (observed > 128))):
        assert abs(np.median(texture[back], axis=0) - np.median(texture[front], axis=0)).max() < 30


def test_no_background_reaches_the_texture(networks, sample):
    wall = abs(sample.astype(int) - sample[:, :1]).max(axis=2) < 12
    on_magenta = np.where(wall[..., None] & (np.arange(len(sample)) < 480)[:, None, None], (255, 0, 255), sample)
    made = core.make_avatar(on_magenta.astype(np.uint8), networks=networks)
    red, green, blue = mapped(made.texture)[shown(made)].T
    assert ((red > 170) & (blue > 170) & (green < 90)).mean() < 0.001


def test_the_larger_of_two_people_comes_first(networks, pair_photo):
    first, second = (core.make_avatar(pair_photo, person=n, networks=networks).observations[0] for n in (0, 1))
    assert len(first.people) == 2 and first.box[0] < 800 < second.box[0]
    assert not first.mask()[:, 800:].any() and not second.mask()[:, :800].any()
    with pytest.raises(core.NobodyFoundError, match="no person number 2"):
        core.make_avatar(pair_photo, person=2, networks=networks)


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 2000, 3), (300, 400, 3)])
def test_noise_holds_nobody(networks, shape):
    with pytest.raises(core.NobodyFoundError):
        core.make_avatar(np.random.default_rng(0).integers(0, 256, shape, np.uint8), networks=networks)


@pytest.mark.parametrize("box", [(0, 0, 0, 0), (5000, 0, 50, 50), (0, 0, np.nan, 50), (1, 2, 3)])
def test_an_impossible_box_is_refused(networks, sample, box):
    with pytest.raises(core.ManikinError, match="within this photo"):
        core.make_avatar(sample, box=box, networks=networks)


def test_a_moved_keypoint_pulls_the_body_and_reruns_only_later_stages(networks, avatar):
    wrist, body = KEYPOINTS.index("left_wrist"), load_body()
    target = avatar.observations[0].keypoints.points[wrist] + (50, -25)
    moved = core.move_keypoints(avatar, {"left_wrist": target}, networks=networks)
    joint = body.keypoint_weights[wrist] @ core.surface_of(moved.figure).vertices[: body.vertex_count]
    assert np.linalg.norm(moved.observations[0].camera.project(joint)[:2] - target) < 15
    assert not {"people", "pose", "face"} & set(moved.seconds)


def test_the_window_and_the_api_import_no_torch():
    code = "import sys, manikin.core, manikin.viewer.application; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("photos", "least"), [("street", {"mask_iou": 0.9, "fit_iou": 0.85}), ("everyday", {"keypoint_oks": 0.7})]
)
def test_real_photos_score_well(shared, photos, least):
    command = [sys.executable, shared / "score", shared / "photos" / photos, "--limit", "16"]
    output = subprocess.check_output([*command, "--command", f"'{sys.executable}' -m manikin.cli"], text=True)
    scores = json.loads(output.splitlines()[-1])
    assert scores["failed"] == 0 and all(scores[name] >= value for name, value in least.items()), scores


@pytest.mark.parametrize("name", ["pug.heic", "cat.hif", "flower.jpg", "arrow.heic"])
def test_animals_and_objects_are_nobody(networks, shared, name):
    with pytest.raises(core.NobodyFoundError):
        core.make_avatar(next((shared / "formats").rglob(name)), networks=networks)


@pytest.mark.parametrize("rows", [380, 540])
def test_a_half_body_photo_gets_straight_legs_that_are_not_bare(networks, sample, rows):
    avatar, body = core.make_avatar(sample[:rows], networks=networks), load_body()
    joints = core.surface_of(avatar.figure).joints
    assert joints[body.bone("root"), 1] > 0.8
    used, texture = shown(avatar), mapped(avatar.texture)
    thighs, face = used & (abs(Y - 0.6) < 0.05), owned_by("body") & (abs(Y - 1.55) < 0.02) & (Z > 0.12)
    assert not mapped(avatar.observed)[thighs].any() and "lower legs" in " ".join(avatar.doubts)
    assert np.linalg.norm(np.median(texture[thighs], axis=0) - np.median(texture[face], axis=0)) > 25


@pytest.mark.parametrize("rows", [680, 760])
def test_black_trousers_that_the_photo_cuts_off_stay_black_to_the_ankle(networks, avatar, sample, rows):
    jeans = np.isin(avatar.observations[0].iuv()[..., 2:], TORSO + LEGS) & (sample[..., 2:] > sample[..., :1])
    cut = core.make_avatar(np.where(jeans, sample // 8, sample)[:rows], networks=networks)
    assert np.median(mapped(cut.texture)[shown(cut) & (abs(Y - 0.17) < 0.04)]) < 20


def test_limbs_that_a_portrait_cuts_off_keep_their_length(networks, avatar, sample):
    whole, cut = core.measure(avatar), core.measure(core.make_avatar(sample[:300], networks=networks))
    for name in ("upper_arm_length", "forearm_length", "torso_length"):
        assert cut[name] == pytest.approx(whole[name], rel=0.1), name


def test_a_good_photo_raises_no_doubt(avatar):
    assert not avatar.doubts


def test_threads_share_passes_of_the_backbone_and_get_their_own_answers():
    sizes = []

    def network(pictures):
        sizes.append(len(pictures))
        time.sleep(0.05)
        return torch.from_numpy(pictures)

    pictures = [np.full((2 + number % 2, 2), number) for number in range(12)]
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(Batcher(network), pictures))
    assert all(map(np.array_equal, [answer[0] for answer in answers], pictures)) and max(sizes) > 1
