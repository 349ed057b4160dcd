"""Every file that an avatar can be exported as, in one table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from ..avatar.document import Avatar
from ..avatar.surface import POSE_NAMES, PoseName
from ..base.errors import ManikinError
from ..base.files import check_writable, write_bytes
from ..editing.settings import names_a_cut
from ..editing.sliders import EXPRESSIONS, measure
from ..outfit.transfer import to_body
from . import obj
from .character import FEWEST_TRIANGLES
from .densepose import atlas, write_dense_pose
from .fbx import write_fbx
from .gltf import write_glb
from .photo import write_png
from .project import SUFFIX, save_project
from .rigs import RIGS
from .sculpts import export_rest_body
from .usdz import write_usdz
from .vrm import write_vrm

# What a user can ask of an export, and what a kind that cannot give it says.
_REFUSALS = {
    "pose": "has no choice of pose",
    "rig": "has no choice of skeleton",
    "triangles": "has no triangles to reduce",
    "meta": "has no VRM fields",
    "clip": "cannot hold a clip",
    "shape": "does not show the sliders of the body",
    "expression": "does not show the sliders of the face",
    "light": "does not show even_light",
    "outfit": "does not show the cut of the clothes",
}
_SLIDERS = ("shape", "expression", "light", "outfit")
_RIGGED = ("pose", "rig", "triangles", "clip", *_SLIDERS)


@dataclass(frozen=True)
class Export:
    title: str
    suffix: str
    write: Callable[..., None]  # given the avatar, the path, and by name those of its options that were chosen
    takes: tuple[str, ...] = ()  # keys of _REFUSALS
    lacks: str = ""  # a sentence on what a user might expect of it in vain
    companions: Callable[[Path], list[Path]] = lambda _: []  # the other files that it writes
    implies: Mapping[str, str] = field(default_factory=dict)  # options that it meets without being asked

    def chosen(self, **options: Any) -> dict[str, Any]:
        """Those of the options that ask something of it."""
        return {name: value for name, value in options.items() if value not in (None, self.implies.get(name))}


def _write_measurements(avatar: Avatar, path: Path) -> None:
    rows = {"height": round(100 * avatar.figure.height, 1)} | measure(avatar)
    write_bytes(path, ("measure,estimated_cm\n" + "".join(f"{name},{cm}\n" for name, cm in rows.items())).encode())


# The first with each suffix is what that suffix means by default.
EXPORTS = {
    "glb": Export("GLB, for Blender and game engines", ".glb", write_glb, _RIGGED),
    "vrm": Export(
        "VRM 1.0, for avatar apps",
        ".vrm",
        write_vrm,
        ("triangles", "meta", *_SLIDERS),
        "VRM is always in the T-pose on its own skeleton, and has no clip, camera or morph targets for measures.",
        implies={"pose": "t"},
    ),
    "fbx": Export("FBX, through Blender", ".fbx", write_fbx, _RIGGED),
    "usdz": Export("USDZ", ".usdz", write_usdz, _RIGGED),
    "obj": Export(
        "OBJ with its material",
        ".obj",
        obj.write_obj,
        ("pose", "triangles", *_SLIDERS),
        "OBJ has no skeleton, morph targets, clip or camera.",
        obj.companions,
    ),
    "rest-body": Export(
        "Rest body, to sculpt", ".obj", export_rest_body, ("shape", "expression"), implies={"pose": "rest"}
    ),
    "texture": Export("Texture", ".png", lambda a, path: write_png(path, a.texture), ("light",)),
    "iuv": Export("Dense pose as IUV", ".png", lambda a, path: write_png(path, a.observations[0].iuv())),
    "atlas": Export(
        "Texture on DensePose's 24 charts",
        ".png",
        lambda a, path: write_png(path, atlas(to_body(a.texture, a.figure.parts, 1024))),
        ("light", "outfit"),
    ),
    "densepose": Export("Dense pose as DensePose-COCO", ".json", lambda a, p: write_dense_pose(a.observations[0], p)),
    "measurements": Export("Measurements", ".csv", _write_measurements, ("shape",)),
    "project": Export("Manikin project", SUFFIX, save_project, (*_SLIDERS, "clip")),
}


def export(
    avatar: Avatar,
    path: str | PathLike[str],
    kind: str | None = None,
    pose: PoseName | None = None,
    rig: str | None = None,
    overwrite: bool = False,
    triangles: int | None = None,
    meta: Mapping[str, str | bool] | None = None,
) -> None:
    """Write one of EXPORTS: `kind`, or else what the path's suffix means. An option that it lacks is refused."""
    options = {"pose": pose, "rig": rig, "triangles": triangles, "meta": meta}
    _write(export_for(Path(path), kind), avatar, Path(path), options, overwrite)


def export_glb(
    avatar: Avatar, path: str | PathLike[str], pose: PoseName = "rest", rig: str = "full", triangles: int | None = None
) -> None:
    """Write a GLB, in place of any file that is there."""
    options = {"pose": pose, "rig": rig, "triangles": triangles}
    _write(EXPORTS["glb"], avatar, Path(path), options, overwrite=True)


def _write(kind: Export, avatar: Avatar, path: Path, options: dict[str, Any], overwrite: bool) -> None:
    options = kind.chosen(**options)
    if options.get("pose", "rest") not in POSE_NAMES or options.get("rig", "full") not in RIGS:
        raise ManikinError(f"The poses are {', '.join(POSE_NAMES)}; the rigs {', '.join(RIGS)}.")
    refuse_options(path, options, kind.takes)
    if not options.get("triangles", FEWEST_TRIANGLES) >= FEWEST_TRIANGLES:
        raise ManikinError(f"Ask for at least {FEWEST_TRIANGLES:,} triangles, not {options['triangles']:,}.")
    if not overwrite:
        refuse_to_replace(path, *kind.companions(path))
    for each in (path, *kind.companions(path)):  # before the first is written, so that they still belong together
        check_writable(each)
    kind.write(avatar, path, **options)


def export_for(path: Path, kind: str | None) -> Export:
    if kind not in (None, *EXPORTS):
        raise ManikinError(f"There is no kind {kind!r}. The kinds are {', '.join(EXPORTS)}.")
    offered = [EXPORTS[kind]] if kind else list(EXPORTS.values())
    for each in offered:
        if each.suffix == path.suffix.lower():
            return each
    raise ManikinError(f"{path}: the name must end in {' or '.join(dict.fromkeys(each.suffix for each in offered))}.")


def option_of_slider(name: str) -> str:
    if names_a_cut(name):
        return "outfit"
    return "light" if name == "even_light" else "expression" if name in (*EXPRESSIONS, "photo_expression") else "shape"


def refuse_options(path: Path, asked: Iterable[str], taken: tuple[str, ...]) -> None:
    for option in asked:
        if option not in taken:
            others = ", ".join(name for name, each in EXPORTS.items() if option in each.takes)
            raise ManikinError(f"{path}: this kind of file {_REFUSALS[option]}. Leave that out, or export {others}.")


def refuse_to_replace(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise ManikinError(f"{path}: this file exists. Choose another name, or replace it with --overwrite.")
