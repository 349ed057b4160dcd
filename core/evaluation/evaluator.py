"""What the evaluation loop needs to know of its subject."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Bytes
from ..base.progress import Report
from ..training.datasets import Entry
from .config import EvaluationConfig

Scores = dict[str, Any]  # one picture's, as JSON; the higher its `error`, the worse
Table = dict[str, dict[str, float | None]]


class Evaluator(ABC):
    entries: list[Entry]

    def __init__(self, config: EvaluationConfig, run: Path, report: Report) -> None:
        self.config, self.run, self.report = config, run, report
        self.data, self.weights = Path(config.data), Path(config.weights) if config.weights else None

    @abstractmethod
    def score(self, entry: Entry) -> tuple[Scores, Bytes] | None:
        """Its scores and a picture of the result, of one size for all; None if it does not count."""

    @abstractmethod
    def table(self, scores: list[Scores]) -> Table: ...


def by_group(scores: list[Scores], baseline: str, summary: Callable[[list[Scores]], dict[str, float | None]]) -> Table:
    """A row for all the pictures, one for the baseline that each picture's scores hold, and one for each group."""
    table = {"all": summary(scores), baseline: summary([each[baseline] for each in scores])}
    for kind, value in sorted({pair for each in scores for pair in each["groups"].items()}):
        table[f"{kind}: {value}"] = summary([each for each in scores if each["groups"].get(kind) == value])
    return table


def mean_of(scores: list[Scores], name: str) -> float | None:
    values = [each[name] for each in scores if each.get(name) is not None]
    return float(np.mean(values)) if values else None
