"""The optional library of clothes, skins, poses and backgrounds, found in a folder by the names of its subfolders."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from ..arrays import Bytes, Floats
from ..errors import ManikinError
from ..formats.photo import read_photo
from .garments import Garment, load_garment
from .mocap import load_poses

_Asset = TypeVar("_Asset")
_GARMENT_FOLDERS = ("clothes", "hair", "hats", "shoes", "glasses")


@dataclass(frozen=True, eq=False)
class Assets:
    garments: dict[str, list[Garment]] = field(default_factory=dict)
    clips: list[Floats] = field(default_factory=list)  # each (frames, posed bones, 3, 3)
    skins: list[Bytes] = field(default_factory=list)
    fabrics: list[Bytes] = field(default_factory=list)
    surfaces: list[Bytes] = field(default_factory=list)
    panoramas: list[Bytes] = field(default_factory=list)
    backgrounds: list[Bytes] = field(default_factory=list)


def load_assets(folder: Path | None) -> Assets:
    """A file that cannot be used is named in the log and skipped."""
    if folder is None:
        return Assets()
    if not folder.is_dir():
        raise ManikinError(f"{folder}: there is no such folder of assets")

    def each(pattern: str, load: Callable[[Path], _Asset]) -> list[_Asset]:
        loaded = []
        for path in sorted(folder.glob(pattern)):
            try:
                loaded.append(load(path))
            except ManikinError as error:
                logging.getLogger(__name__).warning("Skipped %s", error)
        return loaded

    garments: dict[str, list[Garment]] = {}
    for name in _GARMENT_FOLDERS:
        for garment in each(f"**/{name}/**/*.mhclo", lambda path, name=name: load_garment(path, name)):  # type: ignore[misc]
            garments.setdefault(garment.kind, []).append(garment)
    pictures = ("skins/*diffuse*", "fabrics/*", "surfaces/*", "panoramas/*", "backgrounds*/*")
    return Assets(garments, each("**/*.bvh", load_poses), *(each(f"**/{name}.jpg", read_photo) for name in pictures))
