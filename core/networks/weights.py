"""Weights files: safetensors in half precision, which record how they were made."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from manikin import resources

from ..base.errors import ManikinError, UnreadableFileError
from ..base.files import write_bytes
from ..formats.versions import VERSION_KEY, WEIGHTS, Format
from .names import AVATAR_NETWORKS

_Network = TypeVar("_Network", bound=nn.Module)


@dataclass(frozen=True)
class Architecture:
    """Which form of a network."""

    preset: str = "compact"
    variant: str = "full"

    @property
    def paper(self) -> bool:
        return self.preset == "paper"


def weights_file(network: str, folder: Path | None = None) -> Path:
    """The folder's file for a network, or else the one that is shipped."""
    if folder and not any((folder / f"{name}.safetensors").is_file() for name in AVATAR_NETWORKS):
        raise ManikinError(f"{folder}: this folder holds no weights. Name a run that has reached a checkpoint.")
    own = (folder or resources.WEIGHTS) / f"{network}.safetensors"
    return own if own.is_file() else resources.WEIGHTS / own.name


def save_weights(network: nn.Module, path: Path, notes: dict[str, str]) -> None:
    state = {name: t.half() if t.is_floating_point() else t for name, t in network.state_dict().items()}
    notes = notes | {VERSION_KEY: str(WEIGHTS.version)}
    write_bytes(path, save({name: t.cpu().contiguous() for name, t in state.items()}, notes))


def read_notes(path: Path, kind: Format = WEIGHTS) -> dict[str, str]:
    """The file's metadata, which always has its format version. A newer version is refused."""
    try:
        with safe_open(path, "numpy") as file:
            notes = file.metadata() or {}
    except (OSError, SafetensorError) as error:
        raise UnreadableFileError(f"{path}: not a {kind.name}, or damaged.") from error
    return notes | {VERSION_KEY: str(kind.check(notes.get(VERSION_KEY), path))}


def read_tensors(path: Path) -> dict[str, Tensor]:
    """A weights file or checkpoint of ours, under today's names."""
    tensors = {name.replace("likeness.", "prototypes."): tensor for name, tensor in load_file(path).items()}
    if "surface_head.weight" in tensors:  # dense pose that names no version of the charts learnt the first
        tensors.setdefault("charts", torch.tensor(1))
    return tensors


def load_weights(network: _Network, path: Path) -> _Network:
    read_notes(path)
    try:
        network.load_state_dict(read_tensors(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise UnreadableFileError(f"{path}: not weights for this form of {type(network).__name__}.") from error
    return network


def for_inference(build: Callable[[Architecture], _Network], path: Path, device: torch.device) -> _Network:
    notes = read_notes(path)
    network = build(Architecture(notes.get("preset", "compact"), notes.get("variant", "full")))
    return load_weights(network, path).requires_grad_(False).eval().to(device)


def foreign_tensors(path: Path) -> dict[str, Tensor]:
    """Someone else's weights, as safetensors or as torch's own file, which is read without running its code."""
    if path.name == "reid.safetensors":  # ours after all
        read_notes(path)
    try:
        state = load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
        return dict(state.get("state_dict", state))
    except (OSError, SafetensorError, RuntimeError, pickle.UnpicklingError, EOFError, AttributeError, LookupError) as e:
        raise UnreadableFileError(f"{path}: not a file of plain tensors.") from e
