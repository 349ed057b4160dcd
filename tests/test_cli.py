import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from samples import SAMPLE

from manikin import core
from manikin.cli.main import main
from manikin.core.networks.download import backbone_file

FILES = {"avatar.manikin", "avatar.glb", "result.json"} | {
    f"{n}.png" for n in ("texture", "observed", "iuv", "mask", "render")
}


def run(*arguments):
    return main([str(argument) for argument in arguments])


def pixels(path):
    with Image.open(path) as image:
        return np.array(image)


def test_a_mistyped_command_is_named(capsys):
    with pytest.raises(SystemExit):
        run("avatr", "photo.jpg", "-o", "out")
    assert "Did you mean `manikin avatar`?" in capsys.readouterr().err


def test_avatar_writes_every_file_and_render_draws_the_same(tmp_path, sample):
    assert run("avatar", SAMPLE, "-o", tmp_path) == 0
    folder = tmp_path / "sample"
    assert {path.name for path in folder.iterdir()} == FILES
    result = json.loads((folder / "result.json").read_text())
    assert result["people"] == [result["box"]] and len(result["measurements"]) == 16 and result["seconds"]["fit"] > 0
    assert np.shape(result["keypoints"]) == (30, 3)
    iuv, mask = pixels(folder / "iuv.png"), pixels(folder / "mask.png")
    assert iuv.shape == sample.shape and mask.shape == sample.shape[:2]
    x, y = np.mean(result["keypoints"], 0, where=np.isin(np.arange(30), (5, 6, 11, 12))[:, None])[:2].astype(int)
    assert iuv[y, x, 2] == 2 and mask[y, x] == 255  # the torso's front, in blue

    assert run("render", folder / "avatar.manikin", "-o", tmp_path / "again.png") == 0
    assert np.array_equal(pixels(tmp_path / "again.png"), pixels(folder / "render.png"))
    Image.new("RGB", (8, 4), (9, 200, 9)).save(tmp_path / "green.png")
    assert run("render", folder / "avatar.manikin", "-o", tmp_path / "g.png", "--texture", tmp_path / "green.png") == 0
    assert pixels(tmp_path / "g.png")[y, x].tolist() == [9, 200, 9, 255]


def test_bad_photos_are_named_and_the_batch_goes_on_without_overwriting(tmp_path, empty_photo, capsys):
    (tmp_path / "text.jpg").write_text("hello")
    twin, out = shutil.copy(SAMPLE, tmp_path / "SAMPLE.jpeg"), tmp_path / "out"
    assert run("avatar", tmp_path / "text.jpg", empty_photo, SAMPLE, twin, "-o", out) == 1
    errors = capsys.readouterr().err
    assert "text.jpg: not a picture" in errors and "wall.png: Nobody was found" in errors
    assert run("avatar", SAMPLE, "-o", out) == 0
    assert run("avatar", SAMPLE, "-o", out, "--overwrite") == 0
    assert len(list(out.glob("*/result.json"))) == 3 and (out / "SAMPLE-2").is_dir()


def test_a_box_chooses_the_person(tmp_path, pair_photo):
    box = [970, 380, 260, 760]
    (tmp_path / "boxes.json").write_text(json.dumps({"pair.png": box}))
    assert run("avatar", pair_photo, "--boxes", tmp_path / "boxes.json", "-o", tmp_path) == 0
    result = json.loads((tmp_path / "pair" / "result.json").read_text())
    assert result["box"] == box and result["keypoints"][0][0] > 800 and len(result["people"]) == 2


def test_attention_writes_the_map_that_the_window_shows(project, avatar, tmp_path):
    x, y = avatar.observations[0].keypoints.points[13]
    texel, size = core.Locator(avatar).at_pixel(np.array([x, y])).texel, avatar.observations[0].camera.size
    assert run("attention", project, "--pixel", f"{x},{y}", "-o", tmp_path / "a.npy") == 0
    assert np.array_equal(np.load(tmp_path / "a.npy"), avatar.trace.over_photo(avatar.trace.attention(texel), size))
    assert run("attention", project, "--texel", "0.4,0.3", "--level", 1, "--head", 2, "-o", tmp_path / "a.png") == 0
    assert pixels(tmp_path / "a.png").shape[:2] == size[::-1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--pixel", "1,1"], "does not cover"),
        (["--texel", "2,0"], "outside the texture"),
        (["--texel", "0,0", "--level", "3"], "no level 3"),
        (["--texel", "0,0", "--head", "9"], "no head 9"),
    ],
)
def test_attention_names_what_is_wrong(project, tmp_path, capsys, options, cause):
    assert run("attention", project, *options, "-o", tmp_path / "a.npy") == 1
    assert cause in capsys.readouterr().err and not any(tmp_path.iterdir())


