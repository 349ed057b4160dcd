"""Running a job again: no stale result, no ignored option, and no misread file from another release."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file

from manikin import core, resources
from manikin.cli.main import main
from manikin.core.base.processes import ProcessGroup
from manikin.core.formats import versions
from manikin.core.formats.run_files import read_events
from manikin.core.networks.weights import read_notes
from manikin.core.runtime.runs import load_config, read_status
from manikin.core.synth.record import Record, load_arrays, save_arrays
from manikin.core.training import examples
from manikin.core.training.datasets import entries
from manikin.core.training.view_cache import ViewCache

NEWER = "a newer Manikin made this"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    core.run_job(core.GenerationConfig(2, seed=77, processes=1), folder / "set")
    core.train(core.TrainingConfig("texture", folder / "set", steps=2, batch=2), folder / "run")
    return folder


@pytest.fixture
def data(originals, tmp_path):
    return shutil.copytree(originals / "set", tmp_path / "set")


@pytest.fixture
def run(originals, tmp_path):
    return shutil.copytree(originals / "run", tmp_path / "run")


def manikin(*words):
    return main(list(map(str, words)))


def steps(run):
    return [event["step"] for event in read_events(run / "events.jsonl")[0]]


def edit_json(path, **changes):
    stored = json.loads(path.read_text()) | changes
    path.write_text(json.dumps({name: value for name, value in stored.items() if value is not ...}))


def test_scores_follow_the_weights_and_the_pictures(data, run, tmp_path):
    config, folder = core.EvaluationConfig("texture", data, run, "train"), tmp_path / "scores"
    before = core.evaluate(config, folder)
    assert core.evaluate(config, folder) == before and "scored again" not in (folder / "log.txt").read_text()
    shutil.copy(resources.WEIGHTS / "texture.safetensors", run)
    assert before != core.evaluate(config, folder) == core.evaluate(replace(config, weights=None), tmp_path / "shipped")
    core.generate(data, 2, seed=5)  # these are listed first, so every picture's number changes
    assert core.evaluate(config, folder) == core.evaluate(config, tmp_path / "grown")


def test_a_replaced_photo_is_fitted_again(sample, tmp_path):
    (tmp_path / "photos").mkdir()
    cache, seen = ViewCache(tmp_path, "cpu", None, lambda _: None), []
    for picture in (sample, sample // 2):
        Image.fromarray(picture).reduce(4).save(tmp_path / "photos" / "her.png")
        seen.append(cache(cache.usable(entries(tmp_path / "photos", "train"))[0], None).picture.mean() + 1)
    assert seen[1] == pytest.approx(seen[0] / 2, rel=0.15)


def test_shipped_weights_are_never_scored_in_silence(data, run, tmp_path, capsys, caplog):
    command = ["evaluate", "dense-pose", "--data", data, "--split", "train", "--weights", run, "-o", tmp_path / "out"]
    assert manikin(*command) == 1 and "has no dense-pose.safetensors" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
    shutil.copy(resources.WEIGHTS / "keypoints.safetensors", run)
    assert manikin(*command) == 0 and "no weights for dense-pose: the shipped ones are used" in caplog.text


def test_dense_pose_sees_the_true_keypoints_only_when_asked(data, tmp_path):
    def gps(name, **options):
        config = core.EvaluationConfig("dense-pose", data, split="train", **options)
        return core.evaluate(config, tmp_path / name)["all"]["GPS"]

    predicted, true = gps("predicted"), gps("true", keypoints="true")
    for entry in entries(data, "train"):
        record = Record.load(entry.path)
        replace(record, keypoints=record.keypoints[::-1]).save(entry.path)
    assert gps("predicted") == predicted > 0.7 and gps("true", keypoints="true") < true - 0.02
    edit_json(tmp_path / "true" / "config.json", format_version=..., keypoints=...)
    assert load_config(tmp_path / "true").keypoints == "true"
    with pytest.raises(core.ManikinError, match="an evaluation with --keypoints true"):
        gps("true")


@pytest.mark.parametrize("lacking", [(), ("set.json",), ("set.json", "config.json")])
def test_a_seed_is_not_continued_with_other_assets(data, tmp_path, capsys, lacking):
    (tmp_path / "assets").mkdir()
    for name in lacking:
        (data / name).unlink()
    before = {path: path.read_bytes() for path in data.glob("*.json")}
    command = ["generate", "--count", 3, "--seed", 77, "--processes", 1, "-o", data]
    assert manikin(*command, "--assets", tmp_path / "assets") == 1 and "same assets" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in data.glob("*.json")} == before
    assert manikin(*command[:2], 2, *command[3:]) == 0


def test_assets_may_move_but_not_change(tmp_path):
    (tmp_path / "assets").mkdir()
    core.generate(tmp_path / "set", 1, assets=tmp_path / "assets")
    moved = (tmp_path / "assets").rename(tmp_path / "moved")
    core.generate(tmp_path / "set", 1, assets=moved)
    Image.new("RGB", (64, 64)).save(moved / "wall.png")
    with pytest.raises(core.ManikinError, match="same assets"):
        core.generate(tmp_path / "set", 1, assets=moved)


def test_resume_takes_new_steps_and_counts(run, data):
    edit_json(run / "config.json", minutes=1e-9)
    assert manikin("train", "texture", "--resume", run, "--steps", 4, "--batch", 2, "--checkpoint-every", 1) == 0
    assert steps(run) == [1, 2, 3, 4] and load_config(run).steps == 4
    assert "validation" in read_events(run / "events.jsonl")[0][2]
    assert manikin("generate", "--resume", data, "--count", 3) == 0 and len(entries(data, "train")) == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["train", "--steps", "1"], "already taken 2 steps"),
        (["train", "--batch", "4", "--steps", "9"], "has --batch 2, which --resume cannot change"),
        (["train", "people"], "has the network texture"),
        (["train", "--start-from", "shipped"], "has no --start-from"),
        (["train", "-o", "elsewhere"], "stays in its own folder"),
        (["evaluate"], "a run of `manikin train`"),
    ],
)
def test_resume_refuses_what_it_cannot_change(run, capsys, words, cause):
    before = load_config(run)
    assert manikin(*words, "--resume", run) == 1 and cause in capsys.readouterr().err
    assert load_config(run) == before and steps(run) == [1, 2] and read_status(run).state == "finished"


@pytest.mark.parametrize(
    "words",
    [
        ["evaluate", "texture", "--keypoints", "true"],
        ["evaluate", "texture", "--identities", "list.json"],
        ["evaluate", "avatar", "--pcb", "pcb.pth"],
        ["train", "people", "--losses", "paper"],
    ],
)
def test_an_option_with_no_effect_is_refused(data, tmp_path, capsys, words):
    assert manikin(*words, "--data", data, "-o", tmp_path / "out") == 1
    assert f"{words[2]} is for " in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_everything_is_stored_with_its_version(run, data):
    assert any(data.glob(f"cache/*/*/*.v{versions.EXAMPLE_CACHE.version}.safetensors"))
    stored = {
        versions.RUN: json.loads((run / "config.json").read_text()),
        versions.CHECKPOINT: read_notes(run / "checkpoint.safetensors", versions.CHECKPOINT),
        versions.SET: json.loads((data / "set.json").read_text()),
    }
    assert all(int(values["format_version"]) == kind.version for kind, values in stored.items())
    assert np.load(entries(data, "train")[0].path)["format_version"] == versions.SET.version
    assert f'"format_version":"{versions.WEIGHTS.version}"'.encode() in (run / "texture.safetensors").read_bytes()


def test_newer_runs_checkpoints_and_weights_are_refused(run, data, tmp_path):
    for name, use in (
        ("checkpoint", lambda: core.resume(run)),
        ("texture", lambda: core.evaluate(core.EvaluationConfig("texture", data, run), tmp_path / "scores")),
    ):
        path = run / f"{name}.safetensors"
        save_file({n: t.clone() for n, t in load_file(path).items()}, path, {"format_version": "99"})
        with pytest.raises(core.UnreadableFileError, match=f"{name}.safetensors: {NEWER}"):
            use()
    edit_json(run / "config.json", format_version=99, job="a new job", new_setting=1)
    with pytest.raises(core.UnreadableFileError, match=f"{NEWER} run"):
        core.resume(run)


def test_newer_sets_are_refused(data, tmp_path):
    entry = entries(data, "train")[0]
    save_arrays(entry.path, {}, versions.Format("", 99))
    with pytest.raises(core.UnreadableFileError, match=f"{entry.path.name}: {NEWER}"):
        entries(data, "train")
    edit_json(data / "set.json", format_version=99)
    for job in (core.GenerationConfig(1), core.TrainingConfig("people", data)):
        with pytest.raises(core.UnreadableFileError, match=f"set: {NEWER} generated set"):
            core.run_job(job, data if job.job == "generate" else tmp_path / "run")


def test_files_without_a_version_are_read_and_an_older_or_damaged_cache_is_made_again(data, monkeypatch):
    entry = entries(data, "train")[0]
    box = examples.example_of(entry).box
    np.savez(entry.path, **load_arrays(entry.path))
    assert examples.cached(entry, "test", lambda: {"box": box + 1})
    assert np.array_equal(examples.cached(entry, "test", lambda: {"box": box})["box"], box + 1)
    monkeypatch.setattr(examples, "EXAMPLE_CACHE", versions.Format("cache", 99))
    assert np.array_equal(examples.cached(entry, "test", lambda: {"box": box})["box"], box)
    examples.cache_path(entry, ".14.v99.safetensors").write_bytes(b"cut short")
    assert np.array_equal(examples.example_of(entry).box, box)


@pytest.mark.parametrize(("cards", "backend"), [(True, "cpu:gloo,cuda:nccl"), (False, "gloo")])
def test_processes_can_always_gather_on_the_cpu(monkeypatch, cards, backend):
    asked = []
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cards)
    monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda: True)
    monkeypatch.setattr(torch.distributed, "init_process_group", lambda name, **_: asked.append(name))
    for name in ("all_gather_object", "destroy_process_group"):
        monkeypatch.setattr(torch.distributed, name, lambda *_: None)
    with ProcessGroup.joined():
        assert asked == [backend]
