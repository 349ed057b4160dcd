"""Passing several threads' pictures through the backbone together, which a graphics card needs to be kept busy."""

import threading
from collections.abc import Callable
from concurrent.futures import Future

import numpy as np
import torch
from torch import Tensor

from ..base.arrays import Bytes


def one_by_one(network: Callable[[Bytes], Tensor], device: torch.device) -> Callable[[Bytes], Tensor]:
    """For single pictures. A processor rounds a whole batch to one scale, so there each has a pass of its own."""
    return Batcher(network) if device.type == "cuda" else lambda picture: network(np.array(picture[None]))


class Batcher:
    """Whoever gets the network next also takes along every picture of the same size that is waiting by then."""

    def __init__(self, network: Callable[[Bytes], Tensor]) -> None:
        self._network, self._turn = network, threading.Lock()
        self._waiting: dict[Future[Tensor], Bytes] = {}

    def __call__(self, picture: Bytes) -> Tensor:
        """A batch of one."""
        own: Future[Tensor] = Future()
        self._waiting[own] = picture
        with self._turn:
            if not own.done():
                answers = [answer for answer, other in self._waiting.copy().items() if other.shape == picture.shape]
                try:
                    features = self._network(np.stack([self._waiting.pop(answer) for answer in answers]))
                    for answer, theirs in zip(answers, features.split(1), strict=True):
                        answer.set_result(theirs)
                except Exception as error:
                    for answer in answers:
                        answer.set_exception(error)
        return own.result()
