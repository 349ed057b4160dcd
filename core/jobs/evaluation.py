"""The one evaluation loop. Each picture's scores are written as they come, so a stopped run goes on from there."""

import json
from pathlib import Path

import torch

from ..errors import ManikinError
from ..formats.files import write_bytes
from ..formats.photo import encode_jpeg
from ..processes import Team
from ..progress import Progress, Report
from ..render.sampling import mosaic
from .config import EvaluationConfig
from .judge import Judge, Scores
from .pose_judge import DensePoseJudge
from .runs import EVENTS, RESULTS, WORST, read_events
from .texture_judges import AvatarJudge, TextureJudge

_JUDGES: dict[str, type[Judge]] = {"dense-pose": DensePoseJudge, "texture": TextureJudge, "avatar": AvatarJudge}
_WORST = 12


@torch.inference_mode()
def run_evaluation(config: EvaluationConfig, run: Path, report: Report) -> None:
    team = Team.current()
    report(Progress("Reading the data", 0))
    judge, done = _JUDGES[config.subject](config, run, report), _scored(run)
    own = run / (EVENTS if team.leads else f"events-{team.rank}.jsonl")
    team.wait()
    with own.open("a", buffering=1) as events:
        events.truncate(read_events(own)[1])  # a kill may have left half a line
        for number in range(team.rank, len(judge.entries), team.size):
            if number not in done:
                scored = judge.score(judge.entries[number])
                name = judge.entries[number].path.stem
                events.write(json.dumps({"picture": number, "name": name, **(scored[0] if scored else {})}) + "\n")
            report(Progress(f"Evaluating {config.subject}", (number + 1) / len(judge.entries)))
    team.wait()
    if not (scores := [each for _, each in sorted(_scored(run).items()) if "error" in each]):
        raise ManikinError(f"{config.data}: its {config.split} split has no picture to evaluate on.")
    if team.leads:
        worst = (judge.score(judge.entries[s["picture"]]) for s in sorted(scores, key=lambda s: -s["error"])[:_WORST])
        write_bytes(run / WORST, encode_jpeg(mosaic([each[1] for each in worst if each], 3), 90))
        write_bytes(run / RESULTS, json.dumps(judge.table(scores), indent=1).encode())


def _scored(run: Path) -> dict[int, Scores]:
    return {event["picture"]: event for path in run.glob("events*.jsonl") for event in read_events(path)[0]}
