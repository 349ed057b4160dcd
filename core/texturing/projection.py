"""A photo's own pixels on the body's texture, and how far each can be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..avatar.observation import DensePose
from ..base.arrays import Bytes, Floats, smoothstep
from ..body import anatomy, skeleton
from ..body.anatomy import IS_ARM, Garment, Material
from ..body.charts import rest_positions
from ..body.model import load_body
from ..outfit.parts import LABELS, SHOULDERS
from ..outfit.texels import all_faces, mean_maps, texels
from ..render.crop import GARMENT_CELLS, LABEL_CELLS
from ..render.raster import interpolate
from ..render.sampling import sample
from .background import EDGE_CELLS, ONE_PIXEL
from .harmony import blended, shares_of
from .visibility import Sight

WEIGHT_SIZE = 512
# By Garment: the metres under the clothes' edge, up to which the body takes a pixel with that label.
_BESIDE_CLOTH = np.array([0.012 if each == Garment.SKIN else -0.02 for each in Garment], np.float32)
_NOT_SKIN = (85, 55)  # levels of 255 from the expected colour of a bare hand
_SAME_COLOUR = (26, 14)  # levels of 255 from the expected colour, between which a doubtful pixel becomes harmless


@dataclass(frozen=True, eq=False)
class Projection:
    colours: Bytes  # (size, size, 3) what lies in the photo where each texel falls; coarse where it is not trusted
    trust: Floats  # (WEIGHT_SIZE, WEIGHT_SIZE) from 0 to 1
    material: Bytes  # (WEIGHT_SIZE, WEIGHT_SIZE) of those pixels
    shade: Floats  # (WEIGHT_SIZE, WEIGHT_SIZE) the log of the light that was taken out of them
    facing: Floats  # (WEIGHT_SIZE, WEIGHT_SIZE) the cosine with the camera


def project_all(sights: Sequence[Sight], expected: Bytes, materials: Bytes, clothed: Floats, size: int) -> Projection:
    """As `project`, with each texel from the photos that show it best."""
    seen = [project(sight, expected, materials, clothed, size) for sight in sights]
    if len(seen) == 1:
        return seen[0]
    trusts = [each.trust for each in seen]
    shares = shares_of(sights, trusts, [each.facing for each in seen])
    material = np.take_along_axis(np.array([each.material for each in seen]), shares.argmax(axis=0)[None], axis=0)[0]
    colours, shade, facing = (
        blended([getattr(each, n) for each in seen], shares) for n in ("colours", "shade", "facing")
    )
    return Projection(colours, np.max(trusts, axis=0), material, shade, facing)


def project(sight: Sight, expected: Bytes, materials: Bytes, clothed: Floats, size: int) -> Projection:
    """`expected` is the inferred texture, `materials` Texformer's map, and `clothed` the metres under the clothes."""
    body = load_body()
    # The smooth outward direction keeps the sides of the nose, and other small slopes, in the photo.
    normals = skeleton.skin(body.outward, *skeleton.four_bone_skin(), sight.surface.transforms * (1, 1, 1, 0))
    places = np.zeros((all_faces().max() + 1, 4), np.float32)
    places[: body.vertex_count] = sight.place(sight.surface.vertices[: body.vertex_count], normals)
    corners = places[all_faces()]
    x, y, depth, facing = cv2.split(texels(WEIGHT_SIZE).spread(corners))
    pixels = cv2.merge([x, y])
    coarse = sample(sight.picture, pixels * np.float32(sight.zoom))
    unlike = cv2.cvtColor(cv2.absdiff(coarse, expected), cv2.COLOR_RGB2GRAY).astype(np.float32)
    materials = cv2.resize(materials, (WEIGHT_SIZE,) * 2, interpolation=cv2.INTER_NEAREST)
    trust, material = _trust(sight, pixels, depth, facing, unlike, materials)
    on_maps = pixels * np.float32(GARMENT_CELLS / EDGE_CELLS)
    shade, label = sample(sight.shade, on_maps), sample(sight.observation.dense_pose.labels, on_maps, cv2.INTER_NEAREST)
    # Cloth that the cut just misses is not printed on the skin beside it.
    on_body = sample(sight.owners, pixels, cv2.INTER_NEAREST) == 1
    margin = _BESIDE_CLOTH[label] + (on_body & (label == Garment.SKIN))
    margin[(label == Garment.HAIR) & (mean_maps(WEIGHT_SIZE)[0][..., 1] < SHOULDERS)] = -9
    # On a leg or a hand it would be a blotch, since a hem or a cuff lies otherwise in every other pose.
    limbs = np.isin(texels(WEIGHT_SIZE).part, anatomy.LEGS + anatomy.HANDS)
    worn = [LABELS[part.name] for part in sight.figure.parts if part.name in ("top", "outer", "skirt", "trousers")]
    cloth = cv2.dilate(np.isin(sight.observation.dense_pose.labels, worn).view(np.uint8), ONE_PIXEL)
    margin[limbs & (sample(cloth, on_maps, cv2.INTER_NEAREST) > 0)] = -9
    if any(part.name == "hair" for part in sight.figure.parts):
        margin[label == Garment.HAIR] = -9
    trust = trust * smoothstep(0.004, -0.004, clothed - margin)
    colours, layout = cv2.resize(coarse, (size, size)), texels(size)
    shown = np.flatnonzero(cv2.resize(trust, (size, size)) > 0)  # most of a body is under its clothes
    weights = layout.barycentric.reshape(-1, 2).take(shown, axis=0)
    pixels = interpolate(layout.face.take(shown), weights, corners[..., :2] * sight.zoom)
    colours.reshape(-1, 3)[shown] = sample(sight.picture, pixels, cv2.INTER_CUBIC)
    return Projection(colours, trust, material, shade, facing)


