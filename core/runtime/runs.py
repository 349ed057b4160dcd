"""A run's folder: making it, holding it while a job works there, and its status. This imports no torch."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from ..base.errors import ManikinError, explain
from ..base.files import write_bytes
from ..base.processes import ProcessGroup
from ..base.progress import Progress, Report
from ..evaluation.config import EvaluationConfig
from ..formats.job_config import JobConfig, read_config
from ..formats.run_files import log
from ..synth.config import GenerationConfig
from ..training.config import TrainingConfig

JOBS: dict[str, type[JobConfig]] = {kind.job: kind for kind in (GenerationConfig, TrainingConfig, EvaluationConfig)}
_STATUS, _LOCK = "status.json", ".lock"
_STATUS_INTERVAL = 0.5  # seconds


@dataclass(frozen=True)
class Status:
    state: str  # waiting, running, stopped, failed or finished
    stage: str = ""
    fraction: float = 0
    seconds_left: float | None = None
    cause: str = ""  # of a failure


def load_config(run: Path) -> JobConfig:
    """The settings of a run of any kind."""
    return JOBS.get(read_config(run)[0], TrainingConfig).load(run)


def start_run(config: JobConfig, run: Path) -> None:
    """Make the folder and put the settings in it. A set may grow, and an evaluation go on; nothing is overwritten."""
    config.check_all_used()
    config = config.absolute()
    if run.exists() and any(run.iterdir()):
        _check_may_share(config, run)
    if isinstance(config, GenerationConfig):
        from ..synth.manifest import claim_series  # with OpenCV, which `manikin --help` need not wait for

        claim_series(run, config)
    ProcessGroup.current().barrier()  # or the leader's file would make the folder look taken
    if ProcessGroup.current().is_main:
        run.mkdir(parents=True, exist_ok=True)
        config.save(run)
    ProcessGroup.current().barrier()


def _check_may_share(config: JobConfig, run: Path) -> None:
    earlier = load_config(run) if (run / "config.json").exists() else None
    if isinstance(config, GenerationConfig) and isinstance(earlier, GenerationConfig | None):
        return
    if not (isinstance(config, EvaluationConfig) and isinstance(earlier, EvaluationConfig)):
        raise ManikinError(f"{run}: this folder is not empty. Choose another, or continue its run with --resume.")
    if differences := earlier.differences(config):
        raise ManikinError(
            f"{run}: it holds an evaluation with {earlier.described(differences)}. Choose another folder."
        )


@contextmanager
def tracking(run: Path, report: Report) -> Iterator[Report]:
    """Hold the run against other processes, and keep its status true, however the block ends."""
    if not ProcessGroup.current().is_main:
        yield lambda _: None
        return
    status, since, written = Status("running"), (0.0, 0.0), 0.0

    def track(progress: Progress) -> None:
        nonlocal status, since, written
        now = time.monotonic()
        if progress.stage != status.stage:
            since = now, progress.fraction
            log(run, progress.stage)
        gained = progress.fraction - since[1]
        left = (1 - progress.fraction) * (now - since[0]) / gained if gained > 0 else None
        status = Status("running", progress.stage, progress.fraction, left)
        if now - written > _STATUS_INTERVAL:
            write_status(run, status)
            written = now
        report(progress)

    try:
        with FileLock(run / _LOCK, timeout=2):
            try:
                write_status(run, status)
                yield track
            except Exception as error:
                with suppress(OSError):  # a full disk must not hide itself behind a second error
                    write_status(run, Status("failed", status.stage, status.fraction, cause=explain(error)))
                    log(run, f"Failed: {explain(error)}")
                raise
            write_status(run, Status("finished", fraction=1))
            log(run, "Finished")
    except Timeout:
        raise ManikinError(f"{run}: another process is working on this run.") from None


def write_status(run: Path, status: Status) -> None:
    write_bytes(run / _STATUS, json.dumps(asdict(status)).encode())


def read_status(run: Path) -> Status:
    """A run that says it is running, but that no process holds, was stopped."""
    try:
        status = Status(**json.loads((run / _STATUS).read_bytes()))
    except (OSError, ValueError, TypeError):
        return Status("stopped")
    if status.state == "running":
        with suppress(Timeout, OSError), FileLock(run / _LOCK, timeout=0):
            return Status("stopped", status.stage, status.fraction)
    return status
