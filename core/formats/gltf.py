"""Binary glTF: the textured surface, skinned to its skeleton, in metres with Y up."""

import json
import struct
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..arrays import Array
from ..avatar.document import Avatar
from ..avatar.surface import surface_of
from ..body import skirt
from ..body.model import load_body
from ..body.skeleton import strongest_bones
from .files import write_bytes
from .photo import encode_png

_COMPONENT_TYPES = {"uint8": 5121, "uint32": 5125, "float32": 5126}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_VERTEX_DATA, _INDICES = 34962, 34963
_LINEAR, _CLAMP = 9729, 33071


class _Buffer:
    def __init__(self) -> None:
        self.content = bytearray()
        self.views: list[dict[str, int]] = []
        self.accessors: list[dict[str, Any]] = []

    def view(self, content: bytes, **target: int) -> int:
        self.views.append({"buffer": 0, "byteOffset": len(self.content), "byteLength": len(content), **target})
        self.content += content + bytes(-len(content) % 4)
        return len(self.views) - 1

    def accessor(self, values: Array, **target: int) -> int:
        """`values` is (count, components)."""
        values = values.astype(np.float32) if values.dtype.kind == "f" else values
        self.accessors.append(
            {
                "bufferView": self.view(values.tobytes(), **target),
                "componentType": _COMPONENT_TYPES[values.dtype.name],
                "type": _TYPES[values.shape[1]],
                "count": len(values),
                "min": values.min(axis=0).tolist(),
                "max": values.max(axis=0).tolist(),
            }
        )
        return len(self.accessors) - 1


def export_glb(avatar: Avatar, path: str | PathLike[str]) -> None:
    """Write the avatar in the rest pose."""
    body, surface, buffer = load_body(), surface_of(avatar.figure, "rest"), _Buffer()
    weights = body.skin_matrix.toarray()
    if avatar.figure.skirt:
        weights = np.vstack([weights, skirt.skin_weights(avatar.figure.skirt.vertices(body.mean_vertices, np.eye(3)))])
    bones, weights = strongest_bones(weights)
    original, uv, faces = surface.split_at_seams
    per_vertex = {
        "POSITION": surface.vertices,
        "NORMAL": surface.normals,
        "JOINTS_0": bones * (weights > 0),
        "WEIGHTS_0": weights,
    }
    attributes = {name: values[original] for name, values in per_vertex.items()} | {"TEXCOORD_0": uv}
    primitive = {
        "attributes": {name: buffer.accessor(values, target=_VERTEX_DATA) for name, values in attributes.items()},
        "indices": buffer.accessor(faces.reshape(-1, 1), target=_INDICES),
        "material": 0,
    }

    nodes: list[dict[str, Any]] = []
    for bone, (name, parent) in enumerate(zip(body.bone_names, body.parents, strict=True)):
        offset = surface.joints[bone] - (surface.joints[parent] if parent >= 0 else 0)
        nodes.append({"name": str(name), "translation": offset.tolist()})
        if parent >= 0:
            nodes[parent].setdefault("children", []).append(bone)
    inverse_binds = np.tile(np.eye(4), (len(nodes), 1, 1))
    inverse_binds[:, 3, :3] = -surface.joints  # glTF's matrices are column-major
    material = {"baseColorTexture": {"index": 0}, "metallicFactor": 0, "roughnessFactor": 0.9}
    document = {
        "asset": {"version": "2.0", "generator": "Manikin"},
        "scene": 0,
        "scenes": [{"nodes": [0, len(nodes)]}],
        "nodes": [*nodes, {"name": "Avatar", "mesh": 0, "skin": 0}],
        "meshes": [{"name": "Avatar", "primitives": [primitive]}],
        "skins": [
            {"joints": list(range(len(nodes))), "inverseBindMatrices": buffer.accessor(inverse_binds.reshape(-1, 16))}
        ],
        "materials": [{"name": "Avatar", "pbrMetallicRoughness": material, "doubleSided": True}],
        "textures": [{"source": 0, "sampler": 0}],
        "samplers": [{"magFilter": _LINEAR, "wrapS": _CLAMP, "wrapT": _CLAMP}],
        "images": [{"mimeType": "image/png", "bufferView": buffer.view(encode_png(avatar.texture))}],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.content)}],
    }
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = (
        struct.pack("<I4s", len(text), b"JSON")
        + text
        + struct.pack("<I4s", len(buffer.content), b"BIN")
        + buffer.content
    )
    write_bytes(Path(path), struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)
