"""The commands that generate pictures, train the networks and evaluate them."""

import argparse
import tempfile
from dataclasses import MISSING, fields
from functools import partial
from pathlib import Path
from typing import Any

from manikin import core
from manikin.core.base.errors import ManikinError
from manikin.core.base.processes import ProcessGroup
from manikin.core.base.progress import Report
from manikin.core.formats.job_config import JobConfig, flag_of, setting_of
from manikin.core.runtime.runs import JOBS

from .console import print_table, progress_bar
from .options import Commands, add_command

_SUMMARIES = {
    "generate": "draw labelled pictures of people to train on",
    "train": "train a network",
    "evaluate": "measure a network, or whole avatars, on held-out pictures",
}
_VALUES = {"int": (int, "N"), "float": (float, "X"), "folder": (str, "DIR"), "file": (str, "FILE")}


def add_commands(commands: Commands) -> None:
    for job, kind in JOBS.items():
        parser = add_command(commands, job, _SUMMARIES[job], partial(_run, kind))
        for each in fields(kind):
            setting = setting_of(each)
            usual = f" (default: {each.default})" if each.default and each.default is not MISSING else ""
            if setting.positional:
                parser.add_argument(each.name, nargs="?", choices=setting.choices, help=setting.help)
            elif setting.kind == "flag":
                parser.add_argument(flag_of(each.name), action="store_true", default=None, help=setting.help)
            elif setting.kind == "choice":
                parser.add_argument(flag_of(each.name), choices=setting.choices, help=setting.help + usual)
            else:
                convert, placeholder = _VALUES[setting.kind]
                parser.add_argument(flag_of(each.name), type=convert, metavar=placeholder, help=setting.help + usual)
        parser.add_argument("-o", "--output", type=Path, metavar="DIR", help="the folder for the set or the run")
        changeable = ", ".join(flag_of(each.name) for each in fields(kind) if setting_of(each).resumable)
        parser.add_argument("--resume", type=Path, metavar="DIR", help=f"continue this run; {changeable} may change")


def _run(kind: type[JobConfig], options: argparse.Namespace) -> int:
    from manikin.core.formats.run_files import RESULTS, read_results

    with tempfile.TemporaryDirectory() as scratch:
        with progress_bar() as report:
            if options.resume:
                made = _resume(kind, options, report)
            else:
                made = core.run_job(_config(kind, options), options.output or Path(scratch), report)
        if ProcessGroup.current().is_main:
            print_table(read_results(made.parent)) if made.name == RESULTS else print(made)
    return 0


def _resume(kind: type[JobConfig], options: argparse.Namespace, report: Report) -> Path:
    kind.load(options.resume)  # refuses another command's run
    if options.output and options.output.resolve() != options.resume.resolve():
        raise ManikinError("A resumed run stays in its own folder. Leave out -o, or copy the folder first.")
    return core.resume(options.resume, report, **_given(kind, options))


def _given(kind: type[JobConfig], options: argparse.Namespace) -> dict[str, Any]:
    return {each.name: value for each in fields(kind) if (value := getattr(options, each.name)) is not None}


def _config(kind: type[JobConfig], options: argparse.Namespace) -> JobConfig:
    given = _given(kind, options)
    needed = [each for each in fields(kind) if each.default is MISSING and each.name not in given]
    missing = [f"the {each.name}" if setting_of(each).positional else flag_of(each.name) for each in needed]
    if not options.output and (kind.job != "evaluate" or ProcessGroup.current().size > 1):
        missing.append("-o DIR")
    if missing:
        raise ManikinError(f"Give {' and '.join(missing)}, or continue a run with --resume DIR.")
    return kind(**given)
