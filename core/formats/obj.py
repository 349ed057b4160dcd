"""Wavefront OBJ: a textured surface with its material, and a bare mesh out and in for sculpting."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..avatar.document import Avatar
from ..avatar.surface import PoseName
from ..base.arrays import Array, Floats, Ints
from ..base.errors import UnreadableFileError
from ..base.files import read_text, write_bytes
from .character import Character
from .meshes import polygons
from .photo import write_png

MAX_BYTES = 30_000_000
_HEADING = "# Made by Manikin. Metres, Y up.\n"
# Not map_Bump, which Blender reads as a normal map in sRGB, and so tilts every normal.
_MAP_STATEMENTS = {"texture": "map_Kd", "roughness": "map_Pr", "normal": "norm"}


def companions(path: Path) -> list[Path]:
    """The material and the maps that go with an OBJ. Their names have no spaces, which readers split at."""
    stem = "_".join(path.stem.replace("#", " ").split())
    return [path.with_name(f"{stem}.mtl"), *(path.with_name(f"{stem}-{name}.png") for name in _MAP_STATEMENTS)]


def write_obj(avatar: Avatar, path: Path, pose: PoseName = "rest", triangles: int | None = None) -> None:
    character, (material, *pictures) = Character(avatar, avatar.figure, pose, triangles=triangles), companions(path)
    surface, maps, files = character.surface, character.maps, dict(zip(_MAP_STATEMENTS, pictures, strict=True))
    text, vertex_count, uv_count = f"{_HEADING}mtllib {material.name}\n", 0, 0
    for mesh in character.meshes:
        used, welded = mesh.welded()
        numbers = enumerate((welded + vertex_count + 1).tolist(), start=uv_count + 1)
        corners = [f"{vertex}/{place}/{vertex}" for place, vertex in numbers]
        faces = mesh.faces.tolist() if character.decimated else polygons(surface.vertices[mesh.source], mesh.faces)
        text += f"o {mesh.name}\n" + _lines("v %.6f %.6f %.6f", surface.vertices[used])
        text += _lines("vt %.6f %.6f", mesh.uv * (1, -1) + (0, 1)) + _lines("vn %.4f %.4f %.4f", surface.normals[used])
        text += f"usemtl {'Hair' if maps.cuts_out(mesh.name) else 'Avatar'}\ns 1\n{_faces(faces, corners)}"
        vertex_count, uv_count = vertex_count + len(used), uv_count + len(mesh.uv)
    shading = "Kd 1 1 1\nKs 0 0 0\nd 1\nillum 1\n"
    for name, picture in maps.pictures.items():
        write_png(files[name], picture)
        shading += f"{_MAP_STATEMENTS[name]} {files[name].name}\n"
    hair = f"newmtl Hair\n{shading}map_d {files['texture'].name}\n" if maps.cuts_out("hair") else ""
    write_bytes(material, f"newmtl Avatar\n{shading}{hair}".encode())
    write_bytes(path, text.encode())


def write_bare_obj(name: str, vertices: Floats, faces: Ints, path: Path) -> None:
    quads = _faces(polygons(vertices, faces), [str(number + 1) for number in range(len(vertices))])
    write_bytes(path, f"{_HEADING}o {name}\n{_lines('v %.6f %.6f %.6f', vertices)}s 1\n{quads}".encode())


def _faces(faces: list[list[int]], corners: list[str]) -> str:
    return "".join(f"f {' '.join([corners[corner] for corner in face])}\n" for face in faces)


@dataclass(frozen=True, eq=False)
class ObjMesh:
    vertices: Floats  # (V, 3)
    faces: Ints  # (F, 3) polygons are cut into fans
    uv: Floats | None  # (F, 3, 2) if every face has them
    edges: Ints  # (E, 2) of the polygons as they were written
    names: tuple[str, ...]  # of its objects and groups


def read_obj(path: Path) -> ObjMesh:
    vertices, places, corners, edges, names = [], [], [], [], []
    for number, line in enumerate(read_text(path, MAX_BYTES).splitlines(), start=1):
        kind, *words = line.partition("#")[0].split() or [""]
        try:
            if kind == "v":
                x, y, z = map(float, words[:3])
                vertices.append((x, y, z))
            elif kind == "vt":
                places.append((float(words[0]), 1 - float(words[1])))
            elif kind in ("o", "g"):
                names += words
            elif kind == "f":
                polygon = [_corner(word, len(vertices), len(places)) for word in words]
                corners += [(polygon[0], *pair) for pair in pairwise(polygon[1:])]
                edges += [(a, b) for (a, _), (b, _) in pairwise([*polygon, polygon[0]])]
        except (ValueError, IndexError) as error:
            raise UnreadableFileError(f"{path}: line {number} is not a vertex or a face of an OBJ file.") from error
    if not (vertices and all((abs(np.array(values)) < 1e9).all() for values in (vertices, places))):
        raise UnreadableFileError(f"{path}: it holds no mesh in Wavefront OBJ format.")
    faces, of_uv = np.array(corners, np.int32).reshape(-1, 3, 2).transpose(2, 0, 1)
    uv = np.array(places, np.float32)[of_uv] if corners and of_uv.min() >= 0 else None
    return ObjMesh(np.array(vertices), faces, uv, np.array(edges, np.int64).reshape(-1, 2), tuple(names))


def _corner(word: str, vertices: int, places: int) -> tuple[int, int]:
    """Its vertex and its UV, or -1, counted from 0. A negative number in the file counts back from the latest."""
    vertex, place, *_ = (*word.split("/"), "")
    return _place(int(vertex), vertices), _place(int(place), places) if place else -1


def _place(number: int, count: int) -> int:
    if not 0 < abs(number) <= count:
        raise IndexError(number)
    return number - 1 if number > 0 else count + number


def _lines(pattern: str, rows: Array) -> str:
    return (f"{pattern}\n" * len(rows)) % tuple(rows.ravel().tolist())
