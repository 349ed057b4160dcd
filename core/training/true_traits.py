"""The traits of a generated picture's subject, worked out from its labels."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from ..avatar.traits import BULK_HEIGHT
from ..base.arrays import Floats, unit
from ..body import physique, skeleton
from ..body.anatomy import STYLES, Garment, Material
from ..body.mesh import vertex_normals
from ..body.model import load_body
from ..body.sections import ZONES, limb_of_part, vertex_zone
from ..outfit.head.hair import COILED
from ..synth.record import SIZE, load_arrays
from .datasets import Entry
from .examples import cached

_FACING = 0.35  # the least cosine between a vertex's normal and the way to the camera
_FEWEST = 25  # clothed vertices that show a zone's ease
_FEWEST_ON_HEAD = 60  # pixels
_TIGHTEST = 0.003  # metres


@cache
def true_traits(entry: Entry) -> Floats:
    """In the order of UNKNOWN_TRAITS; NaN for the ease of a zone that is bare or hidden."""
    return cached(entry, "traits", lambda: {"traits": _traits(entry.path)})["traits"]


def _traits(labels: Path) -> Floats:
    stored = load_arrays(labels, "shape", "pose", "position", "camera", "keypoints", "depth", "part", "material")
    body, camera = load_body(), stored["camera"]
    shape = body.padded(stored["shape"])
    rest, joints = body.rest(shape)
    bulk = physique.bmi_of(rest) * BULK_HEIGHT / physique.height_of(rest)

    transforms = skeleton.bone_transforms(joints, stored["pose"])
    posed = skeleton.skin(rest, *skeleton.four_bone_skin(), transforms) + stored["position"]
    seen = posed @ camera[:, :3].T + camera[:, 3]
    x, y = (seen[:, :2] / seen[:, 2:]).clip(0, SIZE - 1).astype(int).T
    rays = unit(posed + np.linalg.solve(camera[:, :3], camera[:, 3]))
    facing = -(vertex_normals(posed, body.faces) * rays).sum(axis=1)
    ease = (seen[:, 2] - stored["depth"][y, x] / 1000) * facing
    clothed = np.isin(stored["material"][y, x], (Material.TOP, Material.TROUSERS, Material.SKIRT))
    clothed &= (facing > _FACING) & (limb_of_part()[stored["part"][y, x]] == limb_of_part()[body.vertex_part])
    zones = (ease[clothed & (vertex_zone() == zone)] for zone in range(len(ZONES)))
    eases = [max(np.median(each), _TIGHTEST) if len(each) >= _FEWEST else np.nan for each in zones]
    distance = stored["keypoints"][11:13, 2].mean()
    brawn, masculinity = shape[[body.modifier("brawn"), body.modifier("masculinity")]]
    return np.array([np.log(bulk), brawn, np.log(distance), *np.log(eases), masculinity])


@cache
def true_styles(labels: Path) -> Floats:
    """1 or 0 for each of STYLES; NaN where it is hidden, or is not one of the avatars' parts."""
    stored, styles = load_arrays(labels, "about_json", "garment"), {}
    parts = json.loads(stored["about_json"].tobytes()).get("head_parts", {})
    hair, hat = (np.count_nonzero(stored["garment"] == each) > _FEWEST_ON_HEAD for each in (Garment.HAIR, Garment.HAT))
    if hair or hat:
        styles["hat"] = hat
    if hat and (cut := parts.get("hat")):
        styles |= {"brim": cut["brim"] > 0, "peak": cut["peak"] > 0}
    if hair and (cut := parts.get("hair")):
        styles |= {"tied": cut["bun"] + cut["ponytail"] > 0, "coiled": cut["curl"] >= COILED}
        styles |= {"bun": cut["bun"] > 0} if styles["tied"] else {}
    return np.array([styles.get(name, np.nan) for name in STYLES], np.float32)
