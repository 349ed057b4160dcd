"""The commands that generate pictures and train the networks."""

import argparse
import os
from pathlib import Path

from manikin import core
from manikin.core.errors import ManikinError
from manikin.core.jobs.config import NETWORKS, TrainingConfig

from .console import progress_bar
from .options import Commands, add_command, add_network_options, whole_number


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "generate", "draw labelled pictures of people to train on", _generate)
    parser.add_argument("--count", required=True, type=whole_number(1), metavar="N")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    parser.add_argument("--seed", type=whole_number(0), default=0, metavar="S")
    parser.add_argument("--assets", type=Path, metavar="DIR", help="clothes, hair, skins, poses and backgrounds")
    parser.add_argument("--crowds", action="store_true", help="draw group photos")
    parser.add_argument("--processes", type=whole_number(1, 256), default=os.cpu_count() or 1, metavar="N")

    parser = add_command(commands, "train", "train a network on generated pictures", _train)
    parser.add_argument("network", nargs="?", choices=NETWORKS)
    parser.add_argument("--data", type=Path, metavar="DIR", help="a folder that `manikin generate` filled")
    parser.add_argument("-o", "--output", type=Path, metavar="RUN", help="a new folder for the run")
    parser.add_argument("--resume", type=Path, metavar="RUN", help="continue this run with its own settings")
    for name, least in (("steps", 1), ("checkpoint_every", 1), ("batch", 2), ("seed", 0)):
        flag = f"--{name.replace('_', '-')}"
        parser.add_argument(flag, type=whole_number(least), default=getattr(TrainingConfig, name), metavar="N")
    parser.add_argument("--learning-rate", type=float, default=TrainingConfig.learning_rate, metavar="R")
    parser.add_argument("--start-from", type=Path, metavar="FILE", help="weights to fine-tune")
    add_network_options(parser, weights=False)


def _generate(options: argparse.Namespace) -> int:
    with progress_bar() as report:
        core.generate(
            options.output, options.count, options.seed, options.assets, options.processes, options.crowds, report
        )
    return 0


def _train(options: argparse.Namespace) -> int:
    if not (options.resume or (options.network and options.data and options.output)):
        raise ManikinError("Name a network with --data DIR and -o RUN, or continue a run with --resume RUN.")
    with progress_bar() as report:
        if options.resume:
            weights = core.resume(options.resume, report)
        else:
            plain = ("network", "steps", "batch", "learning_rate", "seed", "checkpoint_every", "device")
            paths = {name: getattr(options, name) for name in ("data", "start_from", "backbone")}
            settings = {name: getattr(options, name) for name in plain}
            settings |= {name: str(path.resolve()) for name, path in paths.items() if path}
            weights = core.train(TrainingConfig(**settings), options.output, report)
    print(weights)
    return 0
