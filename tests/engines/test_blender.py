import dataclasses

import numpy as np
import pytest
import trimesh
from consumers import bpy_as_blender, farthest, in_blender, needs_blender, needs_bpy

from manikin import core
from manikin.core.editing.posing import at_frame

TUCKED = 0.005  # metres; in each pose we also tuck the layers under each other, which skinning does not


@pytest.fixture(params=[pytest.param("installed", marks=needs_blender), pytest.param("current", marks=needs_bpy)])
def each_blender(request, monkeypatch, tmp_path):
    """The distribution's Blender, which is 3.4 on Debian 12, and 4.5 or later."""
    if request.param == "current":
        monkeypatch.setenv("MANIKIN_BLENDER", bpy_as_blender(tmp_path))


def checks(parts, bones):
    return f"""
bone_shapes = {{bone.custom_shape for bone in only("ARMATURE").pose.bones}}  # which the glTF importer adds to any rig
names = {{each.name for each in bpy.data.objects if each not in bone_shapes}}
assert names - {{"Camera"}} == {{"Armature", *{list(parts)}}}, names
assert len(only("ARMATURE").data.bones) == {bones}
keys = bpy.data.objects["body"].data.shape_keys.key_blocks
assert len(keys) == 1 + 16 + 52 + 15 and not any(key.value for key in keys[1:])
(shader,) = (node for node in bpy.data.materials["Avatar"].node_tree.nodes if node.type == "BSDF_PRINCIPLED")
assert shader.inputs["Base Color"].links[0].from_node.image.size[0] >= 1024 and shader.inputs["Roughness"].is_linked
"""


@pytest.mark.parametrize("suffix", ["glb", "fbx"])
def test_blender_imports_nothing_stray_and_plays_the_clip(each_blender, skirted, parts, walk, tmp_path, suffix):
    avatar = core.load_clip(skirted, walk)
    core.export(avatar, tmp_path / f"a 'b'.{suffix}", rig="mixamo")
    importer = "gltf(" if suffix == "glb" else "fbx(anim_offset=0, "
    script = f"""
bpy.context.scene.render.fps = 10
bpy.ops.import_scene.{importer}filepath="a 'b'.{suffix}")
{checks(parts, 54)}
for part in set(every("MESH")) - {{bpy.data.objects["body"]}}:
    part.hide_set(True)
bpy.context.scene.frame_set(3)
"""
    ours = core.surface_of(at_frame(avatar.figure, avatar.edits.clip, 3))
    assert farthest(in_blender(tmp_path, script), ours, parts["body"]) < TUCKED


def test_fbx_comes_back_life_size_before_the_photos_camera(each_blender, skirted, parts, tmp_path):
    core.export(skirted, tmp_path / "a.fbx", pose="photo")
    camera, surface = skirted.observations[0].camera, core.surface_of(skirted.figure)
    x, y, z = surface.joints[-1].tolist()
    script = f"""
from bpy_extras.object_utils import world_to_camera_view
bpy.ops.import_scene.fbx(filepath="a.fbx")
{checks(parts, 104)}
scene = bpy.context.scene
scene.render.resolution_x, scene.render.resolution_y = width, height = {camera.size}
x, y, _ = world_to_camera_view(scene, only("CAMERA"), mathutils.Vector({(x, -z, y)}))
assert math.dist((x * width, (1 - y) * height), {camera.project(surface.joints[-1:])[0, :2].tolist()}) < 2, (x, y)
"""
    assert farthest(in_blender(tmp_path, script), surface) < 0.002


@needs_blender
def test_blender_bends_a_lengthened_arm_and_sets_a_girth_as_we_do(avatar, tmp_path):
    usual = core.sliders(avatar)
    longer = core.set_sliders(avatar, {"upper_arm_length": 1.1 * usual["upper_arm_length"].value})
    core.export(longer, tmp_path / "a.glb")
    script = """
bpy.ops.import_scene.gltf(filepath="a.glb")
for part in every("MESH"):
    if part.data.shape_keys and "waist_girth" in part.data.shape_keys.key_blocks:
        part.data.shape_keys.key_blocks["waist_girth"].value = 1
elbow = only("ARMATURE").pose.bones["lowerarm01.L"]
to_joint = mathutils.Matrix.Translation(elbow.head)
elbow.matrix = to_joint @ mathutils.Matrix.Rotation(math.radians(-70), 4, "X") @ to_joint.inverted() @ elbow.matrix
"""
    wider = core.set_sliders(core.set_pose(longer, "rest"), {"waist_girth": 1.1 * usual["waist_girth"].value})
    figure = core.turn_joint(wider, "lowerarm01.L", (-70, 0, 0)).figure
    ours = core.surface_of(dataclasses.replace(figure, position=np.zeros(3), lowest=0))
    theirs = in_blender(tmp_path, script)
    assert farthest(theirs, ours) < TUCKED < 0.1 < farthest(theirs, core.surface_of(longer.figure, "rest"))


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
