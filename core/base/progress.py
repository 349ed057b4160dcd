"""How long work says where it is."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    fraction: float  # from 0 to 1
    found: object = None  # what the stage before made, if it is worth showing


Report = Callable[[Progress], None]


def ignore(progress: Progress) -> None:
    """The default Report."""
