"""FBX, which the user's own Blender converts from our GLB."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from ..avatar.document import Avatar
from ..avatar.surface import PoseName
from ..base.errors import ManikinError
from ..base.files import replacing
from .gltf import write_glb

BLENDER_VARIABLE = "MANIKIN_BLENDER"
_PATIENCE = 600  # seconds
# Run in a folder of its own, so that it holds no path. Debian 12's Blender still uses NumPy's removed `bool`.
_SCRIPT = """
import bpy, math, mathutils, numpy, os
numpy.bool = numpy.bool_
bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene
scene.unit_settings.scale_length, scene.render.fps = UNIT, RATE
bpy.ops.import_scene.gltf(filepath="avatar.glb", merge_vertices=True, bone_heuristic=BONES)
(armature,) = (each for each in scene.objects if each.type == "ARMATURE")
# From 4.0 the importer draws bones as a hidden sphere.
for shape in {bone.custom_shape for bone in armature.pose.bones} - {None}:
    bpy.data.objects.remove(shape)

# Keep the data Y up, as FBX is, so that no node above the hips is left with a quarter turn.
upright = mathutils.Matrix.Rotation(math.pi / 2, 4, "X")
bpy.context.view_layer.objects.active = armature
bpy.ops.object.mode_set(mode="EDIT")
for bone, matrix in [(bone, bone.matrix.copy()) for bone in armature.data.edit_bones]:
    bone.use_connect, bone.matrix = False, upright.inverted() @ matrix
bpy.ops.object.mode_set(mode="OBJECT")
for child in armature.children:
    if child.type == "MESH":
        child.data.transform(upright.inverted(), shape_keys=True)
    else:
        child.parent = None
armature.matrix_world = upright

# Readers fit the film to the picture's longer side, and three.js takes it to be 35 mm.
scene.render.resolution_x, scene.render.resolution_y = SIZE
for camera in bpy.data.cameras:
    camera.lens *= 35 / camera.sensor_height * SIZE[1] / max(SIZE)
    camera.sensor_width = camera.sensor_height = 35

for image in bpy.data.images:
    image.filepath_raw = os.path.abspath(image.name + ".png")
    image.save()
# The exporter finds a map only if it is linked straight to the shader.
for material in bpy.data.materials:
    nodes = material.node_tree.nodes
    (shader,) = (node for node in nodes if node.type == "BSDF_PRINCIPLED")
    maps = {node.image.name: node for node in nodes if node.type == "TEX_IMAGE"}
    material.node_tree.links.new(maps["roughness"].outputs["Color"], shader.inputs["Roughness"])
    shader.inputs["Roughness"].default_value = 0.9  # for readers that take no such map
    if material.name in ("Hair", "Glasses"):
        material.node_tree.links.new(maps["texture"].outputs["Alpha"], shader.inputs["Alpha"])

for action in bpy.data.actions:
    scene.name, (scene.frame_start, scene.frame_end) = action.name, map(round, action.frame_range)
bpy.ops.export_scene.fbx(
    filepath="avatar.fbx", path_mode="COPY", embed_textures=True, add_leaf_bones=False, use_mesh_modifiers=False,
    use_tspace=True, apply_scale_options="FBX_SCALE_ALL", bake_anim=bool(bpy.data.actions),
    bake_anim_use_nla_strips=False, bake_anim_use_all_actions=False, bake_anim_simplify_factor=0,
)
"""
# Metres in the file's unit, and how Blender lays bones out. Mixamo works in centimetres, and its frames must stay.
_SETTINGS = {"full": (1, "TEMPERANCE"), "mixamo": (0.01, "BLENDER")}
_STILL_RATE = 30  # frames a second, without a clip


def find_blender() -> str | None:
    return shutil.which(os.environ.get(BLENDER_VARIABLE) or "blender")


def write_fbx(
    avatar: Avatar, path: Path, pose: PoseName = "rest", rig: str = "full", triangles: int | None = None
) -> None:
    if not (blender := find_blender()):
        raise ManikinError(f"FBX needs Blender. Put it on the PATH or name it in {BLENDER_VARIABLE}, or export GLB.")
    with tempfile.TemporaryDirectory() as folder:
        write_glb(avatar, Path(folder, "avatar.glb"), pose, rig, triangles)
        rate = max(round(1 / avatar.edits.clip.frame_time), 1) if avatar.edits.clip else _STILL_RATE
        settings = (*_SETTINGS[rig], rate, tuple(map(int, avatar.observations[0].camera.size)))
        run_blender(blender, f"UNIT, BONES, RATE, SIZE = {settings}{_SCRIPT}", Path(folder))
        with replacing(path) as temporary:
            shutil.copyfile(Path(folder, "avatar.fbx"), temporary)


def run_blender(blender: str, script: str, folder: Path) -> None:
    command = [str(Path(blender).absolute()), "--background", "--factory-startup", "--python-exit-code", "1"]
    # A distribution's Blender takes the first Python on the PATH for its own, and that may be ours.
    surroundings = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    surroundings |= {"PWD": str(folder)} | ({"PATH": os.defpath} if os.name == "posix" else {})
    (folder / "script.py").write_text(script)
    try:
        done = subprocess.run(
            [*command, "--python", folder / "script.py"],
            cwd=folder,
            env=surroundings,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_PATIENCE,
        )
    except subprocess.TimeoutExpired as error:
        raise ManikinError(f"Blender had not finished after {_PATIENCE} seconds.") from error
    if done.returncode:
        said = done.stdout.decode(errors="replace")
        causes = [line for line in said.splitlines() if "Error" in line and "script failed" not in line]
        advice = " On Debian and Ubuntu, Blender needs the package python3-numpy." * ("'numpy'" in said)
        raise ManikinError(f"Blender failed ({causes[-1] if causes else f'exit code {done.returncode}'}).{advice}")
