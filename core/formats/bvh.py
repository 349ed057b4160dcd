"""Biovision motion files."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..base.arrays import Floats
from ..base.errors import UnreadableFileError
from ..base.files import read_text
from ..body.motion import Motion, check_size, in_world

MAX_BYTES = 40_000_000
_HEADER = re.compile(r"\bMOTION\s+Frames\s*:?\s*(\S+)\s+Frame\s*Time\s*:?\s*(\S+)", re.IGNORECASE)
_CHANNEL = re.compile(r"([XYZ])(ROTATION|POSITION|SCALE)")
_Channel = tuple[int, int, str]  # joint, axis and kind


def read_bvh(path: Path) -> Motion:
    # Exporters that follow the system's language write decimal commas.
    text = read_text(path, MAX_BYTES).replace(",", ".")
    try:
        return _parse(text)
    except (StopIteration, ValueError, IndexError) as error:
        raise UnreadableFileError(f"{path}: not a BVH motion file ({str(error) or 'it ends early'}).") from error


def _parse(text: str) -> Motion:
    if not (header := _HEADER.search(text)):
        raise ValueError("it has no MOTION section with Frames and Frame Time")
    names, parents, offsets, channels = _hierarchy(iter(re.findall(r"[{}]|[^\s{}]+", text[: header.start()])))
    numbers, frame_time = text[header.end() :].rstrip("\0\x1a").split(), float(header[2])
    # The count of frames is often wrong in files that were cut or joined, so the rows decide.
    rows = len(numbers) // max(len(channels), 1)
    first_row = text[header.end() :].lstrip().partition("\n")[0].split()
    if not rows or len(numbers) != rows * len(channels) or (rows != int(header[1]) and len(first_row) != len(channels)):
        raise ValueError(f"it has {len(numbers)} numbers for {header[1]} frames of {len(channels)} channels")
    check_size(rows, len(names))
    values = np.array(numbers, float).reshape(rows, len(channels))
    if not (0 <= frame_time < 1000 and (abs(values) < 1e9).all() and (abs(offsets) < 1e9).all()):
        raise ValueError("it has an impossible frame time, offset or value")

    unturned = np.tile(np.eye(3), (1, len(names), 1, 1))
    rest = in_world(parents, unturned.copy(), offsets[None].copy())[1][0]
    local = _rotations(channels, values, len(names)), _offsets(channels, values, offsets)
    return Motion(names, parents, *in_world(parents, *local), unturned[0], rest, max(frame_time or 1 / 30, 1e-4))


def _hierarchy(words: Iterator[str]) -> tuple[list[str], list[int], Floats, list[_Channel]]:
    names: list[str] = []
    parents, offsets, open_joints = [], [], [-1]
    channels: list[_Channel] = []
    for word in map(str.upper, words):
        if word in ("ROOT", "JOINT", "END"):
            parents.append(open_joints[-1])
            open_joints.append(len(names))
            names.append(" ".join(iter(words.__next__, "{")))
            offsets.append([0.0] * 3)
        elif word in ("}", "OFFSET", "CHANNELS") and len(open_joints) == 1:
            raise ValueError(f"it has {word} outside any joint")
        elif word == "}":
            open_joints.pop()
        elif word == "OFFSET":
            offsets[open_joints[-1]] = [float(next(words)) for _ in range(3)]
        elif word == "CHANNELS":
            for _ in range(int(next(words))):
                if not (found := _CHANNEL.fullmatch((name := next(words)).upper())):
                    raise ValueError(f"it has an unknown channel, {name!r}")
                channels.append((open_joints[-1], "XYZ".index(found[1]), found[2]))
    return names, parents, np.array(offsets), channels


def _rotations(channels: list[_Channel], values: Floats, joints: int) -> Floats:
    columns, angles = np.tile(np.eye(3)[..., None], (joints, 1, 1, len(values))), np.radians(values.T, order="C")
    for (joint, axis, kind), cos, sin in zip(channels, np.cos(angles), np.sin(angles), strict=True):
        if kind == "ROTATION" and (cos != 1).any():
            first, second = columns[joint, (axis + 1) % 3], columns[joint, (axis + 2) % 3]
            first[:], second[:] = cos * first + sin * second, cos * second - sin * first
    return columns.transpose(3, 0, 2, 1).copy()


def _offsets(channels: list[_Channel], values: Floats, rest: Floats) -> Floats:
    """In most files a position takes the place of the joint's offset. In some it is added, and is then near zero."""
    offsets = np.tile(rest, (len(values), 1, 1))
    for (joint, axis, kind), column in zip(channels, values.T, strict=True):
        if kind == "POSITION":
            offsets[:, joint, axis] = column
    usual, lengths = offsets.mean(axis=0)[1:], np.linalg.norm(rest[1:], axis=1)
    moved = np.isin(np.arange(1, len(rest)), [joint for joint, _, kind in channels if kind == "POSITION"])
    collapsed = (np.linalg.norm(usual, axis=1) < 0.5 * lengths)[moved & (lengths > 0)]
    if 2 * collapsed.sum() > len(collapsed):
        for joint, axis, kind in channels:
            offsets[:, joint, axis] += rest[joint, axis] * (kind == "POSITION" and joint > 0)
    return offsets
