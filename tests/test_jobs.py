"""Jobs in real child processes: faults, kills, and several processes at once."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from manikin import core
from manikin.cli.main import main
from manikin.core.formats.run_files import read_events
from manikin.core.runtime.queue import JobQueue
from manikin.core.runtime.runs import load_config, read_status

linux = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and devices")


@pytest.fixture
def queue():
    queue = JobQueue()
    yield queue
    queue.close()


@pytest.fixture
def config(pictures):
    return core.TrainingConfig("texture", pictures, steps=12, batch=2, checkpoint_every=3, device="cpu")


def wait(queue, until=None):
    deadline = time.monotonic() + 240
    while not until() if until else queue.running:
        assert time.monotonic() < deadline and queue.running
        time.sleep(0.01)
        queue.poll()


def steps(run):
    return [event["step"] for event in read_events(run / "events.jsonl")[0]]


def torchrun(config, run):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--rdzv-backend", "c10d"]
    arguments = ["--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1", "-m", "manikin.cli"]
    subprocess.run([*launcher, *arguments, *shlex.split(config.command(run))[1:]], check=True, timeout=240)


def test_a_killed_job_fails_with_a_cause_and_resumes_to_the_unbroken_result(queue, config, tmp_path):
    for name, workers in (("broken", 1), ("unbroken", 0)):
        queue.add(replace(config, workers=workers), tmp_path / name)
    assert queue.status(tmp_path / "unbroken").state == "waiting"
    wait(queue, lambda: len(steps(tmp_path / "broken")) >= 5)
    os.kill(queue.process.pid, signal.SIGKILL)  # as the system does when memory runs out
    wait(queue)
    assert "lack of memory" in queue.status(tmp_path / "broken").cause
    assert read_status(tmp_path / "broken").state == "stopped"
    queue.resume(tmp_path / "broken")
    wait(queue)
    first, second = (load_file(tmp_path / name / "checkpoint.safetensors") for name in ("broken", "unbroken"))
    assert all(torch.equal(first[name], second[name]) for name in first if name != "spent")
    assert steps(tmp_path / "broken") == list(range(1, 13)) and queue.status(tmp_path / "broken").state == "finished"


def test_a_stopped_evaluation_goes_on_to_the_unbroken_result(pictures, tmp_path):
    config = core.EvaluationConfig("texture", pictures, split="train", pictures=8)

    def interrupt(progress):
        if progress.fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        core.evaluate(config, tmp_path / "broken", interrupt)
    with (tmp_path / "broken" / "events.jsonl").open("a") as events:
        events.write('{"picture": 7, "na')
    assert json.loads(core.resume(tmp_path / "broken").read_text()) == core.evaluate(config, tmp_path / "unbroken")


def test_a_wrong_folder_and_a_nan_fail_with_their_causes(queue, config, tmp_path):
    queue.add(replace(config, data=tmp_path / "nothing"), tmp_path / "folder")
    queue.add(replace(config, learning_rate=1e9, steps=40), tmp_path / "nan")
    wait(queue)
    assert "no generated pictures" in read_status(tmp_path / "folder").cause
    assert read_status(tmp_path / "nan").state == "failed" and "not finite" in read_status(tmp_path / "nan").cause


@linux
def test_a_full_disk_fails_with_its_cause(queue, config, tmp_path):
    queue.add(config, tmp_path)
    wait(queue, lambda: steps(tmp_path))
    (tmp_path / "full").symlink_to("/dev/full")
    (tmp_path / "full").replace(tmp_path / "events.jsonl")
    wait(queue)
    assert "No space left" in queue.status(tmp_path).cause


@linux
def test_lack_of_memory_fails_with_its_cause(queue, config, tmp_path):
    import resource

    queue.add(replace(config, batch=256), tmp_path)
    wait(queue, lambda: read_status(tmp_path).stage)
    held = int(Path(f"/proc/{queue.process.pid}/statm").read_text().split()[0]) * resource.getpagesize()
    resource.prlimit(queue.process.pid, resource.RLIMIT_AS, (held + 700_000_000,) * 2)
    wait(queue)
    assert queue.status(tmp_path).state == "failed" and "memory" in queue.status(tmp_path).cause


@linux
def test_stopping_a_generation_ends_its_helpers_too(queue, tmp_path):
    queue.add(core.GenerationConfig(5000, processes=2), tmp_path)
    wait(queue, lambda: any(tmp_path.glob("labels/*/*/0*")))
    helpers = [
        pid for path in Path(f"/proc/{queue.process.pid}/task").glob("*/children") for pid in path.read_text().split()
    ]
    queue.close()
    deadline = time.monotonic() + 30

    def alive(pid):
        return subprocess.run(["grep", "-qs", r"^State:\s*[^Z[:space:]]", f"/proc/{pid}/status"]).returncode == 0

    while any(map(alive, helpers)):
        assert time.monotonic() < deadline
    assert len(helpers) >= 2 and queue.status(tmp_path).state == "stopped"


def test_two_processes_give_the_gradients_of_one(config, tmp_path):
    config = replace(config, steps=1, batch=4)
    torchrun(config, tmp_path / "two")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as each of torchrun's has, since sums depend on how they are split
    core.train(replace(config, shares=2), tmp_path / "one")
    torch.set_num_threads(threads)
    # After one step, the optimiser's running mean is the gradient times a constant.
    means = ("/exp_avg", "/momentum_buffer")
    one, two = (
        {n: t for n, t in load_file(tmp_path / run / "checkpoint.safetensors").items() if n.endswith(means)}
        for run in ("one", "two")
    )
    assert len(one) > 50 and sum(bool(t.any()) for t in one.values()) > 50
    assert all(torch.allclose(one[name], two[name], rtol=1e-4, atol=1e-8) for name in one)
    assert load_config(tmp_path / "two").shares == 2 and steps(tmp_path / "two") == [1]


def test_two_processes_generate_and_evaluate_as_one(pictures, tmp_path):
    torchrun(core.GenerationConfig(40, seed=77, processes=1), tmp_path / "set")
    for split in ("train", "val", "test"):
        name = f"annotations/densepose_{split}.json"
        assert (tmp_path / "set" / name).read_bytes() == (pictures / name).read_bytes()
    config = core.EvaluationConfig("texture", pictures)
    torchrun(config, tmp_path / "two")
    two = json.loads((tmp_path / "two" / "results.json").read_text())
    for name, row in core.evaluate(config, tmp_path / "one").items():
        assert all(row[metric] == pytest.approx(two[name][metric], rel=1e-4) for metric in ("pictures", "SSIM"))
    assert read_events(tmp_path / "two" / "events-1.jsonl")[0]


def test_the_command_shown_for_a_form_gives_its_settings(tmp_path):
    config, folder = core.GenerationConfig(2, seed=3, crowds=True, processes=1), tmp_path / "it's a $(set)"
    assert main(shlex.split(config.command(folder))[1:]) == 0 and load_config(folder) == config
