"""Biovision motion files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Floats
from ..errors import UnreadableFileError


@dataclass(frozen=True, eq=False)
class Motion:
    names: list[str]
    parents: list[int]  # -1 for the root; parents come first
    offsets: Floats  # (J, 3) from the parent's joint
    rotations: Floats  # (frames, J, 3, 3) relative to the parent

    def world_rotations(self) -> Floats:
        world = self.rotations.copy()
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                world[:, joint] = world[:, parent] @ world[:, joint]
        return world


def read_bvh(path: Path) -> Motion:
    try:
        return _parse(iter(path.read_text("utf-8-sig", errors="replace").split()))
    except (StopIteration, ValueError, IndexError) as error:
        raise UnreadableFileError(f"{path}: not a BVH motion file ({str(error) or 'it ends early'})") from error


def _parse(words: Iterator[str]) -> Motion:
    names: list[str] = []
    parents, offsets, open_joints = [], [], [-1]
    channels: list[tuple[int, str]] = []
    while (word := next(words).upper()) != "MOTION":
        if word in ("ROOT", "JOINT", "END"):
            parents.append(open_joints[-1])
            open_joints.append(len(names))
            names.append(next(words))
            offsets.append([0.0] * 3)
        elif word == "}":
            open_joints.pop()
        elif word == "OFFSET":
            offsets[open_joints[-1]] = [float(next(words)) for _ in range(3)]
        elif word == "CHANNELS":
            channels += [(open_joints[-1], next(words).upper()) for _ in range(int(next(words)))]
    _, frames, _, _, _, *numbers = words
    values = np.array(numbers, float).reshape(int(frames), len(channels))
    if not (values.size and names and (abs(values) < 1e9).all() and np.isfinite(offsets).all()):
        raise ValueError("it holds no usable frames")
    rotations = np.tile(np.eye(3), (len(values), len(names), 1, 1))
    for column, (joint, channel) in enumerate(channels):
        if channel.endswith("ROTATION"):
            rotations[:, joint] @= Rotation.from_euler(channel[0], values[:, [column]], degrees=True).as_matrix()
    return Motion(names, parents, np.array(offsets), rotations)
