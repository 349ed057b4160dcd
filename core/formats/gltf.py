"""Binary glTF: the textured surface, skinned to its skeleton, in metres with Y up."""

import json
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..avatar.document import Avatar
from ..avatar.figure import Figure
from ..avatar.surface import PoseName, Surface, surface_of
from ..base.arrays import Array
from ..base.files import write_bytes
from ..body.clip import Clip
from ..body.measurements import SLIDERS
from ..body.skeleton import bone_transforms
from ..editing.posing import at_frame
from .photo import encode_png
from .rigs import Rig

MORPH_STEP = 0.1  # a morph at weight 1 adds this share to its measure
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
        columns = np.ascontiguousarray(values.T)  # ten times faster to search
        self.accessors.append(
            {
                "bufferView": self.view(values.tobytes(), **target),
                "componentType": _COMPONENT_TYPES[values.dtype.name],
                "type": _TYPES[values.shape[1]],
                "count": len(values),
                "min": columns.min(axis=1).tolist(),
                "max": columns.max(axis=1).tolist(),
            }
        )
        return len(self.accessors) - 1


def write_glb(avatar: Avatar, path: Path, pose: PoseName = "rest", rig: str = "full") -> None:
    _write_glb(avatar, path, pose, rig)


def _write_glb(avatar: Avatar, path: Path, pose: PoseName, rig_name: str) -> None:
    """The pose and the sliders are baked in: they are the bind pose, and every node's rotation is zero."""
    surface, buffer = surface_of(avatar.figure, pose), _Buffer()
    rig, (original, uv, faces) = Rig.of(rig_name, surface), surface.split_at_seams
    per_vertex = {
        "POSITION": surface.vertices,
        "NORMAL": np.where(surface.normals.any(axis=1, keepdims=True), surface.normals, (0, 1, 0)),
        "JOINTS_0": rig.skin_bones,
        "WEIGHTS_0": rig.skin_weights,
    }
    attributes = {name: values[original] for name, values in per_vertex.items()} | {"TEXCOORD_0": uv}
    morphs = (_morphed(avatar.figure, place, pose) - surface.vertices for place in range(len(SLIDERS)))
    primitive = {
        "attributes": {name: buffer.accessor(values, target=_VERTEX_DATA) for name, values in attributes.items()},
        "indices": buffer.accessor(faces.reshape(-1, 1), target=_INDICES),
        "targets": [{"POSITION": buffer.accessor(steps[original], target=_VERTEX_DATA)} for steps in morphs],
        "material": 0,
    }
    mesh = {
        "name": "Avatar",
        "primitives": [primitive],
        "weights": [0] * len(SLIDERS),
        "extras": {"targetNames": SLIDERS},
    }

    joints = surface.joints[rig.bones]
    nodes: list[dict[str, Any]] = []
    for bone, (name, parent) in enumerate(zip(rig.names, rig.parents, strict=True)):
        nodes.append({"name": name, "translation": (joints[bone] - (joints[parent] if parent >= 0 else 0)).tolist()})
        if parent >= 0:
            nodes[parent].setdefault("children", []).append(bone)
    inverse_binds = np.tile(np.eye(4), (len(nodes), 1, 1))
    inverse_binds[:, 3, :3] = -joints  # glTF's matrices are column-major
    skin = {
        "name": "Armature",
        "joints": list(range(len(nodes))),
        "inverseBindMatrices": buffer.accessor(inverse_binds.reshape(-1, 16)),
    }
    material = {"baseColorTexture": {"index": 0}, "metallicFactor": 0, "roughnessFactor": 0.9}
    document = {
        "asset": {"version": "2.0", "generator": "Manikin"},
        "scene": 0,
        "scenes": [{"nodes": [0, len(nodes)]}],
        "nodes": [*nodes, {"name": "Avatar", "mesh": 0, "skin": 0}],
        "meshes": [mesh],
        "skins": [skin],
        **(
            {"animations": [_animation(avatar.figure, clip, surface, rig, buffer)]}
            if (clip := avatar.edits.clip)
            else {}
        ),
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
    write_bytes(path, struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks)


def _morphed(figure: Figure, place: int, pose: PoseName) -> Array:
    amounts = figure.amounts.copy()
    amounts[place] += MORPH_STEP * (1 + amounts[place])
    return surface_of(replace(figure, amounts=amounts), pose).vertices


def _animation(figure: Figure, clip: Clip, bind: Surface, rig: Rig, buffer: _Buffer) -> dict[str, Any]:
    joints, bound = figure.rest[1], bind.transforms[rig.bones, :, :3]
    frames = [at_frame(figure, clip, number) for number in range(len(clip.world))]
    world = np.array([bone_transforms(joints, frame.pose)[rig.bones, :, :3] for frame in frames]) @ bound.mT
    local = np.concatenate([world[:, :1], world[:, rig.parents[1:]].mT @ world[:, 1:]], axis=1)
    turns = Rotation.from_matrix(local.reshape(-1, 3, 3)).as_quat().reshape(len(frames), -1, 4)
    # A quaternion and its negative are one rotation, but interpolating between them goes the long way round.
    turns[1:] *= np.cumprod(np.where((turns[1:] * turns[:-1]).sum(axis=2, keepdims=True) < 0, -1, 1), axis=0)
    tracks = [(0, "translation", np.array([joints[0] + frame.position for frame in frames]))]
    tracks += [(bone, "rotation", turns[:, bone]) for bone in range(len(bound)) if abs(turns[:, bone, :3]).max() > 1e-5]
    times = buffer.accessor(np.arange(len(frames))[:, None] * clip.frame_time)
    return {
        "name": clip.name,
        "samplers": [{"input": times, "output": buffer.accessor(values)} for _, _, values in tracks],
        "channels": [
            {"sampler": n, "target": {"node": bone, "path": kind}} for n, (bone, kind, _) in enumerate(tracks)
        ],
    }
