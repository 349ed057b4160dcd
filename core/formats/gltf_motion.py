"""The animation in a glTF file, binary or not."""

import base64
import json
import struct
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from scipy.spatial.transform import Rotation

from ..base.arrays import Floats
from ..base.errors import UnreadableFileError
from ..body.motion import Motion, check_size, in_world
from .takes import MAX_BYTES, Takes, check_bytes, choose_take, motion_from_matrices

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_DEFAULTS = {"translation": (0, 0, 0), "rotation": (0, 0, 0, 1), "scale": (1, 1, 1)}
_FRAME_TIMES = (1 / 120, 1 / 24)  # seconds; keys that are further apart or closer are sampled 30 times a second
_Json = dict[str, Any]
_Reader = Callable[[int, int], Floats]  # an accessor's rows, from its number and their width


def read_gltf_motion(path: Path, take: str | None = None) -> tuple[Motion, Takes]:
    """The motion of the take of this name, or else of the longest."""
    check_bytes(path)
    try:
        with np.errstate(all="ignore"):
            document, binary = _unpacked(path.read_bytes())
            read = _reader(document, binary, path.parent)
            numbered = enumerate(document.get("animations", []), start=1)
            takes = {str(each.get("name") or number): each for number, each in numbered if _tracks(each)}
            lengths = {name: float(np.ptp(_key_times(each, read))) for name, each in takes.items()}
            chosen = choose_take(path, lengths, take)
            return _motion(document, takes[chosen], read), Takes(chosen, tuple(takes))
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError, struct.error) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UnreadableFileError(f"{path}: not a glTF animation that can be read ({cause}).") from error


def _unpacked(content: bytes) -> tuple[_Json, bytes]:
    if not content.startswith(b"glTF"):
        return json.loads(content), b""
    version, _, length = struct.unpack_from("<3I", content, 4)
    if version != 2:
        raise ValueError(f"it is of version {version}, not 2")
    return json.loads(content[20 : 20 + length]), content[28 + length :]


def _reader(document: _Json, binary: bytes, folder: Path) -> _Reader:
    @cache
    def buffer(number: int) -> bytes:
        if (uri := document["buffers"][number].get("uri")) is None:
            return binary
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        path = (folder / unquote(uri)).resolve()
        if not (path.is_relative_to(folder.resolve()) and path.is_file() and path.stat().st_size <= MAX_BYTES):
            raise ValueError(f"its data, {uri}, is not in its folder")
        return path.read_bytes()

    @cache
    def read(number: int, width: int) -> Floats:
        accessor = document["accessors"][number]
        view, kind = document["bufferViews"][accessor["bufferView"]], np.dtype(_COMPONENTS[accessor["componentType"]])
        if view.get("extensions") or "sparse" in accessor:
            raise ValueError("its keys are compressed; export it without compression")
        start, stride = view.get("byteOffset", 0) + accessor.get("byteOffset", 0), view.get("byteStride", 0)
        if start < 0 or stride < 0 or accessor["count"] < 1:
            raise ValueError("an accessor is out of range")
        strides = (max(stride, width * kind.itemsize), kind.itemsize)
        rows = np.ndarray((accessor["count"], width), kind, buffer(view["buffer"]), start, strides).astype(float)
        return np.asarray_chkfinite(rows / np.iinfo(kind).max if accessor.get("normalized") else rows)

    return read


def _tracks(animation: _Json) -> list[tuple[int, str, _Json]]:
    """The node, property and sampler of each channel that moves a node."""
    return [
        (channel["target"]["node"], channel["target"]["path"], animation["samplers"][channel["sampler"]])
        for channel in animation["channels"]
        if channel["target"]["path"] in _DEFAULTS and "node" in channel["target"]
    ]


def _key_times(animation: _Json, read: _Reader) -> Floats:
    return np.unique(np.concatenate([read(sampler["input"], 1) for _, _, sampler in _tracks(animation)]).round(5))


def _motion(document: _Json, animation: _Json, read: _Reader) -> Motion:
    nodes, tracks, keys = document["nodes"], _tracks(animation), _key_times(animation, read)
    order, parents = _hierarchy(nodes)
    step = float(np.median(np.diff(keys))) if len(keys) > 1 else 0
    step = step if 0.99 * _FRAME_TIMES[0] < step < 1.01 * _FRAME_TIMES[1] else 1 / 30
    check_size(float(np.ptp(keys)) / step + 1, len(order))
    times = np.linspace(keys[0], keys[-1], round(np.ptp(keys) / step) + 1)

    # The row after the frames is the rest pose.
    values = {
        kind: np.tile(np.array([nodes[node].get(kind, default) for node in order], float), (len(times) + 1, 1, 1))
        for kind, default in _DEFAULTS.items()
    }
    for node, kind, sampler in tracks:
        values[kind][:-1, order.index(node)] = _sampled(sampler, read, len(_DEFAULTS[kind]), times)
    matrices = Rotation.from_quat(values["rotation"]).as_matrix() * values["scale"][:, :, None]
    offsets = values["translation"]
    for place, node in enumerate(order):
        if "matrix" in nodes[node]:
            fixed = np.array(nodes[node]["matrix"], float).reshape(4, 4).T
            matrices[:, place], offsets[:, place] = fixed[:3, :3], fixed[:3, 3]
    names = [str(nodes[node].get("name", "")) for node in order]
    frame_time = float(times[1] - times[0]) if len(times) > 1 else step
    return motion_from_matrices(names, parents, *in_world(parents, matrices, offsets), frame_time)


def _hierarchy(nodes: list[_Json]) -> tuple[list[int], list[int]]:
    """The nodes with parents first, and the place of each one's parent in that order."""
    children = [child for node in nodes for child in node.get("children", [])]
    if len(set(children)) != len(children) or not set(children) <= set(range(len(nodes))):
        raise ValueError("its nodes do not form a tree")
    order = sorted(set(range(len(nodes))) - set(children))
    parents = [-1] * len(order)
    for place, node in enumerate(order):
        order += nodes[node].get("children", [])
        parents += [place] * (len(order) - len(parents))
    return order, parents


def _sampled(sampler: _Json, read: _Reader, width: int, times: Floats) -> Floats:
    keys, values, manner = read(sampler["input"], 1)[:, 0], read(sampler["output"], width), sampler.get("interpolation")
    times = np.clip(times, keys[0], keys[-1])
    if manner == "CUBICSPLINE":
        arriving, values, leaving = values.reshape(len(keys), 3, width).swapaxes(0, 1)
    before = np.clip(np.searchsorted(keys, times + 1e-5, "right") - 1, 0, len(keys) - 1)
    after = np.minimum(before + 1, len(keys) - 1)
    span = (keys[after] - keys[before])[:, None]
    share, start, end = (times - keys[before])[:, None] / np.maximum(span, 1e-9), values[before], values[after]
    if manner == "STEP":
        return start
    if manner == "CUBICSPLINE":
        bulge = share * (1 - share) * span * ((1 - share) * leaving[before] - share * arriving[after])
        return start + share**2 * (3 - 2 * share) * (end - start) + bulge
    if width == 4:
        first = Rotation.from_quat(start)
        return (first * Rotation.from_rotvec(share * (first.inv() * Rotation.from_quat(end)).as_rotvec())).as_quat()
    return start + share * (end - start)
