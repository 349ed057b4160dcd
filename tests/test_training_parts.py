"""The optimiser, the loader and the preview sheet, without whole runs."""

import itertools
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

from manikin import core
from manikin.core.base.progress import ignore
from manikin.core.runtime.runs import load_config
from manikin.core.training import optimiser as optimiser_module
from manikin.core.training.checkpoints import restore_checkpoint, save_checkpoint
from manikin.core.training.loading import batches, worker_count
from manikin.core.training.loop import TASKS
from manikin.core.training.optimiser import Optimiser
from manikin.core.training.previews import Preview

DATA, CPU = Path(__file__).parent / "data", torch.device("cpu")


def small_network():
    return nn.Sequential(nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.Flatten(), nn.Linear(16, 3))


def descend(network, optimiser, steps):
    for step in steps:
        network(torch.arange(160.0).mul(step).square().sin().view(5, 2, 4, 4)).sub(1).square().mean().backward()
        optimiser.step(0.02)


def test_a_checkpoint_of_version_1_goes_on_as_it_would_have(tmp_path, monkeypatch):
    """Manikin 0.3.1 wrote both files, in float32: after three steps of `descend`, and after six."""
    monkeypatch.setattr(optimiser_module, "fast_precision", lambda _: torch.float32)
    shutil.copy(DATA / "checkpoint-1-step-3.safetensors", tmp_path / "checkpoint.safetensors")
    network = small_network()
    optimiser = Optimiser(network, "muon")
    assert restore_checkpoint(tmp_path, network, optimiser) == (3, 1.5)
    descend(network, optimiser, (4, 5, 6))
    expected = load_file(DATA / "checkpoint-1-step-6.safetensors")
    for name in ("0.weight", "1.weight", "1.bias", "3.weight", "3.bias"):
        assert torch.allclose(network.state_dict()[name], expected[name], atol=1e-5), name


@pytest.mark.parametrize("kind", ["muon", "adam"])
def test_a_restored_optimiser_takes_exactly_the_same_steps(tmp_path, kind):
    unbroken, resumed = small_network(), small_network()
    first, second = Optimiser(unbroken, kind), Optimiser(resumed, kind)
    descend(unbroken, first, (1, 2))
    save_checkpoint(tmp_path, unbroken, first, 2, 0)
    restore_checkpoint(tmp_path, resumed, second)
    descend(unbroken, first, (3, 4))
    descend(resumed, second, (3, 4))
    assert all(map(torch.equal, unbroken.parameters(), resumed.parameters()))
    assert any("momentum_buffer" in name for name in second.state()) == (kind == "muon")


def test_the_papers_presets_take_the_papers_recipe_but_their_earlier_runs_keep_theirs(tmp_path):
    for network in ("dense-pose", "texture"):
        config = core.TrainingConfig(network, "d")
        assert config.recipe == ("muon", 2e-3) and replace(config, preset="paper").recipe == ("adam", 1e-4)
    assert replace(config, preset="paper", optimiser="muon", learning_rate=0.01).recipe == ("muon", 0.01)
    (tmp_path / "config.json").write_text('{"network":"texture","data":"d","preset":"paper","learning_rate":0.002}')
    assert load_config(tmp_path).recipe == ("muon", 2e-3)
    replace(config, preset="paper").save(tmp_path)
    assert load_config(tmp_path).recipe == ("adam", 1e-4)


def test_workers_feed_a_card_and_leave_a_small_processor_alone():
    assert [worker_count(CPU, cores) for cores in (1, 2, 4, 16)] == [0, 0, 0, 2]
    assert [worker_count(torch.device("cuda"), cores) for cores in (1, 4, 64)] == [0, 3, 8]


def task_on(data, run, network, workers):
    config = core.TrainingConfig(network, data, batch=4, shares=2, workers=workers, pictures=6)
    return TASKS[network](config, run, CPU, ignore)


def test_workers_and_a_later_start_give_the_same_batches(pictures, tmp_path):
    later = list(itertools.islice(batches(task_on(pictures, tmp_path, "dense-pose", 2), 2, range(2)), 4))
    whole = list(itertools.islice(batches(task_on(pictures, tmp_path, "dense-pose", 0), 1, range(2)), 6))
    assert all(torch.equal(one[name], other[name]) for one, other in zip(whole[2:], later, strict=True) for name in one)
    assert not torch.equal(whole[0]["channels"], whole[1]["channels"])


def test_echoes_use_each_batch_again_some_steps_later_and_outlast_a_resume(pictures, tmp_path):
    def steps(first, count):
        config = core.TrainingConfig("texture", pictures, batch=2, shares=1, workers=0, pictures=6, echoes=2)
        loaded = batches(TASKS["texture"](config, tmp_path, CPU, ignore), first, range(1))
        return [float(batch["person"].sum()) for batch in itertools.islice(loaded, count)]

    whole = steps(1, 16)
    assert len(set(whole[:12])) == 12 and whole[12::2] == whole[1:4:2]
    assert steps(4, 5) == whole[3:8]


def test_a_damaged_picture_is_named_plainly_from_a_worker(pictures, tmp_path):
    shutil.copytree(pictures, tmp_path / "set", ignore=shutil.ignore_patterns("cache"))
    task = task_on(tmp_path / "set", tmp_path, "texture", 1)
    for entry in task.training:
        entry.path.write_text("damaged")
    with pytest.raises(core.UnreadableFileError, match=r"^\S+\.npz: the file is damaged"):
        next(batches(task, 1, range(2)))


def test_each_column_of_a_preview_lies_under_its_heading():
    red, blue = (np.full((30, 100, 3), colour, np.uint8) for colour in ((255, 0, 0), (0, 0, 255)))
    sheet, renamed = (Preview({"Picture": [red] * 5, name: [blue] * 5}, {}).sheet() for name in ("Predicted", "True"))
    rows, columns = np.nonzero((sheet != renamed).any(axis=2))
    assert rows.max() < np.flatnonzero((sheet == red[0, 0]).all(axis=2).any(axis=1)).min()
    assert (sheet[35, columns] == blue[0, 0]).all() and (sheet == blue[0, 0]).all(axis=2).sum() == 5 * 30 * 100
