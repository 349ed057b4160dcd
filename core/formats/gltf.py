"""Binary glTF: a mesh for each part, skinned to one skeleton, in metres with Y up."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from ..avatar.document import Avatar
from ..avatar.surface import PoseName, Surface
from ..base.arrays import Floats
from ..base.files import write_bytes
from ..body.expressions import Morph, Steps
from ..render.camera import Camera
from .character import CLIPPING, Character
from .gltf_buffer import INDICES, VERTEX_DATA, Buffer, as_indices
from .materials import CUTOFF, SPECULAR, Maps
from .meshes import Mesh, tangents
from .photo import encode_map
from .rigs import Keyframes, Rig

Json = dict[str, Any]
_LINEAR, _TRILINEAR, _CLAMP = 9729, 9987, 33071
_ALPHA: dict[str, Json] = {"Hair": {"alphaMode": "MASK", "alphaCutoff": CUTOFF}, "Glasses": {"alphaMode": "BLEND"}}
_SPECULAR_EXTENSION = "KHR_materials_specular"


def write_glb(
    avatar: Avatar, path: Path, pose: PoseName = "rest", rig: str = "full", triangles: int | None = None
) -> None:
    character, buffer = Character(avatar, avatar.figure, pose, rig, triangles), Buffer()
    document = skinned_scene(character, character.rig, character.measures | character.expressions, buffer)
    if keyframes := character.keyframes:
        document["animations"] = [_animation(keyframes, character.rig, buffer)]
    if character.camera:
        node, lens = _camera(character.camera, character.surface.joints)
        document["scenes"][0]["nodes"].append(len(document["nodes"]))
        document |= {"nodes": [*document["nodes"], node], "cameras": [lens]}
    write_bytes(path, buffer.glb(document))


def skinned_scene(character: Character, rig: Rig, morphs: dict[str, Morph], buffer: Buffer) -> Json:
    """The nodes are the rig's bones, then the meshes."""
    nodes: list[Json] = []
    for name, parent, translation, rotation in zip(
        rig.names, rig.parents, rig.translations, rig.rotations, strict=True
    ):
        if parent >= 0:
            nodes[parent].setdefault("children", []).append(len(nodes))
        nodes.append({"name": name, "translation": translation.tolist(), "rotation": rotation.tolist()})
    skin = {
        "name": "Armature",
        "joints": list(range(len(nodes))),
        "inverseBindMatrices": buffer.accessor(_affine_inverses(rig.bind_matrices).reshape(-1, 16)),
    }
    meshes, maps = character.meshes, character.maps
    materials = list(dict.fromkeys(_material_name(maps, mesh.name) for mesh in meshes))
    return {
        "asset": {"version": "2.0", "generator": "Manikin"},
        "extensionsUsed": [_SPECULAR_EXTENSION],
        "scene": 0,
        "scenes": [{"nodes": [0, *range(len(nodes), len(nodes) + len(meshes))]}],
        "nodes": nodes + [{"name": mesh.name, "mesh": number, "skin": 0} for number, mesh in enumerate(meshes)],
        "meshes": [
            _mesh(mesh, character.surface, rig, morphs, materials.index(_material_name(maps, mesh.name)), buffer)
            for mesh in meshes
        ],
        "skins": [skin],
        "materials": [_material(maps, name) for name in materials],
        "textures": [{"source": number, "sampler": 0} for number in range(len(maps.pictures))],
        "samplers": [{"magFilter": _LINEAR, "minFilter": _TRILINEAR, "wrapS": _CLAMP, "wrapT": _CLAMP}],
        "images": [
            {"name": name, "mimeType": "image/png", "bufferView": buffer.view(encode_map(picture))}
            for name, picture in maps.pictures.items()
        ],
    }


def _affine_inverses(matrices: Floats) -> Floats:
    inverses = np.linalg.inv(matrices)
    inverses[..., 3] = (0, 0, 0, 1)  # exactly, as glTF demands
    return inverses


