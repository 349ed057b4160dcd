"""The process that runs the networks for a window, which thus never imports torch and outlives their crashes."""

import multiprocessing
import pickle
import queue
import signal
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..base.errors import ManikinError
from ..base.progress import Progress, Report, ignore
from ..base.startup import importing
from .requests import Request

if TYPE_CHECKING:
    from ..networks.loaded import Networks

_PIECE = 1 << 17  # bytes
_CRASHED = "The networks stopped unexpectedly, perhaps for lack of memory. Close other programs and try again."


@dataclass(frozen=True)
class NetworkChoice:
    device: str = "auto"
    backbone: Path | None = None
    weights: Path | None = None
    revision: int = 0  # raised to read the files again


class Worker:
    """Runs one request at a time. `listen` gets each Progress, then the result or a ManikinError, on another thread."""

    def __init__(self, listen: Callable[[int, object], None]) -> None:
        self._listen = listen
        self._requests: queue.SimpleQueue[tuple[int, NetworkChoice, Request] | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._latest = 0
        self._running = False
        self._process: BaseProcess | None = None
        self._thread = threading.Thread(target=self._drive, name="manikin-worker", daemon=True)
        self._thread.start()

    def submit(self, request_id: int, networks: NetworkChoice, request: Request) -> None:
        """Earlier requests that have not started are dropped. Ids must rise."""
        self._latest = request_id
        self._requests.put((request_id, networks, request))

    def cancel(self) -> None:
        """Stop at once, even in a stalled download. The next request starts a new process."""
        with self._lock:
            self._latest = 0
            if self._running and self._process:
                self._process.kill()
                self._running = False

    def close(self) -> None:
        self.cancel()
        self._requests.put(None)
        self._thread.join()

    def _drive(self) -> None:
        connection = None
        while item := self._requests.get():
            request_id, networks, request = item
            with self._lock:
                if request_id != self._latest:
                    continue
                if not (connection and self._process and self._process.is_alive()):
                    try:
                        connection = self._start()
                    except OSError as error:
                        self._listen(request_id, ManikinError(f"The networks could not start: {error.strerror}."))
                        continue
                self._running = True
            try:
                sent = _send(connection, (networks, request))
                while isinstance(message := _receive(connection, sent)[0], Progress):
                    self._listen(request_id, message)
            except (EOFError, OSError):
                message = ManikinError(_CRASHED)
                connection = None
            with self._lock:
                if not self._running:
                    connection = None  # a cancel has killed the process, though it may not have died yet
                self._running = False
            if request_id == self._latest:
                self._listen(request_id, message)
        self._stop()

    def _start(self) -> Connection:
        self._stop()
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), name="manikin-networks", daemon=True)
        process.start()
        self._process = process
        theirs.close()
        return ours

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.join()


def _send(connection: Connection, message: object, shared: Sequence[memoryview] = ()) -> list[memoryview]:
    """Arrays go beside the pickle and in pieces: copying a large photo in one go would stall the window.

    Returns their memory. A read-only array that is `shared`, as a request's photo is by its answer, does not go back.
    """
    buffers: list[pickle.PickleBuffer] = []
    pickled = pickle.dumps(message, 5, buffer_callback=buffers.append)
    views = [buffer.raw() for buffer in buffers]
    numbers = {_extent(view): number for number, view in enumerate(shared)}
    known = [numbers.get(_extent(view)) if view.readonly else None for view in views]
    connection.send((pickled, [len(view) for view in views], known))
    for view, number in zip(views, known, strict=True):
        for start in range(0, len(view) if number is None else 0, _PIECE):
            connection.send_bytes(view[start : start + _PIECE])
    return views


def _receive(connection: Connection, shared: Sequence[memoryview] = ()) -> tuple[Any, list[memoryview]]:
    """The message, and the memory of its arrays."""
    pickled, sizes, known = connection.recv()
    views = []
    for size, number in zip(sizes, known, strict=True):
        views.append(np.empty(size, np.uint8).data if number is None else shared[number])
        for start in range(0, size if number is None else 0, _PIECE):
            connection.recv_bytes_into(views[-1], start)
    return pickle.loads(pickled, buffers=views), views


def _extent(view: memoryview) -> tuple[int, int]:
    return np.asarray(view).ctypes.data, len(view)


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def report(progress: Progress) -> None:
        _send(connection, progress)

    with suppress(EOFError, ConnectionError):  # the window has gone
        while True:
            _answer(connection, report)


def _answer(connection: Connection, report: Report) -> None:
    """One request, whose photos are freed before the next arrives."""
    (choice, request), shared = _receive(connection)
    try:
        answer: object = request.run(_networks(choice, report), report)
    except ManikinError as error:
        answer = error
    except Exception as error:
        traceback.print_exc()
        answer = ManikinError(f"Manikin failed on this photo ({error!r}). Try another photo, or another box.")
    _send(connection, answer, shared)


@lru_cache(maxsize=1)
def _networks(choice: NetworkChoice, report: Report = ignore) -> "Networks":
    report(Progress("Starting the networks", 0))
    with importing():
        from ..networks.loaded import Networks

    return Networks(choice.device, choice.backbone, choice.weights, report)
