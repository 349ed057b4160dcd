"""One close-up of a face: an adult with clothed shoulders, of any identity, expression and pose."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from ...base.arrays import Bools, Bytes, Floats, to_bytes
from ...body import landmarks
from ...body.head import ARKIT_EXPRESSIONS, expression_of, expression_steps, load_head
from ...body.model import EYE_VERTICES, load_body
from ...body.skeleton import bone_transforms, four_bone_skin, rest_pose, rotation_vectors, skin, turn
from ...render.close_up import FACE_DROP, FRAMINGS
from ...render.raster import interpolate
from .. import props
from ..assets import Assets
from ..fabrics import Fabric, cloth_colour
from ..faces import hair_colour
from ..garments import Wearable
from ..headwear import HeadParts
from ..people import draw_shape
from ..rng import Rng
from ..stage import Mesh, Stage
from . import trappings
from .complexion import Complexion, draw_skin
from .studio import CloseUpRecord, Piece, Studio, skin_group

_FRAMING_ERROR = 0.035  # of the close-up's side
_IN_PARTS = 0.55  # the share of heads that wear the avatars' own hair, hats and glasses
_MOUTH_ISLAND = (0.38, 0.74)  # the middle of the mouth's inside, in the texture


def draw_face(rng: Rng, assets: Assets) -> CloseUpRecord:
    body, bust = load_body(), _bust()
    shape = draw_shape(rng)
    shape[[name.startswith("expression") for name in body.shape_names]] = 0
    shape[[name.startswith("face") for name in body.shape_names]] *= 0.6
    identity = rng.normal(load_head().usual, rng.uniform(0.6, 1.05))
    neutral, joints = np.split(np.concatenate(body.rest(shape)) + load_head().steps(identity), [body.vertex_count])
    smile, expression = _draw_expression(rng)
    rest = neutral + expression_steps(expression) + _lopsided(rng)

    pose = rest_pose()
    pose[[body.bone("neck01"), body.bone("head")]] = rotation_vectors(turn(*rng.normal(0, (6, 12, 4))))
    transforms = bone_transforms(joints, pose)
    posed, skull = skin(rest, *four_bone_skin(), transforms), transforms[body.bone("head")]
    yaw = rng.weighted(
        {rng.normal(0, 16): 55, rng.normal(0, 45): 27, rng.uniform(-105, 105): 15, rng.uniform(90, 270): 3}
    )
    facing = turn(z=rng.normal(0, 7)) @ turn(x=rng.normal(2, rng.pick((8, 8, 18)))) @ turn(y=yaw)
    marks = landmarks.face_landmark_weights() @ posed
    middle = marks[-8:-3].mean(axis=0) - FACE_DROP * skull[:, 1]
    studio = Studio(rng, FRAMINGS["face"], middle, facing @ skull[:, :3].T, _FRAMING_ERROR)

    tone, hair, feminine = rng.random() ** 1.1, hair_colour(rng), shape[0] < 0.5
    texture, gains = draw_skin(rng, assets, tone)
    studio.add(Mesh(posed[bust.vertices], bust.faces, bust.uv, texture))
    bald = not feminine and rng.happens(0.1)
    _paint(rng, assets, studio.stage, gains, hair, feminine, bald, smile)

    lips, chin = load_head().landmarks[[landmarks.LIP_LINE[0], landmarks.CHIN]]
    for lower in (False, True):
        step = (neutral - body.mean_vertices)[lips] + 0.8 * lower * (rest - neutral)[chin]
        studio.add(trappings.teeth(rng, lower).shifted(step).moved(skull[:, :3], skull[:, 3]), bright=True)
    on_skull = _following(neutral, body.mean_vertices[:, 1] > 1.59)
    worn: list[tuple[Wearable, Floats]] = []
    if rng.happens(_IN_PARTS):
        odds = {"hair": not bald, "hat": 0.25, "glasses": 0.33}
        parts = HeadParts.drawn(rng, assets, [name for name in odds if rng.happens(odds[name])], feminine, hair)
        sheets = parts.meshes(shape, neutral, posed, transforms)
    else:
        sheets, worn = _draw_headwear(rng, assets, hair, feminine, bald)
        sheets = [_carried(sheet, on_skull).moved(skull[:, :3], skull[:, 3]) for sheet in sheets]
    for sheet in sheets:
        studio.add(sheet)
    for garment, colour in worn:
        vertices = garment.vertices + garment.follows @ (neutral - body.mean_vertices)
        vertices = skin(vertices, garment.bones, garment.weights, transforms)
        studio.add(Mesh(vertices, garment.faces, garment.uv, _dyed(garment, colour)))
    if rng.happens(0.5):
        studio.add(trappings.collar(rng, assets).shifted(joints[body.bone("neck01")] - body.mean_joint("neck01")))
    if rng.happens(0.05):  # a phone, a cup, a microphone
        place = middle + rng.normal((0, -0.07, 0.1), (0.06, 0.03, 0.01)) @ facing @ skull[:, :3].T
        lump = props.lump(rng, assets, place, rng.uniform(0.015, 0.05, 3), turn(*rng.normal(0, 30, 3)))
        studio.add(lump)
    turned = abs((yaw + 180) % 360 - 180)
    about = {"view": "front" if turned < 35 else "side" if turned < 105 else "back", "skin": skin_group(tone)}
    return studio.shoot(assets, marks, about)


def _paint(
    rng: Rng, assets: Assets, stage: Stage, gains: Floats, hair: Floats, feminine: bool, bald: bool, smile: float
) -> None:
    body, bust, shown = load_body(), _bust(), stage.raster.face >= 0
    face = stage.raster.face[shown]
    points = interpolate(face, stage.raster.barycentric[shown], body.mean_vertices[bust.vertices[bust.faces]])
    complexion = Complexion(rng, points, stage.surface[shown, :3] * gains.astype(np.float32))
    complexion.blotch()
    if not feminine and rng.happens(0.5):
        complexion.beard(hair)
    front = np.flatnonzero((points[:, 2] > 0.085) & (abs(points[:, 1] - 1.565) < 0.065))
    if len(front):
        features, made_up = Complexion(rng, points[front], complexion.colours[front]), feminine and rng.happens(0.6)
        features.creases(smile)
        features.brows(hair, feminine)
        features.eyes((bust.vertices[bust.faces[:, 0]] >= body.vertex_count - EYE_VERTICES)[face[front]], made_up)
        features.lips((np.linalg.norm(bust.uv[:, 0] - _MOUTH_ISLAND, axis=1) < 0.055)[face[front]], made_up)
        complexion.colours[front] = features.colours
    if not bald:
        complexion.scalp(hair)
    complexion.dress(Fabric(rng, assets, 2))
    stage.surface[shown] = np.column_stack([to_bytes(complexion.colours / 255), complexion.materials])


def _draw_expression(rng: Rng) -> tuple[float, Floats]:
    """How much it smiles, and its weights."""
    kind = rng.weighted({"calm": 34, "smile": 22, "grin": 26, "speech": 12, "any": 6})
    smile = rng.uniform(*{"smile": (0.15, 0.9), "grin": (0.45, 1.3)}.get(kind, (0, 0.15)))
    weights = {
        "mouthSmile": smile,
        "cheekSquint": smile * rng.uniform(0, 0.7),
        "eyeSquint": smile * rng.uniform(0, 0.6),
    }
    if kind in ("grin", "speech"):
        weights |= {
            name: rng.uniform(0.1, 1.2 if kind == "grin" else 0.6) for name in ("mouthUpperUp", "mouthLowerDown")
        }
        weights["jawOpen"] = rng.uniform(0.02, 0.25) if kind == "grin" else rng.exponential(0.18)
    if kind == "speech":
        weights[rng.pick(("mouthFunnel", "mouthPucker", "mouthStretch"))] = rng.uniform(0, 0.5)
    weights[rng.pick(("eyeBlink", "eyeWide"))] = rng.uniform(0, 0.35)
    weights[rng.pick(("browDown", "browInnerUp", "browOuterUp"))] = rng.exponential(0.2)
    sideways, upwards = rng.normal(0, rng.pick((0.1, 0.4))), rng.normal(-0.03, 0.18)
    for name in ("eyeLookOutLeft", "eyeLookInRight") if sideways > 0 else ("eyeLookInLeft", "eyeLookOutRight"):
        weights[name] = abs(sideways)
    weights["eyeLookUp" if upwards > 0 else "eyeLookDown"] = abs(upwards)
    if rng.happens(0.07):
        weights["eyeBlink"] = rng.uniform(0.5, 1)
    others = rng.uniform(0, 0.5, ARKIT_EXPRESSIONS) * (
        rng.random(ARKIT_EXPRESSIONS) < (0.15 if kind == "any" else 0.02)
    )
    others *= 1 - expression_of({"tongueOut": 1, "mouthClose": 1})
    return smile, np.clip(expression_of(weights) * rng.normal(1, 0.1, ARKIT_EXPRESSIONS) + others, 0, 1.3)


def _draw_headwear(
    rng: Rng, assets: Assets, hair: Floats, feminine: bool, bald: bool
) -> tuple[list[Mesh], list[tuple[Wearable, Floats]]]:
    """Sheets round the mean head, and MakeHuman's hair and hats with their colours."""
    sheets, worn = [trappings.glasses(rng)] if rng.happens(0.22) else [], []
    styles, hats = assets.garments.get("hair", []), assets.garments.get("hats", [])
    style = "none" if bald else rng.weighted({"none": 1.6, "fall": 5, "asset": 3 * bool(styles)})
    if style == "fall":
        sheets.append(trappings.fall_of_hair(rng, hair, rng.happens(0.85 if feminine else 0.12)))
    elif style == "asset":
        worn.append((rng.pick(styles), hair))
    if rng.happens(0.08):
        sheets.append(trappings.hood(rng, assets))
    elif hats and rng.happens(0.1):
        worn.append((rng.pick(hats), cloth_colour(rng)))
    return sheets, worn


