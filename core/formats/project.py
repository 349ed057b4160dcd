"""The .manikin project: a zip of versioned JSON, pictures and arrays. It holds no pickle and no photo metadata."""

import json
import tokenize
import zipfile
import zlib
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from PIL import Image

from ..avatar.document import Avatar, Estimate
from ..avatar.edits import Edits
from ..avatar.figure import Figure
from ..avatar.known import Known
from ..avatar.observation import DensePose, GarmentMaps, Keypoints, Observation
from ..avatar.trace import SOFTMAX_LEVEL, AttentionLevel, TextureTrace
from ..avatar.traits import UNKNOWN_TRAITS
from ..base.arrays import to_bytes, unit
from ..base.errors import ManikinError, UnreadableFileError
from ..base.files import replacing
from ..body.anatomy import CUT_VALUES, KEYPOINTS, PARTS, POSED_BONES, STYLES, Garment, Material
from ..body.charts import CHARTS, converted
from ..body.model import BUILD, load_body
from ..outfit.panels import COARSE
from ..outfit.skirt import LEVELS, SEGMENTS, Skirt
from ..render.camera import Camera
from ..render.crop import GARMENT_CELLS, LABEL_CELLS, Crop
from .archive import array, numbers, picture
from .photo import decode, encode_jpeg, encode_map, encode_png
from .stored_edits import describe_edits, read_edits
from .stored_head import describe_close_ups, describe_head, read_close_ups, with_head
from .stored_outfit import describe_parts, read_parts

SUFFIX = ".manikin"
VERSION = 3
MAX_BYTES = 500_000_000  # unpacked
_DENSE_MAPS = {"visibility": (), "material": (), "part": (), "uv": (2,), "depth": ()}
_PREDICTIONS = {"cuts": (len(CUT_VALUES), 2), "styles": (len(STYLES),)}  # of the garment network, with their shapes
_GARMENT_MAPS, _SHADING_RANGE = {"label": 1, "normal": 3, "shading": 1}, 4
_MAPS = {"texture": 3, "observed": 1, "normal_map": 3, "light": 1}  # and their channels
_TRACE_MAPS = {"rgb": (3,), "flow": (2,), "sampled": (3,), "mask": ()}
_KEYPOINT_SHAPES = {
    **dict.fromkeys(("confidence", "in_frame", "error", "corrected", "depth"), (len(KEYPOINTS),)),
    **{"points": (len(KEYPOINTS), 2), "rotations": (len(POSED_BONES), 3, 3), "up": (3,), "build": (len(BUILD),)},
}
_LARGEST_TRAIT = 20
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, tokenize.TokenError, EOFError, OSError, RuntimeError),
    *(ValueError, LookupError, TypeError, ArithmeticError, SyntaxError, AttributeError, Image.DecompressionBombError),
)
# A photo is encoded once: saving again would be slow, and would lose a little each time.
_JPEGS: WeakKeyDictionary[Observation, bytes] = WeakKeyDictionary()


def save_project(avatar: Avatar, path: str | PathLike[str]) -> None:
    figure, trace = avatar.estimate.figure, avatar.trace
    edits, arrays, drawn = describe_edits(avatar.edits)
    parts, part_arrays = describe_parts(figure.parts)
    description = {
        "format": "manikin",
        "version": VERSION,
        "charts": CHARTS,
        "shape": dict(zip(load_body().shape_names, figure.shape.tolist(), strict=True)),
        "position": figure.position.tolist(),
        "skirt": figure.skirt and {"hem": figure.skirt.hem, "ease": figure.skirt.ease.tolist()},
        "parts": parts,
        "head": describe_head(figure),
        "photos": [_describe(observation) for observation in avatar.observations],
        "trace": {
            "crop": _describe_crop(trace.crop),
            "size": len(trace.rgb),
            "levels": [{"queries": x.queries.shape, "keys": x.keys.shape, "softmax": x.softmax} for x in trace.levels],
        },
        "seconds": avatar.seconds,
        "doubts": avatar.doubts,
        "known": asdict(avatar.known),
        "edits": edits,
    }
    arrays |= part_arrays | {"pose": figure.pose, "offsets": figure.offsets}
    arrays |= {f"trace/{name}": getattr(trace, name) for name in _TRACE_MAPS}
    for number, level in enumerate(trace.levels):
        arrays |= {f"trace/{number}/queries": level.queries, f"trace/{number}/keys": level.keys}
    drawn |= {f"{name}.png": each for name in _MAPS if (each := getattr(avatar.estimate, name)) is not None}
    pictures = {name: encode_map(each) for name, each in drawn.items()}
    for number, observation in enumerate(avatar.observations):
        jpeg = _JPEGS[observation] = _JPEGS.get(observation) or encode_jpeg(observation.photo, 95)
        pictures[f"photos/{number}/photo.jpg"] = jpeg
        arrays |= describe_close_ups(observation.keypoints.close_ups, f"photos/{number}")
        for name in _DENSE_MAPS:
            arrays[f"photos/{number}/{name}"] = getattr(observation.dense_pose, name)
        if maps := observation.dense_pose.garments:
            layers = maps.label, to_bytes(maps.normal / 2 + 0.5), to_bytes(maps.shading / _SHADING_RANGE + 0.5)
            pictures |= {f"photos/{number}/{n}.png": encode_png(m) for n, m in zip(_GARMENT_MAPS, layers, strict=True)}
            arrays |= {f"photos/{number}/{n}": getattr(maps, n) for n in _PREDICTIONS if getattr(maps, n) is not None}
    with replacing(Path(path), durable=True) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr("project.json", json.dumps(description))
        for name, content in pictures.items():
            archive.writestr(name, content)
        for name, values in arrays.items():
            with archive.open(f"{name}.npy", "w") as member:
                np.save(member, values)


