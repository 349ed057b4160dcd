"""What glTF and FBX animations share: a file may hold several takes, and its bones may be scaled."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, unit
from ..base.errors import UnreadableFileError
from ..body.motion import Motion

MAX_BYTES = 500_000_000


class Takes(NamedTuple):
    """A file's animations, by name."""

    chosen: str = ""
    names: tuple[str, ...] = ()


def check_bytes(path: Path) -> None:
    if path.stat().st_size > MAX_BYTES:
        raise UnreadableFileError(f"{path}: it is larger than {MAX_BYTES // 10**6} MB, the limit.")


def choose_take(path: Path, lengths: dict[str, float], wanted: str | None) -> str:
    """The take of this name, or else the longest."""
    if not lengths:
        raise UnreadableFileError(f"{path}: it holds no animation of a skeleton.")
    if wanted in lengths:
        return wanted
    names = [name for name in lengths if wanted is None or wanted.lower() in (name.lower(), *name.lower().split("|"))]
    if not names:
        raise UnreadableFileError(f"{path}: it has no animation {wanted!r}, only {', '.join(lengths)}.")
    return max(names, key=lengths.__getitem__)


def motion_from_matrices(
    names: list[str], parents: list[int], matrices: Floats, positions: Floats, frame_time: float
) -> Motion:
    """From world `matrices` (frames + 1, J, 3, 3) and `positions` with Y up, whose last row is the rest pose."""
    if not ((abs(positions) < 1e9).all() and (abs(matrices) < 1e9).all()):
        raise ValueError("it has an impossible position or scale")
    # Scales are dropped, and a mirrored bone's third axis is turned round.
    first = unit(matrices[..., 0])
    third = unit(np.cross(first, matrices[..., 1]))
    rotations = np.stack([first, np.cross(third, first), third], axis=-1)
    return Motion(names, parents, rotations[:-1], positions[:-1], rotations[-1], positions[-1], frame_time, y_up=True)
