"""The one evaluation loop. Each picture's scores are written as they come, so a stopped run goes on from there."""

import json
import logging
from pathlib import Path

import torch

from ..base.errors import ManikinError
from ..base.files import write_bytes
from ..base.processes import ProcessGroup
from ..base.progress import Progress, Report
from ..formats.photo import encode_jpeg
from ..formats.run_files import EVENTS, RESULTS, WORST, log, read_events
from ..render.sampling import mosaic
from .config import EvaluationConfig
from .evaluator import Evaluator, Scores
from .garment_evaluator import GarmentEvaluator
from .inputs import digests, drop_stale_scores, shipped_networks
from .landmark_evaluator import LandmarkEvaluator
from .measure_evaluator import MeasureEvaluator
from .pose_evaluator import DensePoseEvaluator
from .texture_evaluators import AvatarEvaluator, TextureEvaluator

_EVALUATORS: dict[str, type[Evaluator]] = {
    "dense-pose": DensePoseEvaluator,
    "garments": GarmentEvaluator,
    "landmarks": LandmarkEvaluator,
    "texture": TextureEvaluator,
    "avatar": AvatarEvaluator,
    "measures": MeasureEvaluator,
}
_WORST = 12


@torch.inference_mode()
def run_evaluation(config: EvaluationConfig, run: Path, report: Report) -> None:
    process_group = ProcessGroup.current()
    report(Progress("Reading the data", 0))
    weights = digests(config)  # before they are loaded, since a training run may replace them at any time
    evaluator = _EVALUATORS[config.subject](config, run, report)
    if process_group.is_main:
        drop_stale_scores(run, weights, evaluator.entries)
        if config.weights and (shipped := shipped_networks(config)):
            notice = f"{config.weights} has no weights for {', '.join(shipped)}: the shipped ones are used"
            logging.getLogger(__name__).warning(notice)
            log(run, notice)
    process_group.barrier()
    done = _scored(run)
    own = run / (EVENTS if process_group.is_main else f"events-{process_group.rank}.jsonl")
    process_group.barrier()
    with own.open("a", buffering=1) as events:
        events.truncate(read_events(own)[1])  # a kill may have left half a line
        for number in range(process_group.rank, len(evaluator.entries), process_group.size):
            if number not in done:
                scored = evaluator.score(evaluator.entries[number])
                name = evaluator.entries[number].path.stem
                events.write(json.dumps({"picture": number, "name": name, **(scored[0] if scored else {})}) + "\n")
            report(Progress(f"Evaluating {config.subject}", (number + 1) / len(evaluator.entries)))
    process_group.barrier()
    if not (scores := [each for _, each in sorted(_scored(run).items()) if "error" in each]):
        raise ManikinError(f"{config.data}: its {config.split} split has no picture to evaluate on.")
    if process_group.is_main:
        worst = (
            evaluator.score(evaluator.entries[s["picture"]]) for s in sorted(scores, key=lambda s: -s["error"])[:_WORST]
        )
        write_bytes(run / WORST, encode_jpeg(mosaic([each[1] for each in worst if each], 3), 90))
        write_bytes(run / RESULTS, json.dumps(evaluator.table(scores), indent=1).encode())


def _scored(run: Path) -> dict[int, Scores]:
    return {event["picture"]: event for path in run.glob("events*.jsonl") for event in read_events(path)[0]}
