"""The binary half of a GLB file: its buffer views and accessors, and the container."""

import json
import struct
from typing import Any

import numpy as np

from ..base.arrays import Array
from ..body.expressions import Steps

VERTEX_DATA, INDICES = 34962, 34963
_COMPONENT_TYPES = {"B": 5121, "H": 5123, "I": 5125, "f": 5126}  # by NumPy's letter
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_DENSE_SHARE = 0.8  # of a mesh's vertices, above which listing those that move saves nothing


class Buffer:
    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self._length = 0
        self._views: list[dict[str, int]] = []
        self._accessors: list[dict[str, Any]] = []

    def view(self, content: bytes, **target: int) -> int:
        self._views.append({"buffer": 0, "byteOffset": self._length, "byteLength": len(content), **target})
        self._pieces += [content, bytes(-len(content) % 4)]
        self._length += len(content) + len(self._pieces[-1])
        return len(self._views) - 1

    def accessor(self, values: Array, bounded: bool = False, **target: int) -> int:
        """`values` is (count, components). Positions and times must be `bounded`."""
        values = values.astype(np.float32, copy=False) if values.dtype.kind == "f" else values
        stored = {"bufferView": self.view(values.tobytes(), **target), **(_bounds(values) if bounded else {})}
        return self._add(values, len(values), stored)

    def sparse(self, steps: Steps, count: int, bounded: bool = False) -> int:
        """A morph target's attribute for a mesh of `count` vertices."""
        if len(steps.vertices) > _DENSE_SHARE * count:
            return self.accessor(steps.dense(count), bounded, target=VERTEX_DATA)
        steps = steps.listed()
        places, values = as_indices(steps.vertices, count), steps.values.astype(np.float32, copy=False)
        sparse = {
            "count": len(places),
            "indices": {
                "bufferView": self.view(places.tobytes()),
                "componentType": _COMPONENT_TYPES[places.dtype.char],
            },
            "values": {"bufferView": self.view(values.tobytes())},
        }
        return self._add(values, count, {"sparse": sparse, **(_bounds(values, initial=0) if bounded else {})})

    def glb(self, document: dict[str, Any]) -> bytes:
        stored = {"accessors": self._accessors, "bufferViews": self._views, "buffers": [{"byteLength": self._length}]}
        text = json.dumps(document | stored, separators=(",", ":")).encode()
        text += b" " * (-len(text) % 4)
        header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + self._length, len(text), b"JSON")
        return b"".join([header, text, struct.pack("<I4s", self._length, b"BIN"), *self._pieces])

    def _add(self, values: Array, count: int, stored: dict[str, Any]) -> int:
        kind = {"componentType": _COMPONENT_TYPES[values.dtype.char], "type": _TYPES[values.shape[1]]}
        self._accessors.append(kind | {"count": count} | stored)
        return len(self._accessors) - 1


def as_indices(numbers: Array, count: int) -> Array:
    return numbers.astype("H" if count < 0xFFFF else "I")


def _bounds(values: Array, **initial: Any) -> dict[str, list[float]]:
    columns = np.ascontiguousarray(values.T)  # ten times faster to search
    return {"min": columns.min(axis=1, **initial).tolist(), "max": columns.max(axis=1, **initial).tolist()}
