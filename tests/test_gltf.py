import dataclasses
import json
import struct

import numpy as np
import pytest
import trimesh

from manikin import core
from manikin.core.body import skeleton
from manikin.core.body.skirt import plain_skirt


def test_another_library_reads_an_upright_textured_mesh(avatar, tmp_path):
    skirted = dataclasses.replace(avatar, figure=dataclasses.replace(avatar.figure, skirt=plain_skirt(0.5)))
    core.export_glb(skirted, tmp_path / "a.glb")
    (mesh,) = trimesh.load(tmp_path / "a.glb").geometry.values()
    assert len(mesh.faces) == len(core.surface_of(skirted.figure).faces)
    assert mesh.bounds[0, 1] == pytest.approx(0, abs=1e-4) and 1.5 < mesh.bounds[1, 1] < 2.05
    assert np.array_equal(np.asarray(mesh.visual.material.baseColorTexture), avatar.texture)


def test_the_skin_poses_the_mesh_as_manikin_does(avatar, tmp_path):
    core.export_glb(avatar, tmp_path / "a.glb")
    content = (tmp_path / "a.glb").read_bytes()
    (length,) = struct.unpack_from("<I", content, 12)
    document = json.loads(content[20 : 20 + length])

    def read(number):
        accessor = document["accessors"][number]
        view = document["bufferViews"][accessor["bufferView"]]
        raw = content[28 + length + view["byteOffset"] :][: view["byteLength"]]
        return np.frombuffer(raw, {5121: "u1", 5126: "f4"}[accessor["componentType"]]).reshape(accessor["count"], -1)

    world = np.tile(np.eye(4), (len(avatar.figure.pose), 1, 1))
    for bone, rotation in enumerate(skeleton.matrices(avatar.figure.pose)):
        node = document["nodes"][bone]
        world[bone] @= np.block([[rotation, np.reshape(node["translation"], (3, 1))], [np.eye(4)[3]]])
        world[node.get("children", [])] = world[bone]
    bones = world @ read(document["skins"][0]["inverseBindMatrices"]).reshape(-1, 4, 4).mT
    values = {name: read(number) for name, number in document["meshes"][0]["primitives"][0]["attributes"].items()}
    posed = skeleton.skin(values["POSITION"], values["JOINTS_0"], values["WEIGHTS_0"], bones[:, :3])

    surface = core.surface_of(avatar.figure)
    errors = posed - surface.vertices[surface.split_at_seams[0]]
    assert np.quantile(np.linalg.norm(errors - np.median(errors, axis=0), axis=1), 0.99) < 0.003
