import json
import shutil

import numpy as np
import pytest
from PIL import Image
from safetensors import safe_open
from samples import SAMPLE

from manikin import core, resources
from manikin.cli.main import main
from manikin.core.networks.names import NETWORKS
from manikin.core.networks.weights import AVATAR_NETWORKS
from manikin.core.runtime.runs import load_config


def events(run):
    return [json.loads(line) for line in (run / "events.jsonl").read_text().splitlines()]


def falls(run):
    losses = [event["loss"] for event in events(run)]
    return np.mean(losses[-len(losses) // 4 :]) < 0.97 * np.mean(losses[: len(losses) // 4])


@pytest.mark.parametrize(
    "options",
    [
        *([network] for network in NETWORKS if network != "landmarks"),
        *(["dense-pose", "--variant", variant] for variant in ("deeplab", "confidence")),
        ["texture", "--losses", "paper", "--variant", "only-rgb", "--pictures", "2"],
    ],
    ids=" ".join,
)
def test_each_network_learns(pictures, tmp_path, options):
    usual = ["--steps", "28", "--batch", "2", "--learning-rate", "0.004", "--device", "cpu", "--pictures", "8"]
    assert main(["train", options[0], "--data", str(pictures), "-o", str(tmp_path), *usual, *options[1:]]) == 0
    assert [event["step"] for event in events(tmp_path)] == list(range(1, 29)) and falls(tmp_path)
    assert len(events(tmp_path)[-1]["validation"]) >= 2 and (tmp_path / "sample.jpg").exists()
    with safe_open(tmp_path / f"{options[0]}.safetensors", "numpy") as weights:
        assert f"manikin train {options[0]} --data {pictures.name} --steps 28" in weights.metadata()["command"]


@pytest.mark.parametrize("network", ["dense-pose", "texture"])
def test_the_papers_presets_train_and_make_an_avatar(pictures, tmp_path, network):
    core.train(core.TrainingConfig(network, pictures, steps=1, batch=2, preset="paper"), tmp_path)
    assert np.isfinite(events(tmp_path)[0]["loss"]) and ("coarse" in events(tmp_path)[0]) == (network == "dense-pose")
    if network == "texture":
        avatar = core.make_avatar(SAMPLE, networks=core.Networks(weights=tmp_path))
        assert len(avatar.trace.levels[2].queries) == 8 and avatar.trace.attention((0.4, 0.3)).sum() == pytest.approx(
            1, abs=1e-3
        )
    else:
        config = core.EvaluationConfig("dense-pose", pictures, tmp_path, pictures=1)
        assert core.evaluate(config, tmp_path / "scores")["all"]["AP"] < 10
    shutil.rmtree(tmp_path)  # over a gigabyte


def test_texformer_fine_tunes_on_photos_and_leaves_their_folder_alone(sample, empty_photo, tmp_path, caplog):
    photos = tmp_path / "photos"
    (photos / "her").mkdir(parents=True)
    for name, picture in (
        ("her/a.jpg", sample),
        ("her/b.jpg", sample[:, ::-1]),
        ("wall.jpg", core.read_photo(empty_photo)),
    ):
        Image.fromarray(picture).reduce(2).save(photos / name)
    config = core.TrainingConfig("texture", photos, 16, 2, 0.001, start_from="shipped")
    core.train(config, tmp_path / "run")
    assert falls(tmp_path / "run") and {"reid", "style", "face"} < set(events(tmp_path / "run")[0])
    assert "wall.jpg" in caplog.text and len(list(photos.rglob("*"))) == 4
    assert "stands in for PCB" in (tmp_path / "run" / "log.txt").read_text()


def test_each_shipped_file_records_its_command():
    for network in AVATAR_NETWORKS:
        with safe_open(resources.WEIGHTS / f"{network}.safetensors", "numpy") as weights:
            runs = [line for line in weights.metadata()["command"].splitlines() if line.startswith("manikin train ")]
            assert runs[-1].startswith(f"manikin train {network} ")


def test_a_run_of_the_first_release_still_loads(tmp_path):
    (tmp_path / "config.json").write_text('{"network": "texture", "data": "/d", "steps": 9, "start_from": null}')
    assert load_config(tmp_path) == core.TrainingConfig("texture", "/d", 9)


def test_wrong_folders_are_refused_untouched(pictures, tmp_path):
    with pytest.raises(core.ManikinError, match="no generated pictures"):
        core.train(core.TrainingConfig("texture", str(tmp_path)), tmp_path / "run")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(core.ManikinError, match="not empty"):
        core.train(core.TrainingConfig("texture", str(pictures)), tmp_path)
    with pytest.raises(core.ManikinError, match="not a run folder"):
        core.resume(tmp_path)
    with pytest.raises(core.ManikinError, match="no weights"):
        core.Networks(weights=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
