"""One performance, written to BVH and glTF in the ways that other programs rig it."""

import base64
import json
import struct
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

FRAMES, FRAME_TIME, LEG_CM = 24, 1 / 30, 84
_TRUNK = [
    ("Hips", None, (0, 97, 0)),
    ("Spine", "Hips", (0, 10, 0)),
    ("Spine1", "Spine", (0, 12, 0)),
    ("Spine2", "Spine1", (0, 13, 0)),
    ("Neck", "Spine2", (0, 15, 0)),
    ("Head", "Neck", (0, 10, 0)),
    ("HeadEnd", "Head", (0, 18, 0)),
]
_SIDE = [
    ("UpLeg", "Hips", (9, -5, 0)),
    ("Leg", "UpLeg", (0, -42, 0)),
    ("Foot", "Leg", (0, -42, 0)),
    ("Toe", "Foot", (0, -6, 13)),
    ("Shoulder", "Spine2", (5, 10, 0)),
    ("Arm", "Shoulder", (12, 0, 0)),
    ("ForeArm", "Arm", (28, 0, 0)),
    ("Hand", "ForeArm", (25, 0, 0)),
]
for finger, start in {
    "Pinky": (8, 0, -4),
    "Thumb": (3, -1, 3),
    "Ring": (9, 0, -2),
    "Index": (9, 0, 2),
    "Middle": (9, 0, 0),
}.items():
    step = (2.5, 0, 2) if finger == "Thumb" else (3, 0, 0)
    _SIDE += [(f"{finger}1", "Hand", start), *((f"{finger}{n + 1}", f"{finger}{n}", step) for n in (1, 2, 3))]


@dataclass(frozen=True)
class Rig:
    """World rotations and positions. Row 0 is the rest pose, and the frames follow."""

    names: list
    parents: list
    rotations: np.ndarray
    positions: np.ndarray

    def local(self):
        rotations, offsets = self.rotations.copy(), self.positions.copy()
        for joint, parent in enumerate(self.parents):
            if parent >= 0:
                back = self.rotations[:, parent].mT
                rotations[:, joint] = back @ self.rotations[:, joint]
                offsets[:, joint] = np.einsum("fij,fj->fi", back, self.positions[:, joint] - self.positions[:, parent])
        return rotations, offsets

    def children(self, joint):
        return [child for child, parent in enumerate(self.parents) if parent == joint]

    def direction(self, start, end):
        line = self.positions[1:, self.names.index(end)] - self.positions[1:, self.names.index(start)]
        return line / np.linalg.norm(line, axis=1, keepdims=True)


def performance(height=0, **turns):
    """On a T-posed skeleton: advancing 60 cm on the right leg, with a knee lifted, a head turned and a finger bent."""
    joints = list(_TRUNK)
    for side, sign in (("Left", 1), ("Right", -1)):
        for name, parent, (x, y, z) in _SIDE:
            joints.append((side + name, parent if parent in ("Hips", "Spine2") else side + parent, (sign * x, y, z)))
    names = [name for name, _, _ in joints]
    parents = [names.index(parent) if parent else -1 for _, parent, _ in joints]
    time = np.linspace(0, 1, FRAMES)[:, None]
    angles = {
        "Spine1": time * (10, 0, 0),
        "Head": (time - 0.5) * (0, 60, 0),
        "LeftUpLeg": time * (-60, 0, 0),
        "LeftLeg": time * (70, 0, 0),
        "LeftArm": (0, 0, -70),
        "LeftForeArm": time * (0, -60, 0) - (0, 20, 0),
        "LeftIndex1": time * (0, 0, -60),
        "LeftIndex2": time * (0, 0, -70),
        "RightArm": (0, 0, 75),
        "RightForeArm": (0, 20, 0),
        **turns,
    }
    rotations = np.tile(np.eye(3), (FRAMES + 1, len(names), 1, 1))
    positions = np.tile([offset for _, _, offset in joints], (FRAMES + 1, 1, 1)).astype(float)
    positions[1:, 0, 1] += height
    positions[1:, 0, 2] += 60 * time[:, 0]
    for joint, parent in enumerate(parents):
        rotations[1:, joint] = Rotation.from_rotvec(angles.get(names[joint], (0, 0, 0)), degrees=True).as_matrix()
        if parent >= 0:
            positions[:, joint] = positions[:, parent] + np.einsum(
                "fij,fj->fi", rotations[:, parent], positions[:, joint]
            )
            rotations[:, joint] = rotations[:, parent] @ rotations[:, joint]
    return Rig(names, parents, rotations, positions)


def nameless(rig):
    return replace(rig, names=[f"joint{number}" for number in range(len(rig.names))])


def in_axes(rig, degrees, scale=1.0, rest_too=True):
    turn, first = Rotation.from_rotvec(degrees, degrees=True).as_matrix(), 0 if rest_too else 1
    rotations, positions = rig.rotations.copy(), rig.positions * scale
    rotations[first:], positions[first:] = turn @ rotations[first:], positions[first:] @ turn.T
    return replace(rig, rotations=rotations @ turn.T if rest_too else rotations, positions=positions)


def bones_along_x(rig):
    """Each joint's X axis points at its first child. In a BVH, whose rest has no rotations, that is no pose."""
    rotations = rig.rotations.copy()
    for joint in range(len(rig.names)):
        if children := rig.children(joint):
            line = rig.positions[0, children[0]] - rig.positions[0, joint]
            rotations[:, joint] @= Rotation.align_vectors([line], [(1, 0, 0)])[0].as_matrix()
    return replace(rig, rotations=rotations)


