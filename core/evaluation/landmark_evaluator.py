"""The landmark network on generated close-ups, beside the mean of the training set's landmarks."""

from pathlib import Path

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats
from ..base.progress import Report
from ..body.anatomy import Garment
from ..networks.backbone import Backbone
from ..networks.batching import one_by_one
from ..networks.devices import choose_device
from ..networks.download import backbone_file
from ..networks.landmark_estimator import LandmarkEstimator
from ..pictures.landmarks import with_landmarks
from ..render.close_up import FRAMINGS, CloseUp
from ..synth.close_ups.studio import CloseUpRecord
from ..training.datasets import Entry, close_ups
from .config import EvaluationConfig
from .evaluator import Evaluator, Scores, Table, by_group, mean_of

_BASELINE = "mean landmarks"
_AVERAGED = 200  # training pictures of each kind
_TILE = (224, 224)


class LandmarkEvaluator(Evaluator):
    def __init__(self, config: EvaluationConfig, run: Path, report: Report) -> None:
        super().__init__(config, run, report)
        self.entries, device = close_ups(self.data, config.split, config.pictures), choose_device(config.device)
        backbone = Backbone(backbone_file(Path(config.backbone) if config.backbone else None, report), device)
        self._estimator, known = (
            LandmarkEstimator(one_by_one(backbone, device), self.weights, device),
            close_ups(self.data, "train", _AVERAGED),
        )
        self._means = {
            kind: np.mean([CloseUpRecord.load(each.path).landmarks for each in known if each.close_up == kind], axis=0)
            for kind in {each.close_up for each in known}
        }

    def score(self, entry: Entry) -> tuple[Scores, Bytes]:
        record, kind = CloseUpRecord.load(entry.path), entry.close_up
        picture, side = record.picture, FRAMINGS[kind].pixels
        found = self._estimator.find(picture, CloseUp(np.full(2, side / 2), side * np.eye(2)), kind)

        def compared(shares: Floats) -> Scores:
            misses = 1000 * FRAMINGS[kind].metres * (shares - record.landmarks)
            return {
                "error": float(np.linalg.norm(misses[:, :2], axis=1).mean()),
                "depth": float(abs(misses[:, 2]).mean()),
            }

        ours, theirs = found.garments.argmax(axis=2) == Garment.SKIN, record.garment == Garment.SKIN
        scores = compared(found.points / side) | {
            "expected": float(1000 * FRAMINGS[kind].metres * found.error[:, 0].mean() / side),
            "skin": float((ours & theirs).sum() / max((ours | theirs).sum(), 1)),
            "groups": {kind: record.about["view" if kind == "face" else "grip"], "skin": record.about["skin"]},
            _BASELINE: compared(self._means.get(kind, record.landmarks.mean(axis=0))),
        }
        tiles = [with_landmarks(picture, each[:, :2]) for each in (record.landmarks, found.points / side)]
        return scores, np.hstack([cv2.resize(tile, _TILE) for tile in tiles])

    def table(self, scores: list[Scores]) -> Table:
        return by_group(scores, _BASELINE, _summary)


def _summary(scores: list[Scores]) -> dict[str, float | None]:
    columns = {"error mm": "error", "expected mm": "expected", "depth error mm": "depth", "skin IoU": "skin"}
    return {"close-ups": len(scores)} | {title: mean_of(scores, name) for title, name in columns.items()}
