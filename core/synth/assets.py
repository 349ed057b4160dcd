"""The optional libraries of clothes, skins, poses, lights and backgrounds, found anywhere under one folder."""

import logging
import re
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..base.arrays import Bytes, Floats
from ..base.errors import ManikinError, explain
from ..body.retarget import facing_front
from ..formats.clips import read_clip
from ..formats.photo import SUFFIXES, read_photo
from ..render.sampling import shrink
from .garments import Wearable, load_garment
from .lighting import load_environment

if TYPE_CHECKING:
    from .portraits import Portrait

_WORN_FOLDERS = ("hair", "hats", "shoes", "glasses")
_UNWORN_FOLDERS = ("eyes", "eyebrows", "eyelashes", "teeth", "tongue", "proxymeshes")
_PICTURE_FOLDERS = ("fabrics", "surfaces", "panoramas")
_HELD_OUT = 9  # one asset in this many is kept for validation and test
_LONGEST_SIDE = 2048  # pixels kept of a picture
_SAME_POSE = 0.05  # the distance between two frames' rotation matrices


@dataclass(frozen=True, eq=False)
class Assets:
    garments: dict[str, list[Wearable]] = field(default_factory=dict)
    clips: list[Floats] = field(default_factory=list)  # each (frames, posed bones, 3, 3)
    lights: list[Floats] = field(default_factory=list)
    skins: list[Bytes] = field(default_factory=list)
    faces: list["Portrait"] = field(default_factory=list)
    fabrics: list[Bytes] = field(default_factory=list)
    surfaces: list[Bytes] = field(default_factory=list)
    panoramas: list[Bytes] = field(default_factory=list)
    backgrounds: list[Bytes] = field(default_factory=list)


def load_assets(folder: Path | None, portraits: Mapping[Path, "Portrait"] | None = None) -> tuple[Assets, Assets]:
    """Those for training, and those held out from it. A file that cannot be used is named in the log and skipped.

    `portraits` are those of its portraits that have been fitted.
    """
    if folder is None:
        return Assets(), Assets()
    if not folder.is_dir():
        raise ManikinError(f"{folder}: there is no such folder of assets")
    files = sorted(path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
    with_materials = {path.parent for path in files if path.suffix.lower() in (".mhclo", ".mhmat")}
    found: dict[str, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    for path in files:
        try:
            if is_portrait(path, folder):
                asset = (portraits or {}).get(path)
                library = "faces" if asset else ""
            else:
                library, asset = _load(path, [name.lower() for name in path.relative_to(folder).parts], with_materials)
        except (ManikinError, OSError) as error:
            logging.getLogger(__name__).warning("Skipped %s", explain(error))
            continue
        if library:
            found[library][library != "skins" and _held_out(path)].append(asset)
    found["skins"][1].extend(found["skins"][0])
    trained, unseen = found["clips"]
    unseen[:] = [clip for clip in unseen if not _repeats(clip, trained)]
    first, second = (_gathered({name: lists[side] for name, lists in found.items()}) for side in (0, 1))
    return first, second


def is_portrait(path: Path, folder: Path) -> bool:
    return "faces" in (name.lower() for name in path.relative_to(folder).parts[:-1]) and path.suffix.lower() in SUFFIXES


def _load(path: Path, names: list[str], with_materials: set[Path]) -> tuple[str, Any]:
    """The library that a file belongs in, or "", and its content. `names` are its folders' and its own."""
    suffix = path.suffix.lower()
    if suffix == ".mhclo" and not set(names) & set(_UNWORN_FOLDERS):
        return "garments", load_garment(path, next((name for name in _WORN_FOLDERS if name in names), "clothes"))
    if suffix == ".bvh":
        world = read_clip(path).world.astype(float)
        return "clips", facing_front(world)[:, None] @ world
    if suffix == ".hdr":
        return "lights", load_environment(path)
    if suffix not in SUFFIXES:
        return "", None
    if "skins" in names:
        library = "skins" if "diffuse" in names[-1] else ""
    elif path.parent in with_materials or set(names) & set(_UNWORN_FOLDERS):
        library = ""
    else:
        library = next((name for name in _PICTURE_FOLDERS if name in names), "backgrounds")
    if not library:
        return "", None
    picture = read_photo(path)
    size = np.array(picture.shape[1::-1])
    return library, shrink(picture, np.ceil(size * min(_LONGEST_SIDE / size.max(), 1)).astype(int))


def _held_out(path: Path) -> bool:
    """By name, less a last digit, so that a scene's light, panorama and numbered views stay together."""
    return zlib.crc32(re.sub(r"_\d$", "", path.stem).encode(errors="replace")) % _HELD_OUT == 0


def _repeats(clip: Floats, others: list[Floats]) -> bool:
    """One take can be stored under two names."""
    middle = clip[len(clip) // 2]
    return any(np.sqrt(((other - middle) ** 2).sum(axis=(1, 2, 3))).min() < _SAME_POSE for other in others)


def _gathered(libraries: dict[str, list[Any]]) -> Assets:
    garments = defaultdict(list)
    for garment in libraries.pop("garments", []):
        garments[garment.kind].append(garment)
    return Assets(dict(garments), **libraries)
