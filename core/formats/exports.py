"""Every file that an avatar can be exported as, in one table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from ..avatar.document import Avatar
from ..avatar.surface import POSE_NAMES, PoseName, surface_of
from ..base.errors import ManikinError
from ..base.files import check_writable, write_bytes
from ..editing.sliders import EXPRESSIONS, measure
from ..outfit.transfer import to_body
from . import obj
from .densepose import atlas, write_dense_pose
from .fbx import write_fbx
from .gltf import write_glb
from .photo import write_png
from .project import SUFFIX, save_project
from .rigs import RIGS
from .sculpts import export_rest_body
from .usdz import write_usdz

# What a user can ask of an export, and what a kind that cannot give it says.
_REFUSALS = {
    "pose": "has no choice of pose",
    "rig": "has no choice of skeleton",
    "clip": "cannot hold a clip",
    "shape": "does not show the sliders of the body",
    "expression": "does not show the sliders of the face",
    "light": "does not show even_light",
}
_SLIDERS = ("shape", "expression", "light")
_RIGGED = ("pose", "rig", *_SLIDERS)


@dataclass(frozen=True)
class Export:
    title: str
    suffix: str
    write: Callable[..., None]  # given the avatar, the path, and by name those of its options that were chosen
    takes: tuple[str, ...] = ()  # keys of _REFUSALS
    lacks: str = ""  # a sentence on what a user might expect of it in vain
    companions: Callable[[Path], list[Path]] = lambda _: []  # the other files that it writes


def _write_measurements(avatar: Avatar, path: Path) -> None:
    rows = {"height": round(100 * avatar.figure.height, 1)} | measure(avatar)
    write_bytes(path, ("measure,estimated_cm\n" + "".join(f"{name},{cm}\n" for name, cm in rows.items())).encode())


# The first with each suffix is what that suffix means by default.
EXPORTS = {
    "glb": Export("GLB, for Blender and game engines", ".glb", write_glb, (*_RIGGED, "clip")),
    "fbx": Export("FBX, through Blender", ".fbx", write_fbx, (*_RIGGED, "clip")),
    "usdz": Export("USDZ", ".usdz", write_usdz, _RIGGED, "This USDZ has no morph targets or clip."),
    "obj": Export(
        "OBJ with its material",
        ".obj",
        lambda a, path, pose="rest": obj.write_obj(surface_of(a.figure, pose), a.texture, path),
        ("pose", *_SLIDERS),
        "OBJ has no skeleton, morph targets, clip or camera.",
        obj.companions,
    ),
    "rest-body": Export("Rest body, to sculpt", ".obj", export_rest_body, ("shape", "expression")),
    "texture": Export("Texture", ".png", lambda a, path: write_png(path, a.texture), ("light",)),
    "iuv": Export("Dense pose as IUV", ".png", lambda a, path: write_png(path, a.observations[0].iuv())),
    "atlas": Export(
        "Texture on DensePose's 24 charts",
        ".png",
        lambda a, path: write_png(path, atlas(to_body(a.texture, a.figure.parts, 1024))),
        ("light",),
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
) -> None:
    """Write one of EXPORTS: `kind`, or else what the path's suffix means. An option that it lacks is refused."""
    path = Path(path)
    if pose not in (None, *POSE_NAMES) or rig not in (None, *RIGS):
        raise ManikinError(f"The poses are {', '.join(POSE_NAMES)}; the rigs {', '.join(RIGS)}.")
    chosen = export_for(path, kind)
    options = {name: value for name, value in {"pose": pose, "rig": rig}.items() if value is not None}
    refuse_options(path, options, chosen.takes)
    if not overwrite:
        refuse_to_replace(path, *chosen.companions(path))
    for each in (path, *chosen.companions(path)):  # before the first is written, so that they still belong together
        check_writable(each)
    chosen.write(avatar, path, **options)


def export_glb(avatar: Avatar, path: str | PathLike[str], pose: PoseName = "rest", rig: str = "full") -> None:
    """Write a GLB, in place of any file that is there."""
    write_glb(avatar, Path(path), pose, rig)


def export_for(path: Path, kind: str | None) -> Export:
    if kind not in (None, *EXPORTS):
        raise ManikinError(f"There is no kind {kind!r}. The kinds are {', '.join(EXPORTS)}.")
    offered = [EXPORTS[kind]] if kind else list(EXPORTS.values())
    for each in offered:
        if each.suffix == path.suffix.lower():
            return each
    raise ManikinError(f"{path}: the name must end in {' or '.join(dict.fromkeys(each.suffix for each in offered))}.")


def option_of_slider(name: str) -> str:
    return "light" if name == "even_light" else "expression" if name in EXPRESSIONS else "shape"


def refuse_options(path: Path, asked: Iterable[str], taken: tuple[str, ...]) -> None:
    for option in asked:
        if option not in taken:
            others = ", ".join(name for name, each in EXPORTS.items() if option in each.takes)
            raise ManikinError(f"{path}: this kind of file {_REFUSALS[option]}. Leave that out, or export {others}.")


def refuse_to_replace(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise ManikinError(f"{path}: this file exists. Choose another name, or replace it with --overwrite.")
