import csv
import dataclasses
import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from pycocotools.coco import COCO
from scipy.spatial import KDTree

from manikin import core
from manikin.cli.main import main
from manikin.core.body.measurements import SLIDERS
from manikin.core.editing.posing import at_frame
from manikin.core.formats.densepose import point_pixels
from manikin.core.formats.exports import EXPORTS
from manikin.core.formats.fbx import find_blender, run_blender
from manikin.core.outfit.skirt import plain_skirt

VALIDATOR = Path(__file__).parents[1] / ".venv" / "node_modules" / "gltf-validator"
needs_blender = pytest.mark.skipif(not find_blender(), reason="needs Blender")
BLENDER_START = """
import bpy, json, math, mathutils, numpy
numpy.bool = numpy.bool_
bpy.ops.wm.read_factory_settings(use_empty=True)
def only(kind):
    return max((o for o in bpy.data.objects if o.type == kind), key=lambda o: len(getattr(o.data, "vertices", ())))
def save_vertices():
    mesh = only("MESH").evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = [mesh.matrix_world @ vertex.co for vertex in mesh.data.vertices]
    json.dump([(p.x, p.z, -p.y) for p in points], open("vertices.json", "w"))
"""


def in_blender(folder, script):
    """The vertices that Blender ends with, in our axes."""
    run_blender(find_blender(), f"{BLENDER_START}\n{script}\nsave_vertices()", folder)
    return np.array(json.loads((folder / "vertices.json").read_text()))


def farthest(theirs, surface):
    ours = surface.vertices[np.unique(surface.faces)]
    return max(KDTree(ours).query(theirs)[0].max(), KDTree(theirs).query(ours)[0].max())


def with_skirt(avatar, hem):
    figure = dataclasses.replace(avatar.estimate.figure, skirt=plain_skirt(hem) if hem else None)
    return core.Avatar(dataclasses.replace(avatar.estimate, figure=figure))


@pytest.mark.parametrize("suffix", ["glb", "obj"])
@pytest.mark.parametrize("pose", ["rest", "t", "photo"])
def test_another_library_reads_the_textured_surface(avatar, tmp_path, suffix, pose):
    skirted = with_skirt(avatar, 0.5)
    core.export(skirted, tmp_path / f"my avatar.{suffix}", pose=pose)
    (mesh,) = trimesh.load_scene(tmp_path / f"my avatar.{suffix}").geometry.values()
    surface, material = core.surface_of(skirted.figure, pose), mesh.visual.material
    assert np.allclose(mesh.triangles, surface.vertices[surface.faces], atol=1e-5)
    assert np.allclose(mesh.visual.uv[mesh.faces] * (1, -1) + (0, 1), surface.uv, atol=1e-4)
    assert np.array_equal(material.baseColorTexture if suffix == "glb" else material.image, avatar.texture)
    assert abs(mesh.bounds[0, 1]) < 0.02 and (np.ptp(mesh.vertices[:, 0]) > 1.5) == (pose == "t")


@pytest.mark.skipif(not VALIDATOR.is_dir(), reason="needs npm's gltf-validator, which packaging/test installs")
@pytest.mark.parametrize(("pose", "rig"), [("rest", "full"), ("t", "mixamo"), ("photo", "full")])
def test_khronos_finds_no_fault(avatar, walk, tmp_path, pose, rig):
    core.export(core.load_clip(with_skirt(avatar, 0.6), walk), tmp_path / "a.glb", pose=pose, rig=rig)
    script = (
        "require(process.argv[1]).validateBytes(fs.readFileSync('a.glb')).then(r => console.log(JSON.stringify(r)))"
    )
    report = json.loads(subprocess.check_output(["node", "-e", script, VALIDATOR], cwd=tmp_path))
    assert report["issues"]["numErrors"] == report["issues"]["numWarnings"] == 0, report["issues"]["messages"][:3]
    assert report["info"]["hasMorphTargets"] and report["info"]["hasSkins"] and report["info"]["animationCount"] == 1


