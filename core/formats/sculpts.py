"""The rest body out to a sculpting program as OBJ, and back as a slider."""

import re
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from ..avatar.document import Avatar
from ..avatar.figure import Sculpt
from ..base.arrays import Floats, Ints
from ..base.errors import ManikinError, UnreadableFileError
from ..body.head import FACE_SLIDERS
from ..body.mesh import edges
from ..body.model import load_body
from ..editing.sliders import BUILT_IN
from .obj import ObjMesh, read_obj, write_bare_obj
from .sculpt_origin import UNMOVED, find_origin

MOST_SCULPTS, LONGEST_NAME = 64, 40
_WHOLE_MESH_MOVED = 0.025  # metres, for half of the vertices
_OBJECT = "RestBody_"  # then the number of sculpts in it: programs keep an object's name, but drop comments


def export_rest_body(avatar: Avatar, path: str | PathLike[str]) -> None:
    """The bare body as OBJ, to be sculpted elsewhere and come back through `import_sculpt`."""
    write_bare_obj(f"{_OBJECT}{len(avatar.edits.sculpts)}", _standing(avatar), _used()[1], Path(path))


def import_sculpt(avatar: Avatar, path: str | PathLike[str], name: str | None = None) -> Avatar:
    """A new slider, set to 1: from the avatar's rest body as it was exported, to the mesh in an OBJ file."""
    path = Path(path)
    name = (path.stem if name is None else name).strip()
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()) or "=" in name:
        raise ManikinError(f"A slider's name needs 1 to {LONGEST_NAME} characters, and no = sign.")
    if name in (*set(BUILT_IN) - set(FACE_SLIDERS), *(sculpt.name for sculpt in avatar.edits.sculpts)):
        raise ManikinError(f"There is already a slider called {name}. Choose another name.")
    if len(avatar.edits.sculpts) >= MOST_SCULPTS:
        raise ManikinError(f"An avatar can have {MOST_SCULPTS} sculpted sliders, and this one has them.")
    theirs = read_obj(path)
    origin = _origin(avatar, theirs)
    if reason := _mismatch(ours := _standing(origin), theirs.vertices, theirs.edges):
        raise UnreadableFileError(f"{path}: {reason}")
    body = load_body()
    steps = (theirs.vertices - ours)[
        KDTree(body.mean_vertices[_used()[0]]).query(body.mean_vertices)[1]
    ] / origin.edits.scale
    near_joints = KDTree(body.mean_vertices).query(body.mean[body.vertex_count :], 48)[1]
    sculpt = Sculpt(name, np.vstack([steps, steps[near_joints].mean(axis=1)]).astype(np.float32), 1.0)
    return avatar.edited(sculpts=(*avatar.edits.sculpts, sculpt))


def _origin(avatar: Avatar, mesh: ObjMesh) -> Avatar:
    if len(mesh.vertices) != len(_used()[0]):
        return avatar
    counts = range(len(avatar.edits.sculpts) + 1)
    named = {int(found[1]) for name in mesh.names if (found := re.match(rf"{_OBJECT}([0-9]{{1,2}})", name))}
    return find_origin(avatar, mesh.vertices, [count for count in counts if count in named] or counts, _standing)


def _mismatch(ours: Floats, theirs: Floats, pairs: Ints) -> str:
    if len(theirs) != len(ours):
        return (
            f"it has {len(theirs):,} vertices, and the rest body has {len(ours):,}. Start from Export Rest Body, and "
            "do not subdivide, remesh, merge or delete."
        )
    known = edges(_used()[1]) @ (len(ours), 1)
    if len(pairs) and np.isin(np.sort(pairs, axis=1) @ (len(ours), 1), known).mean() < 0.8:
        return "its vertices are in another order. Import and export it with the option to keep vertex order."
    size, height = np.ptp(theirs, axis=0), np.ptp(ours[:, 1])
    if not 0.75 < size.max() / height < 1.33:
        return (
            f"it is {size.max():.3g} units tall, and the rest body {height:.3g}. Export it in metres, at a scale of 1."
        )
    if size.argmax() != 1:
        return "it is lying down. Export it with Y up."
    moved = np.linalg.norm(theirs - ours, axis=1)
    if np.median(moved) > _WHOLE_MESH_MOVED:
        return "the whole mesh has been moved or turned, or it was exported from another avatar."
    return "it is the same as the rest body: nothing has been sculpted." if moved.max() < UNMOVED else ""


def _standing(avatar: Avatar) -> Floats:
    vertices = avatar.figure.rest[0][_used()[0]]
    return vertices - (0, vertices[:, 1].min(), 0)


@cache
def _used() -> tuple[Ints, Ints]:
    """The vertices that are in a face, since other tools drop the rest, and the faces numbered by those."""
    used, faces = np.unique(load_body().faces, return_inverse=True)
    return used, faces.reshape(-1, 3)
