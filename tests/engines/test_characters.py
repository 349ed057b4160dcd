import dataclasses
import json
import struct
from pathlib import Path

import numpy as np
import pytest
import trimesh
from consumers import farthest, needs_validator, validate
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from trimesh.visual.color import uv_to_color

from manikin import core
from manikin.cli.main import main
from manikin.core.body.measurements import SLIDERS
from manikin.core.editing.posing import at_frame
from manikin.core.formats.character import Character
from manikin.core.formats.meshes import polygons, tangents
from manikin.core.formats.obj import read_obj
from manikin.core.outfit.skirt import plain_skirt
from manikin.core.render.raster import Raster, interpolate


def document_of(path):
    content = path.read_bytes()
    return json.loads(content[20 : 20 + struct.unpack_from("<I", content, 12)[0]])


@pytest.mark.parametrize("suffix", ["glb", "obj"])
@pytest.mark.parametrize("pose", ["rest", "t", "photo"])
def test_another_library_reads_each_textured_part(skirted, parts, tmp_path, suffix, pose):
    core.export(skirted, tmp_path / f"my avatar.{suffix}", pose=pose)
    scene = trimesh.load_scene(tmp_path / f"my avatar.{suffix}", split_objects=True, group_material=False)
    surface = core.surface_of(skirted.figure, pose)
    assert set(scene.geometry) == set(parts)
    for name, faces in parts.items():
        mesh, material = scene.geometry[name], scene.geometry[name].visual.material
        theirs = np.dstack([mesh.triangles, mesh.visual.uv[mesh.faces] * (1, -1) + (0, 1)])
        ours = np.dstack([surface.vertices[surface.faces[faces]], surface.uv[faces]])
        assert len(theirs) == len(ours) and KDTree(theirs.mean(axis=1)).query(ours.mean(axis=1))[0].max() < 1e-4
        assert mesh.volume == pytest.approx(trimesh.Trimesh(surface.vertices, surface.faces[faces]).volume, rel=1e-3)
        picture = material.baseColorTexture if suffix == "glb" else material.image
        assert np.array_equal(picture.convert("RGB"), skirted.texture)
    assert abs(scene.bounds[0, 1]) < 0.02 and (scene.extents[0] > 1.5) == (pose == "t")


@needs_validator
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.glb", {}),
        ("a.glb", {"pose": "t", "rig": "mixamo", "triangles": 8000}),
        ("a.glb", {"pose": "photo"}),
        ("a.vrm", {"pose": "t"}),
    ],
)
def test_khronos_finds_no_fault(skirted, walk, tmp_path, name, options):
    core.export(core.load_clip(skirted, walk), tmp_path / name, **options)
    report = validate(tmp_path / name)
    issues, info = report["issues"], report["info"]
    assert issues["numErrors"] == issues["numWarnings"] == 0, issues["messages"][:3]
    assert info["hasMorphTargets"] and info["hasSkins"] and info["animationCount"] == (name == "a.glb")
    assert info["totalTriangleCount"] <= options.get("triangles", np.inf)
    assert ("cameras" in document_of(tmp_path / name)) == (options.get("pose") == "photo")


@needs_validator
@pytest.mark.parametrize("suffix", ["glb", "vrm"])
def test_khronos_takes_an_earlier_project_with_a_skirt(tmp_path, suffix):
    estimate = core.load_project(Path(__file__).parents[1] / "data" / "version-2.manikin").estimate
    figure = dataclasses.replace(estimate.figure, skirt=plain_skirt(0.7))
    core.export(core.Avatar(dataclasses.replace(estimate, figure=figure)), tmp_path / f"a.{suffix}")
    assert [mesh["name"] for mesh in document_of(tmp_path / f"a.{suffix}")["meshes"]] == ["body", "skirt"]
    assert validate(tmp_path / f"a.{suffix}")["issues"]["numErrors"] == 0


def test_the_material_has_its_maps_and_only_hair_is_cut_out(avatar, tmp_path):
    core.export(avatar, tmp_path / "a.glb")
    meshes = trimesh.load_scene(tmp_path / "a.glb").geometry
    assert {name for name, mesh in meshes.items() if mesh.visual.material.alphaMode == "MASK"} == {"hair"}
    alpha = {
        name: uv_to_color(mesh.visual.uv, mesh.visual.material.baseColorTexture)[:, 3] for name, mesh in meshes.items()
    }
    assert 0.02 < (alpha.pop("hair") < 128).mean() < 0.5 and all(each.min() == 255 for each in alpha.values())
    material = meshes["top"].visual.material
    assert np.array_equal(material.normalTexture, avatar.normal_map)
    roughness = {
        name: np.median(uv_to_color(mesh.visual.uv, material.metallicRoughnessTexture)[:, 1])
        for name, mesh in meshes.items()
    }
    assert roughness["shoes"] < roughness["body"] < roughness["hair"] < roughness["top"]


