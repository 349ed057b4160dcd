"""The command that makes a project's avatar again from its stored photos."""

import argparse
from pathlib import Path

from manikin import core

from .options import Commands, add_command, add_known_options, add_network_options, known_from


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "remake", "make a project's avatar again from its photos, keeping the edits", _run)
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT.manikin")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that exists")
    add_known_options(parser)
    add_network_options(parser)


def _run(options: argparse.Namespace) -> int:
    from manikin.core.formats.exports import export_for, refuse_to_replace

    export_for(options.output, "project")
    if not options.overwrite:
        refuse_to_replace(options.output)
    known, avatar = known_from(options), core.load_project(options.project)
    networks = core.Networks(options.device, options.backbone, options.weights)
    core.save_project(core.remake(avatar, height=known.height, mass=known.mass, networks=networks), options.output)
    return 0
