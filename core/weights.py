"""Weights files: safetensors in half precision, which record how they were made."""

from pathlib import Path
from typing import TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn

from .errors import UnreadableFileError
from .formats.files import write_bytes

_Network = TypeVar("_Network", bound=nn.Module)


def save_weights(network: nn.Module, path: Path, notes: dict[str, str]) -> None:
    state = {name: t.half() if t.is_floating_point() else t for name, t in network.state_dict().items()}
    write_bytes(path, save({name: t.cpu().contiguous() for name, t in state.items()}, notes))


def load_weights(network: _Network, path: Path) -> _Network:
    try:
        network.load_state_dict(load_file(path))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise UnreadableFileError(f"{path}: not weights for {type(network).__name__}.") from error
    return network


def for_inference(network: _Network, path: Path, device: torch.device) -> _Network:
    return load_weights(network, path).requires_grad_(False).eval().to(device)
