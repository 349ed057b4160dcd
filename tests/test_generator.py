import json
import shutil

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as run_lengths
from pycocotools.coco import COCO

from manikin import core
from manikin.core.body import skeleton
from manikin.core.body.anatomy import COARSE_OF_PART, Material
from manikin.core.body.charts import load_charts
from manikin.core.body.model import load_body
from manikin.core.body.presets import preset_pose
from manikin.core.formats.densepose import point_pixels
from manikin.core.outfit.skirt import LEVELS, SEGMENTS, plain_skirt
from manikin.core.outfit.texels import mean_maps, texels
from manikin.core.render.raster import Raster, interpolate
from manikin.core.synth.assets import Assets, load_assets
from manikin.core.synth.canvas import TEXTURE_SIZE
from manikin.core.synth.cloth import drape
from manikin.core.synth.fabrics import unlike_skin
from manikin.core.synth.faces import skin_colour
from manikin.core.synth.lighting import Light, load_environment
from manikin.core.synth.people import draw_person
from manikin.core.synth.record import SPLITS, Record, label_paths
from manikin.core.synth.rng import Rng

body = load_body()


def files(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for pattern in ("images/*/*/*", "annotations/*")
        for path in folder.glob(pattern)
    }


def records(folder):
    return [Record.load(path) for path in label_paths(folder, "train")]


def assert_clothed(person):
    x, y, _ = np.moveaxis(mean_maps(TEXTURE_SIZE)[0], -1, 0)
    hips, chest = (y > 0.8) & (y < 0.9) & (abs(x) < 0.2), (y > 1.19) & (y < 1.27) & (abs(x) < 0.13)
    for texture in (person.texture, person.undermost):
        assert (texture[(hips | chest) & ~texels(TEXTURE_SIZE).on_skirt, 3] != Material.SKIN).all()


def test_one_seed_gives_one_set_across_processes_and_interruptions(pictures, tmp_path):
    core.generate(tmp_path, 5, seed=77)
    core.generate(tmp_path, 40, seed=77, processes=2)
    assert files(tmp_path) == files(pictures) and len(set(files(pictures).values())) == 43


def test_pycocotools_loads_the_splits(pictures):
    sets = [COCO(pictures / "annotations" / f"densepose_{split}.json") for split in SPLITS]
    assert [len(coco.imgs) for coco in sets] == [32, 4, 4]
    assert np.mean([len(person["dp_x"]) for coco in sets for person in coco.anns.values()]) >= 2600
    for person in sets[0].anns.values():
        image = sets[0].imgs[person["image_id"]]
        with Image.open(pictures / image["file_name"]) as picture:
            assert picture.size == (512, 512)
        assert np.array_equal(sets[0].annToMask(person), np.load(pictures / image["labels"])["owner"] == 1)
        coarse, x, y = (
            run_lengths.decode(person["dp_masks"]),
            *(np.array(person[n]).astype(int) for n in ("dp_x", "dp_y")),
        )
        assert (
            coarse.shape == (256, 256, 14) and coarse[y, x, np.take(COARSE_OF_PART, person["dp_I"]) - 1].mean() > 0.95
        )
    assert (pictures / "sheet.jpg").exists()


def test_points_are_where_the_stored_parameters_put_the_body_hidden_or_not(pictures):
    charts = [Raster.of_layout(load_charts().uv[load_charts().part == part], 1024) for part in range(1, 25)]
    errors, hidden = [], 0
    for record in records(pictures):
        if not (person := record.annotation):
            continue
        vertices, joints = body.rest(record.shape)
        transforms = skeleton.bone_transforms(joints, record.pose)
        posed = skeleton.skin(vertices, body.skin_bones, body.skin_weights, transforms) + record.position
        seen = posed @ record.camera[:, :3].T + record.camera[:, 3]
        for part, chart in enumerate(charts, start=1):
            own = np.equal(person["dp_I"], part)
            cell = tuple((np.array([person["dp_V"], person["dp_U"]])[:, own] * 1023.99).astype(int))
            found = interpolate(chart.face[cell], chart.barycentric[cell], seen[body.faces[load_charts().part == part]])
            errors += list(np.linalg.norm(found[:, :2] / (found[:, 2:] + 1e-9) - point_pixels(person)[own], axis=1))
        hidden += person["dp_visible"].count(0)
        assert np.median(record.depth[record.owner == 1]) / 1000 == pytest.approx(np.median(seen[:, 2]), abs=0.7)
    assert np.median(errors) < 0.2 and np.quantile(errors, 0.95) < 1 and hidden > 1000


