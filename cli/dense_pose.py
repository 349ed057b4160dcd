"""The command that makes DensePose's pictures."""

import argparse
import itertools
import re
import sys
from pathlib import Path

from tqdm import tqdm

from manikin import core
from manikin.core.base.errors import ManikinError
from manikin.core.base.startup import importing

from .console import complain, progress_bar
from .options import Commands, add_command, add_network_options

_OWN_OUTPUT = re.compile(r".*_(iuv|parts)(-[0-9]+)?", re.IGNORECASE)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "dense-pose", "draw everyone in photos or videos as DensePose does", _dense_pose)
    parser.add_argument("inputs", nargs="+", type=Path, metavar="PHOTO|VIDEO|FOLDER")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR")
    parser.add_argument(
        "--style",
        choices=("iuv", "parts"),
        default="iuv",
        help="part, U and V (the default), or a colour for each part",
    )
    parser.add_argument(
        "--palette",
        choices=("parula", "viridis"),
        help="by default parula for photos, as try-on models take, and viridis for videos, as MagicAnimate does",
    )
    parser.add_argument(
        "--video-as",
        choices=("video", "frames"),
        help="one file or numbered PNGs; by default a video for parts and frames for iuv",
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace earlier results instead of numbering new ones"
    )
    add_network_options(parser)


def _dense_pose(options: argparse.Namespace) -> int:
    from manikin.core.formats.video import is_video

    if options.palette and options.style != "parts":
        raise ManikinError("--palette colours the parts, so give --style parts with it.")
    inputs, taken, failures = _inputs(options.inputs), set[str](), 0
    with importing(), progress_bar() as report:
        networks = core.Networks(options.device, options.backbone, options.weights, report)
    for source in tqdm(inputs, unit="file", disable=None, leave=False):
        output = _output_for(source, options, taken, inputs)
        palette = options.palette or ("viridis" if is_video(source) else "parula")
        try:
            with progress_bar() as report:
                people = core.write_dense_pose(
                    source,
                    output,
                    style=options.style,
                    palette=palette,
                    overwrite=True,
                    networks=networks,
                    report=report,
                )
        except (ManikinError, OSError, MemoryError) as error:
            complain(error, source)
            failures += 1
            continue
        tqdm.write(str(output))
        if not people:
            complain(ManikinError("Nobody was found, so its dense pose is empty."), source)
    if failures and len(inputs) > 1:
        print(f"manikin: {failures} of {len(inputs)} files gave no dense pose.", file=sys.stderr)
    return 1 if failures else 0


def _inputs(named: list[Path]) -> list[Path]:
    """A folder stands for its photos and videos at any depth, but not for results."""
    from manikin.core.formats.photo import SUFFIXES, photos_in
    from manikin.core.formats.results import is_result
    from manikin.core.formats.video import VIDEO_SUFFIXES

    def is_output(path: Path, folder: Path) -> bool:
        own = _OWN_OUTPUT.fullmatch(path.stem) or (path.parent != folder and _OWN_OUTPUT.fullmatch(path.parent.name))
        return bool(own) or is_result(path)

    inputs = []
    for path in named:
        found = [path]
        if path.is_dir():
            found = [each for each in photos_in(path, SUFFIXES + VIDEO_SUFFIXES) if not is_output(each, path)]
        if not found:
            raise ManikinError(f"{path}: there are no photos or videos in this folder.")
        inputs += found
    return inputs


def _output_for(source: Path, options: argparse.Namespace, taken: set[str], inputs: list[Path]) -> Path:
    """`<stem>_<style>`, with `-2` and so on where that belongs to another input or an earlier run."""
    from manikin.core.formats.video import is_video
    from manikin.core.formats.video_writing import LOSSLESS, LOSSY

    suffix = ".png"
    if is_video(source):
        kind = options.video_as or ("frames" if options.style == "iuv" else "video")
        suffix = "" if kind == "frames" else LOSSLESS if options.style == "iuv" else LOSSY

    def is_free(name: str) -> bool:
        path = options.output / f"{name}{suffix}"
        if path.exists() and (not options.overwrite or any(each.exists() and path.samefile(each) for each in inputs)):
            return False
        listed = is_video(source) and not options.overwrite and (options.output / f"{name}.json").exists()
        return not listed and name.casefold() not in taken

    stem = f"{source.stem}_{options.style}"
    name = next(filter(is_free, (stem if number == 1 else f"{stem}-{number}" for number in itertools.count(1))))
    taken.add(name.casefold())
    return options.output / f"{name}{suffix}"