@needs_validator
@pytest.mark.parametrize(("tinted", "mode"), [(0, "BLEND"), (1, "MASK")])
def test_glasses_and_a_hat_are_meshes_and_clear_lenses_are_blended(avatar, tmp_path, tinted, mode):
    worn = core.set_cut(core.put_on(core.put_on(avatar, "hat"), "glasses"), "glasses", {"tinted": tinted})
    core.export(worn, tmp_path / "a.glb")
    meshes = trimesh.load_scene(tmp_path / "a.glb").geometry
    assert {"hair", "hat"} < set(meshes) and meshes["glasses"].visual.material.alphaMode == mode
    assert validate(tmp_path / "a.glb")["issues"]["numErrors"] == 0


def test_the_faces_morphs_have_their_usual_names_and_little_size(avatar, tmp_path):
    core.export(avatar, tmp_path / "a.glb")
    document = document_of(tmp_path / "a.glb")
    names, (primitive,) = document["meshes"][0]["extras"]["targetNames"], document["meshes"][0]["primitives"]
    assert names[:16] == list(SLIDERS) and len(set(names[16:])) == 52 + 15
    assert {"jawOpen", "eyeBlinkLeft", "mouthSmileRight", "tongueOut", "viseme_aa", "viseme_sil"} < set(names)
    moved = [document["accessors"][target["POSITION"]] for target in primitive["targets"][16:]]
    assert sum(each["sparse"]["count"] for each in moved) < 90_000
    assert [name for name, each in zip(names[16:], moved, strict=True) if each["min"] == each["max"]] == ["viseme_sil"]


def test_tangents_point_along_u_and_up_the_picture():
    square, normals = np.array([(0, 0, 0), (0, 2, 0), (0, 2, 2), (0, 0, 2.0)]), np.tile((1.0, 0, 0), (4, 1))
    for mirror in (1, -1):
        uv = square[:, 1:] * (mirror, -1)  # u is along Y, and v runs down, so Z is up the picture
        found = tangents(square, normals, uv, np.array([(0, 1, 2), (0, 2, 3)]))
        assert np.allclose(found[:, :3], (0, mirror, 0), atol=1e-4)
        assert np.allclose(np.cross(normals, found[:, :3]) * found[:, 3:], (0, 0, 1), atol=1e-4)


def test_quads_stay_quads(skirted, tmp_path):
    for kind in ("obj", "rest-body"):
        core.export(skirted, tmp_path / f"{kind}.obj", kind)
        corners = [line.count(" ") for line in (tmp_path / f"{kind}.obj").read_text().splitlines() if line[:2] == "f "]
        assert np.mean(np.equal(corners, 4)) > 0.95 and set(corners) <= {3, 4}
        mesh = read_obj(tmp_path / f"{kind}.obj")
        assert len(np.unique(mesh.faces)) == len(mesh.vertices)


def test_a_cut_quad_does_not_upset_the_next():
    strip = np.array([(x, y, 0.0) for x in range(4) for y in range(2)])
    faces = np.array([face for n in (0, 2, 4) for face in ((n, n + 2, n + 1), (n + 1, n + 2, n + 3))])
    assert [set(each) for each in polygons(strip, faces[1:])] == [{1, 2, 3}, {2, 3, 4, 5}, {4, 5, 6, 7}]
    assert [set(each) for each in polygons(strip, faces[:-1])] == [{0, 1, 2, 3}, {2, 3, 4, 5}, {4, 5, 6}]


def test_the_lightest_mesh_keeps_its_look_when_posed_and_smiling(skirted, parts):
    meshes = Character(skirted, skirted.figure, "rest", triangles=8000).meshes
    assert [mesh.name for mesh in meshes] == list(parts) and 7990 < sum(len(mesh.faces) for mesh in meshes) <= 8000
    faces = np.concatenate([mesh.source[mesh.faces] for mesh in meshes])
    uv = np.concatenate([mesh.uv[mesh.faces] for mesh in meshes])
    surface = core.surface_of(core.set_sliders(skirted, {"smile": 1, "blink": 1}).figure)
    camera, head = skirted.observations[0].camera, skirted.observations[0].keypoints.points[0]
    for view in (camera, camera.window(head - 50, 4, (400, 400))):
        whole, light = (
            seen_texels(view.project(surface.vertices), *mesh, view.size)
            for mesh in ((surface.faces, surface.uv), (faces, uv))
        )
        both = (whole[..., 0] >= 0) & (light[..., 0] >= 0)
        assert both.sum() > 0.98 * (whole[..., 0] >= 0).sum()
        assert np.percentile(np.linalg.norm(whole - light, axis=2)[both], 90) < 2 / 1024


