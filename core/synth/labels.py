"""Everything that is true of a staged picture."""

import json
from typing import Any

import cv2
import numpy as np

from ..base.arrays import Array, Bools, Bytes, Floats
from ..body.charts import load_charts
from ..body.model import load_body
from ..formats import densepose
from ..formats.photo import encode_jpeg
from ..render.raster import Raster, interpolate
from .materials import GARMENT_OF, MATERIAL_OF
from .people import Person
from .record import NORMAL_STEPS, SHADING_STEPS, SIZE, Record, as_bytes, as_json
from .scenes import Plan, Scene

_LEAST_PIXELS = 300  # of a person who is worth a label
_INSIDE_BODY = 0.25  # metres that a keypoint may lie behind the surface which shows it
_NOISE_FLOOR = 4.0  # grey levels, which keep the ratio of two blacks finite
_LARGE_WAIST = 0.95  # metres


def record_of(scene: Scene, plan: Plan, person: Person, identity: str, quality: int) -> Record:
    subject, camera, owner = scene.subject, scene.shot.camera, scene.stage.owner
    face, visible = scene.alone.face, owner == 1
    worn = scene.stage.surface[..., 3] * visible
    part, chart_uv = person.face_labels()
    keypoints = camera.project(subject.keypoints)
    lens = np.array([[camera.focal, 0, -camera.centre[0]], [0, -camera.focal, -camera.centre[1]], [0, 0, -1]])
    about: dict[str, Any] = {
        "person": identity,
        "wide": plan.wide,
        "groups": _groups(plan, person, scene),
        "others": _others(owner),
    }
    about["head_parts"] = {part.name: part.cut for part in person.head_parts.parts} if person.head_parts else {}
    annotation = _annotation(scene, visible, keypoints)
    return Record(
        jpeg=as_bytes(encode_jpeg(scene.picture, quality)),
        owner=owner,
        material=MATERIAL_OF.take(worn),
        part=np.append(part, 0).astype(np.uint8).take(face),
        chart_uv=cv2.convertScaleAbs(interpolate(face, scene.alone.barycentric, chart_uv), alpha=255),
        depth=np.where(face >= 0, scene.alone.depth * 1000 + 0.5, 0).astype(np.uint16),
        box=scene.shot.box.astype(np.float32),
        keypoints=keypoints,
        rotations=(camera.rotation @ np.concatenate([subject.rotations, np.eye(3)[None]])).astype(np.float32),
        shape=person.shape,
        pose=subject.pose,
        position=subject.position,
        camera=lens @ np.column_stack([camera.rotation, camera.translation]),
        texture_jpeg=as_bytes(encode_jpeg(_true_texture(person.texture, scene, visible), 92)),
        texture_material=MATERIAL_OF.take(person.texture[2::4, 2::4, 3]),
        hem=np.array(person.hem, np.float32),
        about_json=as_bytes(json.dumps(about).encode()),
        annotation_json=as_json(annotation) if annotation else as_bytes(b""),
        head=person.head,
        garment=GARMENT_OF.take(worn),
        texture_garment=GARMENT_OF.take(person.texture[2::4, 2::4, 3]),
        normal=_on_subject(visible, NORMAL_STEPS * scene.stage.facing_normals(visible)),
        shading=_on_subject(visible, SHADING_STEPS * _shading(scene, visible)),
    )


def _on_subject(visible: Bools, values: Floats) -> Array:
    spread = np.zeros((*visible.shape, *values.shape[1:]), np.int8)
    spread[visible] = values.round().clip(-127, 127)
    return spread


def _shading(scene: Scene, visible: Bools) -> Floats:
    """At each visible pixel, the log of the picture over the unlit colour, less its mean."""
    if not visible.any():
        return np.zeros(0)
    lit, unlit = (
        cv2.cvtColor(scene.grade(np.ascontiguousarray(each[visible][None, :, :3])), cv2.COLOR_RGB2GRAY)[0]
        for each in (scene.lit, scene.stage.surface)
    )
    ratio = np.log((lit + _NOISE_FLOOR) / (unlit + _NOISE_FLOOR))
    return ratio - ratio.mean()


def _annotation(scene: Scene, visible: Bools, keypoints: Floats) -> dict[str, Any] | None:
    """As in the paper, the points are those of the bare body, whatever clothes or other things lie before it."""
    body, box = load_body(), tuple(cv2.boundingRect(visible.view(np.uint8)))
    bare = Raster((SIZE, SIZE)).draw(scene.shot.camera.project(scene.subject.bare), body.faces)
    part = np.append(load_charts().part, 0).astype(np.uint8).take(bare.face)
    points = densepose.choose_points(part, box)
    if min(visible.sum(), len(points[0])) < _LEAST_PIXELS:
        return None
    x, y = np.clip(keypoints[:, :2], 0, SIZE - 1).astype(int).T
    in_frame = ((keypoints[:, :2] > 0) & (keypoints[:, :2] < SIZE)).all(axis=1)
    shows = visible[y, x] & (scene.stage.raster.depth[y, x] > keypoints[:, 2] - _INSIDE_BODY)
    uv = interpolate(bare.face[points], bare.barycentric[points], load_charts().uv)
    rows = np.column_stack([keypoints[:, :2], in_frame * (1 + shows)])
    return densepose.annotation(visible, part, box, points, uv, rows)


def _others(owner: Bytes) -> list[list[int]]:
    masks = ((owner == number).view(np.uint8) for number in range(2, int(owner.max()) + 1))
    return [list(cv2.boundingRect(mask)) for mask in masks if cv2.countNonZero(mask) >= _LEAST_PIXELS]


def _groups(plan: Plan, person: Person, scene: Scene) -> dict[str, str]:
    """What results are reported by."""
    turned = abs((plan.facing + 180) % 360 - 180)
    meshes = any(worn.garment.kind in ("suit", "top", "bottom") for worn in person.worn)
    return {
        "view": "front" if turned < 50 else "side" if turned < 130 else "back",
        "extent": plan.extent,
        "posture": scene.subject.posture,
        "build": "larger" if person.waist > _LARGE_WAIST else "smaller",
        "skin": ("lighter", "middle", "darker")[min(int(3 * person.tone), 2)],
        "clothes": "tailored" if person.outfit else "meshes" if meshes else "painted",
        "company": "group" if plan.crowded else "few",
    }


def _true_texture(texture: Bytes, scene: Scene, visible: Bools) -> Bytes:
    """The texture under the mean light that fell on the subject's visible pixels."""
    lit, unlit = (np.array(cv2.mean(p, visible.view(np.uint8))[:3]) + 0.1 for p in (scene.lit, scene.stage.surface))
    return scene.grade(cv2.transform(cv2.cvtColor(texture, cv2.COLOR_RGBA2RGB), np.diag(lit / unlit)))
