"""A run's folder: what a job writes there, and how anyone reads it back. This imports no torch."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ..errors import ManikinError, explain
from ..formats.files import write_bytes
from ..processes import Team
from ..progress import Progress, Report
from .config import JobConfig

EVENTS, RESULTS, SAMPLE, WORST, LOG = "events.jsonl", "results.json", "sample.jpg", "worst.jpg", "log.txt"
_STATUS, _LOCK = "status.json", ".lock"
_STATUS_INTERVAL = 0.5  # seconds


@dataclass(frozen=True)
class Status:
    state: str  # waiting, running, stopped, failed or finished
    stage: str = ""
    fraction: float = 0
    seconds_left: float | None = None
    cause: str = ""  # of a failure


def start_run(config: JobConfig, run: Path) -> None:
    """Make the folder and put the settings in it. A set may grow, and an evaluation go on; nothing is overwritten."""
    config = config.absolute()
    if run.exists() and any(run.iterdir()):
        earlier = JobConfig.load(run) if (run / "config.json").exists() else None
        grows = config.job == "generate" and (earlier is None or earlier.job == config.job)
        if not (grows or (config == earlier and config.job == "evaluate")):
            raise ManikinError(f"{run}: this folder is not empty. Choose another, or continue its run with --resume.")
    Team.current().wait()  # or the leader's file would make the folder look taken
    if Team.current().leads:
        run.mkdir(parents=True, exist_ok=True)
        config.save(run)
    Team.current().wait()


@contextmanager
def tracking(run: Path, report: Report) -> Iterator[Report]:
    """Hold the run against other processes, and keep its status true, however the block ends."""
    if not Team.current().leads:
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


def log(run: Path, text: str) -> None:
    with (run / LOG).open("a", encoding="utf-8") as file:
        file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')}  {text}\n")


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


def read_events(path: Path, start: int = 0, most: int = 10**9) -> tuple[list[dict[str, Any]], int]:
    """The whole lines from the byte `start` on, and where they end."""
    events: list[dict[str, Any]] = []
    with suppress(OSError, ValueError), path.open("rb") as file:
        file.seek(start)
        while (
            len(events) < most
            and (line := file.readline()).endswith(b"\n")
            and isinstance(event := json.loads(line), dict)
        ):
            events.append(event)
            start += len(line)
    return events, start


def read_results(run: Path) -> dict[str, dict[str, float | None]]:
    """An evaluation's table, by row and column; None is a metric that is unavailable."""
    with suppress(OSError, ValueError, TypeError, AttributeError):
        rows = json.loads((run / RESULTS).read_bytes())
        return {row: {name: None if x is None else float(x) for name, x in rows[row].items()} for row in rows}
    return {}


def table_text(rows: dict[str, dict[str, float | None]]) -> list[list[str]]:
    """A table's cells, with its headings first and each row's name before it."""
    columns = list(dict.fromkeys(name for row in rows.values() for name in row))

    def cell(value: float | None) -> str:
        return "unavailable" if value is None else f"{value:.4g}"

    lines = [[label, *(cell(row[name]) if name in row else "" for name in columns)] for label, row in rows.items()]
    return [["", *columns], *lines]
