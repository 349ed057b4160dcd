"""Chest, waist and hip of generated people whose height is given: from the front, and from the front and the side."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from ..avatar.figure import Figure
from ..avatar.known import HEIGHTS, Known
from ..avatar.observation import Detection
from ..base.arrays import Bytes, Floats
from ..base.errors import ManikinError
from ..base.progress import Report
from ..body import physique, skeleton
from ..body.anatomy import Garment
from ..body.measurements import tape
from ..body.model import load_body
from ..fitting.body import fit_bodies
from ..networks.loaded import Networks
from ..pipeline import detect_person
from ..render.camera import Camera
from ..render.raster import Raster
from ..synth.record import SIZE, Record
from ..training.datasets import Entry, entries, is_generated
from .config import EvaluationConfig
from .evaluator import Evaluator, Scores, Table

_GIRTHS = ("chest", "waist", "hip")
_FRONT, _BOTH, _BASELINE = "front", "front and side", "the set's average"
_USUAL_BMI, _LARGE_BMI = 25, 35
_INK = (255, 220, 60)


class MeasureEvaluator(Evaluator):
    def __init__(self, config: EvaluationConfig, run: Path, report: Report) -> None:
        super().__init__(config, run, report)
        people: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries(self.data, config.split, config.pictures) if is_generated(self.data) else ():
            if "-home" in entry.person:
                people[entry.person].append(entry)
        if not people:
            raise ManikinError(
                f"{self.data}: its {config.split} split has nobody to measure. Use `manikin generate --home`."
            )
        self._pictures, self.entries = people, [own[0] for own in people.values()]
        self._networks = Networks(config.device, config.backbone, self.weights, report)

    def score(self, entry: Entry) -> tuple[Scores, Bytes] | None:
        records = [each for each in (Record.load(e.path) for e in self._pictures[entry.person]) if each.annotation]
        front, side = (next((r for r in records if r.about["groups"]["view"] == v), None) for v in ("front", "side"))
        if not (front and side):
            return None
        rest = load_body().rest(load_body().padded(front.shape))
        known = Known(float(np.clip(100 * physique.height_of(rest[0]), *HEIGHTS)))
        seen = [self._detect(front), self._detect(side)]
        fits = {_FRONT: fit_bodies(seen[:1], known), _BOTH: fit_bodies(seen, known)}
        found, truth = {name: _girths(each[0][0].rest) for name, each in fits.items()}, _girths(rest)
        bmi, coated = physique.bmi_of(rest[0]), front.garment is not None and (front.garment == Garment.OUTER).any()
        groups = [
            f"body mass index {'under 25' if bmi < _USUAL_BMI else '25 to 35' if bmi < _LARGE_BMI else 'over 35'}",
            "jacket or coat" if coated else "no jacket",
        ]
        scores = found | {
            "truth": truth,
            "groups": groups,
            "error": float(abs(np.subtract(found[_BOTH], truth)).mean()),
        }
        return scores, np.hstack([_outlined(d.photo, *fit) for d, fit in zip(seen, fits[_BOTH], strict=True)])

    def table(self, scores: list[Scores]) -> Table:
        average = np.mean([each["truth"] for each in scores], axis=0)
        scores = [each | {_BASELINE: average} for each in scores]
        table = {name: _summary(scores, name) for name in (_FRONT, _BOTH, _BASELINE)}
        for group in sorted({group for each in scores for group in each["groups"]}):
            own = [each for each in scores if group in each["groups"]]
            table |= {f"{name}: {group}": _summary(own, name) for name in (_FRONT, _BOTH)}
        return table

    def _detect(self, record: Record) -> Detection:
        assert record.annotation
        return detect_person(record.picture, record.annotation["bbox"], self._networks)


def _girths(rest: tuple[Floats, Floats]) -> list[float]:
    return [100 * tape(*rest, f"{name}_girth").metres for name in _GIRTHS]


def _summary(scores: list[Scores], method: str) -> dict[str, float | None]:
    """The slope is of the least-squares line through the measures found, against the true ones."""
    found, truth = (np.array([each[name] for each in scores]) for name in (method, "truth"))
    errors, apart = abs(found - truth).mean(axis=0), truth - truth.mean(axis=0)
    summary: dict[str, float | None] = {"people": len(scores), "error cm": float(errors.mean())}
    summary |= {f"{name} cm": float(error) for name, error in zip(_GIRTHS, errors, strict=True)}
    for name, own, true in zip(_GIRTHS, found.T, apart.T, strict=True):
        summary[f"{name} slope"] = float(own @ true / (true @ true)) if len(scores) > 1 else None
    return summary


def _outlined(photo: Bytes, figure: Figure, camera: Camera) -> Bytes:
    vertices, joints = figure.rest
    posed = skeleton.skin(vertices, *skeleton.four_bone_skin(), skeleton.bone_transforms(joints, figure.pose))
    drawn = Raster(camera.size).draw(camera.project(posed + figure.position), load_body().faces).face >= 0
    outlines = cv2.findContours(drawn.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    picture = cv2.drawContours(photo.copy(), outlines, -1, _INK, 1, cv2.LINE_AA)
    return cv2.resize(picture, (SIZE * 2 // 3,) * 2, interpolation=cv2.INTER_AREA)
