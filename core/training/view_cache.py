"""Texformer's view of a picture: from a generated one's labels, or from the pipeline's fit to a photo."""

import hashlib
import logging
from collections import defaultdict
from dataclasses import fields
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ..base.arrays import Bytes, Ints
from ..base.errors import NobodyFoundError, UnreadableFileError
from ..base.progress import Progress, Report
from ..body.charts import body_parts, rest_positions, surface_points
from ..body.model import load_body
from ..formats.photo import read_photo
from ..formats.versions import VIEW_CACHE
from ..networks.loaded import Networks
from ..networks.texformer_inputs import INPUT_CELLS, PICTURE, SEGMENT_OF_PART, CutOut, cut_out, one_hot_garments
from ..pipeline import observe_person
from ..render.crop import LABEL_CELLS
from ..render.raster import interpolate
from ..render.sampling import sample
from ..synth.record import is_current, load_arrays, save_arrays
from ..synth.rng import Rng
from .datasets import Entry
from .examples import Example, example_of
from .views import View


def imperfect_cut_out(example: Example, rng: Rng) -> CutOut:
    """The person as TransUltra, which errs, would cut them out."""
    size = example.part.shape[::-1]
    grid = np.dstack(np.meshgrid(*(np.arange(count, dtype=np.float32) + 0.5 for count in size)))
    grid += np.dstack([rng.noise((8, 14), size) for _ in range(2)]) * rng.uniform(0.2, 1.2)
    labels = sample(np.dstack([example.material, example.part, example.chart_uv]), grid, cv2.INTER_NEAREST)
    garment = sample(example.garment, grid, cv2.INTER_NEAREST)
    part, uv = labels[..., 1], labels[..., 2:] * np.float32(1 / 255)
    positions = rest_positions(part, uv)
    positions += np.dstack([rng.noise((6, 10), size) for _ in range(3)]) * rng.uniform(0.003, 0.018)
    return cut_out(example.picture_at(LABEL_CELLS), labels[..., 0], garment, body_parts(part, uv), positions)


def by_person(entries: list[Entry]) -> dict[str, list[Entry]]:
    people = defaultdict(list)
    for entry in entries:
        people[entry.person].append(entry)
    return people


def _stamp(photo: Path) -> Ints:
    return np.array([photo.stat().st_size, photo.stat().st_mtime_ns])


class ViewCache:
    """Photos' views are kept in the run's folder, never among the photos."""

    def __init__(self, run: Path, device: str, backbone: str | None, report: Report) -> None:
        self._folder, self._device, self._backbone, self._report = run / "views", device, backbone, report

    def usable(self, entries: list[Entry]) -> list[Entry]:
        """Those that show someone; the others are named in the log."""
        kept = []
        for done, entry in enumerate(entries):
            stale = not (entry.generated or self._is_fitted(entry))
            try:
                if stale:
                    self._report(Progress("Fitting bodies to the photos", done / len(entries)))
                    self._fit(entry)
                kept += [entry] * (not entry.wide)
            except (NobodyFoundError, UnreadableFileError) as error:
                logging.getLogger(__name__).warning("Skipped %s: %s", entry.path.name, error)
        return kept

    def __call__(self, entry: Entry, rng: Rng) -> View:
        if not entry.generated:
            return View(**load_arrays(self._path(entry), *(field.name for field in fields(View)), kind=VIEW_CACHE))
        example = example_of(entry)
        person = imperfect_cut_out(example, rng)
        labels: Bytes = person.crop.cut_labels(
            np.dstack([example.material, example.part, example.chart_uv]), INPUT_CELLS
        )
        part = labels[..., 1] * (labels[..., 0] > 0)
        texel = interpolate(*surface_points(part, labels[..., 2:] / 255), load_body().uv) * 2 - 1
        segments = SEGMENT_OF_PART[body_parts(part, labels[..., 2:] / 255)]
        picture, outfit = person.channels[..., PICTURE], one_hot_garments(example.texture_garment)
        return View(person.channels, outfit, picture, texel, segments, segments, labels[..., 0])

    def _fit(self, entry: Entry) -> None:
        photo = read_photo(entry.path)
        box = (0, 0, *photo.shape[1::-1]) if entry.cropped else None
        view = View.of(*observe_person(photo, box, self._networks), whole_picture=entry.cropped)
        self._folder.mkdir(exist_ok=True)
        save_arrays(self._path(entry), vars(view) | {"photo_stamp": _stamp(entry.path)}, VIEW_CACHE)

    def _is_fitted(self, entry: Entry) -> bool:
        """To the photo as it is now. Fits from before stamps are trusted."""
        if not is_current(self._path(entry), VIEW_CACHE):
            return False
        stamp = load_arrays(self._path(entry), kind=VIEW_CACHE).get("photo_stamp")
        return stamp is None or np.array_equal(stamp, _stamp(entry.path))

    def _path(self, entry: Entry) -> Path:
        return self._folder / f"{hashlib.sha256(bytes(entry.path)).hexdigest()[:24]}.npz"

    @cached_property
    def _networks(self) -> Networks:
        return Networks(self._device, self._backbone, report=self._report)
