"""Biovision motion files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ..base.errors import UnreadableFileError
from ..base.files import read_text
from ..body.motion import Motion

MAX_BYTES = 40_000_000
_MOST_TURNS = 3_000_000  # frames times joints


def read_bvh(path: Path) -> Motion:
    text = read_text(path, MAX_BYTES)
    try:
        return _parse(iter(text.split()))
    except (StopIteration, ValueError, IndexError) as error:
        raise UnreadableFileError(f"{path}: not a BVH motion file ({str(error) or 'it ends early'}).") from error


def _parse(words: Iterator[str]) -> Motion:
    names: list[str] = []
    parents, offsets, open_joints = [], [], [-1]
    channels: list[tuple[int, str]] = []
    while (word := next(words).upper()) != "MOTION":
        if word in ("ROOT", "JOINT", "END"):
            parents.append(open_joints[-1])
            open_joints.append(len(names))
            names.append("".join(iter(words.__next__, "{")))
            offsets.append([0.0] * 3)
        elif word == "}":
            open_joints.pop()
        elif word == "OFFSET":
            offsets[open_joints[-1]] = [float(next(words)) for _ in range(3)]
        elif word == "CHANNELS":
            channels += [(open_joints[-1], next(words).upper()) for _ in range(int(next(words)))]
    _, frames, _, _, frame_time, *numbers = words
    if len(numbers) != int(frames) * len(channels):
        raise ValueError(f"it has {len(numbers)} numbers for {frames} frames of {len(channels)} channels")
    if int(frames) * len(names) > _MOST_TURNS or not 0 <= float(frame_time) < 1000:
        raise ValueError("it has too many frames, or an impossible frame time")
    values = np.array(numbers, float).reshape(int(frames), len(channels))
    if not (values.size and names and (abs(values) < 1e9).all() and np.isfinite(offsets).all()):
        raise ValueError("it holds no usable frames")
    rotations = np.tile(np.eye(3), (len(values), len(names), 1, 1))
    travel = np.zeros((len(values), 3))
    for column, (joint, channel) in enumerate(channels):
        if channel[1:] not in ("ROTATION", "POSITION", "SCALE"):
            raise ValueError(f"it has an unknown channel, {channel!r}")
        if channel.endswith("ROTATION"):
            rotations[:, joint] @= Rotation.from_euler(channel[0], values[:, [column]], degrees=True).as_matrix()
        elif joint == 0 and channel.endswith("POSITION"):
            travel[:, "XYZ".index(channel[0])] = values[:, column]
    return Motion(names, parents, np.array(offsets), rotations, travel, float(frame_time) or 1 / 30)