@needs_blender
def test_blender_bends_a_lengthened_arm_and_sets_a_girth_as_we_do(avatar, tmp_path):
    avatar = with_skirt(avatar, 0)
    usual = core.sliders(avatar)
    longer = core.set_sliders(avatar, {"upper_arm_length": 1.1 * usual["upper_arm_length"].value})
    core.export(longer, tmp_path / "a.glb")
    script = """
bpy.ops.import_scene.gltf(filepath="a.glb")
only("MESH").data.shape_keys.key_blocks["waist_girth"].value = 1
elbow = only("ARMATURE").pose.bones["lowerarm01.L"]
to_joint = mathutils.Matrix.Translation(elbow.head)
elbow.matrix = to_joint @ mathutils.Matrix.Rotation(math.radians(-70), 4, "X") @ to_joint.inverted() @ elbow.matrix
"""
    wider = core.set_sliders(core.set_pose(longer, "rest"), {"waist_girth": 1.1 * usual["waist_girth"].value})
    figure = core.turn_joint(wider, "lowerarm01.L", (-70, 0, 0)).figure
    ours = core.surface_of(dataclasses.replace(figure, position=np.zeros(3), lowest=0))
    theirs = in_blender(tmp_path, script)
    assert farthest(theirs, ours) < 0.002 < 0.1 < farthest(theirs, core.surface_of(longer.figure, "rest"))


@needs_blender
def test_blender_plays_the_clip_on_mixamos_bones_as_we_do(avatar, walk, tmp_path):
    avatar = core.load_clip(with_skirt(avatar, 0), walk)
    core.export(avatar, tmp_path / "a.glb", rig="mixamo")
    script = """
bpy.context.scene.render.fps = 10
bpy.ops.import_scene.gltf(filepath="a.glb")
assert all(f"mixamorig:{n}" in only("ARMATURE").data.bones for n in ("Hips", "LeftHandPinky3", "RightToeBase"))
bpy.context.scene.frame_set(3)
"""
    assert (
        farthest(in_blender(tmp_path, script), core.surface_of(at_frame(avatar.figure, avatar.edits.clip, 3))) < 0.002
    )


@needs_blender
def test_fbx_comes_back_rigged_textured_and_life_size(avatar, tmp_path):
    core.export(avatar, tmp_path / "a 'b'.fbx")
    script = """
bpy.ops.import_scene.fbx(filepath="a 'b'.fbx")
assert len(only("ARMATURE").data.bones) == 104 and len(only("MESH").data.shape_keys.key_blocks) == 17
assert any(image.size[0] == 1024 for image in bpy.data.images)
"""
    assert farthest(in_blender(tmp_path, script), core.surface_of(avatar.figure, "rest")) < 0.002


@needs_blender
def test_a_body_sculpted_in_blender_comes_back_as_a_slider(avatar, tmp_path):
    core.export(avatar, tmp_path / "body.obj", "rest-body")
    script = """
bpy.ops.wm.obj_import(filepath="body.obj")
for vertex in only("MESH").data.vertices:
    vertex.co.z += 0.05 * math.exp(-((vertex.co - mathutils.Vector((0, 1.07, 0.14))).length / 0.1) ** 2)
bpy.ops.wm.obj_export(filepath="paunch.obj")
"""
    theirs = in_blender(tmp_path, script)
    sculpted = core.import_sculpt(avatar, tmp_path / "paunch.obj")
    core.export(sculpted, tmp_path / "sculpted.obj", "rest-body")
    before, after = (trimesh.load(tmp_path / name, process=False).vertices for name in ("body.obj", "sculpted.obj"))
    assert np.abs(theirs - before).max() > 0.02
    assert np.abs(theirs - after).max() < 1e-4
    # By how much depends on the fitted belly, which differs a little between processors.
    assert core.measure(sculpted)["waist_girth"] > core.measure(avatar)["waist_girth"] + 1
    assert core.measure(sculpted)["calf_girth"] == core.measure(avatar)["calf_girth"]


def test_fbx_without_blender_says_so(avatar, tmp_path, monkeypatch):
    monkeypatch.setenv("MANIKIN_BLENDER", str(tmp_path / "nothing"))
    with pytest.raises(core.ManikinError, match="needs Blender"):
        core.export(avatar, tmp_path / "a.fbx")


def test_usd_reads_a_skinned_textured_mesh(avatar, tmp_path):
    from pxr import Usd, UsdGeom, UsdShade, UsdSkel, UsdValidation

    core.export(avatar, tmp_path / "a.usdz", rig="mixamo")
    stage = Usd.Stage.Open(str(tmp_path / "a.usdz"))
    validators = UsdValidation.ValidationRegistry().GetOrLoadAllValidators()
    assert [error.GetMessage() for error in UsdValidation.ValidationContext(validators).Validate(stage)] == []
    points = UsdGeom.Mesh.Get(stage, "/Avatar/Surface").GetPointsAttr().Get()
    assert np.allclose(points, core.surface_of(avatar.figure, "rest").vertices)
    assert len(UsdSkel.Skeleton.Get(stage, "/Avatar/Skeleton").GetJointsAttr().Get()) == 52
    assert UsdShade.Shader.Get(stage, "/Avatar/Material/Texture").GetInput("file").Get().resolvedPath


