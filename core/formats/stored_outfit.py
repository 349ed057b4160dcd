"""The parts, and the user's changes to them, as a project stores them."""

import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..avatar.restyling import Cuts, Fabrics
from ..base.arrays import Array, Bytes
from ..outfit.head.glasses import RIM_POINTS
from ..outfit.head.grid import COLUMNS
from ..outfit.panels import panels_of
from ..outfit.parts import KINDS, Part, layered
from ..outfit.patterns import load_pattern
from .archive import array, numbers, picture

_FIELDS = ("relief", "swing")
_LENGTHS = {"hair": COLUMNS, "glasses": RIM_POINTS}


def describe_parts(parts: tuple[Part, ...]) -> tuple[dict[str, Any], dict[str, Array]]:
    """What goes in project.json, and the arrays by name."""
    arrays = {f"parts/{part.name}/{name}": getattr(part, name) for part in parts for name in _FIELDS}
    arrays |= {f"parts/{part.name}/lengths": np.array(part.lengths) for part in parts if part.lengths}
    return {part.name: dict(part.cut) for part in parts}, {name: a for name, a in arrays.items() if a is not None}


def read_parts(archive: zipfile.ZipFile, description: Mapping[str, Any]) -> tuple[Part, ...]:
    def field(part: str, name: str) -> Array | None:
        member, shape = f"parts/{part}/{name}", (len(load_pattern(part).points),)
        return array(archive, member, shape).clip(-1, 1) if f"{member}.npy" in archive.namelist() else None

    def lengths(part: str) -> tuple[float, ...]:
        member = f"parts/{part}/lengths"
        stored = part in _LENGTHS and f"{member}.npy" in archive.namelist()
        return tuple(array(archive, member, (_LENGTHS[part],)).clip(-1, 1).tolist()) if stored else ()

    cuts = {name: Part.usual(name, **_cut(name, cut)).cut for name, cut in description.items()}
    return layered(
        Part(name, cut, field(name, "relief"), field(name, "swing"), lengths=lengths(name))
        for name, cut in cuts.items()
    )


def read_cuts(description: Mapping[str, Any]) -> Cuts:
    return {name: None if cut is None and KINDS[name] else _cut(name, cut) for name, cut in description.items()}


def describe_fabrics(fabrics: Fabrics | None) -> tuple[dict[str, Any] | None, dict[str, Bytes]]:
    """What goes in project.json, and the pictures by name."""
    if not fabrics:
        return None, {}
    pictures = {_member(name, n): each for name, panels in fabrics.borrowed.items() for n, each in enumerate(panels)}
    return {"borrowed": list(fabrics.borrowed), "dyes": dict(fabrics.dyes)}, pictures


def read_fabrics(archive: zipfile.ZipFile, description: Mapping[str, Any]) -> Fabrics:
    names = [name for name in description["borrowed"] if KINDS[name]]
    borrowed = {
        name: tuple(picture(archive, _member(name, n), 3) for n in range(len(panels_of(name)))) for name in names
    }
    dyes = {
        name: numbers(colour, 3).clip(0, 255).astype(int) for name, colour in description["dyes"].items() if KINDS[name]
    }
    return Fabrics(borrowed, {name: tuple(colour.tolist()) for name, colour in dyes.items()})


def _member(part: str, panel: int) -> str:
    return f"edits/fabrics/{part}/{panel}.png"


def _cut(part: str, values: Mapping[str, Any]) -> dict[str, float]:
    return {key: float(np.clip(numbers(value), *KINDS[part].parameters[key][1:3])) for key, value in values.items()}
