"""A photo's own pixels on the texture, and how far each can be trusted."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from ..avatar.figure import Figure
from ..avatar.observation import DensePose, Observation
from ..avatar.surface import Surface, surface_of, whole_surface
from ..base.arrays import Bytes, Floats, smoothstep, unit
from ..base.processes import in_parallel
from ..body import anatomy, skeleton
from ..body.anatomy import IS_ARM, Material
from ..body.charts import rest_positions
from ..body.model import load_body
from ..outfit.texels import all_faces, mean_maps, texels
from ..render.crop import LABEL_CELLS
from ..render.raster import Raster
from ..render.sampling import sample
from .background import EDGE_CELLS, ONE_PIXEL, foreground_matte
from .symmetry import less_far_cheek

WEIGHT_SIZE = 512
_TEXELS_PER_METRE = 0.75  # times the texture's size; between the body's density and the face's
_NOT_SKIN = (85, 55)  # levels of 255 from the expected colour of a bare hand
_SAME_COLOUR = (26, 14)  # levels of 255 from the expected colour, between which a doubtful pixel becomes harmless


@dataclass(frozen=True, eq=False)
class Projection:
    colours: Bytes  # (size, size, 3) what lies in the photo where each texel falls, hidden or not
    trust: Floats  # (WEIGHT_SIZE, WEIGHT_SIZE) from 0 to 1
    material: Bytes  # (WEIGHT_SIZE, WEIGHT_SIZE) of those pixels
    pixels_per_metre: float


def project(figure: Figure, observation: Observation, expected: Bytes, materials: Bytes) -> Projection:
    """`expected` is the inferred texture at the final size, and `materials` Texformer's map."""
    shown, whole, size = surface_of(figure), whole_surface(figure), len(expected)
    crop, camera = observation.dense_pose.crop, observation.camera
    scale = camera.focal / float(camera.project(shown.joints[0])[2])
    density = _TEXELS_PER_METRE * size / scale
    cells = max(round(crop.token * min(density, 1)), 1)
    if density < 1:
        picture, camera = crop.cut(observation.photo, cells), crop.camera(camera, cells)
    else:
        picture = observation.photo
    corners = camera.project(whole.vertices)[all_faces(), :2]
    pure, colours = in_parallel(
        partial(foreground_matte, observation), lambda: sample(picture, texels(size).spread(corners), cv2.INTER_CUBIC)
    )
    small = (cv2.resize(each, (WEIGHT_SIZE,) * 2, interpolation=cv2.INTER_AREA) for each in (colours, expected))
    unlike = cv2.cvtColor(cv2.absdiff(*small), cv2.COLOR_RGB2GRAY).astype(np.float32)
    materials = cv2.resize(materials, (WEIGHT_SIZE,) * 2, interpolation=cv2.INTER_NEAREST)
    return Projection(colours, *_trust(figure, shown, whole, observation, pure, unlike, materials), scale)


def _trust(
    figure: Figure,
    shown: Surface,
    whole: Surface,
    observation: Observation,
    pure: Floats,
    unlike: Floats,
    materials: Bytes,
) -> tuple[Floats, Bytes]:
    """A texel is trusted if it faces the camera unhidden, and its pixel shows that part of the person."""
    body, dense, layout = load_body(), observation.dense_pose, texels(WEIGHT_SIZE)
    camera = dense.crop.camera(observation.camera, EDGE_CELLS)
    centimetre = camera.focal / float(camera.project(shown.joints[0])[2]) / 100

    # The smooth outward direction keeps the sides of the nose, and other small slopes, in the photo.
    normals = whole.normals.copy()
    normals[: body.vertex_count] = skeleton.skin(
        body.outward, *skeleton.four_bone_skin(), shown.transforms * (1, 1, 1, 0)
    )
    facing = (unit(normals) * unit(camera.position - whole.vertices)).sum(axis=1)
    values = layout.spread(np.column_stack([camera.project(whole.vertices), facing])[all_faces()])
    pixels, depth, facing = np.ascontiguousarray(values[..., :2]), values[..., 2].copy(), values[..., 3].copy()
    at_labels = pixels * np.float32(LABEL_CELLS / EDGE_CELLS)

    front = Raster(camera.size).draw(camera.project(shown.vertices), shown.faces).depth
    unhidden = smoothstep(0.045, 0.025, depth - sample(cv2.dilate(front, ONE_PIXEL), pixels, cv2.INTER_NEAREST))
    # The fit is never exact, so whatever lies close beside a nearer limb may show that limb.
    reach = np.ones((2 * int(np.clip(round(centimetre), 1, 15)) + 1,) * 2, np.uint8)
    beside = cv2.erode(front, reach)
    clear = smoothstep(0.12, 0.07, depth - sample(beside, pixels, cv2.INTER_NEAREST))

    material = sample(dense.visible_material, at_labels, cv2.INTER_NEAREST)
    agrees = _same_part(dense, at_labels, material) * clear
    bare_hand = np.isin(layout.part, anatomy.HANDS) & (materials == Material.SKIN)
    agrees[bare_hand] *= (material[bare_hand] == Material.SKIN) * smoothstep(*_NOT_SKIN, unlike[bare_hand])
    agrees = np.maximum(cv2.erode(agrees, ONE_PIXEL), cv2.erode(smoothstep(*_SAME_COLOUR, unlike), ONE_PIXEL))

    worn = ~layout.on_skirt | (figure.skirt is not None)
    at_edge = (cv2.dilate(front, reach) - beside > 0.03).astype(np.float32)
    # The mask fills a narrow gap, as at an armpit. What shows there is unlike the cloth and like the background.
    purity, like_background = cv2.split(sample(pure, pixels))
    in_gap = like_background * smoothstep(20, 40, unlike) * smoothstep(0.7, 0.5, facing) * sample(at_edge, pixels)
    agrees *= 1 - cv2.dilate(in_gap, ONE_PIXEL)
    trust = smoothstep(0.04, 0.3, facing) * cv2.blur(unhidden * agrees, (3, 3)) * purity
    return less_far_cheek((trust * worn).astype(np.float32), facing, materials), material


def _same_part(dense: DensePose, at_labels: Floats, material: Bytes) -> Floats:
    """How far the dense pose puts each texel's pixel on that texel's own part of the body."""
    layout, expected = texels(WEIGHT_SIZE), mean_maps(WEIGHT_SIZE)[0]
    part, found = (sample(x, at_labels, cv2.INTER_NEAREST) for x in (dense.part, rest_positions(dense.part, dense.uv)))
    # Left and right are alike in colour and easily confused, so only the distance from the midline counts.
    apart = cv2.magnitude(abs(found[..., 0]) - abs(expected[..., 0]), found[..., 1] - expected[..., 1])
    apart[layout.on_skirt & (material == Material.SKIRT)] -= 0.18  # it is vague about the legs under a skirt
    return smoothstep(0.22, 0.15, apart) * ((IS_ARM[layout.part] == IS_ARM[part]) | (expected[..., 1] > anatomy.ARMPIT))