def load_project(path: str | PathLike[str]) -> Avatar:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise UnreadableFileError(f"{path}: it unpacks to more than {MAX_BYTES // 10**6} MB, the limit.")
            description = json.loads(archive.read("project.json"))
            if description["version"] > VERSION:
                raise UnreadableFileError(f"{path}: a newer Manikin saved this project. Update Manikin to open it.")
            return _avatar(archive, description)
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise UnreadableFileError(f"{path}: {error.strerror}. Check the file's name and permissions.") from error
    except _DAMAGE as error:
        raise UnreadableFileError(f"{path}: not a Manikin project, or a damaged one ({error}).") from error


def _describe(observation: Observation) -> dict[str, Any]:
    camera = observation.camera
    return {
        **{name: getattr(observation, name).tolist() for name in ("box", "people")},
        "keypoints": {name: getattr(observation.keypoints, name).tolist() for name in _KEYPOINT_SHAPES},
        "traits": observation.keypoints.traits.tolist(),
        "stated_focal": observation.keypoints.focal,
        "turns": observation.keypoints.turns,
        "camera": {
            "focal": camera.focal,
            **{n: getattr(camera, n).tolist() for n in ("rotation", "translation", "centre")},
        },
        "crop": _describe_crop(observation.dense_pose.crop),
        "seconds": observation.seconds,
        "stance": observation.stance and [each.tolist() for each in observation.stance],
    }


def _describe_crop(crop: Crop) -> dict[str, Any]:
    return {"corner": crop.corner.tolist(), "token": crop.token, "grid": crop.grid}


def _crop(description: dict[str, Any]) -> Crop:
    rows, columns = map(int, description["grid"])
    if not (0 < min(rows, columns) <= max(rows, columns) <= 64 and description["token"] > 0):
        raise ValueError("a crop has no size")
    return Crop(numbers(description["corner"], 2), float(numbers(description["token"])), (rows, columns))


def _trace(archive: zipfile.ZipFile, description: dict[str, Any]) -> TextureTrace:
    size, levels = description["size"], []
    for number, level in enumerate(description["levels"]):
        queries, keys = (array(archive, f"trace/{number}/{name}", tuple(level[name])) for name in ("queries", "keys"))
        if not (
            queries.ndim == keys.ndim == 4 and queries.shape[::3] == keys.shape[::3] and queries.size and keys.size
        ):
            raise ValueError("its attention is not of a known kind")
        levels.append(AttentionLevel(queries, keys, bool(level["softmax"])))
    if len(levels) != SOFTMAX_LEVEL + 1:
        raise ValueError("its attention lacks a level")
    maps: dict[str, Any] = {
        name: array(archive, f"trace/{name}", (size, size, *rest)) for name, rest in _TRACE_MAPS.items()
    }
    return TextureTrace(_crop(description["crop"]), levels=tuple(levels), **maps)


