"""Either paper's Table 2 at an equal budget: python benchmarks/tables.py dense-pose|texture DATA RUNS [MINUTES]

It goes on from whatever RUNS already holds. Run it with OMP_NUM_THREADS=1, so that the budget is one core's.
"""

import sys
from pathlib import Path

from manikin import core
from manikin.cli.console import print_table
from manikin.core.formats.run_files import read_events
from manikin.core.networks.names import VARIANTS

SIZES, TESTED = (1440, 14400), 200


def configurations(network, data, minutes):
    if network == "texture":
        for variant in ("full", *VARIANTS[network]):
            yield (
                f"t-{variant}",
                core.TrainingConfig(network, data, batch=8, variant=variant, losses="paper", minutes=minutes),
            )
        return
    for size in SIZES:
        for variant in ("confidence", "densepose", "deeplab", "full", *["no-keypoint-image"] * (size == SIZES[-1])):
            yield (
                f"{variant}-{size}",
                core.TrainingConfig(network, data, variant=variant, pictures=size, minutes=minutes),
            )


def main(network, data, runs, minutes="10"):
    table = {}
    for name, config in configurations(network, data, float(minutes)):
        run, scores = Path(runs, name), Path(runs, f"{name}-scores")
        core.resume(run) if run.exists() else core.train(config, run)
        keypoints = {"keypoints": "true"} if network == "dense-pose" else {}
        rows = core.evaluate(core.EvaluationConfig(network, data, run, pictures=TESTED, **keypoints), scores)
        steps = len(read_events(run / "events.jsonl")[0])
        for row, values in rows.items():
            if row.startswith(("all", "Texformer", "mean")):
                table[row if row.startswith("mean") else f"{name}: {row}"] = {
                    "steps": steps * (row[:4] != "mean")
                } | values
    print_table(table)


if __name__ == "__main__":
    main(*sys.argv[1:])
