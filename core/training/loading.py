"""Feeding the loop through torch's DataLoader.

A batch is computed in shares, and a share depends only on the seed, its step and its number. So a resumed run ends as
an unbroken one, and neither the number of workers nor of training processes changes the gradients.

A card can train several times as fast as its cores load. With data echoing (Choi et al., 2019), each loaded batch stays
on the device and is used again, some steps apart.
"""

import itertools
from collections import deque
from collections.abc import Generator, Iterator
from contextlib import closing

import torch
from torch.utils.data import DataLoader, Dataset

from ..base.errors import ManikinError
from ..base.processes import cores_per_process, start_helper_process
from ..synth.rng import Rng
from .datasets import Entry
from .task import Arrays, Batch, Task

_MOST_WORKERS = 8
_CORES_PER_CPU_WORKER = 8  # on the CPU the network needs the cores more than loading does
_ECHO_GAP = 6  # batches that are loaded between two uses of one

_Share = tuple[int, int]  # a step, and a share's number in it


def worker_count(device: torch.device, cores: int) -> int:
    return min(cores - 1 if device.type == "cuda" else cores // _CORES_PER_CPU_WORKER, _MOST_WORKERS)


def batches(task: Task, first_step: int, shares: range) -> Generator[Batch, None, None]:
    """These shares of every step from the first on, without end. Closing it ends the workers."""
    echoes = task.config.echoes
    loads, first_echo = divmod(first_step - 1, echoes)
    with closing(_loaded(task, loads + 1, shares)) as loaded:
        kept = deque[list[Batch]](maxlen=_ECHO_GAP * (echoes - 1) + 1)
        while True:
            kept.append([next(loaded) for _ in shares])
            if len(kept) == kept.maxlen:
                for echo in range(first_echo, echoes):
                    yield from kept[_ECHO_GAP * echo]
                first_echo = 0


def _loaded(task: Task, first_step: int, shares: range) -> Generator[Batch, None, None]:
    workers = task.config.workers if task.config.workers >= 0 else worker_count(task.device, cores_per_process())
    dataset = _Shares(task)
    loader = DataLoader(
        dataset,
        batch_size=None,
        sampler=dataset.prepared(first_step, shares),
        num_workers=workers,
        pin_memory=task.device.type == "cuda",
        worker_init_fn=_start_worker,
        multiprocessing_context="spawn" if workers else None,  # a fork would inherit the locks of others' threads
        generator=torch.Generator(),
    )
    for loaded in loader:
        if isinstance(loaded, Exception):
            raise loaded
        yield task.completed(on_device(loaded, task.device))


def as_tensors(arrays: Arrays) -> Batch:
    tensors = {name: torch.from_numpy(values) for name, values in arrays.items()}
    return {name: tensor.float() if tensor.is_floating_point() else tensor for name, tensor in tensors.items()}


def on_device(batch: Batch, device: torch.device) -> Batch:
    return {name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()}


class _Shares(Dataset[Batch | Exception]):
    def __init__(self, task: Task) -> None:
        self._task = task

    def prepared(self, first_step: int, shares: range) -> Iterator[_Share]:
        """The sampler, which runs in the training process, ahead of the workers."""
        for step in itertools.count(first_step):
            for share in shares:
                self._task.prepare(self._picked((step, share))[0])
                yield step, share

    def __getitem__(self, share: _Share) -> Batch | Exception:
        try:
            return as_tensors(self._task.batch(*self._picked(share)))
        except (ManikinError, OSError) as error:  # if raised, the loader would bury its message in a traceback
            return error

    def _picked(self, share: _Share) -> tuple[list[Entry], Rng]:
        config = self._task.config
        rng = Rng(config.seed, *share)
        return self._task.pick(rng, config.batch // config.shares), rng


def _start_worker(number: int) -> None:
    start_helper_process()