def test_views_show_one_person_from_all_round(tmp_path):
    core.generate(tmp_path, 4, views=4)
    drawn = records(tmp_path)
    assert len({record.about["person"] for record in drawn}) == 1
    assert {record.about["groups"]["view"] for record in drawn} == {"front", "side", "back"}


@pytest.mark.parametrize("seed", range(25))
def test_everyone_is_clothed(seed):
    assert_clothed(draw_person(Rng(seed), Assets(), sporting=seed > 20))


def test_a_garment_of_its_wearers_own_colour_is_dyed_and_others_are_not():
    texture = np.full((3, 16, 16, 4), (200, 145, 105, Material.TOP), np.uint8)
    texture[1, ..., 3], texture[2] = Material.SKIN, (200, 60, 50, Material.TROUSERS)
    shirt, skin, trousers = unlike_skin(np.vstack(texture), skin_colour(0.5)).reshape(texture.shape)
    assert (shirt[..., 2] > shirt[..., 0]).all() and np.array_equal([skin, trousers], texture[1:])


def test_crowds_have_many_people_and_join_a_set(tmp_path):
    core.generate(tmp_path, 6, crowds=True)
    assert np.mean([len(record.about["others"]) for record in records(tmp_path)]) > 2
    core.generate(tmp_path, 2, seed=1)
    assert len(json.loads((tmp_path / "annotations" / "densepose_train.json").read_text())["images"]) == 8


def test_cloth_falls_rests_on_the_thighs_and_keeps_its_length():
    vertices, joints = body.rest(body.average_shape)
    transforms = skeleton.bone_transforms(joints, preset_pose("sitting"))
    posed, skirt = skeleton.skin(vertices, body.skin_bones, body.skin_weights, transforms), plain_skirt(0.75)
    cloth = drape(skirt, vertices, posed, skeleton.posed_joints(joints, transforms), np.eye(3), np.zeros(3))
    rings, knee = (
        cloth.reshape(LEVELS, SEGMENTS, 3),
        skeleton.posed_joints(joints, transforms)[body.bone("lowerleg01.L")],
    )
    assert cloth[:, 1].mean() < skirt.vertices(posed, np.eye(3))[:, 1].mean() - 0.01
    assert rings[10, :, 1].max() > knee[1] + 0.04
    cut = skirt.vertices(vertices, np.eye(3)).reshape(rings.shape)
    lengths = [np.linalg.norm(np.diff(each[4:], axis=0), axis=2).sum(axis=0) for each in (rings, cut)]
    assert np.median(lengths[0] / lengths[1]) == pytest.approx(1, abs=0.1)


def test_an_environments_sun_becomes_the_key_light(tmp_path):
    import cv2

    sky = np.full((64, 128, 3), 0.1, np.float32)
    sky[14:18, 30:34] = (0, 0, 500)  # red, high up towards +X
    cv2.imwrite(str(tmp_path / "a.hdr"), sky)
    light = Light.of(load_environment(tmp_path / "a.hdr"), np.eye(3), 0)
    assert light.direction == pytest.approx((0.707, 0.707, 0), abs=0.05) and light.colour.argmax() == 0
    assert light.on(-light.direction) == pytest.approx([0.1 * np.pi] * 3, rel=0.1)


def test_assets_are_worn_or_held_out_and_a_bad_one_is_named_and_skipped(shared, tmp_path, caplog):
    for name in ("mh_community/clothes/f_dress_01", "mh_system/hair/bob02", "mh_system/shoes/shoes01", "mh_poses"):
        shutil.copytree(shared / "assets" / name, tmp_path / name, copy_function=shutil.copyfile)
    for name in ("broken.bvh", "broken.hdr", "broken.JPG"):
        (tmp_path / name).write_text("HIERARCHY")
    Image.new("RGB", (30, 20)).save(tmp_path / "holiday.png")
    assets, held_out = load_assets(tmp_path)
    assert all(f"broken.{suffix}" in caplog.text for suffix in ("bvh", "hdr", "JPG"))
    assert (
        len(assets.clips) + len(held_out.clips) == 34
        and held_out.clips
        and len(assets.backgrounds + held_out.backgrounds) == 1
    )
    assert assets.garments["suit"][0].hem > 0.3
    people = [draw_person(Rng(seed), assets) for seed in range(20)]
    assert {worn.garment.kind for person in people for worn in person.worn} == {"suit", "hair", "shoes"}
    for person in people:
        assert_clothed(person)
        assert all(np.isfinite(mesh.vertices).all() for mesh in person.posed(preset_pose("walking"), np.zeros(3))[0])
