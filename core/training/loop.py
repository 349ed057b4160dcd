"""The one training loop."""

import json
import time
from collections.abc import Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from ..base.errors import ManikinError
from ..base.files import write_bytes
from ..base.processes import ProcessGroup
from ..base.progress import Progress, Report
from ..formats.photo import encode_jpeg
from ..formats.run_files import EVENTS, SAMPLE, log
from ..networks.devices import choose_device, mixed_precision
from ..networks.weights import load_weights, save_weights
from ..synth.rng import Rng
from .checkpoints import first_weights, notes_for, restore_checkpoint, save_checkpoint
from .config import TrainingConfig
from .garment_task import GarmentTask
from .landmark_task import LandmarkTask
from .loading import as_tensors, batches, on_device
from .optimiser import Optimiser
from .pose_tasks import DensePoseTask, KeypointTask, PeopleTask
from .skin_task import SkinTask
from .task import Batch, Task
from .texture_tasks import ReidTask, texture_task

TASKS = {
    "people": PeopleTask,
    "keypoints": KeypointTask,
    "dense-pose": DensePoseTask,
    "garments": GarmentTask,
    "landmarks": LandmarkTask,
    "texture": texture_task,
    "reid": ReidTask,
    "skin": SkinTask,
}
_WARM_UP_STEPS = 40
_DECAYING_SHARE = 0.6  # of the run, over which the learning rate falls to zero
_PREVIEWED = 8


class _Losses(nn.Module):
    """A share's losses as one call, which is what DDP wraps."""

    def __init__(self, task: Task, network: nn.Module) -> None:
        super().__init__()
        self.task, self.network = task, network

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        with mixed_precision(self.task.device):
            return self.task.losses(self.network, batch)


def train_network(config: TrainingConfig, run: Path, report: Report) -> Path:
    """From the run's last checkpoint, if it has one. Returns its weights file."""
    process_group, device, notes = ProcessGroup.current(), choose_device(config.device), notes_for(config, run)
    config = _shared_out(config, run, process_group)
    report(Progress("Reading the data", 0))
    task: Task = TASKS[config.network](config, run, device, report)
    if not task.training:
        raise ManikinError(f"{config.data}: no picture here suits the {config.network} network.")
    torch.manual_seed(config.seed)
    network = task.network()
    if start := first_weights(config):
        load_weights(network, start)
    network.to(device).train()
    kind, highest_rate = config.recipe
    optimiser, weights = Optimiser(network, kind), run / f"{config.network}.safetensors"
    step, spent = restore_checkpoint(run, network, optimiser)
    losses: nn.Module = _Losses(task, network)
    if process_group.size > 1:
        losses = DistributedDataParallel(losses, find_unused_parameters=True)

    def share_done() -> float:
        return spent / (60 * config.minutes) if config.minutes else step / config.steps

    clock = time.perf_counter if device.type == "cuda" else time.process_time
    shares = range(process_group.rank, config.shares, process_group.size)
    with closing(batches(task, step + 1, shares)) as loaded:
        while (before := share_done()) < 1:
            step, started, clocked = step + 1, time.perf_counter(), clock()
            values = _accumulate(losses, loaded, len(shares), process_group)
            if not abs(values["loss"]) < float("inf"):
                raise ManikinError(f"{run}: the loss is not finite at step {step}. Try a lower learning rate.")
            optimiser.step(highest_rate * min(step / _WARM_UP_STEPS, 1, (1 - before) / _DECAYING_SHARE))
            spent += process_group.gather(clock() - clocked)[0]
            if process_group.is_main:
                event: dict[str, object] = {"step": step, **values, "seconds": time.perf_counter() - started}
                if due := step % config.checkpoint_every == 0 or share_done() >= 1:
                    event["validation"] = _validate(task, network, run)
                with (run / EVENTS).open("a") as events:
                    events.write(json.dumps(event) + "\n")
                if due:
                    save_weights(network, weights, notes | {"step": str(step), "pictures": str(len(task.training))})
                    save_checkpoint(run, network, optimiser, step, spent)
                    log(run, f"Checkpoint at step {step}, loss {values['loss']:.4f}")
            report(Progress(f"Training {config.network}", min(share_done(), 1)))
    return weights


def _shared_out(config: TrainingConfig, run: Path, process_group: ProcessGroup) -> TrainingConfig:
    """The number of shares is settled at the start and saved, since it decides the batches."""
    if not config.shares:
        config = replace(config, shares=process_group.size)
        process_group.barrier()
        if process_group.is_main and process_group.size > 1:
            config.save(run)
    if config.shares % process_group.size:
        raise ManikinError(f"{run}: its {config.shares} shares do not divide among {process_group.size} processes.")
    return config


def _accumulate(
    losses: nn.Module, loaded: Iterator[Batch], shares: int, process_group: ProcessGroup
) -> dict[str, float]:
    """Leave the gradients of this process's next `shares` in the network, and return the batch's mean losses."""
    values = []
    for share in range(shares):
        waits = isinstance(losses, DistributedDataParallel) and share < shares - 1
        with losses.no_sync() if waits else nullcontext():  # type: ignore[operator]
            terms = losses(next(loaded))
            listed = torch.stack(list(terms.values()))
            (listed.sum() / shares).backward()
        numbers = listed.tolist()
        values.append({"loss": sum(numbers), **dict(zip(terms, numbers, strict=True))})
    everyones = [each for theirs in process_group.gather(values) for each in theirs]
    return {name: sum(each[name] for each in everyones) / len(everyones) for name in values[0]}


@torch.no_grad()
def _validate(task: Task, network: nn.Module, run: Path) -> dict[str, float]:
    """The same few held-out pictures each time."""
    rng = Rng(0)
    picked = task.pick(rng, 2 if task.architecture.paper else _PREVIEWED, validating=True)
    with task.without_augmentation():
        task.prepare(picked)
        batch = task.completed(on_device(as_tensors(task.batch(picked, rng)), task.device))
    network.eval()
    with mixed_precision(task.device):
        loss = sum(term.item() for term in task.losses(network, batch).values())
        preview = task.preview(network, batch, picked)
    network.train()
    write_bytes(run / SAMPLE, encode_jpeg(preview.sheet(), 90))
    return {"loss": loss, **preview.measures}
