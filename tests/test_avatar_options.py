"""Each option of `manikin avatar` takes effect or is refused."""

import json
import shutil

import pytest
from PIL import Image
from samples import SAMPLE

from manikin import core
from manikin.cli.main import main


@pytest.fixture
def avatar_command(networks, monkeypatch, tmp_path):
    monkeypatch.setattr(core, "Networks", lambda *_: networks)
    return lambda *arguments: main(["avatar", *map(str, arguments), "-o", str(tmp_path / "out")])


def result(tmp_path, stem):
    return json.loads((tmp_path / "out" / stem / "result.json").read_text())


def test_a_box_and_a_person_for_one_photo_are_refused(avatar_command, pair_photo, tmp_path, capsys):
    (tmp_path / "boxes.json").write_text(json.dumps({"pair.png": [200, 100, 400, 1000]}))
    assert avatar_command(pair_photo, "--boxes", tmp_path / "boxes.json", "--person", 1) == 1
    assert "pair.png: both --person and its box" in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_person_chooses_in_a_photo_that_has_no_box(avatar_command, pair_photo, tmp_path):
    (tmp_path / "boxes.json").write_text(json.dumps({"other.png": [200, 100, 400, 1000]}))
    assert avatar_command(pair_photo, "--boxes", tmp_path / "boxes.json", "--person", 1) == 0
    assert result(tmp_path, "pair")["box"][0] > 800


def test_a_batch_leaves_out_only_the_files_that_manikin_wrote(avatar_command, avatar, sample, tmp_path):
    theirs, ours = tmp_path / "in" / "chat export", tmp_path / "in" / "earlier"
    core.write_results(avatar, ours)
    theirs.mkdir()
    (theirs / "result.json").write_text("{}")
    Image.fromarray(sample).reduce(3).save(theirs / "render.png")
    shutil.copy(theirs / "render.png", ours / "holiday.png")
    assert avatar_command(tmp_path / "in") == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["holiday", "render"]


def test_a_stranger_among_the_added_photos_needs_force(avatar_command, stranger, tmp_path, capsys):
    assert avatar_command(SAMPLE, "--also", stranger) == 1
    errors = capsys.readouterr().err
    assert "stranger.png: " in errors and "--force" in errors and not (tmp_path / "out").exists()
    assert avatar_command(SAMPLE, "--also", stranger, "--force") == 0
    assert len(core.load_project(tmp_path / "out" / "sample" / "avatar.manikin").observations) == 2


def test_force_without_also_is_refused(avatar_command, capsys):
    assert avatar_command(SAMPLE, "--force") == 1
    assert "--force is for the photos of --also" in capsys.readouterr().err
