"""The animation in an FBX file, which the user's own Blender reads for us."""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

from ..base.errors import ManikinError, UnreadableFileError
from ..body.motion import MOST_TURNS, Motion, check_size
from .fbx import BLENDER_VARIABLE, find_blender, run_blender
from .takes import Takes, check_bytes, choose_take, motion_from_matrices

# For each take, the world matrices of every object and bone: in each frame, then at rest.
_SCRIPT = f"""
import bpy, json, numpy
bpy.ops.wm.read_factory_settings(use_empty=True)
bpy.ops.import_scene.fbx(filepath="clip.fbx", use_image_search=False)
scene = bpy.context.scene
for each in [each for each in scene.objects if each.type == "MESH" and not each.children]:
    bpy.data.objects.remove(each)
nodes, parents = [], []

def add(owner, bone, parent):
    place = len(nodes)
    nodes.append((owner, bone))
    parents.append(parent)
    bones = bone.children if bone else [each for each in owner.pose.bones if not each.parent] if owner.pose else []
    for child in bones:
        add(owner, child, place)
    for child in owner.children:
        if child.parent_bone == (bone.name if bone else ""):
            add(child, None, place)

for each in scene.objects:
    if not each.parent:
        add(each, None, -1)
bpy.context.view_layer.update()
rest = [numpy.array(o.matrix_world @ bone.bone.matrix_local if bone else o.matrix_world) for o, bone in nodes]
actions = {{}}
for action in bpy.data.actions:  # named OBJECT|TAKE|LAYER
    for owner in scene.objects:
        if action.name.startswith(owner.name + "|"):
            actions.setdefault(action.name[len(owner.name) + 1 :].removesuffix("|Layer0"), []).append((owner, action))
takes = {{}}
for number, (name, users) in enumerate(actions.items()):
    for owner, action in users:
        owner.animation_data_create().action = action
        if getattr(action, "slots", None):  # from Blender 4.4
            owner.animation_data.action_slot = action.slots[0]
    ends = [round(end) for _, action in users for end in action.frame_range]
    takes[name] = max(ends) - min(ends) + 1
    if takes[name] * len(nodes) <= {MOST_TURNS}:
        frames = []
        for frame in range(min(ends), max(ends) + 1):
            scene.frame_set(frame)
            frames.append(numpy.array([o.matrix_world @ bone.matrix if bone else o.matrix_world for o, bone in nodes]))
        numpy.save(str(number), numpy.array([*frames, rest]))
names, step = [(bone or owner).name for owner, bone in nodes], scene.render.fps_base / scene.render.fps
with open("found.json", "w") as file:
    json.dump(dict(names=names, parents=parents, takes=takes, frame_time=step), file)
"""
_FROM_Z_UP = np.array([(1.0, 0, 0), (0, 0, 1), (0, -1, 0)])


def read_fbx_motion(path: Path, take: str | None = None) -> tuple[Motion, Takes]:
    """The motion of the take of this name, or else of the longest."""
    check_bytes(path)
    if not (blender := find_blender()):
        raise ManikinError(
            f"An FBX clip needs Blender. Put it on the PATH or name it in {BLENDER_VARIABLE}, or load a GLB or BVH."
        )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copyfile(path, folder / "clip.fbx")
        try:
            run_blender(blender, _SCRIPT, folder)
            found = json.loads((folder / "found.json").read_text())
            takes = found["takes"]
            chosen = choose_take(path, takes, take)
            check_size(takes[chosen], len(found["names"]))
            posed = _FROM_Z_UP @ np.load(folder / f"{list(takes).index(chosen)}.npy")[:, :, :3]
            skeleton = found["names"], found["parents"]
            motion = motion_from_matrices(*skeleton, posed[..., :3], posed[..., 3], found["frame_time"])
        except UnreadableFileError:
            raise
        except (ManikinError, ValueError) as error:
            raise UnreadableFileError(f"{path}: not an FBX animation that can be read: {error}") from error
    return motion, Takes(chosen, tuple(takes))