def test_export_sets_the_cut_of_a_part_beside_the_sliders(project, tmp_path):
    settings = ("top.sleeve=20", "trousers.length=18 in", "top.tucked=0", "height=1.8m")
    assert run("export", project, "-o", tmp_path / "a.manikin", *(f"--set={each}" for each in settings)) == 0
    made = core.load_project(tmp_path / "a.manikin")
    top, trousers = (core.parts_of(made)[part] for part in ("top", "trousers"))
    values = top["sleeve"].value, trousers["length"].value, top["tucked"].value, made.figure.height
    assert values == pytest.approx((20, 45.72, 0, 1.8), abs=1e-3)


@pytest.mark.parametrize(
    ("setting", "name", "cause"),
    [
        ("top.sleeve=long", "a.glb", "top.sleeve needs a length"),
        ("top.sleeve=2m", "a.glb", "top.sleeve must be from"),
        ("top.sleve=20", "a.glb", "has no 'sleve'"),
        ("shirt.sleeve=20", "a.glb", "no part 'shirt'"),
        ("skirt.length=50", "a.glb", "has no skirt"),
        ("top.sleeve=20", "a.csv", "does not show the cut"),
    ],
)
def test_a_cut_that_cannot_be_set_is_named(project, tmp_path, capsys, setting, name, cause):
    assert run("export", project, "-o", tmp_path / name, "--set", setting) == 1
    assert cause in capsys.readouterr().err and not any(tmp_path.iterdir())


def test_first_use_without_a_network_says_what_to_do_and_a_folder_works(offline, tmp_path):
    command = [sys.executable, "-m", "manikin.cli", "avatar", SAMPLE, "-o", tmp_path / "out"]
    failed = subprocess.run(command, capture_output=True, text=True)
    assert failed.returncode == 1 and "Connect to the internet" in failed.stderr and "Traceback" not in failed.stderr
    assert not (tmp_path / "out").exists()
    assert subprocess.run([*command, "--backbone", backbone_file().parent]).returncode == 0


def test_a_wrong_backbone_folder_is_named(tmp_path, capsys):
    arguments = ("avatar", SAMPLE, "-o", tmp_path, "--backbone", tmp_path)
    assert run(*arguments) == 1 and "has no model.safetensors" in capsys.readouterr().err
    (tmp_path / "model.safetensors").write_text("a web page")
    assert run(*arguments) == 1 and "not DINOv2-small's weights" in capsys.readouterr().err


def test_a_folder_is_a_batch_whose_bad_files_are_named(sample, tmp_path, capsys):
    (tmp_path / "in" / "more").mkdir(parents=True)
    Image.fromarray(sample).reduce(3).save(tmp_path / "in" / "more" / "фото.PNG", "JPEG")
    for name, content in (("empty.jpg", b""), ("notes.txt", b"hello"), (".DS_Store", b"x")):
        (tmp_path / "in" / name).write_bytes(content)
    assert main(["avatar", str(tmp_path / "in"), "-o", str(tmp_path / "out")]) == 1
    errors = capsys.readouterr().err
    assert "empty.jpg" in errors and "notes.txt" in errors and "1 of 3 photos" in errors
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["фото"]


def test_also_adds_photos_to_one_avatar(tmp_path):
    assert main(["avatar", str(SAMPLE), "--also", str(SAMPLE), "-o", str(tmp_path)]) == 0
    assert len(core.load_project(tmp_path / "sample" / "avatar.manikin").observations) == 2


def test_doctor_reports_what_works_and_what_to_fix(networks, tmp_path, capsys):
    assert main(["doctor"]) == 0
    assert "ok   Weights" in capsys.readouterr().out
    (tmp_path / "texture.safetensors").write_text("broken")
    assert main(["doctor", "--weights", str(tmp_path)]) == 1
    assert "FIX  Weights" in (said := capsys.readouterr().out) and "texture.safetensors" in said and "OpenGL" in said


def test_a_photo_gives_the_same_avatar_in_a_batch_as_alone(avatar, stranger, tmp_path):
    assert run("avatar", stranger, SAMPLE, "-o", tmp_path) == 0
    assert abs(core.read_photo(tmp_path / "sample" / "texture.png") - avatar.texture.astype(int)).mean() < 0.01
