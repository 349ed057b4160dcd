"""One photo's pixels on the head's sheet, and how far each is that place's own bare skin."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..avatar.observation import Observation
from ..base.arrays import Bytes, Floats, smoothstep, unit
from ..body import skeleton
from ..body.anatomy import Garment
from ..body.head import expression_of, load_head
from ..body.landmarks import BETWEEN_LIPS
from ..body.model import load_body
from ..render.crop import GARMENT_CELLS, Crop
from ..render.raster import Raster
from ..render.sampling import sample
from .background import EDGE_CELLS, ONE_PIXEL
from .head_layout import COARSE, head_layout, zones
from .visibility import Sight

_SIDE = 0.4  # metres of the photo that are cut out round the head's joint
_TEXELS_PER_METRE = 1.25  # of the face, times the texture's size
_CELLS = 160  # across that, for depths and labels
_BEHIND = (0.016, 0.008)  # metres behind the nearest surface, between which a place comes into sight
# The cosines between which a place comes to face the camera. An ear seen from the front is a sliver.
_FACING, _EAR_FACING = (0.28, 0.55), (0.6, 0.8)
_IN_PROFILE = (0.72, 0.5)  # the same for the whole face, between which it comes to be seen from the side
_AT_OUTLINE = (0.012, 0.008)  # metres from the body's outline, within which even a beard or a lip may be background
_PART_OF = {Garment.HAIR: "hair", Garment.HAT: "hat", Garment.GLASSES: "glasses"}


@dataclass(frozen=True, eq=False)
class HeadSight:
    """But for `colours`, its maps are over the coarse sheet."""

    colours: Bytes
    trust: Floats
    doubt: Floats  # near an edge of the skin, where another thing's colour may have come in
    facing: Floats
    pixels_per_metre: float
    lips_apart: float  # metres
    smile: float
    shade: Floats  # (3,) the log of the light and exposure that were taken out of the body's picture there


def look_at_head(sight: Sight, size: int, worn: set[str]) -> HeadSight:
    """For a body's texture of `size`. What a `worn` part shows is not printed on the skin as well."""
    body, observation, surface = load_body(), sight.observation, sight.surface
    vertices, coarse = surface.vertices[: body.vertex_count], head_layout(COARSE)
    *middle, distance = observation.camera.project(surface.joints[body.bone("head")]).tolist()
    scale = observation.camera.focal / max(distance, 0.1)
    frame = Crop(np.floor(np.subtract(middle, _SIDE / 2 * scale)), np.ceil(_SIDE * scale), (1, 1))
    camera = frame.camera(observation.camera, _CELLS)
    points = camera.project(vertices)
    cells = round(frame.token * min(_TEXELS_PER_METRE * size / scale, 1))
    places = head_layout(size).spread(points[:, :2] * (cells / _CELLS))
    colours = sample(frame.cut(observation.photo, cells), places, cv2.INTER_CUBIC)

    # The smooth outward direction keeps the sides of the nose, and other small slopes, in the photo.
    outward = skeleton.skin(body.outward, *skeleton.four_bone_skin(), surface.transforms * (1, 1, 1, 0))
    facing = np.einsum("ni,ni->n", unit(outward), unit(camera.position.astype(np.float32) - vertices))
    x, y, depth, facing = cv2.split(coarse.spread(np.column_stack([points, facing])))
    pixels, front = cv2.merge([x, y]), Raster(camera.size).draw(points, body.faces).depth
    unhidden = smoothstep(*_BEHIND, depth - sample(cv2.dilate(front, ONE_PIXEL), pixels, cv2.INTER_NEAREST))

    chances = _chances(observation, frame)
    own = chances[Garment.SKIN] + sum(chances[label] for label, name in _PART_OF.items() if name not in worn)
    inside = cv2.distanceTransform((own > 0.5).view(np.uint8), cv2.DIST_L2, 3) * (_SIDE / _CELLS)
    blur = 1 / scale  # metres over which the photo mixes one thing's colour with the next
    own, inside = cv2.split(sample(cv2.merge([own, inside]), pixels))
    zone = zones()
    bare = smoothstep(0.4, 0.7, own) * np.maximum(smoothstep(blur, blur + 0.004, inside), zone.features)
    turned = smoothstep(*_FACING, facing)
    trust = bare * cv2.blur(unhidden, (3, 3)) * (turned + zone.ears * (smoothstep(*_EAR_FACING, facing) - turned))
    front_of_head = surface.transforms[body.bone("head"), :, 2]
    ahead = front_of_head @ unit(camera.position - surface.joints[body.bone("head")])
    trust *= 1 - float(smoothstep(*_IN_PROFILE, ahead)) * zone.edge_on
    doubt = np.maximum(smoothstep(0.02, 0.01, inside), np.maximum(smoothstep(0.6, 0.45, facing), zone.rim))
    shown = frame.to_photo(pixels[trust > 0.8][::16] / _CELLS)
    shade = np.zeros(3)
    if len(shown):
        adjusted = sample(sight.picture, observation.dense_pose.crop.to_tokens(shown) * (EDGE_CELLS * sight.zoom))
        shade = np.median(np.log((sample(observation.photo, shown) + 4.0) / (adjusted + 4.0)), axis=0)
    apart = float(np.linalg.norm(np.subtract(*vertices[load_head().landmarks[BETWEEN_LIPS]])))
    smile = float(sight.figure.expression @ expression_of({"mouthSmile": 0.5}))
    bearded = zone.beard * smoothstep(0.003, 0.007, inside) * (sight.figure.shape[body.modifier("masculinity")] > 0.5)
    from_outline = sample(cv2.distanceTransform((front < 2 * distance).view(np.uint8), cv2.DIST_L2, 3), pixels)
    at_outline = smoothstep(*_AT_OUTLINE, from_outline * (_SIDE / _CELLS))
    doubt = np.maximum(doubt * (1 - np.maximum(zone.features, bearded)), at_outline)
    return HeadSight(colours, trust * coarse.share, doubt, facing, scale, apart, smile, shade)


def _chances(observation: Observation, frame: Crop) -> dict[Garment, Floats]:
    """Over the frame: the close-up's labels where there is one, and the whole person's elsewhere."""
    steps, dense = (np.arange(_CELLS, dtype=np.float32) + 0.5) / _CELLS, observation.dense_pose
    pixels, inside = frame.to_photo(np.dstack(np.meshgrid(steps, steps))), frame.on_photo(observation.photo, _CELLS)
    labels = sample(dense.labels, dense.crop.to_tokens(pixels) * GARMENT_CELLS, cv2.INTER_NEAREST)
    chances = {each: cv2.blur((labels == each).astype(np.float32), (3, 3)) for each in (Garment.SKIN, *_PART_OF)}
    if face := observation.keypoints.close_ups.get("face"):
        within = smoothstep(0.5, 0.44, abs(face.close_up.to_shares(pixels) - 0.5).max(axis=2))
        chances = {each: whole + within * (face.chance_of(each, pixels) - whole) for each, whole in chances.items()}
    return {each: (chance * inside).astype(np.float32) for each, chance in chances.items()}