def with_joint(rig, name, parent, child, share):
    """A joint on the way from `parent` to `child`, which turns with the parent. Without one, a root at the origin."""
    child = rig.names.index(child)
    if parent is None:
        rotation, position = np.eye(3), np.zeros(3)
    else:
        start = rig.positions[:, rig.names.index(parent)]
        rotation, position = (
            rig.rotations[:, rig.names.index(parent)],
            start + share * (rig.positions[:, child] - start),
        )
    parents = [each + (each >= child) for each in rig.parents]
    parents[child : child + 1] = [rig.parents[child], child]
    names = [*rig.names[:child], name, *rig.names[child:]]
    return Rig(
        names, parents, np.insert(rig.rotations, child, rotation, 1), np.insert(rig.positions, child, position, 1)
    )


def with_twist_bones(rig):
    for side in ("Left", "Right"):
        for parent, child in (("Arm", "ForeArm"), ("ForeArm", "Hand"), ("UpLeg", "Leg")):
            rig = with_joint(rig, f"{side}{parent}Twist", side + parent, side + child, 0.5)
    return rig


def without(rig, *words):
    """Less the joints with one of these words in their names, and all below them."""
    kept = []
    for joint, name in enumerate(rig.names):
        if not any(word in name for word in words) and rig.parents[joint] in (-1, *kept):
            kept.append(joint)
    parents = [kept.index(rig.parents[joint]) if joint else -1 for joint in kept]
    return Rig([rig.names[joint] for joint in kept], parents, rig.rotations[:, kept], rig.positions[:, kept])


def positions_only(rig):
    return replace(rig, rotations=np.broadcast_to(np.eye(3), rig.rotations.shape).copy())


def write_bvh(rig, path, positions="root", order="ZXY"):
    """`positions` are for the root only, or for each joint "in place" of its offset or "added" to it."""
    (rotations, offsets), columns = rig.local(), []

    def block(joint):
        channels = [f"{axis}rotation" for axis in order]
        if joint == 0 or positions != "root":
            channels = ["Xposition", "Yposition", "Zposition", *channels]
            columns.append(offsets[1:, joint] - offsets[0, joint] * (positions == "added" and joint > 0))
        columns.append(Rotation.from_matrix(rotations[1:, joint]).as_euler(order, True, suppress_warnings=True))
        inner = "".join(map(block, rig.children(joint))) or "End Site\n{\nOFFSET 0 0 0\n}\n"
        head = f"{'JOINT' if joint else 'ROOT'} {rig.names[joint]}\n{{\nOFFSET {_row(offsets[0, joint])}"
        return f"{head}CHANNELS {len(channels)} {' '.join(channels)}\n{inner}}}\n"

    text = f"HIERARCHY\n{block(0)}MOTION\nFrames: {len(offsets) - 1}\nFrame Time: {FRAME_TIME:.6f}\n"
    path.write_text(text + "".join(map(_row, np.hstack(columns))))
    return path


def _row(numbers):
    return " ".join(f"{number:.5f}" for number in numbers) + "\n"


def gltf_of(takes, interpolation="LINEAR", every=1):
    """The document and its bytes, for rigs by their animations' names. Centimetres are scaled, as Mixamo's are."""
    rig, data = next(iter(takes.values())), bytearray()
    document = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": [], "animations": []}

    def accessor(rows):
        kind, number = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}[rows.shape[1]], len(document["accessors"])
        document["bufferViews"].append({"buffer": 0, "byteOffset": len(data), "byteLength": 4 * rows.size})
        document["accessors"].append({"bufferView": number, "componentType": 5126, "count": len(rows), "type": kind})
        data.extend(rows.astype("<f4").tobytes())
        return number

    for name, take in takes.items():
        rotations, offsets = take.local()
        quaternions = Rotation.from_matrix(rotations).as_quat()
        quaternions[1:] *= np.cumprod(np.sign((quaternions[1:] * quaternions[:-1]).sum(2, keepdims=True) + 1e-9), 0)
        keys = np.unique([*range(0, len(offsets) - 1, every), len(offsets) - 2])
        tracks = [(0, "translation", offsets[1:, 0])]
        tracks += [(joint, "rotation", quaternions[1:, joint]) for joint in range(len(rig.names))]
        times, samplers = accessor(keys[:, None] * FRAME_TIME), []
        for _, _, rows in tracks:
            slopes = np.gradient(rows, FRAME_TIME, axis=0)
            rows = np.stack([slopes, rows, slopes], 1) if interpolation == "CUBICSPLINE" else rows
            output = accessor(rows[keys].reshape(-1, rows.shape[-1]))
            samplers.append({"input": times, "output": output, "interpolation": interpolation})
        channels = [{"sampler": n, "target": {"node": node, "path": path}} for n, (node, path, _) in enumerate(tracks)]
        document["animations"].append({"name": name, "samplers": samplers, "channels": channels})
    document["nodes"] = [
        {"name": name, "rotation": quaternions[0, joint].tolist(), "translation": offsets[0, joint].tolist()}
        | ({"children": rig.children(joint)} if rig.children(joint) else {})
        for joint, name in enumerate(rig.names)
    ]
    document["nodes"].append({"name": "Armature", "scale": [0.01] * 3, "children": [0]})
    return document | {"buffers": [{"byteLength": len(data)}]}, bytes(data)


def write_gltf(document, data, path):
    if path.suffix == ".gltf":
        uri = "data:application/octet-stream;base64," + base64.b64encode(data).decode()
        path.write_text(json.dumps(document | {"buffers": [{"byteLength": len(data), "uri": uri}]}))
        return path
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    chunks = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(data), b"BIN") + data
    path.write_bytes(struct.pack("<4s2I", b"glTF", 2, 12 + len(chunks)) + chunks)
    return path
