"""Array types, and the few operations on them that NumPy lacks.

Conventions everywhere: metres, Y up, the body faces +Z and its left is +X; colour is RGB; pixel (0, 0) covers the
square from (0, 0) to (1, 1) at the top left; texture (u, v) runs right and down, from 0 to 1.
"""

from collections.abc import Callable, Iterator
from functools import cache, wraps
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bytes: TypeAlias = NDArray[np.uint8]
Bools: TypeAlias = NDArray[np.bool_]

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def compiled(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Compile a loop with Numba when it is first called, and keep the result on disk."""

    @cache
    def machine_code() -> Callable[_Arguments, _Result]:
        import numba  # takes 0.3 s, which the window's start-up should not pay

        return numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function)

    return wraps(function)(lambda *arguments, **options: machine_code()(*arguments, **options))


def unit(vectors: ArrayLike) -> Floats:
    """Vectors along the last axis scaled to length 1; zero stays zero."""
    values = np.asarray(vectors)
    return values / np.maximum(np.sqrt(np.einsum("...i,...i->...", values, values))[..., None], 1e-12)


def smoothstep(start: float, end: float, values: ArrayLike) -> Floats:
    """0 at `start`, 1 at `end`, and smooth between; `end` may be the smaller."""
    t = ((np.asarray(values) - start) * (1 / (end - start))).clip(0, 1)
    eased = t * -2  # in place from here on, since many are whole textures
    eased += 3
    eased *= t
    eased *= t
    return eased


def farthest_points(points: Floats) -> Iterator[tuple[int, float]]:
    """Without end, the number of the point (N, 3) farthest from all those before it, and how far that is."""
    places, squared = np.ascontiguousarray(points.T), np.full(len(points), np.inf)
    while True:
        index = int(squared.argmax())
        yield index, float(squared[index]) ** 0.5
        squared = np.minimum(squared, np.square(places - points[index, :, None]).sum(axis=0))


def to_bytes(colours: Floats | Bools) -> Bytes:
    """Values from 0 to 1 as 8-bit."""
    clipped: Array = np.clip(colours, 0, 1)
    return (clipped * 255 + 0.5).astype(np.uint8)
