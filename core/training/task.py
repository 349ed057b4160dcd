"""What the training loop needs to know of a network: how to build it, feed it, score it and show it."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from ..base.arrays import Array, Bytes
from ..base.progress import Report
from ..networks.weights import Architecture
from ..synth.rng import Rng
from .config import TrainingConfig
from .datasets import Entry, entries


class Task(ABC):
    def __init__(self, config: TrainingConfig, run: Path, device: torch.device, report: Report) -> None:
        self.config, self.run, self.device, self.report = config, run, device, report
        self.architecture = Architecture(config.preset, config.variant)
        self.training = self.usable(entries(Path(config.data), "train", config.pictures))
        self.validation = self.usable(entries(Path(config.data), "val", 64)) or self.training

    def usable(self, found: list[Entry]) -> list[Entry]:
        return [entry for entry in found if not entry.wide]

    def pick(self, rng: Rng, count: int, validating: bool = False) -> list[Entry]:
        return [rng.pick(self.validation if validating else self.training) for _ in range(count)]

    def stack(self, arrays: Iterable[Array]) -> Tensor:
        stacked = torch.from_numpy(np.stack(list(arrays)))
        return (stacked.float() if stacked.is_floating_point() else stacked).to(self.device)

    @abstractmethod
    def network(self) -> nn.Module: ...

    @abstractmethod
    def losses(self, network: nn.Module, batch: list[Entry], rng: Rng) -> dict[str, Tensor]: ...

    @abstractmethod
    def preview(self, network: nn.Module, batch: list[Entry], rng: Rng) -> tuple[list[Bytes], dict[str, float]]:
        """A picture of each prediction, all of one size, and a measure of them that a user can read."""
