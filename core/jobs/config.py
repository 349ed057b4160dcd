"""The one configuration of a training run."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from ..errors import UnreadableFileError
from ..formats.files import write_bytes

NETWORKS = ("people", "keypoints", "dense-pose", "texture")


@dataclass(frozen=True)
class TrainingConfig:
    network: str  # one of NETWORKS
    data: str  # a folder that `generate` filled
    steps: int = 5000
    batch: int = 16
    learning_rate: float = 2e-3
    seed: int = 0
    checkpoint_every: int = 200
    start_from: str | None = None  # a weights file
    backbone: str | None = None  # a folder
    device: str = "auto"

    def save(self, run: Path) -> None:
        write_bytes(run / "config.json", json.dumps(asdict(self), indent=2).encode())

    @classmethod
    def load(cls, run: Path) -> "TrainingConfig":
        try:
            return cls(**json.loads((run / "config.json").read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise UnreadableFileError(f"{run}: not a run folder (it has no readable config.json).") from error
