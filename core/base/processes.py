"""Sharing work among processes: those of this machine, and those that `torchrun` starts."""

import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from .errors import ManikinError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class ProcessGroup:
    """This process's place among those that `torchrun` started. Without it, a group of one."""

    rank: int
    size: int

    @classmethod
    def current(cls) -> "ProcessGroup":
        return cls(int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1)))

    @classmethod
    @contextmanager
    def joined(cls) -> Iterator["ProcessGroup"]:
        process_group = cls.current()
        if process_group.size == 1:
            yield process_group
            return
        from torch import cuda, distributed

        if distributed.is_initialized():
            yield process_group
            return
        # `gather` goes through Gloo and touches no card. NCCL starts with DDP, once each process has chosen its own.
        backend = "cpu:gloo,cuda:nccl" if cuda.is_available() and distributed.is_nccl_available() else "gloo"
        distributed.init_process_group(backend, timeout=timedelta(hours=12))  # shares of a large set end far apart
        yield process_group
        process_group.barrier()
        distributed.destroy_process_group()

    @property
    def is_main(self) -> bool:
        """Only the main process writes what all would write alike."""
        return self.rank == 0

    def gather(self, own: _Item) -> list[_Item]:
        """Everyone's, by rank."""
        everyones = [own] * self.size
        if self.size > 1:
            from torch import distributed

            distributed.all_gather_object(everyones, own)
        return everyones

    def barrier(self) -> None:
        self.gather(None)


def cores_per_process() -> int:
    """The cores that this process may use, shared with the others that `torchrun` started on this machine."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1)


def in_processes(work: Callable[[_Item], _Result], items: Iterable[_Item], processes: int) -> Iterator[_Result]:
    """`map`, with only a few items under way at a time, so that any number of them needs the same memory."""
    if processes == 1:
        yield from map(work, items)
        return
    waiting: deque[Future[_Result]] = deque()
    pool = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), start_helper_process)
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 4 * processes:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    except BrokenProcessPool as error:
        raise ManikinError("A process stopped unexpectedly, perhaps for lack of memory. Use fewer.") from error
    finally:
        pool.shutdown(cancel_futures=True)


def in_parallel(first: Callable[[], _Item], second: Callable[[], _Result]) -> tuple[_Item, _Result]:
    """Two pieces of array work at once, the first on another thread."""
    with ThreadPoolExecutor(1) as pool:
        waiting, result = pool.submit(first), second()
        return waiting.result(), result


def on_two_threads(work: Callable[..., _Result], *arguments: Iterable[Any]) -> list[_Result]:
    """As `map`, for array work."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(work, *arguments))


def in_own_process(work: Callable[[_Item], _Result], item: _Item) -> _Result:
    """`work(item)`, for work that needs torch, which the window's process never imports."""
    return next(in_processes(work, [item], 2))


def exit_with_parent() -> None:
    """End this spawned process when its parent does, however that comes about."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def start_helper_process() -> None:
    """Keep a spawned process to one thread, and end it with its parent."""
    import cv2
    from threadpoolctl import threadpool_limits

    exit_with_parent()
    cv2.setNumThreads(1)
    threadpool_limits(1)
