"""The garment network on generated pictures, with true boxes, beside answers that take no network of its own."""

from pathlib import Path

import cv2
import numpy as np

from ..avatar.observation import GarmentMaps
from ..base.arrays import Bytes, Floats
from ..base.progress import Report
from ..body.anatomy import CUT_VALUES, Garment
from ..fitting.cuts import true_cuts
from ..networks.devices import choose_device
from ..networks.download import backbone_file
from ..networks.garment_estimator import GarmentEstimator
from ..networks.pose_estimator import PoseEstimator
from ..outfit.parts import KINDS
from ..pictures.garment_maps import garment_pictures
from ..synth.materials import GARMENT_OF
from ..synth.record import Record
from ..training.datasets import Entry, entries
from ..training.garment_task import as_maps, true_maps, with_garments
from .config import EvaluationConfig
from .evaluator import Evaluator, Scores, Table, by_group, mean_of

_BASELINE = "dense pose's materials, flat and unshaded"
_TILE = (168, 224)


class GarmentEvaluator(Evaluator):
    def __init__(self, config: EvaluationConfig, run: Path, report: Report) -> None:
        super().__init__(config, run, report)
        self.entries = with_garments(entries(self.data, config.split, config.pictures), self.data)
        backbone = backbone_file(Path(config.backbone) if config.backbone else None, report)
        device = choose_device(config.device)
        self._pose, self._garments = (
            PoseEstimator(backbone, self.weights, device),
            GarmentEstimator(self.weights, device),
        )

    def score(self, entry: Entry) -> tuple[Scores, Bytes] | None:
        record = Record.load(entry.path)
        if not (person := record.annotation):
            return None
        encoded = self._pose.encode(record.picture, np.array(person["bbox"], float))
        dense = self._pose.find_dense_pose(encoded, self._pose.find_keypoints(encoded))
        found, truth = self._garments.find(encoded, dense), as_maps(true_maps(record, encoded.crop))
        materials = cv2.resize(dense.visible_material, truth.label.shape[::-1], interpolation=cv2.INTER_NEAREST)
        flat = GarmentMaps(GARMENT_OF[materials], np.array([0, 0, 1.0]), np.zeros(1))
        scores = _compared(found, truth) | {"groups": record.about["groups"], _BASELINE: _compared(flat, truth)}
        if record.texture_garment is not None and found.cuts is not None:
            cuts = true_cuts(record.texture_garment)
            scores |= _cut_errors(found.cuts[:, 0], cuts)
            scores[_BASELINE] |= _cut_errors(_usual_cuts(), cuts)
        tiles = [
            encoded.crop.cut(record.picture),
            garment_pictures(truth)["Garments"],
            *garment_pictures(found).values(),
        ]
        return scores, np.hstack([cv2.resize(tile, _TILE, interpolation=cv2.INTER_AREA) for tile in tiles])

    def table(self, scores: list[Scores]) -> Table:
        return by_group(scores, _BASELINE, _summary)


def _compared(found: GarmentMaps, truth: GarmentMaps) -> Scores:
    """Normals and shading count wherever the person truly is, found or not."""
    person, count = truth.label > 0, len(Garment)
    pairs = np.bincount(truth.label.ravel().astype(int) * count + found.label.ravel(), minlength=count**2)
    confusion = pairs.reshape(count, count)
    cosines = (found.normal * truth.normal).sum(axis=-1)[person]
    return {
        "shared": np.diag(confusion).tolist(),
        "either": (confusion.sum(axis=0) + confusion.sum(axis=1) - np.diag(confusion)).tolist(),
        "normal degrees": float(np.degrees(np.arccos(cosines.clip(-1, 1))).mean()),
        "shading error": float(abs(found.shading - truth.shading)[person].mean()),
        "error": float((found.label != truth.label)[person].mean()),
    }


def _cut_errors(found: Floats, truth: Floats) -> Scores:
    """The share of parts rightly called worn or not, and the mean error of the worn ones' edges."""
    switch = np.array([name == "worn" for _, name in CUT_VALUES])
    ranges = [KINDS[part].parameters[name] for part, name in CUT_VALUES if name != "worn"]
    missed = abs(found - truth)[~switch] * [each.most - each.least for each in ranges]
    right = (found[switch] > 0) == (truth[switch] > 0)
    return {"worn right": float(right.mean()), "edge error cm": float(np.nanmean(missed))}


def _usual_cuts() -> Floats:
    """A top, trousers and shoes, each of its usual cut."""

    def usual(part: str, name: str) -> float:
        if name == "worn":
            return part in ("top", "trousers", "shoes")
        each = KINDS[part].parameters[name]
        return (each.usual - each.least) / (each.most - each.least)

    return np.array([usual(*each) for each in CUT_VALUES], float)


def _summary(scores: list[Scores]) -> dict[str, float | None]:
    shared, either = (np.sum([each[name] for each in scores], axis=0) for name in ("shared", "either"))
    overlaps = {g.name.lower(): float(shared[g] / either[g]) if either[g] else None for g in list(Garment)[1:]}
    mean = float(np.mean([value for value in overlaps.values() if value is not None]))
    errors = {
        name: mean_of(scores, name) for name in ("normal degrees", "shading error", "worn right", "edge error cm")
    }
    return {"people": len(scores), "mean IoU": mean, **errors, **overlaps}
