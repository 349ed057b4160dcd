"""The programs that read our exports: Khronos' validator, three.js in Chromium, and Blender, old and new."""

import base64
import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

from manikin.core.formats.fbx import find_blender, run_blender

_VENV = Path(__file__).parents[2] / ".venv"
_MODULES, _BPY = _VENV / "node_modules", _VENV / "bpy" / "bin" / "python"
_CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def _needs(found, what):
    return pytest.mark.skipif(not found, reason=f"needs {what}, which packaging/test installs")


needs_validator = _needs((_MODULES / "gltf-validator").is_dir(), "npm's gltf-validator")
needs_browser = _needs(_CHROMIUM and (_MODULES / "@pixiv").is_dir(), "Chromium and npm's three and three-vrm")
needs_blender = _needs(find_blender(), "Blender")
needs_bpy = _needs(any(_VENV.glob("bpy/lib/*/site-packages/bpy")), "PyPI's bpy")

_BLENDER_START = """
import bpy, json, math, mathutils, numpy
numpy.bool = numpy.bool_
bpy.ops.wm.read_factory_settings(use_empty=True)
def every(kind):
    return [o for o in bpy.context.scene.objects if o.type == kind and o.visible_get()]
def only(kind):
    (found,) = every(kind)
    return found
def save_vertices():
    meshes = [mesh.evaluated_get(bpy.context.evaluated_depsgraph_get()) for mesh in every("MESH")]
    points = [mesh.matrix_world @ vertex.co for mesh in meshes for vertex in mesh.data.vertices]
    json.dump([(p.x, p.z, -p.y) for p in points], open("vertices.json", "w"))
"""


def validate(path):
    script = """
const report = require(process.argv[1]).validateBytes(fs.readFileSync(process.argv[2]));
report.then(found => console.log(JSON.stringify(found)));
"""
    return json.loads(subprocess.check_output(["node", "-e", script, _MODULES / "gltf-validator", path]))


def in_browser(folder, script):
    """What the script returns. It has `THREE`, `stage` (stage.js), and the files in the folder."""
    imports = 'import * as THREE from "three";\nimport * as stage from "/stage.js";\n'
    (folder / "script.js").write_text(f"{imports}export default async function () {{{script}}}")
    subprocess.run(["node", Path(__file__).with_name("browser.mjs"), _MODULES, _CHROMIUM], cwd=folder, check=True)
    return json.loads((folder / "result.json").read_text())


def picture(url, keep_as):
    """What `stage.draw` drew, as RGBA. It is also saved, to be looked at when a test fails."""
    image = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
    image.save(keep_as)
    return np.asarray(image).astype(int)


def bpy_as_blender(folder):
    """A command that runs a script as Blender's own does."""
    command = folder / "blender"
    command.write_text(f'#!/bin/sh\nfor script; do :; done\nexec "{_BPY}" "$script"\n')
    command.chmod(0o755)
    return str(command)


def in_blender(folder, script):
    """The vertices that Blender ends with, in our axes."""
    run_blender(find_blender(), f"{_BLENDER_START}\n{script}\nsave_vertices()", folder)
    return np.array(json.loads((folder / "vertices.json").read_text()))


def farthest(theirs, surface, faces=slice(None)):
    ours = surface.vertices[np.unique(surface.faces[faces])]
    return max(KDTree(ours).query(theirs)[0].max(), KDTree(theirs).query(ours)[0].max())
