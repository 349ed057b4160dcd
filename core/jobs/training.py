"""The one training loop. A step depends only on the seed and its number, so a resumed run ends as an unbroken one."""

import json
import time
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import nn

from ..devices import choose_device, fast_precision
from ..errors import ManikinError
from ..formats.files import write_bytes
from ..progress import Progress, Report, ignore
from ..synth.chance import Chance
from ..synth.dataset import example_paths
from ..synth.example import Example
from ..weights import load_weights, save_weights
from .config import TrainingConfig
from .features import cache_features, feature_path, restyled_features
from .optimiser import Optimiser
from .tasks import TASKS, Batch, Task

_WARM_UP_STEPS = 40
_DECAYING_SHARE = 0.6  # of the run, over which the learning rate falls to zero


def train(config: TrainingConfig, run: Path, report: Report = ignore) -> Path:
    """Start a run in a new folder, and return its weights file."""
    if run.exists() and any(run.iterdir()):
        raise ManikinError(f"{run}: this folder is not empty. Choose another, or continue its run with --resume.")
    _examples(config)
    run.mkdir(parents=True, exist_ok=True)
    config.save(run)
    return resume(run, report)


def resume(run: Path, report: Report = ignore) -> Path:
    """Continue a run from its last checkpoint, and return its weights file."""
    config = TrainingConfig.load(run)
    task, device, examples = TASKS[config.network], choose_device(config.device), _examples(config)
    if task.needs_features:
        cache_features(examples, Path(config.backbone) if config.backbone else None, device, report)
    sampler = _Sampler(task, examples, config, device)
    torch.manual_seed(config.seed)
    network = task.network()
    if config.start_from:
        load_weights(network, Path(config.start_from))
    network.to(device).train()
    optimiser, weights = Optimiser(network), run / f"{config.network}.safetensors"
    done = _restore(run, network, optimiser)

    with (run / "events.jsonl").open("a", buffering=1) as events:
        for step in range(done + 1, config.steps + 1):
            started = time.perf_counter()
            with torch.autocast(device.type, torch.bfloat16, fast_precision(device) == torch.bfloat16):
                losses = task.losses(network, sampler.batch(step))
            loss = torch.stack(list(losses.values())).sum()
            if not loss.isfinite():
                raise ManikinError(f"{run}: the loss is not finite at step {step}. Try a lower learning rate.")
            loss.backward()
            schedule = min(step / _WARM_UP_STEPS, 1, (1 - (step - 1) / config.steps) / _DECAYING_SHARE)
            optimiser.step(step, config.learning_rate * schedule)
            values = {"loss": loss.item(), **{name: value.item() for name, value in losses.items()}}
            events.write(json.dumps({"step": step, **values, "seconds": time.perf_counter() - started}) + "\n")
            if step % config.checkpoint_every == 0 or step == config.steps:
                save_weights(network, weights, _notes(config, step, len(examples)))
                _checkpoint(run, network, optimiser, step)
            report(Progress(f"Training {config.network}", step / config.steps))
    return weights


class _Sampler:
    """Batches whose pictures share a grid."""

    def __init__(self, task: Task, examples: list[Path], config: TrainingConfig, device: torch.device) -> None:
        self._task, self._config, self._device = task, config, device
        groups = defaultdict(list)
        for path in examples:
            groups[np.load(feature_path(path), "r").shape if task.needs_features else ()].append(path)
        self._groups = {tuple(paths): len(paths) * task.kinds[paths[0].parent.name] for paths in groups.values()}

    def batch(self, step: int) -> Batch:
        chance = Chance(self._config.seed, step)
        group = chance.weighted(self._groups)
        paths = [chance.pick(group) for _ in range(self._config.batch)]
        features = torch.empty(0, device=self._device)
        if self._task.needs_features:
            features = restyled_features(paths, chance, self._device)
        return Batch([Example.load(path) for path in paths], features, chance)


def _examples(config: TrainingConfig) -> list[Path]:
    examples = [path for kind in TASKS[config.network].kinds for path in example_paths(Path(config.data), kind)]
    if not examples:
        raise ManikinError(f"{config.data}: no generated pictures here. Make some with `manikin generate`.")
    return examples


def _notes(config: TrainingConfig, step: int, pictures: int) -> dict[str, str]:
    """What a weights file says of itself. It may be shared, so it holds no paths."""
    settings = {name: value for name, value in asdict(config).items() if name not in ("data", "backbone", "start_from")}
    settings |= {"step": step, "pictures": pictures, "fine_tuned": bool(config.start_from)}
    return {name: str(value) for name, value in settings.items()}


def _checkpoint(run: Path, network: nn.Module, optimiser: Optimiser, step: int) -> None:
    state = {**network.state_dict(), **optimiser.state, "step": torch.tensor(step)}
    write_bytes(run / "checkpoint.safetensors", save({name: t.cpu().contiguous() for name, t in state.items()}))


def _restore(run: Path, network: nn.Module, optimiser: Optimiser) -> int:
    """Load the checkpoint if there is one, drop the events after it, and return its step."""
    step, events = 0, run / "events.jsonl"
    if (run / "checkpoint.safetensors").exists():
        stored = load_file(run / "checkpoint.safetensors")
        for name, tensor in {**network.state_dict(), **optimiser.state}.items():
            tensor.copy_(stored[name])
        step = int(stored["step"])
    if events.exists():
        write_bytes(events, b"".join(events.read_bytes().splitlines(keepends=True)[:step]))
    return step
