"""What the training loop needs to know of a network: how to build it, feed it, score it and show it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..base.arrays import Array
from ..base.progress import Report, ignore
from ..networks.weights import Architecture
from ..synth.rng import Rng
from .config import TrainingConfig
from .datasets import Entry, entries
from .previews import Preview

Arrays = dict[str, Array]  # a batch as a task makes it
Batch = dict[str, Tensor]  # the same on the device, with all floats as float32


class Task(ABC):
    """`pick` and `batch` may run in a loader's process, on a copy: they use no network and no device."""

    def __init__(self, config: TrainingConfig, run: Path, device: torch.device, report: Report) -> None:
        self.config, self.run, self.device, self.report = config, run, device, report
        self.architecture = Architecture(config.preset, config.variant)
        self.augments = config.augment == "yes" or (config.augment == "auto" and device.type == "cuda")
        self.training = self.usable(entries(Path(config.data), "train", config.pictures))
        self.validation = self.usable(entries(Path(config.data), "val", 64)) or self.training

    def __getstate__(self) -> dict[str, Any]:
        """A copy leaves out the cached properties, which may hold networks."""
        kept = {n: x for n, x in vars(self).items() if not isinstance(getattr(type(self), n, None), cached_property)}
        return kept | {"report": ignore}

    def usable(self, found: list[Entry]) -> list[Entry]:
        return [entry for entry in found if not entry.wide]

    def pick(self, rng: Rng, count: int, validating: bool = False) -> list[Entry]:
        return [rng.pick(self.validation if validating else self.training) for _ in range(count)]

    def prepare(self, picked: list[Entry]) -> None:  # noqa: B027
        """Cache whatever `batch` reads that takes a network to compute. This runs in the training process."""

    def completed(self, batch: Batch) -> Batch:
        """With whatever is computed on the device before the network runs."""
        return batch

    @contextmanager
    def without_augmentation(self) -> Iterator[None]:
        augmented, self.augments = self.augments, False
        yield
        self.augments = augmented

    @abstractmethod
    def network(self) -> nn.Module: ...

    @abstractmethod
    def batch(self, picked: list[Entry], rng: Rng) -> Arrays:
        """Inputs and labels, decoded and augmented. All chance comes from `rng`."""

    @abstractmethod
    def losses(self, network: nn.Module, batch: Batch) -> dict[str, Tensor]: ...

    @abstractmethod
    def preview(self, network: nn.Module, batch: Batch, picked: list[Entry]) -> Preview: ...


def stacked(samples: Iterable[Arrays]) -> Arrays:
    """Each picture's arrays as one batch."""
    listed = list(samples)
    return {name: np.stack([sample[name] for sample in listed]) for name in listed[0]}