def _dyed(garment: Wearable, colour: Floats) -> Bytes:
    mean = sum(cv2.mean(garment.texture, garment.texture[..., 3])[:3]) + 30
    mix = np.zeros((4, 5))
    mix[:3, :3], mix[:3, 4], mix[3, 3] = 255 * colour[:, None] / mean, 255 * colour * 30 / mean, 1
    return cv2.transform(garment.texture, mix)


def _following(shaped: Floats, chosen: Bools) -> Floats:
    """The affine map (4, 3) that best takes these vertices of the mean body to their shaped places."""
    mean = load_body().mean_vertices[chosen][::8]
    return np.linalg.lstsq(np.column_stack([mean, np.ones(len(mean))]), shaped[chosen][::8])[0]


def _carried(sheet: Mesh, affine: Floats) -> Mesh:
    return replace(sheet, vertices=sheet.vertices @ affine[:3] + affine[3])


def _lopsided(rng: Rng) -> Floats:
    """Steps (V, 3) of about a millimetre: the shape space is symmetric, and no face is."""
    waves = np.sin(load_body().mean_vertices @ rng.normal(0, 22, (3, 3)).astype(np.float32) + rng.uniform(0, 6, 3))
    return (0.0009 * waves).astype(np.float32)


@cache
def _bust() -> Piece:
    x, y, _ = load_body().mean_vertices.T
    return Piece.within((y > 1.27) & (abs(x) < 0.27))
