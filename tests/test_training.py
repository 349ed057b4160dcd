import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from manikin import core
from manikin.cli.main import main
from manikin.core.jobs.config import NETWORKS


def events(run):
    return [json.loads(line) for line in (run / "events.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("network", NETWORKS)
def test_each_network_learns(pictures, tmp_path, network):
    options = ["--steps", "30", "--batch", "2", "--learning-rate", "0.004", "--device", "cpu"]
    assert main(["train", network, "--data", str(pictures), "-o", str(tmp_path), *options]) == 0
    losses = [event["loss"] for event in events(tmp_path)]
    assert len(losses) == 30 and np.mean(losses[-8:]) < 0.97 * np.mean(losses[:8])
    assert (tmp_path / f"{network}.safetensors").exists()


def test_an_interrupted_run_ends_as_an_unbroken_one(pictures, tmp_path):
    config = core.TrainingConfig("dense-pose", str(pictures), steps=5, batch=2, checkpoint_every=2, device="cpu")
    unbroken = load_file(core.train(config, tmp_path / "unbroken"))

    def interrupt(progress):
        if progress.stage.startswith("Training") and progress.fraction == 3 / 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        core.train(config, tmp_path / "broken", interrupt)
    resumed = load_file(core.resume(tmp_path / "broken"))
    assert all(torch.equal(unbroken[name], resumed[name]) for name in unbroken)
    assert [event["step"] for event in events(tmp_path / "broken")] == [1, 2, 3, 4, 5]


def test_wrong_folders_are_refused_untouched(pictures, tmp_path):
    with pytest.raises(core.ManikinError, match="no generated pictures"):
        core.train(core.TrainingConfig("texture", str(tmp_path)), tmp_path / "run")
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(core.ManikinError, match="not empty"):
        core.train(core.TrainingConfig("texture", str(pictures)), tmp_path)
    with pytest.raises(core.ManikinError, match="not a run folder"):
        core.resume(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
