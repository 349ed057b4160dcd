"""Starting and resuming a job of any kind. The window, the command line and the API all come here."""

import os
from os import PathLike
from pathlib import Path

from ..processes import Team
from ..progress import Report, ignore
from .catalogue import check_data
from .config import EvaluationConfig, GenerationConfig, JobConfig, TrainingConfig
from .runs import RESULTS, read_results, start_run, tracking


def train(config: TrainingConfig, run: str | PathLike[str], report: Report = ignore) -> Path:
    """Start a run in a new folder, and return its weights file."""
    return run_job(config, run, report)


def evaluate(
    config: EvaluationConfig, run: str | PathLike[str], report: Report = ignore
) -> dict[str, dict[str, float | None]]:
    """The table of results, by row and column. None is a metric whose weights are missing."""
    run_job(config, run, report)
    return read_results(Path(run))


def run_job(config: JobConfig, run: str | PathLike[str], report: Report = ignore) -> Path:
    check_data(config)
    with Team.joined():
        start_run(config, Path(run))
        return resume(run, report)


def resume(run: str | PathLike[str], report: Report = ignore) -> Path:
    """Continue a run from where it stopped, and return what it made: weights, results or a set."""
    run = Path(run)
    config = JobConfig.load(run)
    with Team.joined() as team, tracking(run, report) as track:
        check_data(config)
        if isinstance(config, TrainingConfig):
            from .training import train_network

            return train_network(config, run, track)
        if isinstance(config, EvaluationConfig):
            from .evaluation import run_evaluation

            run_evaluation(config, run, track)
            return run / RESULTS
        from ..synth.dataset import generate

        assert isinstance(config, GenerationConfig)
        processes = config.processes or max((os.cpu_count() or 1) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)
        generate(
            run, config.count, config.seed, config.assets, processes, config.crowds, track, config.views, config.sports
        )
        team.wait()
        return run
