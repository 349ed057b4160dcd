"""Dense pose by the paper's protocol: true boxes, predicted keypoints, and the points of the bare body."""

from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ..avatar.observation import SHOWN
from ..base.arrays import Array, Bools, Bytes, Floats
from ..base.progress import Report
from ..body.anatomy import PARTS
from ..formats.densepose import point_pixels
from ..networks.devices import choose_device
from ..networks.download import backbone_file
from ..networks.pose_estimator import EncodedCrop, PoseEstimator
from ..pictures.colours import PART_COLOURS
from ..render.crop import LABEL_CELLS
from ..synth.record import SIZE, Record
from ..training.datasets import Entry, entries
from . import gps
from .config import EvaluationConfig
from .evaluator import Evaluator, Scores, Table, by_group, mean_of

_MAP_SIZE, _MAP_PICTURES = 24, 300  # the mean label map's cells a side, and the pictures that it averages
_BASELINE = "mean label map"


class DensePoseEvaluator(Evaluator):
    def __init__(self, config: EvaluationConfig, run: Path, report: Report) -> None:
        super().__init__(config, run, report)
        self.entries = entries(self.data, config.split, config.pictures)
        backbone = backbone_file(Path(config.backbone) if config.backbone else None, report)
        self._estimator = PoseEstimator(backbone, self.weights, choose_device(config.device))

    def score(self, entry: Entry) -> tuple[Scores, Bytes] | None:
        record = Record.load(entry.path)
        if not (person := record.annotation):
            return None
        box = np.array(person["bbox"], float)
        encoded = self._estimator.encode(record.picture, box)
        dense, confidence = self._estimator.dense_pose_with(encoded, *self._keypoints(record, encoded))
        x, y = (dense.crop.to_tokens(point_pixels(person)) * LABEL_CELLS).astype(int).T
        true_part, true_uv, cell = _points(person)
        metres = gps.distances(true_part, true_uv, dense.part[y, x], dense.uv[y, x])
        mask, truth = dense.crop.paste(dense.visibility, (SIZE, SIZE)) > 0.5, record.owner == 1
        overlap, usual = (mask & truth).sum() / (mask | truth).sum(), self._mean_map
        guessed = gps.distances(true_part[::8], true_uv[::8], usual[0][cell[::8]], usual[1][cell[::8]])
        scores = {
            **_similarities(metres, true_part, overlap),
            "confidence": confidence,
            "mask IoU": overlap,
            "mask on others": (mask & (record.owner > 1)).sum() / max(mask.sum(), 1),
            "groups": record.about["groups"],
            _BASELINE: _similarities(guessed, true_part[::8], truth.sum() / box[2:].prod()) | {"confidence": 0},
        }
        found = dense.crop.paste(dense.part, (SIZE, SIZE), smooth=False)
        tiles = [record.picture, *(PART_COLOURS[part] * (part > 0)[..., None] for part in (record.part, found))]
        picture = cv2.resize(np.hstack(tiles), None, fx=0.3, fy=0.3, interpolation=cv2.INTER_AREA)
        return scores | {"error": 1 - scores["GPS"]}, picture

    def table(self, scores: list[Scores]) -> Table:
        return by_group(scores, _BASELINE, _summary)

    def _keypoints(self, record: Record, encoded: EncodedCrop) -> tuple[Floats, Bools]:
        """Their pixels, and which are drawn. The true ones include those that are hidden."""
        if self.config.keypoints == "true":
            points = record.keypoints[:, :2]
            return points, abs(points - SIZE / 2).max(axis=1) < SIZE / 2
        found = self._estimator.find_keypoints(encoded)
        return found.points, found.confidence > SHOWN

    @cached_property
    def _mean_map(self) -> tuple[Array, Floats]:
        """For each cell of a box, the commonest part among the training pictures, and its mean U and V."""
        totals = np.zeros((_MAP_SIZE**2, len(PARTS), 3))
        for entry in entries(self.data, "train", _MAP_PICTURES):
            if person := Record.load(entry.path).annotation:
                part, uv, cell = _points(person)
                np.add.at(totals, (cell, part), np.column_stack([np.ones(len(uv)), uv]))
        part = totals[..., 0].argmax(axis=1)
        chosen = totals[np.arange(len(part)), part]
        return part, chosen[:, 1:] / np.maximum(chosen[:, :1], 1)


def _points(person: Scores) -> tuple[Array, Floats, Array]:
    """Each point's part, U and V, and its cell of the mean map."""
    x, y = (
        np.minimum(np.array(person[name]) / 256 * _MAP_SIZE, _MAP_SIZE - 1).astype(int) for name in ("dp_x", "dp_y")
    )
    return np.array(person["dp_I"]), np.column_stack([person["dp_U"], person["dp_V"]]), y * _MAP_SIZE + x


def _similarities(metres: Floats, part: Array, overlap: float) -> Scores:
    by_part = gps.similarity(metres, gps.KAPPA_OF_PART[part])
    return {"GPS": gps.similarity(metres), "GPS per part": by_part, "GPSm": float(np.sqrt(by_part * overlap))}


def _summary(scores: list[Scores]) -> dict[str, float | None]:
    def curves(name: str) -> list[Floats]:
        values = (np.array([each[key] for each in scores]) for key in (name, "confidence"))
        return [100 * curve for curve in gps.precision_and_recall(*values)]

    row: dict[str, float | None] = {"people": len(scores)}
    for name, curve in zip(("AP", "AR"), curves("GPS"), strict=True):
        row |= {name: curve.mean(), f"{name}50": curve[0], f"{name}75": curve[5]}
    row |= {"AP per part": curves("GPS per part")[0].mean(), "AP GPSm": curves("GPSm")[0].mean()}
    return row | {name: mean_of(scores, name) for name in ("GPS", "mask IoU", "mask on others") if name in scores[0]}
