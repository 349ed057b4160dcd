"""Every file that an avatar can be exported as, in one table."""

from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from ..avatar.document import Avatar
from ..avatar.surface import POSE_NAMES, PoseName, surface_of
from ..base.errors import ManikinError
from ..base.files import write_bytes
from ..editing.sliders import measure
from . import obj
from .densepose import atlas, write_dense_pose
from .fbx import write_fbx
from .gltf import write_glb
from .photo import write_png
from .project import SUFFIX, save_project
from .rigs import RIGS
from .sculpts import export_rest_body
from .usdz import write_usdz


@dataclass(frozen=True)
class Export:
    title: str
    suffix: str
    write: Callable[[Avatar, Path, PoseName, str], None]  # given the pose and the rig
    posed: bool = False
    rigged: bool = False
    companions: Callable[[Path], list[Path]] = lambda _: []  # the other files that it writes


def _write_measurements(avatar: Avatar, path: Path) -> None:
    rows = {"height": round(100 * avatar.figure.height, 1)} | measure(avatar)
    write_bytes(path, ("measure,estimated_cm\n" + "".join(f"{name},{cm}\n" for name, cm in rows.items())).encode())


# The first with each suffix is what that suffix means by default.
EXPORTS = {
    "glb": Export("GLB, for Blender and game engines", ".glb", write_glb, True, True),
    "fbx": Export("FBX, through Blender", ".fbx", write_fbx, True, True),
    "usdz": Export("USDZ", ".usdz", write_usdz, True, True),
    "obj": Export(
        "OBJ with its material",
        ".obj",
        lambda a, path, pose, _: obj.write_obj(surface_of(a.figure, pose), a.texture, path),
        posed=True,
        companions=obj.companions,
    ),
    "rest-body": Export("Rest body, to sculpt", ".obj", lambda a, path, *_: export_rest_body(a, path)),
    "texture": Export("Texture", ".png", lambda a, path, *_: write_png(path, a.texture)),
    "iuv": Export("Dense pose as IUV", ".png", lambda a, path, *_: write_png(path, a.observations[0].iuv())),
    "atlas": Export("Texture on DensePose's 24 charts", ".png", lambda a, path, *_: write_png(path, atlas(a.texture))),
    "densepose": Export(
        "Dense pose as DensePose-COCO", ".json", lambda a, p, *_: write_dense_pose(a.observations[0], p)
    ),
    "measurements": Export("Measurements", ".csv", lambda a, path, *_: _write_measurements(a, path)),
    "project": Export("Manikin project", SUFFIX, lambda a, path, *_: save_project(a, path)),
}


def export(
    avatar: Avatar,
    path: str | PathLike[str],
    kind: str | None = None,
    pose: PoseName = "rest",
    rig: str = "full",
    overwrite: bool = False,
) -> None:
    """Write one of EXPORTS: `kind`, or else what the path's suffix means."""
    path = Path(path)
    fitting = [name for name, each in EXPORTS.items() if each.suffix == path.suffix.lower()]
    if kind not in (None, *EXPORTS) or pose not in POSE_NAMES or rig not in RIGS:
        raise ManikinError(
            f"The kinds are {', '.join(EXPORTS)}; the poses {', '.join(POSE_NAMES)}; the rigs {', '.join(RIGS)}."
        )
    if not (kind in fitting if kind else fitting):
        suffixes = [EXPORTS[kind].suffix] if kind else dict.fromkeys(each.suffix for each in EXPORTS.values())
        raise ManikinError(f"{path}: the name must end in {' or '.join(suffixes)}.")
    chosen = EXPORTS[kind or fitting[0]]
    if not overwrite:
        refuse_to_replace(path, *chosen.companions(path))
    chosen.write(avatar, path, pose, rig)


def export_glb(avatar: Avatar, path: str | PathLike[str], pose: PoseName = "rest", rig: str = "full") -> None:
    """Write a GLB, in place of any file that is there."""
    write_glb(avatar, Path(path), pose, rig)


def refuse_to_replace(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise ManikinError(f"{path}: this file exists. Choose another name, or replace it with --overwrite.")
