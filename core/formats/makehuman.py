"""MakeHuman's clothes: an .mhclo file that pins a mesh to the base body, with its .obj and its texture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from ..base.arrays import Bytes, Floats, Ints
from ..base.errors import UnreadableFileError
from .obj import read_obj


@dataclass(frozen=True, eq=False)
class Clothes:
    vertices: Floats  # (V, 3) on the body given
    faces: Ints  # (F, 3)
    uv: Floats  # (F, 3, 2)
    texture: Bytes  # RGBA


def read_mhclo(path: Path, base: Floats, texture_size: int) -> Clothes:
    """The clothes as worn by `base`, MakeHuman's 19,158 base vertices in metres."""
    try:
        rows = _rows(path)
        settings = {row[0]: row[1:] for row in rows}
        vertices = _pinned(rows, settings, base)
        mesh = read_obj(path.with_name(settings["obj_file"][0]))
        if mesh.uv is None or mesh.faces.max() >= len(vertices) or not np.isfinite(vertices).all():
            raise ValueError("its mesh does not match its vertex list")
        material = {row[0]: row[1:] for row in _rows(path.with_name(Path(settings["material"][0]).name))}
        with _diffuse(path, material) as image:
            texture = np.asarray(image.convert("RGBA").resize((texture_size,) * 2, Image.Resampling.BILINEAR))
    except (OSError, ValueError, LookupError, ArithmeticError) as error:
        raise UnreadableFileError(f"{path}: not usable as MakeHuman clothes ({error!r})") from error
    return Clothes(vertices, mesh.faces, mesh.uv, texture)


def _diffuse(path: Path, material: dict[str, list[str]]) -> Image.Image:
    if "diffuseTexture" in material:
        return Image.open(path.with_name(Path(material["diffuseTexture"][0]).name))
    red, green, blue = (round(255 * min(max(float(value), 0), 1)) for value in material["diffuseColor"])
    return Image.new("RGB", (1, 1), (red, green, blue))


def _rows(path: Path) -> list[list[str]]:
    lines = (line.split() for line in path.read_text("utf-8-sig", errors="replace").splitlines())
    return [words for words in lines if words and not words[0].startswith("#")]


def _pinned(rows: list[list[str]], settings: dict[str, list[str]], base: Floats) -> Floats:
    scale = np.full(3, 0.1)  # MakeHuman works in decimetres
    for axis, name in enumerate(("x_scale", "y_scale", "z_scale")):
        if name in settings:
            first, second, length = settings[name]
            scale[axis] = abs(float(base[int(first), axis] - base[int(second), axis])) / float(length)
    pins = []
    for row in rows:
        if row[0] == "delete_verts":
            break
        if row[0].isdigit():
            pins.append(row if len(row) > 1 else [*row * 3, "1", *"00000"])
    table = np.array(pins, float)
    anchors = np.einsum("vk,vki->vi", table[:, 3:6], base[table[:, :3].astype(int)])
    return (anchors + table[:, 6:] * scale).astype(np.float32)
