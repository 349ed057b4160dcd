"""One generated picture's labels, and where a data set keeps them."""

import json
import zipfile
from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from ..base.arrays import Array, Bytes, Floats
from ..base.errors import UnreadableFileError
from ..base.files import replacing, write_bytes
from ..body.charts import converted_bytes
from ..formats.densepose import converted_annotation
from ..formats.photo import decode
from ..formats.versions import SET, VERSION_KEY, Format

SIZE = 512
NORMAL_STEPS, SHADING_STEPS = 127, 64  # to a unit, in the signed bytes that hold them
SPLITS = ("train", "val", "test")
_FIRST_IN_TODAYS_CHARTS = 3  # of the set's format versions


@dataclass(frozen=True, eq=False)
class Record:
    """Maps are (SIZE, SIZE), and lengths in the picture are in pixels. The subject is person 1."""

    jpeg: Bytes  # the picture's file
    owner: Bytes  # which person is visible; 0 for none
    material: Bytes  # of the subject, where visible
    part: Bytes  # of the body beneath the subject's outer surface, behind other things too
    chart_uv: Bytes  # (h, w, 2) U and V times 255
    depth: Array  # millimetres from the camera to that surface; 0 off it
    box: Floats  # (4,) what the picture was framed on, with a detector's errors
    keypoints: Floats  # (K, 3) x, y and metres from the camera
    rotations: Floats  # (posed bones + 1, 3, 3) of each bone, then of the world, in the camera's frame
    shape: Floats
    pose: Floats  # (B, 3)
    position: Floats  # (3,) added to the posed body
    camera: Floats  # (3, 4) from the world to pixels times depth
    texture_jpeg: Bytes  # the true texture, in this picture's light
    texture_material: Bytes
    hem: Floats  # () the skirt level at which the subject's skirt ends; 0 if none
    about_json: Bytes
    annotation_json: Bytes  # empty if the subject does not show
    # Of the subject, where visible, and zero elsewhere. Sets of version 1 have none of these.
    garment: Bytes | None = None
    normal: Array | None = None  # (h, w, 3) in the camera's frame, times NORMAL_STEPS
    shading: Array | None = None  # the log of the picture over the unlit colour, less its mean, times SHADING_STEPS
    texture_garment: Bytes | None = None  # the outermost at each texel, seen or not
    head: Floats | None = None  # the identity of a head from a portrait; see `HeadSpace`

    @property
    def picture(self) -> Bytes:
        return decode(self.jpeg.tobytes())

    @property
    def about(self) -> dict[str, Any]:
        return json.loads(self.about_json.tobytes())

    @property
    def annotation(self) -> dict[str, Any] | None:
        return json.loads(self.annotation_json.tobytes()) if len(self.annotation_json) else None

    def save(self, path: Path) -> None:
        """The labels come last, so a picture that has them is complete."""
        for file in (path, image_path(path)):
            file.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(image_path(path), self.jpeg.tobytes())
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        save_arrays(path, {name: values for name, values in arrays.items() if values is not None})

    @classmethod
    def load(cls, path: Path) -> "Record":
        return cls(np.fromfile(image_path(path), np.uint8), **load_arrays(path))


def as_bytes(content: bytes) -> Bytes:
    return np.frombuffer(content, np.uint8)


def as_json(content: dict[str, Any]) -> Bytes:
    return as_bytes(json.dumps(content, separators=(",", ":")).encode())


def save_arrays(path: Path, arrays: dict[str, Array], kind: Format = SET) -> None:
    """As `np.savez_compressed`, at the fastest level of compression, with the format's version."""
    with (
        replacing(path) as temporary,
        zipfile.ZipFile(temporary, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for name, values in (arrays | {VERSION_KEY: np.array(kind.version)}).items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, values)


def load_arrays(path: Path, *names: str, kind: Format = SET) -> dict[str, Array]:
    with _opened(path, kind) as (stored, version):
        arrays = {name: stored[name] for name in names or stored if name != VERSION_KEY}
        if kind is SET and version < _FIRST_IN_TODAYS_CHARTS:
            arrays |= _in_todays_charts(stored, arrays.keys())
        return arrays


def _in_todays_charts(stored: Mapping[str, Array], wanted: Set[str]) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    if wanted & {"part", "chart_uv"}:
        arrays["part"], arrays["chart_uv"] = converted_bytes(stored["part"], stored["chart_uv"], 1)
    if "annotation_json" in wanted and (text := stored["annotation_json"].tobytes()):
        arrays["annotation_json"] = as_json(converted_annotation(json.loads(text), 1))
    return {name: values for name, values in arrays.items() if name in wanted}


def is_current(path: Path, kind: Format) -> bool:
    """Whether the file exists, in today's version of its format."""
    if not path.exists():
        return False
    with _opened(path, kind) as (_, version):
        return version == kind.version


@contextmanager
def _opened(path: Path, kind: Format) -> Iterator[tuple[Mapping[str, Array], int]]:
    try:
        with np.load(path) as stored:
            yield stored, kind.check(stored.get(VERSION_KEY), path)
    except (zipfile.BadZipFile, ValueError, EOFError, KeyError) as error:
        raise UnreadableFileError(f"{path}: the file is damaged. Delete it and run the same command again.") from error


def has_garments(path: Path) -> bool:
    with _opened(path, SET) as (stored, _):
        return "garment" in stored


def image_path(labels: Path) -> Path:
    return beside(labels, "images", ".jpg")


def beside(labels: Path, folder: str, suffix: str) -> Path:
    """The file that belongs with these labels in another folder of their set."""
    return labels.parents[3].joinpath(folder, *labels.parts[-3:]).with_suffix(suffix)


def label_paths(folder: Path, split: str) -> Iterator[Path]:
    """In a fixed order, listing one shard at a time."""
    for shard in sorted((folder / "labels" / split).glob("*")):
        yield from sorted(shard.glob("[0-9]*.npz"))