def test_the_dense_pose_files_agree(avatar, tmp_path):
    for name, kind in (("iuv.png", "iuv"), ("a.json", None), ("atlas.png", "atlas")):
        core.export(avatar, tmp_path / name, kind)
    coco, iuv, atlas = (
        COCO(tmp_path / "a.json"),
        *(np.asarray(Image.open(tmp_path / f"{n}.png")) for n in ("iuv", "atlas")),
    )
    (person,) = coco.anns.values()
    x, y = point_pixels(person).astype(int).T
    assert np.array_equal(coco.annToMask(person), avatar.observations[0].mask() > 0)
    assert np.allclose(
        np.column_stack([person["dp_V"], person["dp_U"], np.divide(person["dp_I"], 255)]), iuv[y, x] / 255, atol=1e-3
    )
    column, row = np.divmod(np.array(person["dp_I"]) - 1, 6)
    places = (np.array([row + 1 - np.array(person["dp_V"]), column + person["dp_U"]]) * 255.99).astype(int)
    assert np.median(abs(atlas[tuple(places)].astype(int) - avatar.observations[0].photo[y, x])) < 12


def test_the_command_sets_sliders_as_people_type_them(project, tmp_path):
    settings = ["--set", "height=1,81 m", "--set", "waist_girth = 33in", "--set", "thigh_length=47,5 cm"]
    assert main(["export", str(project), "-o", str(tmp_path / "a.csv"), *settings]) == 0
    with (tmp_path / "a.csv").open() as file:
        rows = {row["measure"]: float(row["estimated_cm"]) for row in csv.DictReader(file)}
    assert list(rows) == ["height", *SLIDERS]
    assert (rows["height"], rows["waist_girth"], rows["thigh_length"]) == (181, 83.8, 47.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "waist=80"], "Did you mean waist_girth"),
        (["--set", "waist_girth=800"], "waist_girth must be from"),
        (["--set", "height=18"], "from 120 to 230 cm"),
        (["--set", "height=tall"], "height needs a length"),
        (["--set", "smile=1in"], "smile needs a number"),
        (["--kind", "iuv"], "must end in .png"),
        (["--smpl-uv", "uv.obj"], "--smpl-model"),
    ],
)
def test_a_wrong_option_writes_nothing(project, tmp_path, capsys, options, cause):
    assert main(["export", str(project), "-o", str(tmp_path / "a.glb"), *options]) == 1
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("a.obj", ["--clip", "walk.bvh"], "cannot hold a clip"),
        ("a.usdz", ["--clip", "walk.bvh"], "cannot hold a clip"),
        ("a.obj", ["--rig", "full"], "no choice of skeleton"),
        ("a.obj", ["--kind", "rest-body", "--pose", "t"], "no choice of pose"),
        ("a.manikin", ["--pose", "t"], "no choice of pose"),
        ("a.png", ["--set", "height=180"], "sliders of the body"),
        ("a.csv", ["--set", "smile=1"], "sliders of the face"),
        ("a.json", ["--set", "even_light=1"], "even_light"),
        ("a.npz", ["--smpl-model", "m.pkl", "--clip", "walk.bvh"], "cannot hold a clip"),
        ("a.npz", ["--smpl-model", "m.pkl", "--kind", "glb"], "--kind"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(project, tmp_path, capsys, name, options, cause):
    assert main(["export", str(project), "-o", str(tmp_path / name), *options]) == 1
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())


def test_a_format_says_what_it_lacks(avatar, project, tmp_path, capsys):
    assert main(["export", str(project), "-o", str(tmp_path / "a.obj")]) == 0
    assert "OBJ has no skeleton" in capsys.readouterr().err
    with pytest.raises(core.ManikinError, match="no choice of skeleton"):
        core.export(avatar, tmp_path / "b.obj", rig="mixamo")


@pytest.mark.parametrize("name", [*sorted({f"a{each.suffix}" for each in EXPORTS.values()}), "a.mtl", "a-texture.png"])
def test_nothing_is_overwritten_unasked(avatar, tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(core.ManikinError, match="exists"):
        core.export(avatar, tmp_path / ("a.obj" if name in ("a.mtl", "a-texture.png") else name))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
