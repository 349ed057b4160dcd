"""UltraPose's face database and skin conversion."""

import json

import numpy as np
import pytest
from PIL import Image

from manikin import core, resources
from manikin.cli.main import main
from manikin.core.synth.assets import load_assets
from manikin.core.synth.canvas import places
from manikin.core.synth.people import draw_person
from manikin.core.synth.portraits import fitted_portraits
from manikin.core.synth.record import Record, label_paths
from manikin.core.synth.rng import Rng
from manikin.core.synth.skin_conversion import skin_of


def records(folder):
    return [Record.load(path) for path in label_paths(folder, "train")]


def test_a_portrait_gives_a_head_and_the_bodys_skin(sample, empty_photo, tmp_path, caplog):
    assets, made = tmp_path / "assets", tmp_path / "set"
    (assets / "Faces").mkdir(parents=True)
    (assets / "Faces" / "wall.png").write_bytes(empty_photo.read_bytes())
    with pytest.raises(core.ManikinError, match="no picture under faces/ shows a face"):
        core.generate(tmp_path / "none", 1, assets=assets)
    Image.fromarray(sample[:600]).save(assets / "Faces" / "her.png")
    core.generate(made, 2, assets=assets)
    assert "Skipped the portrait wall.png" in caplog.text

    found = next(each for each in load_assets(assets, fitted_portraits(assets, made)) if each.faces)
    (portrait,), at = found.faces, places()
    assert not found.backgrounds and all(np.array_equal(record.head, portrait.head) for record in records(made))
    x, y = core.make_avatar(sample[:600]).observations[0].keypoints.points[0].astype(int)
    assert abs(255 * portrait.skin_colour - np.median(sample[y - 8 : y + 8, x - 20 : x + 20], axis=(0, 1))).max() < 45
    person = draw_person(Rng(1), found)
    texels = person.texture.reshape(-1, 4)[at.texel_indices, :3].astype(int)
    hands, head = at.hands[: len(texels)], at.head[: len(texels)]
    assert abs(np.median(texels[hands], axis=0) - 255 * portrait.skin_colour).max() < 3
    assert (texels[head] == portrait.colours).all(axis=1)[at.z[: len(texels)][head] > 0.12].mean() > 0.6


def test_the_conversion_learns_from_photos_and_changes_only_skin(sample, empty_photo, tmp_path, caplog):
    photos, run = tmp_path / "photos", tmp_path / "run"
    photos.mkdir()
    Image.fromarray(sample).save(photos / "her.png")
    (photos / "wall.png").write_bytes(empty_photo.read_bytes())
    assert main(["train", "skin", "--data", str(photos), "--steps", "6", "--batch", "2", "-o", str(run)]) == 0
    first = json.loads((run / "events.jsonl").read_text().splitlines()[0])
    assert {"l1", "adversarial", "discriminator"} < set(first) and "wall.png" in caplog.text
    assert len(list(photos.iterdir())) == 2

    core.generate(tmp_path / "plain", 2, seed=3, fashion=True)
    command = ["generate", "--count", "2", "--seed", "3", "--fashion", "--processes", "1", "--skin", str(run)]
    assert main([*command, "-o", str(tmp_path / "converted")]) == 0
    before, after = (max(records(tmp_path / n), key=lambda r: skin_of(r).skin.sum()) for n in ("plain", "converted"))
    skin, change = skin_of(before).skin, after.picture.astype(int) - before.picture
    assert np.array_equal(before.part, after.part) and before.annotation == after.annotation
    assert abs(change[skin]).mean() > 2 * abs(change[~skin]).mean() and abs(change[skin].mean(axis=0)).max() < 2

    core.resume(run, steps=7)
    with pytest.raises(core.ManikinError, match="same assets and skin conversion"):
        core.generate(tmp_path / "converted", 3, seed=3, fashion=True, skin=run)


def test_weights_of_another_network_are_refused_before_drawing(tmp_path, capsys):
    other = resources.WEIGHTS / "people.safetensors"
    for weights, message in ((other, "not weights for this form"), (tmp_path, "manikin train skin")):
        assert main(["generate", "--count", "1", "--skin", str(weights), "-o", str(tmp_path / "set")]) == 1
        assert message in capsys.readouterr().err and not (tmp_path / "set").exists()