def _avatar(archive: zipfile.ZipFile, description: dict[str, Any]) -> Avatar:
    body, skirt = load_body(), description["skirt"]
    figure = Figure(
        shape=body.padded(
            numbers([description["shape"][n] for n in body.shape_names[: len(description["shape"])]], -1)
        ),
        pose=array(archive, "pose", (len(body.parents), 3)),
        position=numbers(description["position"], 3),
        offsets=array(archive, "offsets", (body.vertex_count, 3)),
        skirt=Skirt(float(numbers(skirt["hem"]).clip(0, 1)), numbers(skirt["ease"], LEVELS, SEGMENTS))
        if skirt
        else None,
        parts=read_parts(archive, description.get("parts", {})),
    )
    figure = with_head(replace(figure, swung_in=figure.pose), description.get("head"))
    maps = {
        name: picture(archive, f"{name}.png", n) for name, n in _MAPS.items() if f"{name}.png" in archive.namelist()
    }
    texture, observed = maps.pop("texture"), maps.pop("observed")
    if any(each.shape[0] != each.shape[1] or len(each) % COARSE for each in maps.values()):
        raise ValueError("its normal map or its light is not of a known kind")
    if figure.parts and (figure.skirt or len(texture) % COARSE):
        raise ValueError("its parts and its texture do not belong together")
    charts = description.get("charts", 1)
    observations = tuple(_observation(archive, f"photos/{n}", p, charts) for n, p in enumerate(description["photos"]))
    if texture.shape != (*observed.shape[::-1], 3) or len(texture) != len(observed) or not observations:
        raise ValueError("its pictures do not belong together")
    seconds = {str(stage): float(value) for stage, value in dict(description["seconds"]).items()}
    doubts = tuple(map(str, description.get("doubts", ())))
    trace = replace(_trace(archive, description["trace"]), atlas=figure.atlas)
    estimate = Estimate(
        figure, texture, observed, trace, observations, seconds, doubts, known=_known(description), **maps
    )
    edits = read_edits(archive, description["edits"]) if description["version"] > 1 else Edits()
    if (not figure.parts and (edits.cuts or edits.fabrics)) or set(edits.borrowed) - set(edits.cuts):
        raise ValueError("it changes an outfit that it does not have")
    return Avatar(estimate, edits)


def _known(description: dict[str, Any]) -> Known:
    try:
        return Known(**{name: float(x) for name, x in description.get("known", {}).items() if x is not None})
    except ManikinError as error:
        raise ValueError("its height or mass is not a person's") from error


def _garment_maps(archive: zipfile.ZipFile, folder: str, crop: Crop) -> GarmentMaps | None:
    if f"{folder}/label.png" not in archive.namelist():
        return None
    label, normal, shading = (picture(archive, f"{folder}/{name}.png", n) for name, n in _GARMENT_MAPS.items())
    size = tuple(GARMENT_CELLS * side for side in crop.grid)
    if not size == label.shape == shading.shape == normal.shape[:2] or label.max() >= len(Garment):
        raise ValueError("its garment maps are not of a known kind")
    predicted = {
        name: array(archive, f"{folder}/{name}", shape)
        for name, shape in _PREDICTIONS.items()
        if f"{folder}/{name}.npy" in archive.namelist()
    }
    light = (shading - np.float32(128)) * (_SHADING_RANGE / 255)
    return GarmentMaps(label, unit(normal - np.float32(127.5)), light, **predicted)


def _observation(archive: zipfile.ZipFile, folder: str, description: dict[str, Any], charts: int) -> Observation:
    jpeg, lens, crop = archive.read(f"{folder}/photo.jpg"), description["camera"], _crop(description["crop"])
    photo = decode(jpeg)
    size = (crop.grid[0] * LABEL_CELLS, crop.grid[1] * LABEL_CELLS)
    dense = DensePose(
        crop,
        **{name: array(archive, f"{folder}/{name}", (*size, *rest)) for name, rest in _DENSE_MAPS.items()},
        garments=_garment_maps(archive, folder, crop),
    )
    if photo.shape[2:] != (3,) or dense.part.max() >= len(PARTS) or dense.material.max() >= len(Material):
        raise ValueError("its photo or dense pose is not of a known kind")
    part, uv = converted(dense.part, dense.uv, charts)
    dense = replace(dense, part=part, uv=uv)
    camera = Camera(
        *(numbers(lens["rotation"], 3, 3), numbers(lens["translation"], 3), float(numbers(lens["focal"]))),
        *(numbers(lens["centre"], 2), (photo.shape[1], photo.shape[0])),
    )
    box, people = numbers(description["box"], 4), numbers(description["people"], -1, 4)
    found: dict[str, Any] = {
        name: numbers(description["keypoints"][name], *shape) for name, shape in _KEYPOINT_SHAPES.items()
    }
    found["close_ups"] = read_close_ups(archive, folder)
    stored = list(description.get("traits", ()))  # those that it lacks are unknown
    found["traits"] = traits = numbers(stored + UNKNOWN_TRAITS[len(stored) :].tolist(), *UNKNOWN_TRAITS.shape)
    found["focal"] = float(numbers(focal)) if (focal := description.get("stated_focal")) else None
    if traits[:, 1].min() < 1e-3 or abs(traits).max() > _LARGEST_TRAIT or (found["focal"] or 1) < 1:
        raise ValueError("its person's traits or its lens are not of a known kind")
    found["turns"] = int(description.get("turns", 0)) % 4
    observation = Observation(
        photo, box, people, Keypoints(**found | {"corrected": found["corrected"] > 0}), dense, camera
    )
    if (seconds := description.get("seconds")) is not None:
        observation = replace(observation, seconds=float(numbers(seconds)))
    if stance := description.get("stance"):
        pose, position = numbers(stance[0], len(load_body().parents), 3), numbers(stance[1], 3)
        observation = replace(observation, stance=(pose, position))
    _JPEGS[observation] = jpeg
    return observation
