"""The photo's own pixels, laid over Texformer's texture wherever the camera saw the surface well."""

from dataclasses import replace

import cv2
import numpy as np

from ..arrays import Bytes, Floats, smoothstep, to_bytes, unit
from ..avatar.document import Figure, Sighting
from ..avatar.surface import Surface, surface_of
from ..body import skeleton
from ..body.charts import rest_positions
from ..body.model import load_body
from ..body.skirt import plain_skirt
from ..body.texels import all_faces, mean_maps, texels
from ..crop import LABEL_CELLS
from ..render.camera import Camera
from ..render.raster import Raster
from ..render.sampling import sample
from .enlarging import enlarge
from .portraits import dress_unseen_legs
from .symmetry import mirror_face
from .weave import weave

_WEIGHT_SIZE = 512
_TEXELS_PER_METRE = 0.75  # times the texture's size; between the body's density and the face's


def add_detail(
    inferred: Floats, materials: Bytes, figure: Figure, sighting: Sighting, size: int
) -> tuple[Bytes, Bytes]:
    """The final texture (size, size, 3), and how much of each texel came from the photo."""
    shown = surface_of(figure)
    # The texture's layout is that of a skirt to the ankles, whatever the hem.
    whole = surface_of(replace(figure, skirt=replace(figure.skirt, hem=1.0) if figure.skirt else plain_skirt()))
    weight = _trust_in_photo(figure, shown, whole, sighting)

    crop, photo_camera = sighting.dense_pose.crop, sighting.camera
    scale = _pixels_per_metre(photo_camera, shown)
    density = _TEXELS_PER_METRE * size / scale
    cells = max(round(crop.token * min(density, 1)), 1)
    pixels = texels(size).spread(crop.camera(photo_camera, cells).project(whole.vertices)[all_faces(), :2])
    if density < 1:
        seen = sample(crop.cut(sighting.photo, cells), pixels, cv2.INTER_CUBIC)
    else:
        seen = sample(sighting.photo, crop.to_photo(pixels / cells), cv2.INTER_CUBIC)

    weight = cv2.resize(weight, (size, size))
    observed = to_bytes(weight)
    inferred = dress_unseen_legs(inferred, sighting.dense_pose)
    base = weave(enlarge(inferred, size), materials, 255 - observed, sighting, scale)
    base = mirror_face(base, seen, weight)
    return cv2.blendLinear(seen, base, weight, 1 - weight), observed


def _pixels_per_metre(camera: Camera, surface: Surface) -> float:
    return camera.focal / float(camera.project(surface.joints[0])[2])


def _trust_in_photo(figure: Figure, shown: Surface, whole: Surface, sighting: Sighting) -> Floats:
    """From 0 to 1 for each texel: it faces the camera unhidden, and its pixel shows that part of the person."""
    body, dense, layout = load_body(), sighting.dense_pose, texels(_WEIGHT_SIZE)
    camera = dense.crop.camera(sighting.camera, 2 * LABEL_CELLS)
    centimetre = _pixels_per_metre(camera, shown) / 100

    # The smooth outward direction keeps the sides of the nose, and other small slopes, in the photo.
    turns = skeleton.bone_transforms(body.rest(figure.shape)[1], figure.pose) * (1, 1, 1, 0)
    normals = whole.normals.copy()
    normals[: body.vertex_count] = skeleton.skin(body.outward, body.skin_bones, body.skin_weights, turns)
    facing = (unit(normals) * unit(camera.position - whole.vertices)).sum(axis=1)
    values = layout.spread(np.column_stack([camera.project(whole.vertices), facing])[all_faces()])
    pixels, depth, facing = values[..., :2], values[..., 2], values[..., 3]

    front = Raster(camera.size).draw(camera.project(shown.vertices), shown.faces).depth
    # The fit is never exact, so whatever lies close beside a nearer limb may show that limb.
    beside = cv2.erode(front, _disc(1.2 * centimetre))
    unhidden = smoothstep(0.045, 0.025, depth - sample(front, pixels, cv2.INTER_NEAREST))
    unhidden *= smoothstep(0.12, 0.07, depth - sample(beside, pixels, cv2.INTER_NEAREST))

    mask = cv2.resize(dense.visibility, camera.size) > 0.6
    inside = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    on_person = smoothstep(1.2, 3.2, sample(inside, pixels))

    # Left and right are alike in colour and easily confused, so only the distance from the midline counts.
    found = sample(rest_positions(dense.part, dense.uv), pixels / 2, cv2.INTER_NEAREST)
    expected = mean_maps(_WEIGHT_SIZE)[0]
    apart = np.hypot(abs(found[..., 0]) - abs(expected[..., 0]), found[..., 1] - expected[..., 1])
    agrees = cv2.blur(cv2.erode(smoothstep(0.22, 0.15, apart), np.ones((3, 3), np.uint8)), (3, 3))
    worn = ~layout.on_skirt | (figure.skirt is not None)
    return (smoothstep(0.12, 0.42, facing) * cv2.blur(unhidden, (3, 3)) * on_person * agrees * worn).astype(np.float32)


def _disc(radius: float) -> Bytes:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * int(np.clip(round(radius), 1, 15)) + 1,) * 2)