def _mesh(mesh: Mesh, surface: Surface, rig: Rig, morphs: dict[str, Morph], material: int, buffer: Buffer) -> Json:
    vertices, normals = (values.take(mesh.source, axis=0) for values in (surface.vertices, surface.normals))
    bones, weights = rig.skin_bones.take(mesh.source, axis=0), rig.skin_weights.take(mesh.source, axis=0)
    attributes = {
        "POSITION": vertices,
        "NORMAL": normals,
        "TANGENT": tangents(vertices, normals, mesh.uv, mesh.faces),
        "TEXCOORD_0": mesh.uv,
        "JOINTS_0": (bones * (weights > 0)).astype(np.uint8),
        "WEIGHTS_0": weights,
    }
    primitive: Json = {
        "attributes": {
            name: buffer.accessor(values, name == "POSITION", target=VERTEX_DATA) for name, values in attributes.items()
        },
        "indices": buffer.accessor(as_indices(mesh.faces, len(vertices)).reshape(-1, 1), target=INDICES),
        "material": material,
    }
    if not (own := mesh.morphs(morphs, mesh.source, len(surface.vertices))):
        return {"name": mesh.name, "primitives": [primitive]}
    unturned = Steps.of(np.zeros((0, 3))) if any(morph.normals for morph in own.values()) else None
    primitive["targets"] = [
        {"POSITION": buffer.sparse(morph.positions, len(vertices), bounded=True)}
        | ({"NORMAL": buffer.sparse(morph.normals or unturned, len(vertices))} if unturned else {})
        for morph in own.values()
    ]
    return {"name": mesh.name, "primitives": [primitive], "weights": [0] * len(own), "extras": {"targetNames": [*own]}}


def _material_name(maps: Maps, part: str) -> str:
    return "Glasses" if maps.is_blended(part) else "Hair" if maps.cuts_out(part) else "Avatar"


def _material(maps: Maps, name: str) -> Json:
    texture = {picture: {"index": number} for number, picture in enumerate(maps.pictures)}
    shading = {"baseColorTexture": texture["texture"], "metallicRoughnessTexture": texture["roughness"]}
    return {
        "name": name,
        "pbrMetallicRoughness": shading | {"metallicFactor": 0},
        "doubleSided": True,
        "extensions": {_SPECULAR_EXTENSION: {"specularFactor": SPECULAR}},
        **({"normalTexture": texture["normal"]} if "normal" in texture else {}),
        **_ALPHA.get(name, {}),
    }


def _animation(keyframes: Keyframes, rig: Rig, buffer: Buffer) -> Json:
    turns = keyframes.rotations
    away = np.minimum(*(abs(turns - sign * rig.rotations).max(axis=2) for sign in (1, -1))).max(axis=0)
    tracks = [(0, "translation", keyframes.travel)]
    tracks += [(bone, "rotation", turns[:, bone]) for bone in np.flatnonzero(away > 1e-5).tolist()]
    times = buffer.accessor(np.arange(len(turns))[:, None] * keyframes.frame_time, bounded=True)
    return {
        "name": keyframes.name,
        "samplers": [{"input": times, "output": buffer.accessor(values)} for _, _, values in tracks],
        "channels": [
            {"sampler": n, "target": {"node": bone, "path": kind}} for n, (bone, kind, _) in enumerate(tracks)
        ],
    }


def _camera(camera: Camera, points: Floats) -> tuple[Json, Json]:
    """Its node and its lens. glTF cannot shift a lens, so this is the centred camera that best fits `points`."""
    wanted, middle = camera.project(points)[:, :2], np.divide(camera.size, 2)

    def centred(change: Floats) -> Camera:
        turn = Rotation.from_rotvec(change[:3]).as_matrix()
        focal = camera.focal * np.exp(change[6])
        return Camera(turn @ camera.rotation, turn @ camera.translation + change[3:6], focal, middle, camera.size)

    def missed(change: Floats) -> Floats:
        trial = centred(change)
        view = trial.to_view(points)  # `project` is in single precision, too coarse for slopes
        return np.append(middle + trial.focal * view[:, :2] / view[:, 2:] * (-1, 1) - wanted, 10 * change[3:])

    from scipy.optimize import least_squares  # slow to import, and only the photo's pose has a camera

    found = centred(least_squares(missed, np.zeros(7)).x)
    rotation = Rotation.from_matrix(found.rotation.T).as_quat().tolist()
    lens = {"yfov": 2 * np.arctan(middle[1] / found.focal), "aspectRatio": middle[0] / middle[1]}
    return (
        {"name": "Camera", "camera": 0, "translation": found.position.tolist(), "rotation": rotation},
        {"name": "Camera", "type": "perspective", "perspective": lens | {"znear": CLIPPING[0], "zfar": CLIPPING[1]}},
    )
