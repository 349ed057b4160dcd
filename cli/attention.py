"""The command that writes Texformer's attention for one texel."""

import argparse
from pathlib import Path

from manikin import core
from manikin.core.base.errors import ManikinError

from .options import Commands, add_command, whole_number


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "attention", "write where Texformer looked for one texel, at the photo's size", _run)
    parser.add_argument("project", type=Path, metavar="PROJECT")
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--texel", type=_pair, metavar="U,V", help="from 0 to 1, right and down in texture.png")
    which.add_argument("--pixel", type=_pair, metavar="X,Y", help="the texel under this pixel of the photo")
    parser.add_argument("--level", type=whole_number(0), default=2, metavar="L", help="0 and 1 are low-rank, 2 softmax")
    parser.add_argument("--head", type=whole_number(0), metavar="H", help="counted from 0; by default their mean")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT.npy|.png")


def _pair(text: str) -> tuple[float, float]:
    try:
        first, second = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not two numbers with a comma between them") from None
    return first, second


def _run(options: argparse.Namespace) -> int:
    import numpy as np

    from manikin.core.formats.attention import write_attention

    avatar, texel = core.load_project(options.project), options.texel
    if options.pixel:
        point = core.Locator(avatar).at_pixel(np.array(options.pixel)) if np.isfinite(options.pixel).all() else None
        if point is None:
            raise ManikinError(f"{options.project}: the avatar does not cover the pixel {options.pixel}.")
        texel = point.texel
    write_attention(avatar, texel, options.level, options.head, options.output)
    return 0