def seen_texels(points, faces, uv, size):
    raster = Raster(size).draw(points, faces)
    return np.where(raster.face[..., None] >= 0, interpolate(raster.face.clip(0), raster.barycentric, uv), -1)


def test_vrm_is_private_until_its_fields_are_set(project, tmp_path, capsys):
    command = ["export", str(project), "-o", str(tmp_path / "Zoë.vrm"), "--overwrite"]
    assert main(command) == 0 and "T-pose" in capsys.readouterr().err
    meta = document_of(tmp_path / "Zoë.vrm")["extensions"]["VRMC_vrm"]["meta"]
    assert (meta["name"], meta["modification"], meta["commercialUsage"]) == ("Zoë", "prohibited", "personalNonProfit")
    assert [value for name, value in meta.items() if name.startswith("allow")] == [False] * 5
    assert main([*command, "--meta", "authors=A = B", "--meta", "allowRedistribution=True"]) == 0
    changed = document_of(tmp_path / "Zoë.vrm")["extensions"]["VRMC_vrm"]["meta"]
    assert changed == meta | {"authors": ["A = B"], "allowRedistribution": True}
    for field, cause in (("modification=yes", "prohibited or"), ("licence=CC0", "no field"), ("name= ", "empty")):
        assert main([*command, "--meta", field]) == 1 and cause in capsys.readouterr().err


def test_usd_plays_the_clip_and_the_morphs_as_we_do(skirted, parts, walk, tmp_path):
    from pxr import Usd, UsdGeom, UsdShade, UsdSkel, UsdValidation

    avatar = core.load_clip(skirted, walk)
    core.export(avatar, tmp_path / "a.usdz", rig="mixamo")
    stage = Usd.Stage.Open(str(tmp_path / "a.usdz"))
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    assert [error.GetMessage() for error in UsdValidation.ValidationContext(validators).Validate(stage)] == []
    assert [prim.GetName() for prim in stage.Traverse() if prim.IsA(UsdGeom.Mesh)] == list(parts)
    assert UsdShade.Shader.Get(stage, "/Avatar/Material/Texture").GetInput("file").Get().resolvedPath
    assert (stage.GetEndTimeCode(), stage.GetTimeCodesPerSecond()) == pytest.approx((4, 10))

    stage = Usd.Stage.Open(stage.Flatten())
    animation = UsdSkel.Animation.Get(stage, "/Avatar/Skeleton/Animation")
    animation.GetBlendShapeWeightsAttr().Set([float(n == "jawOpen") for n in animation.GetBlendShapesAttr().Get()])
    assert UsdSkel.BakeSkinning(stage.Traverse())
    gaping = at_frame(core.set_sliders(avatar, {"open_mouth": 1}).figure, avatar.edits.clip, 3)
    points = UsdGeom.Mesh.Get(stage, "/Avatar/body").GetPointsAttr().Get(3)
    assert farthest(np.array(points), core.surface_of(gaping), parts["body"]) < 0.005


def test_an_off_centre_photo_keeps_its_camera(avatar, tmp_path):
    from pxr import Usd, UsdGeom

    (observation,), joints = avatar.observations, core.surface_of(avatar.figure).joints
    camera = observation.camera.window(np.array([-500, -50]), 1, (1400, 1400))
    observations = (dataclasses.replace(observation, camera=camera),)
    avatar = core.Avatar(dataclasses.replace(avatar.estimate, observations=observations))
    core.export(avatar, tmp_path / "a.usdz", pose="photo")
    stage = Usd.Stage.Open(str(tmp_path / "a.usdz"))
    frustum = UsdGeom.Camera.Get(stage, "/Avatar/Camera").GetCamera().frustum
    clip = np.c_[joints, np.ones(len(joints))] @ np.array(
        frustum.ComputeViewMatrix() * frustum.ComputeProjectionMatrix()
    )
    assert np.allclose((clip[:, :2] / clip[:, 3:] * (1, -1) + 1) * 700, camera.project(joints)[:, :2], atol=0.1)

    core.export(avatar, tmp_path / "a.glb", pose="photo")
    document = document_of(tmp_path / "a.glb")
    node, focal = document["nodes"][-1], 700 / np.tan(document["cameras"][0]["perspective"]["yfov"] / 2)
    view = Rotation.from_quat(node["rotation"]).inv().apply(joints - node["translation"])
    assert np.allclose(700 + focal * view[:, :2] / view[:, 2:] * (-1, 1), camera.project(joints)[:, :2], atol=4)
