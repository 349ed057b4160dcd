"""Jobs that run one after another, each in a process of its own, so that nothing they do can harm the window."""

import multiprocessing
import os
import traceback
from dataclasses import replace
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from ..base.errors import ManikinError, explain
from ..base.processes import exit_with_parent
from ..formats.job_config import JobConfig
from ..formats.run_files import LOG
from .runs import Status, read_status, start_run

_CRASHED = "The job's process ended without a word, perhaps for lack of memory. Resume it, or make its batch smaller."


class JobQueue:
    """Nothing here waits: call `poll` now and then."""

    def __init__(self) -> None:
        self.waiting: list[Path] = []
        self.running: Path | None = None
        self.process: BaseProcess | None = None
        self._pipe: Connection | None = None
        self._failures: dict[Path, str] = {}  # also those that a job could not write down

    def add(self, config: JobConfig, run: Path) -> None:
        if run == self.running or run in self.waiting:
            raise ManikinError(f"{run}: another job is using this folder.")
        start_run(config, run)
        self.resume(run)

    def resume(self, run: Path) -> None:
        if run != self.running and run not in self.waiting:
            self._failures.pop(run, None)
            self.waiting.append(run)
        self.poll()

    def stop(self, run: Path) -> None:
        """At once: whatever a job writes is whole or absent, and it goes on from its last checkpoint."""
        if run in self.waiting:
            self.waiting.remove(run)
        elif run == self.running and self.process:
            self.process.kill()
            self._failures[run] = ""

    def close(self) -> None:
        self.waiting.clear()
        if self.running and self.process:
            self.stop(self.running)
            self.process.join()
            self.poll()

    def status(self, run: Path) -> Status:
        status = read_status(run)
        if run in self.waiting:
            return Status("waiting", fraction=status.fraction)
        if run == self.running:
            return status if status.state == "running" else Status("running", "Starting", status.fraction)
        return replace(status, state="failed", cause=cause) if (cause := self._failures.get(run)) else status

    def poll(self) -> None:
        if self.running and self.process and self._pipe and not self.process.is_alive():
            with self._pipe:
                try:
                    cause = self._pipe.recv() if self._pipe.poll() else _CRASHED
                except (EOFError, OSError):
                    cause = _CRASHED
            self._failures.setdefault(self.running, cause)
            self.running = self.process = None
        if self.waiting and not self.running:
            context, self.running = multiprocessing.get_context("spawn"), self.waiting.pop(0)
            self._pipe, theirs = context.Pipe(duplex=False)
            self.process = context.Process(target=_work, args=(self.running, theirs), name="manikin-job")
            self.process.start()
            theirs.close()


def _work(run: Path, pipe: Connection) -> None:
    """Sends the cause of its failure, or ""."""
    exit_with_parent()
    if hasattr(os, "nice"):
        os.nice(15)  # the window and its networks come first
    try:
        with (run / LOG).open("ab") as log:
            os.dup2(log.fileno(), 2)
        from .jobs import resume

        resume(run)
    except Exception as error:
        pipe.send(explain(error) or repr(error))
        if not isinstance(error, ManikinError | OSError):
            traceback.print_exc()
    else:
        pipe.send("")
