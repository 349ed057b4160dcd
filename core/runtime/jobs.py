"""Starting and resuming a job of any kind. The window, the command line and the API all come here."""

from os import PathLike
from pathlib import Path
from typing import Any

from ..base.errors import ManikinError
from ..base.processes import ProcessGroup, cores_per_process
from ..base.progress import Report, ignore
from ..evaluation.config import EvaluationConfig
from ..formats.job_config import JobConfig
from ..formats.photo import photos_in
from ..formats.run_files import RESULTS, log, read_results
from ..synth.config import GenerationConfig
from ..synth.manifest import read_manifest
from ..synth.skin_conversion import load_converter, weights_of
from ..training.config import TrainingConfig
from ..training.datasets import is_generated
from .runs import load_config, start_run, tracking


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
    with ProcessGroup.joined():
        start_run(config, Path(run))
        return resume(run, report)


def resume(run: str | PathLike[str], report: Report = ignore, **changes: Any) -> Path:
    """Continue a run from where it stopped, and return what it made: weights, results or a set.

    `changes` replace settings that a run can change on the way, such as `steps`.
    """
    run = Path(run)
    earlier = load_config(run)
    config = earlier.resumed_with(changes) if changes else earlier
    if changes and isinstance(config, TrainingConfig):
        from ..training.checkpoints import check_not_overrun

        check_not_overrun(config, run)
    with ProcessGroup.joined() as process_group, tracking(run, report) as track:
        check_data(config)
        if config != earlier and process_group.is_main:
            config.save(run)
            log(run, f"Resumed with {config.described(earlier.differences(config))}")
        if isinstance(config, TrainingConfig):
            from ..training.loop import train_network

            return train_network(config, run, track)
        if isinstance(config, EvaluationConfig):
            from ..evaluation.loop import run_evaluation

            run_evaluation(config, run, track)
            return run / RESULTS
        from .generation import generate

        assert isinstance(config, GenerationConfig)
        processes = config.processes or cores_per_process()
        generate(
            run,
            config.count,
            config.seed,
            config.assets,
            processes,
            config.crowds,
            track,
            config.views,
            config.sports,
            config.fashion,
            config.close_ups,
            config.home,
            skin=config.skin,
        )
        process_group.barrier()
        return run


def check_data(config: JobConfig) -> None:
    """Refuse a wrong folder at once, before a run is made."""
    if isinstance(config, GenerationConfig) and config.assets and not Path(config.assets).expanduser().is_dir():
        raise ManikinError(f"{config.assets}: there is no such folder of assets.")
    if isinstance(config, GenerationConfig) and config.skin:
        load_converter(weights_of(config.skin))
    if not isinstance(config, TrainingConfig | EvaluationConfig):
        return
    if isinstance(config, EvaluationConfig):
        from ..evaluation.inputs import check_weights

        check_weights(config)
    folder = Path(config.data).expanduser()
    read_manifest(folder)
    if is_generated(folder):
        if isinstance(config, EvaluationConfig) and config.identities:
            raise ManikinError(f"{folder}: --identities is for photos, and this is a generated set.")
        return
    if any((folder / "people").glob("*.npz")):
        raise ManikinError(f"{folder}: Manikin 0.1 drew this set. Run the same `manikin generate` again.")
    if (config.network if isinstance(config, TrainingConfig) else config.subject) not in ("texture", "reid", "skin"):
        raise ManikinError(f"{folder}: no generated pictures here. Make some with `manikin generate`.")
    if not photos_in(folder):
        raise ManikinError(f"{folder}: no generated pictures here, and no photos. Make some with `manikin generate`.")
