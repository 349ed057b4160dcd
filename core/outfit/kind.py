"""What defines one kind of part."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..base.arrays import Floats
from .patterns import Pattern

Cut = Mapping[str, Any]  # each value is a number, or a column (K, 1) of numbers to try


class Parameter(NamedTuple):
    usual: float
    least: float
    most: float
    switch: bool = False  # 0 or 1


@dataclass(frozen=True)
class Kind:
    """How parameters turn a pattern into a part."""

    parameters: Mapping[str, Parameter]
    inside: Callable[[Floats, Floats, Cut], Floats]  # from points and their reach: metres within the edge
    ease: Callable[[Pattern], dict[str, Floats]]  # how far each vertex moves out, for each unit of a parameter
    gap: float  # metres that it keeps from the body
    taper: float  # the most that it narrows, in metres a metre, where it hangs
