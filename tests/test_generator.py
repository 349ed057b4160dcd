import shutil

import numpy as np
import pytest

from manikin import core
from manikin.core.body.anatomy import KEYPOINTS, Material
from manikin.core.body.charts import rest_positions
from manikin.core.body.model import load_body
from manikin.core.body.texels import mean_maps, texels
from manikin.core.crop import LABEL_CELLS
from manikin.core.synth.assets import Assets, load_assets
from manikin.core.synth.canvas import TEXTURE_SIZE
from manikin.core.synth.chance import Chance
from manikin.core.synth.dataset import example_paths
from manikin.core.synth.example import Example
from manikin.core.synth.people import draw_person


def jpegs(folder):
    return {path.name: Example.load(path).jpeg.tobytes() for path in folder.glob("*/*.npz")}


def assert_clothed(person):
    x, y, _ = np.moveaxis(mean_maps(TEXTURE_SIZE)[0], -1, 0)
    hips, chest = (y > 0.8) & (y < 0.9) & (abs(x) < 0.2), (y > 1.19) & (y < 1.27) & (abs(x) < 0.13)
    assert (person.texture[(hips | chest) & ~texels(TEXTURE_SIZE).on_skirt, 3] != Material.SKIN).all()


def test_one_seed_gives_one_set_across_processes_and_interruptions(pictures, tmp_path):
    core.generate(tmp_path, 5, seed=77)
    core.generate(tmp_path, 32, seed=77, processes=2)
    assert jpegs(tmp_path) == jpegs(pictures)
    assert len(set(jpegs(pictures).values())) == 32


def test_keypoints_and_dense_labels_agree(pictures):
    body, errors = load_body(), []
    for example in map(Example.load, example_paths(pictures, "people")):
        assert (example.part[example.owner == 1] > 0).all()
        for joint in map(KEYPOINTS.index, ("nose", "left_knee", "right_knee", "left_elbow", "right_elbow")):
            if example.in_frame[joint]:
                x, y = (example.keypoints[joint, :2] * LABEL_CELLS).astype(int)
                found = rest_positions(example.part[y, x, None], example.chart_uv[y, x, None] / 255)
                errors.append(np.linalg.norm(found - body.keypoint_weights[joint] @ body.mean_vertices))
    assert len(errors) > 50 and np.median(errors) < 0.08  # the skin is some centimetres from a joint


@pytest.mark.parametrize("seed", range(25))
def test_everyone_is_clothed(seed):
    assert_clothed(draw_person(Chance(seed), Assets()))


def test_crowds_have_many_people(tmp_path):
    core.generate(tmp_path, 12, crowds=True)
    assert np.mean([len(np.unique(Example.load(path).owner)) - 1 for path in example_paths(tmp_path, "scenes")]) > 3


def test_assets_are_worn_and_a_bad_one_is_named_and_skipped(shared, tmp_path, caplog):
    for name in ("mh_community/clothes/f_dress_01", "mh_system/hair/bob02", "mh_system/shoes/shoes01", "mh_poses"):
        shutil.copytree(shared / "assets" / name, tmp_path / name, copy_function=shutil.copyfile)
    (tmp_path / "broken.bvh").write_text("HIERARCHY")
    assets = load_assets(tmp_path)
    assert "broken.bvh" in caplog.text and len(assets.clips) == 34
    assert assets.garments["suit"][0].hem > 0.3
    x, y, _ = np.moveaxis(mean_maps(len(assets.garments["shoes"][0].cover))[0], -1, 0)
    assert all((assets.garments["shoes"][0].cover[(y < 0.04) & (side * x > 0)] >= 0).mean() > 0.9 for side in (1, -1))
    people = [draw_person(Chance(seed), assets) for seed in range(12)]
    assert {worn.garment.kind for person in people for worn in person.worn} == {"suit", "hair", "shoes"}
    for person in people:
        assert_clothed(person)
