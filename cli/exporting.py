"""The command that edits a project's avatar and exports it."""

import argparse
import re
import sys
from pathlib import Path

from manikin import core
from manikin.core.base.errors import ManikinError

from .options import Commands, add_command

_KINDS = "glb, vrm, fbx, usdz, obj, rest-body, texture, iuv, atlas, densepose, measurements or project"


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "export", "write a project's avatar for other tools", _run)
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT", help="its suffix says what to write")
    parser.add_argument("--kind", help=f"where a suffix means several things: {_KINDS}")
    parser.add_argument("--pose", choices=("rest", "t", "photo"), help="by default rest; for SMPL, photo")
    parser.add_argument("--rig", choices=("full", "mixamo"), help="by default full, with 104 bones; or Mixamo's 54")
    parser.add_argument("--triangles", type=_count, metavar="N", help="a lighter mesh of at most N, down to 8000")
    parser.add_argument(
        "--meta",
        type=_setting,
        action="append",
        metavar="FIELD=VALUE",
        help="for .vrm: its name, authors or a term of use",
    )
    parser.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=CM",
        help="a slider, or a part's parameter such as top.sleeve; also 1.8m or 31.5in",
    )
    parser.add_argument("--clip", help="an animation to include: idle, walk, wave, or a BVH, GLB or FBX file")
    parser.add_argument("--smpl-model", type=Path, metavar="FILE", help="for .npz: your SMPL or SMPL-X model")
    parser.add_argument("--smpl-uv", type=Path, metavar="OBJ", help="its UV template, to get the texture too")
    parser.add_argument("--overwrite", action="store_true", help="replace files that exist")


def _setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not a name and a value, such as waist_girth=80")
    return name.strip(), value


def _count(text: str) -> int:
    if not re.fullmatch(r"\d{1,9}|\d{1,3}([,._ ]\d{3})+", text.strip()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number, such as 10000")
    return int(re.sub(r"\D", "", text))


def _run(options: argparse.Namespace) -> int:
    from manikin.core.editing.settings import apply_settings

    lacks, avatar = _check(options), core.load_project(options.project)
    avatar = apply_settings(avatar, dict(options.set))
    if options.clip:
        avatar = core.load_clip(avatar, options.clip)
    if options.smpl_model:
        files = options.output, options.smpl_model, options.smpl_uv
        print(f"Mean error {core.export_smpl(avatar, *files, options.pose or 'photo', options.overwrite):.1f} mm")
    else:
        core.export(
            avatar,
            options.output,
            options.kind,
            options.pose,
            options.rig,
            options.overwrite,
            options.triangles,
            options.meta and dict(options.meta),
        )
    if lacks:
        print(lacks, file=sys.stderr)
    return 0


def _check(options: argparse.Namespace) -> str:
    """Refuse each option that would have no effect. Returns a sentence on what the format lacks, if anything."""
    from manikin.core.formats.exports import export_for, option_of_slider, refuse_options

    given = {name: getattr(options, name) for name in ("pose", "rig", "triangles", "meta", "clip")}
    asked = {name: value for name, value in given.items() if value is not None}
    asked |= {option_of_slider(name): value for name, value in dict(options.set).items()}
    if options.smpl_model:
        if options.kind:
            raise ManikinError("--smpl-model writes SMPL's parameters: leave out either it or --kind.")
        refuse_options(options.output, asked, ("pose", "shape", *("light", "outfit") * bool(options.smpl_uv)))
        return ""
    if options.smpl_uv or options.output.suffix.lower() == ".npz":
        raise ManikinError("SMPL is yours to license: name your own model file with --smpl-model.")
    kind = export_for(options.output, options.kind)
    refuse_options(options.output, kind.chosen(**asked), kind.takes)
    return kind.lacks
