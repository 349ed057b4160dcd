"""The user's edits as a project stores them."""

import zipfile
from typing import Any

import numpy as np

from ..avatar.edits import TILE, Brushwork, Edits, Paint
from ..avatar.figure import Sculpt
from ..base.arrays import Array, Bytes
from ..body.anatomy import POSED_BONES
from ..body.clip import OPTIONAL_ARRAYS, Clip
from ..body.head import FACE_AMOUNTS, FACE_SLIDERS
from ..body.measurements import SLIDERS
from ..body.model import load_body
from ..body.physique import BULK_LIMITS
from ..body.presets import PRESETS
from ..outfit.patterns import PART_NAMES, load_pattern
from ..outfit.skirt import LEVELS, SEGMENTS
from .archive import array, numbers
from .photo import decode
from .stored_outfit import describe_fabrics, read_cuts, read_fabrics


def describe_edits(edits: Edits) -> tuple[dict[str, Any], dict[str, Array], dict[str, Bytes]]:
    """What goes in project.json, and the arrays and the pictures by name."""
    clip, work = edits.clip, edits.brushwork
    fabrics, pictures = describe_fabrics(edits.fabrics)
    pictures |= {"edits/paint.png": edits.paint.layer()} if edits.paint else {}
    description = {
        "fabrics": fabrics,
        **{name: getattr(edits, name) for name in ("shape", "scale", "preset", "turns", "even_light", "cuts")},
        "face": edits.face,
        "photo_expression": edits.photo_expression,
        "amounts": dict(zip(SLIDERS, edits.amounts.tolist(), strict=True)),
        "sculpts": [{"name": sculpt.name, "amount": sculpt.amount} for sculpt in edits.sculpts],
        "clip": clip and {"name": clip.name, "frames": len(clip.world), "frame_time": clip.frame_time},
        "brushed": bool(work),
        "painted": bool(edits.paint),
    }
    arrays = {f"edits/sculpts/{number}": sculpt.steps for number, sculpt in enumerate(edits.sculpts)}
    for name in ("world", "travel", *OPTIONAL_ARRAYS) if clip else ():
        arrays |= {} if getattr(clip, name) is None else {f"edits/clip/{name}": getattr(clip, name)}
    if work:
        arrays |= {"edits/offsets": work.offsets, "edits/ease": work.ease}
        arrays |= {f"edits/relief/{name}": relief for name, relief in work.relief.items()}
        arrays |= {f"edits/steps/{name}": steps for name, steps in work.steps.items()}
    return description, arrays, pictures


def read_edits(archive: zipfile.ZipFile, description: dict[str, Any]) -> Edits:
    body = load_body()
    sculpts = (
        Sculpt(
            str(each["name"]),
            array(archive, f"edits/sculpts/{number}", body.mean.shape),
            _within(each["amount"], -9, 9),
        )
        for number, each in enumerate(description["sculpts"])
    )
    light = description["even_light"] if "cuts" in description else description["even_light"] or None  # version 2
    edits = Edits(
        shape={name: _within(value, *BULK_LIMITS.get(name, (0, 1))) for name, value in description["shape"].items()},
        amounts=np.array([_within(description["amounts"][name], -0.9, 0.9) for name in SLIDERS]),
        scale=_within(description["scale"], 0.1, 10),
        sculpts=tuple(sculpts),
        preset=description["preset"],
        turns={bone: tuple(numbers(degrees, 3).tolist()) for bone, degrees in description["turns"].items()},
        clip=_clip(archive, description["clip"]) if description["clip"] else None,
        brushwork=_brushwork(archive) if description["brushed"] else None,
        paint=_paint(archive) if description["painted"] else None,
        even_light=None if light is None else _within(light, 0, 1),
        cuts=read_cuts(description.get("cuts", {})),
        fabrics=read_fabrics(archive, description["fabrics"]) if description.get("fabrics") else None,
        face={name: _within(value, *FACE_AMOUNTS) for name, value in description.get("face", {}).items()},
        photo_expression=_within(description.get("photo_expression", 1), 0, 1),
    )
    if (
        edits.preset not in PRESETS
        or set(edits.shape) - set(body.shape_names)
        or set(edits.face) - set(FACE_SLIDERS)
        or set(edits.turns) - set(body.bone_names)
    ):
        raise ValueError("it names a pose, a shape or a bone that is unknown")
    return edits


def _clip(archive: zipfile.ZipFile, description: dict[str, Any]) -> Clip:
    frames = int(_within(description["frames"], 1, 1e7))
    world = array(archive, "edits/clip/world", (frames, len(POSED_BONES), 3, 3))
    if not np.allclose(np.linalg.det(world), 1, atol=0.05):
        raise ValueError("its clip does not hold rotations")
    travel = array(archive, "edits/clip/travel", (frames, 3))
    optional = {
        name: array(archive, f"edits/clip/{name}", (frames, *shape))
        for name, shape in OPTIONAL_ARRAYS.items()
        if f"edits/clip/{name}.npy" in archive.namelist()
    }
    return Clip(str(description["name"]), world, travel, _within(description["frame_time"], 1e-9, 1000), **optional)


def _brushwork(archive: zipfile.ZipFile) -> Brushwork:
    offsets = array(archive, "edits/offsets", (load_body().vertex_count, 3))

    def by_part(layer: str, *shape: int) -> dict[str, Array]:
        names = (name for name in PART_NAMES if f"edits/{layer}/{name}.npy" in archive.namelist())
        return {n: array(archive, f"edits/{layer}/{n}", (len(load_pattern(n).points), *shape)) for n in names}

    return Brushwork(offsets, array(archive, "edits/ease", (LEVELS, SEGMENTS)), by_part("relief"), by_part("steps", 3))


def _paint(archive: zipfile.ZipFile) -> Paint:
    layer = decode(archive.read("edits/paint.png"))
    if layer.shape != (len(layer), len(layer), 4) or len(layer) % TILE:
        raise ValueError("its paint is not of a known kind")
    return Paint.of(layer)


def _within(value: Any, least: float, most: float) -> float:
    if not least <= float(value) <= most:
        raise ValueError(f"{value} is out of range")
    return float(value)
