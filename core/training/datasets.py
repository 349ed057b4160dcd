"""What a data folder holds: generated pictures, Market-1501, or someone's own photos. This imports no torch."""

import json
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..base.arrays import Floats
from ..formats.photo import photos_in
from ..render.close_up import FRAMINGS
from ..synth.record import label_paths, load_arrays

_MARKET_NAME = re.compile(r"(-?\d+)_c\ds\d_\d+_\d+")
_MARKET_FOLDERS = {"train": ("bounding_box_train",), "val": ("query",), "test": ("bounding_box_test",)}


@dataclass(frozen=True, eq=False)
class Entry:
    path: Path  # a photo, or a generated picture's labels
    person: str
    box: Floats | None = None  # of a generated picture
    wide: bool = False  # a whole scene, which may hold nobody
    cropped: bool = False  # a photo that is already cut to its person
    close_up: str = ""  # which of FRAMINGS, if it is one

    @property
    def generated(self) -> bool:
        return self.box is not None


def is_generated(folder: Path) -> bool:
    return any(next(label_paths(folder, split), None) for split in ("train", *(f"train-{kind}" for kind in FRAMINGS)))


def close_ups(folder: Path, split: str, limit: int = 0) -> list[Entry]:
    """At most `limit` of each kind. They are kept apart from the pictures that the other networks learn from."""
    return [
        Entry(path, str(path), close_up=kind)
        for kind in FRAMINGS
        for path in islice(label_paths(folder, f"{split}-{kind}"), limit or None)
    ]


def entries(folder: Path, split: str, limit: int = 0, identities: set[int] | None = None) -> list[Entry]:
    """A folder of photos has no splits. In it, each subfolder holds one person."""
    if is_generated(folder):
        return [_generated(path) for path in islice(label_paths(folder, split), limit or None)]
    names = sum(_MARKET_FOLDERS.values(), ())[::2] if identities else _MARKET_FOLDERS[split]
    places = [folder / name for name in names if (folder / name).is_dir()] or [folder]
    found = []
    for path in (path for place in places for path in photos_in(place)):
        if not (market := _MARKET_NAME.match(path.name)):
            found.append(Entry(path, str(path if path.parent == folder else path.parent)))
        elif int(market[1]) > 0 and (not identities or int(market[1]) in identities):  # the others are not people
            found.append(Entry(path, market[1], cropped=True))
    return found[:: max(len(found) // (limit or len(found) or 1), 1)][: limit or None]


def _generated(path: Path) -> Entry:
    stored = load_arrays(path, "about_json", "box")
    about = json.loads(stored["about_json"].tobytes())
    return Entry(path, about["person"], stored["box"].astype(float), about["wide"])