def _trust(
    sight: Sight, pixels: Floats, depth: Floats, facing: Floats, unlike: Floats, materials: Bytes
) -> tuple[Floats, Bytes]:
    """A texel is trusted if it faces the camera unhidden, and its pixel shows that part of the person."""
    dense, layout = sight.observation.dense_pose, texels(WEIGHT_SIZE)
    at_labels = pixels * np.float32(LABEL_CELLS / EDGE_CELLS)
    material = sample(dense.visible_material, at_labels, cv2.INTER_NEAREST)
    agrees = _same_part(dense, at_labels) * sight.clear(pixels, depth)
    bare_hand = np.isin(layout.part, anatomy.HANDS) & (materials == Material.SKIN)
    agrees[bare_hand] *= (material[bare_hand] == Material.SKIN) * smoothstep(*_NOT_SKIN, unlike[bare_hand])
    agrees = np.maximum(cv2.erode(agrees, ONE_PIXEL), cv2.erode(smoothstep(*_SAME_COLOUR, unlike), ONE_PIXEL))
    # The mask fills a narrow gap, as at an armpit. What shows there is unlike the skin and like the background.
    purity, like_background = cv2.split(sample(sight.matte, pixels))
    in_gap = like_background * smoothstep(20, 40, unlike) * smoothstep(0.7, 0.5, facing) * sight.at_edge(pixels)
    agrees *= 1 - cv2.dilate(in_gap, ONE_PIXEL)
    trust = smoothstep(0.04, 0.3, facing) * cv2.blur(sight.unhidden(pixels, depth) * agrees, (3, 3)) * purity
    return trust.astype(np.float32), material


def _same_part(dense: DensePose, at_labels: Floats) -> Floats:
    """How far the dense pose puts each texel's pixel on that texel's own part of the body."""
    layout, expected = texels(WEIGHT_SIZE), mean_maps(WEIGHT_SIZE)[0]
    part, found = (sample(x, at_labels, cv2.INTER_NEAREST) for x in (dense.part, rest_positions(dense.part, dense.uv)))
    # Left and right are alike in colour and easily confused, so only the distance from the midline counts.
    apart = cv2.magnitude(abs(found[..., 0]) - abs(expected[..., 0]), found[..., 1] - expected[..., 1])
    return smoothstep(0.22, 0.15, apart) * ((IS_ARM[layout.part] == IS_ARM[part]) | (expected[..., 1] > anatomy.ARMPIT))
