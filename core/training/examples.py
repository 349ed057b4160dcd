"""A generated picture cut out as the networks see one, with its labels cut to match."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from ..base.arrays import Array, Bytes, Floats
from ..base.files import write_bytes
from ..body.anatomy import KEYPOINTS, POSED_BONES
from ..formats.photo import decode, encode_jpeg
from ..formats.versions import EXAMPLE_CACHE
from ..render.crop import LABEL_CELLS, OUTSIDE, PATCH, SCENE_GRIDS, Crop
from ..synth.materials import GARMENT_OF
from ..synth.record import SIZE, Record, as_bytes, beside
from ..synth.rng import Rng
from .augmentation import Augmentation
from .datasets import Entry


@dataclass(frozen=True, eq=False)
class Example:
    """Maps have LABEL_CELLS pixels a token, and lengths in the picture are in tokens. The rest is as in Record."""

    jpeg: Bytes
    owner: Bytes
    material: Bytes
    garment: Bytes
    part: Bytes
    chart_uv: Bytes
    depth: Array  # centimetres behind the subject's hips
    box: Floats
    keypoints: Floats  # (K, 3) x, y and metres behind the hips
    in_frame: Array  # (K,)
    rotations: Floats
    shape: Floats
    texture: Bytes  # (128, 128, 4) RGB and material
    texture_garment: Bytes
    hem: Floats
    augmentation: Augmentation | None = None

    @cached_property
    def picture(self) -> Bytes:
        picture = decode(self.jpeg.tobytes())
        return self.augmentation.picture(picture) if self.augmentation else picture

    def augmented(self, rng: Rng, *maps: str) -> "Example":
        """Only the named maps are moved. The box stays, as a detector's would. Charts are never mirrored."""
        change = Augmentation.drawn(rng, self.grid, PATCH, mirrors="part" not in maps)
        keypoints = change.sides(self.keypoints, KEYPOINTS).copy()
        keypoints[:, :2] = points = change.points(keypoints[:, :2])
        return replace(
            self,
            augmentation=change,
            keypoints=keypoints,
            in_frame=change.sides(self.in_frame, KEYPOINTS) & ((points > 0) & (points < self.grid[::-1])).all(axis=1),
            rotations=change.rotations(self.rotations, (*POSED_BONES, "world")),
            **{name: change.labels(getattr(self, name)) for name in maps},
        )

    def picture_at(self, cells: int) -> Bytes:
        return cv2.resize(self.picture, (self.grid[1] * cells, self.grid[0] * cells), interpolation=cv2.INTER_AREA)

    @property
    def grid(self) -> tuple[int, int]:
        return self.owner.shape[0] // LABEL_CELLS, self.owner.shape[1] // LABEL_CELLS


def example_of(entry: Entry, cells: int = PATCH) -> Example:
    """With `cells` pixels a token in its picture."""
    arrays = cached(entry, str(cells), lambda: _cut(Record.load(entry.path), *framing(entry), cells))
    return Example(**arrays, augmentation=None)


def cached(entry: Entry, name: str, make: Callable[[], dict[str, Array]]) -> dict[str, Array]:
    """What is made from a picture once, and kept in the set's `cache` folder in a form that is quick to read."""
    path = cache_path(entry, f".{name}.v{EXAMPLE_CACHE.version}.safetensors")
    with suppress(FileNotFoundError, SafetensorError):
        return load_file(path)
    arrays = {key: np.array(values, order="C") for key, values in make().items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, save(arrays))
    return arrays


def cache_path(entry: Entry, suffix: str) -> Path:
    return beside(entry.path, "cache", suffix)


def framing(entry: Entry) -> tuple[Crop, Floats]:
    """The crop, and the corners (2, 2) of a smaller photo to cut it from, since real ones are seldom square."""
    assert entry.box is not None
    rng, box = Rng(zlib.crc32("/".join(entry.path.parts[-3:]).encode())), entry.box
    if entry.wide:
        shape = np.array(rng.pick(((4, 3), (3, 2), (16, 9), (3, 4), (2, 3), (1, 1))))
        size = SIZE * shape / shape.max()
        corner = np.clip(box[:2] + (box[2:] - size) * rng.beta(2, 2, 2), 0, SIZE - size)
        return Crop.around(np.concatenate([corner, size]), SCENE_GRIDS, 1), np.stack([corner, corner + size])
    margins = box[2:].max() * (0.03 + rng.exponential(0.7, (2, 2)))
    return Crop.around(box), np.stack([box[:2] - margins[0], box[:2] + box[2:] + margins[1]]).clip(0, SIZE)


def _cut(record: Record, crop: Crop, edges: Floats, cells: int) -> dict[str, Array]:
    def labels(values: Array) -> Array:
        return crop.cut_labels(values, LABEL_CELLS)

    picture, inside = crop.cut(record.picture, cells), crop.within(edges, LABEL_CELLS)
    picture[~crop.within(edges, cells)] = OUTSIDE
    part, points, hips = labels(record.part) * inside, record.keypoints[:, :2], record.keypoints[11:13, 2].mean()
    material = record.texture_material
    texture = cv2.resize(decode(record.texture_jpeg.tobytes()), material.shape, interpolation=cv2.INTER_AREA)
    return {
        "jpeg": as_bytes(encode_jpeg(picture, 95)),
        "owner": labels(record.owner) * inside,
        "material": labels(record.material) * inside,
        "garment": labels(GARMENT_OF[record.material] if record.garment is None else record.garment) * inside,
        "part": part,
        "chart_uv": labels(record.chart_uv),
        "depth": (np.clip(labels(record.depth) / 10 - 100 * hips, -127, 127) * (part > 0)).round().astype(np.int8),
        "box": crop.box_in_tokens(record.box).astype(np.float32),
        "keypoints": np.column_stack([crop.to_tokens(points), record.keypoints[:, 2] - hips]).astype(np.float32),
        "in_frame": (
            (points > np.maximum(edges[0], crop.corner))
            & (points < np.minimum(edges[1], crop.corner + crop.rectangle[2:]))
        ).all(axis=1),
        "rotations": record.rotations,
        "shape": record.shape.astype(np.float32),
        "texture": np.dstack([texture, material]),
        "texture_garment": GARMENT_OF[material] if record.texture_garment is None else record.texture_garment,
        "hem": record.hem,
    }
