"""Options and argument types that several commands share."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from manikin.core.avatar.known import Known

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_command(
    commands: Commands, name: str, summary: str, run: Callable[[argparse.Namespace], int]
) -> argparse.ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=summary)
    parser.set_defaults(run=run)
    return parser


def add_network_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto", help="auto is CUDA if it is there")
    parser.add_argument("--backbone", type=Path, metavar="DIR", help="a folder with DINOv2-small's model.safetensors")
    parser.add_argument("--weights", type=Path, metavar="DIR", help="a folder of weights to use instead of ours")


def add_known_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--height", metavar="CM", help="the person's true height, such as 172, 1.72m or 5ft8")
    parser.add_argument("--mass", metavar="KG", help="their true mass, such as 68, 150lb or 10st10")


def known_from(options: argparse.Namespace) -> "Known":
    from manikin.core.avatar.known import Known
    from manikin.core.editing.quantities import parse_mass, parse_quantity

    height = None if options.height is None else parse_quantity("height", options.height, "cm")
    return Known(height, None if options.mass is None else parse_mass(options.mass))


def whole_number(least: int, most: int = 10**9) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not from {least} to {most}")
        return int(text)

    return number
