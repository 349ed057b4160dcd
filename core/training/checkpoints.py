"""Where a training run starts from, and what it saves on the way."""

from contextlib import suppress
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from ..base.errors import ManikinError, UnreadableFileError
from ..base.files import write_bytes
from ..base.processes import ProcessGroup
from ..formats.job_config import SHIPPED
from ..formats.run_files import EVENTS
from ..formats.versions import CHECKPOINT, VERSION_KEY
from ..networks.weights import read_notes, read_tensors, weights_file
from ..synth.config import GenerationConfig
from .config import TrainingConfig
from .optimiser import Optimiser

_CHECKPOINT = "checkpoint.safetensors"


def first_weights(config: TrainingConfig) -> Path | None:
    if config.start_from == SHIPPED:
        return weights_file(config.network)
    return Path(config.start_from) if config.start_from else None


def notes_for(config: TrainingConfig, run: Path) -> dict[str, str]:
    """What a weights file says of itself: above all, the commands that made it. It may be shared, so no paths."""
    start, data = first_weights(config), Path(config.data)
    commands = read_notes(start).get("command", "").splitlines() if start else []
    with suppress(UnreadableFileError):
        commands.append(GenerationConfig.load(data).shareable_command(data))
    commands.append(config.shareable_command(run))
    plain = ("network", "preset", "variant", "steps", "batch", "seed")
    notes = {name: str(getattr(config, name)) for name in plain}
    notes["optimiser"], notes["learning_rate"] = map(str, config.recipe)
    return notes | {"command": "\n".join(dict.fromkeys(commands)), "fine_tuned": str(bool(start))}


def save_checkpoint(run: Path, network: nn.Module, optimiser: Optimiser, step: int, spent: float) -> None:
    state = {**network.state_dict(), **optimiser.state(), "step": torch.tensor(step), "spent": torch.tensor(spent)}
    tensors = {name: tensor.cpu().contiguous() for name, tensor in state.items()}
    write_bytes(run / _CHECKPOINT, save(tensors, {VERSION_KEY: str(CHECKPOINT.version)}))


def check_not_overrun(config: TrainingConfig, run: Path) -> None:
    """Refuse an end that the run has already passed."""
    if (run / _CHECKPOINT).exists():
        read_notes(run / _CHECKPOINT, CHECKPOINT)
        with safe_open(run / _CHECKPOINT, "numpy") as file:
            step = int(file.get_tensor("step"))
        if not config.minutes and config.steps < step:
            raise ManikinError(f"{run}: it has already taken {step} steps. --steps counts from the start of the run.")


def restore_checkpoint(run: Path, network: nn.Module, optimiser: Optimiser) -> tuple[int, float]:
    """Load the checkpoint if there is one, and drop the events after it. Returns its step and the seconds spent."""
    step, spent, events = 0, 0.0, run / EVENTS
    if (run / _CHECKPOINT).exists():
        version = int(read_notes(run / _CHECKPOINT, CHECKPOINT)[VERSION_KEY])
        try:
            stored = read_tensors(run / _CHECKPOINT)
            network.load_state_dict({name: stored[name] for name in network.state_dict() if name in stored})
            optimiser.load_state(optimiser.state_from_version_1(stored) if version == 1 else stored)
        except (SafetensorError, KeyError, RuntimeError) as error:
            raise UnreadableFileError(f"{run / _CHECKPOINT}: it is damaged, or of another network.") from error
        step, spent = int(stored["step"]), float(stored.get("spent", 0))
    if events.exists() and ProcessGroup.current().is_main:
        write_bytes(events, b"".join(events.read_bytes().splitlines(keepends=True)[:step]))
    return step, spent
