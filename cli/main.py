"""The `manikin` command."""

import argparse
import sys
from collections.abc import Sequence
from difflib import get_close_matches
from importlib.metadata import version
from pathlib import Path

from manikin.core.base.errors import ManikinError, out_of_memory
from manikin.core.base.startup import importing

from . import attention, avatars, dense_pose, doctor, exporting, learning, remaking
from .console import complain
from .options import add_network_options


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        "manikin",
        usage="manikin [PHOTO | VIDEO | PROJECT]\n       manikin COMMAND ...",
        description="A textured, rigged 3D avatar from one photo. With no command, it opens the window.",
    )
    parser.add_argument("--version", action="version", version=f"Manikin {version('manikin')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="manikin")
    for module in (avatars, remaking, exporting, dense_pose, attention, learning, doctor):
        module.add_commands(commands)
    if not arguments or arguments[0] not in (*commands.choices, "-h", "--help", "--version"):
        parser = _window_parser(list(commands.choices))
        for word in arguments[:1]:
            if (meant := get_close_matches(word, commands.choices, 1, 0.75)) and not Path(word).exists():
                parser.error(f"there is no file or command {word!r}. Did you mean `manikin {meant[0]}`?")
    options = parser.parse_args(arguments)
    try:
        return options.run(options)
    except (ManikinError, OSError) as error:
        complain(error)
        return 1
    except (MemoryError, RuntimeError) as error:
        if not out_of_memory(error):
            raise
        complain(error)
        return 1
    except KeyboardInterrupt:
        return 130


def _window_parser(commands: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "manikin", usage=f"manikin [PHOTO | VIDEO | PROJECT]\n       manikin {{{','.join(commands)}}} ..."
    )
    parser.add_argument("file", nargs="?", type=Path, help="a photo, a video or a project to open")
    add_network_options(parser)
    parser.set_defaults(run=_open_window)
    return parser


def _open_window(options: argparse.Namespace) -> int:
    with importing():
        from manikin.viewer.application import run

    return run(options.file, options.device, options.backbone, options.weights)
