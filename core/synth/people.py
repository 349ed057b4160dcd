"""Generated people: an adult of any build, always dressed."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from ..base.arrays import Bools, Bytes, Floats, Ints, to_bytes
from ..body import physique
from ..body.anatomy import Material
from ..body.charts import load_charts
from ..body.head import load_head
from ..body.measurements import tape
from ..body.model import BUILD, load_body
from ..body.skeleton import bone_transforms, posed_joints, skin, strongest_bones
from ..outfit import skirt
from ..outfit.texels import mean_maps, texels
from . import faces, outfits, props
from .assets import Assets
from .avatar_parts import PartOutfit
from .canvas import TEXTURE_SIZE, Canvas, places
from .cloth import drape
from .fabrics import Fabric, cloth_colour, unlike_skin
from .garments import Wearable
from .headwear import HeadParts
from .materials import Extra
from .panels import Outfit
from .rng import Rng
from .stage import Mesh
from .wardrobe import part_outfit, tailor_outfit

_BMI, _MEASURED_BMI = (16.5, 50.0), (17.0, 45.0)
_MUSCULAR = 0.3  # of brawn
_HIPS = 0.9  # metres up the mean body; lower down, legs show as they are through a coat's opening


@dataclass(frozen=True, eq=False)
class Worn:
    garment: Wearable
    vertices: Floats
    texture: Bytes


@dataclass(frozen=True, eq=False)
class Person:
    shape: Floats
    tone: float  # of the skin, from 0 (the lightest) to 1
    bare: Floats  # (V, 3) the body at rest
    outer: Floats  # (V, 3) with painted clothes and hair stood off
    joints: Floats
    texture: Bytes  # the true texture, garments included: RGB and material
    undermost: Bytes  # the texture that the body is drawn with
    outfit: Outfit | PartOutfit | None
    hem: float  # of the skirt or of a garment like one; 0 if there is none
    worn: list[Worn]
    head: Floats | None = None  # a portrait's; see `HeadSpace`
    head_parts: HeadParts | None = None
    heels: props.Heels | None = None

    @property
    def waist(self) -> float:
        return tape(self.bare, self.joints, "waist_girth").metres

    def posed(self, pose: Floats, wind: Floats) -> tuple[list[Mesh], Floats, Floats]:
        """The person's meshes, the body under them, and its keypoints. What hangs loose is draped."""
        body, transforms = load_body(), bone_transforms(self.joints, pose)
        outer, bare = (skin(v, body.skin_bones, body.skin_weights, transforms) for v in (self.outer, self.bare))
        joints = posed_joints(self.joints, transforms)
        meshes = [Mesh(outer, body.faces, body.uv, self.undermost)]
        if self.outfit:
            meshes += self.outfit.meshes(self.outer, outer, joints, transforms, wind)
        for worn in self.worn:
            garment = worn.garment
            vertices = skin(worn.vertices, garment.bones, garment.weights, transforms)
            if garment.hem:
                # A garment has too many vertices to simulate quickly, so it follows a plain skirt that is.
                plain = skirt.plain_skirt(garment.hem)
                skinned = skin(plain.vertices(self.outer, np.eye(3)), *_skirt_weights(garment.hem), transforms)
                cloth = drape(plain, self.outer, outer, joints, transforms[0, :, :3], wind)
                vertices += garment.hangs @ (cloth - skinned)
            meshes.append(Mesh(vertices, garment.faces, garment.uv, worn.texture))
        keypoints = body.keypoint_weights @ bare
        meshes += self.head_parts.meshes(self.shape, self.bare, bare, transforms) if self.head_parts else []
        return meshes + (self.heels.meshes(keypoints) if self.heels else []), bare, keypoints

    def face_labels(self) -> tuple[Ints, Floats]:
        """The part (F,) and U, V (F, 3, 2) of the body under each face of `posed`'s meshes."""
        labels = [(load_charts().part, load_charts().uv)]
        labels += self.outfit.labels() if self.outfit else []
        labels += [(worn.garment.part, worn.garment.chart_uv) for worn in self.worn]
        for each in (self.head_parts, self.heels):
            labels += each.labels() if each else []
        return np.concatenate([part for part, _ in labels]), np.concatenate([uv for _, uv in labels])


def draw_shape(rng: Rng) -> Floats:
    """Very large and very muscular people are commoner than in life, so that the networks learn them."""
    brawn = rng.uniform(_MUSCULAR, 1.2) if rng.happens(0.12) else rng.normal(0.03, 0.1)
    bmi = rng.uniform(*_BMI) if rng.happens(0.3) and brawn < _MUSCULAR else 22.5 * rng.lognormal(0, 0.13)
    return _shape_of_bmi(rng, max(bmi, _BMI[0]) + physique.BMI_OF_BRAWN * max(brawn, 0), brawn)


def _shape_of_bmi(rng: Rng, bmi: float, brawn: float) -> Floats:
    body = load_body()
    shape, weight = body.average_shape, np.clip(physique.weight_for(bmi) + rng.normal(0, 0.15), 0, 1)
    shape[: len(BUILD)] = rng.beta(0.25, 0.25), rng.beta(1, 2), rng.normal(0.5, 0.05), weight
    for place, name in enumerate(body.modifier_names, start=len(BUILD)):
        if name.startswith("expression"):
            shape[place] = rng.uniform(0, 0.9 if "smile" in name else 0.35) * rng.happens(0.4)
        elif name.startswith("face") or name.endswith(("length", "size", "shoulder_width", "buttocks")):
            shape[place] = rng.normal(0, 0.3)
    shape[body.modifier("belly")], shape[body.modifier("brawn")] = rng.uniform(0, 0.03) * max(bmi - 22, 0), brawn
    height = rng.normal(physique.usual_height(shape[0]), physique.HEIGHT_SPREAD)
    variations = physique.variations()
    return physique.typical_shape(shape, height, bmi) + rng.normal(0, 1, len(variations)).clip(-2.5, 2.5) @ variations


def draw_person(rng: Rng, assets: Assets, sporting: bool = False, home: bool = False) -> Person:
    body = load_body()
    shape = _shape_of_bmi(rng, rng.uniform(*_MEASURED_BMI), rng.normal(0.03, 0.1)) if home else draw_shape(rng)
    portrait = rng.pick(assets.faces) if assets.faces else None
    shape, head = (portrait.in_shape(shape), portrait.head) if portrait else (shape, None)
    bare, joints = body.rest(shape)
    if head is not None:
        steps = load_head().steps(head)
        bare, joints = bare + steps[: body.vertex_count], joints + steps[body.vertex_count :]
    feminine = shape[0] < 0.5
    garments = _choose_garments(rng, assets, feminine)
    if sporting:
        garments = [garment for garment in garments if garment.kind == "shoes"]
    kinds = {garment.kind for garment in garments}
    on_head = [] if sporting else _choose_head_parts(rng, kinds, feminine)
    kinds |= set(on_head)

    colour = portrait.skin_colour if portrait else None
    tone = rng.random() ** 1.15 if colour is None else faces.darkness_of(colour)
    canvas, hair = Canvas(faces.bare_skin(rng, assets, tone, colour)), faces.hair_colour(rng)
    faces.paint_face(rng, canvas, hair, shape[0], sunglasses=not portrait and "glasses" not in kinds)
    muscular = shape[body.modifier("brawn")] > _MUSCULAR
    if rng.happens(0.35 if muscular else 0.12):
        faces.paint_tattoos(rng, canvas)
    if rng.happens(0.2):
        faces.paint_jewellery(rng, canvas)
    if portrait:
        portrait.paint(canvas)
    shod = "shoes" in kinds or rng.happens(0.94)
    boots, heels = 0.0, None
    if shod and "shoes" not in kinds:
        boots, leather = outfits.paint_shoes(rng, assets, canvas, feminine)
        heels = props.Heels.drawn(rng, leather) if feminine and not (sporting or home) and rng.happens(0.55) else None
    outfits.paint_underlayer(
        canvas, Fabric(rng, assets, 9), Material.SKIRT if any(g.hem for g in garments) else Material.TROUSERS
    )
    long = "hair" not in kinds and rng.happens(0.75 if feminine else 0.06)
    outfit: Outfit | PartOutfit | None = None
    if not kinds & {"suit", "top"}:
        in_vest = muscular and rng.happens(0.45)  # or bulging arms would always be sleeves
        if sporting or in_vest or rng.happens(0.35 if home else 0.12):
            if "bottom" not in kinds:
                outfits.paint_trousers(rng, assets, canvas)
            outfits.paint_top(rng, assets, canvas, in_vest)
        elif "bottom" not in kinds and rng.happens(0.25):
            outfit = part_outfit(rng, assets, canvas, shape, faces.skin_colour(tone), feminine)
        else:
            outfit = tailor_outfit(
                rng, assets, canvas, bare + body.draped, faces.skin_colour(tone), feminine, "bottom" in kinds, boots,
                hair if long else None,
            )  # fmt: skip
    elif not kinds & {"suit", "bottom"}:
        outfits.paint_trousers(rng, assets, canvas)
    if "hair" in kinds or feminine or long or rng.happens(0.7):
        volume = rng.log_uniform(0.004 + 0.008 * long, 0.028) * ("hair" not in kinds)
        faces.paint_hair(rng, canvas, hair, long and not isinstance(outfit, Outfit), volume)
        if not (on_head or "hats" in kinds) and rng.happens(0.08):
            faces.paint_hat(rng, canvas, volume)
    if sporting:
        outfits.paint_sports_gear(rng, assets, canvas)
    elif rng.happens(0.04):
        canvas.paint(places().hands, cloth_colour(rng), Extra.COVERING)

    thickness = canvas.vertex_thickness()
    ripples = sum(np.sin(body.mean_vertices @ rng.normal(0, 35, 3) + rng.uniform(0, 6)) for _ in range(4))
    thickness = body.mean_of_neighbours @ (body.mean_of_neighbours @ thickness)
    thickness = thickness * (1 + rng.uniform(0.03, 0.2) * ripples)
    outer = bare + body.draped + body.shod * (shod and "shoes" not in kinds) + body.outward * thickness[:, None]

    texture, undermost = _textures(canvas, outfit, faces.skin_colour(tone))
    worn = []
    for garment in garments:
        dyed = unlike_skin(_dye(rng, assets, garment, hair), faces.skin_colour(tone))
        worn.append(Worn(garment, garment.vertices + garment.follows @ (bare - body.mean_vertices), dyed))
        for each in (texture, undermost) if garment.kind != "glasses" else ():
            _print_on_body(each, garment, dyed)
    hems = [outfit.hem if outfit else 0.0, *(garment.hem for garment in garments)]
    head_parts = HeadParts.drawn(rng, assets, on_head, feminine, hair) if on_head else None
    return Person(
        shape, tone, bare, outer, joints, texture, undermost, outfit, max(hems), worn, head, head_parts, heels
    )


def _choose_head_parts(rng: Rng, kinds: set[str], feminine: bool) -> list[str]:
    """Of an avatar's, beside these kinds of MakeHuman's garments."""
    hair = not kinds & {"hair", "hats"} and rng.happens(0.8 if feminine else 0.65)
    odds = {"hair": hair, "hat": 0.33 * hair, "glasses": 0.2 * ("glasses" not in kinds)}
    return [name for name, probability in odds.items() if rng.happens(probability)]


def _textures(canvas: Canvas, outfit: Outfit | PartOutfit | None, skin_colour: Floats) -> tuple[Bytes, Bytes]:
    """The true texture, and the one to draw, which has the clothes' colours wherever the body may poke through."""
    if not outfit:
        texture = unlike_skin(canvas.texture(), skin_colour)
        return texture, texture.copy()
    undermost = canvas.copy()
    outfit.print_on(canvas, 0)
    outfit.print_on(undermost, _HIPS)
    return canvas.texture(), undermost.texture()


def _choose_garments(rng: Rng, assets: Assets, feminine: bool) -> list[Wearable]:
    kinds = list(rng.weighted({(): 81, ("suit",): 12, ("bottom", "top"): 3, ("bottom",): 5}))
    odds = {"shoes": 0.3 if feminine else 0.45, "hair": 0.35, "hats": 0.1, "glasses": 0.06}
    kinds += [kind for kind, probability in odds.items() if rng.happens(probability)]
    chosen = []
    for kind in kinds:
        options = assets.garments.get(kind, [])
        usual = [g for g in options if (g.vertices[:, 1].min() < 1.5) == feminine] if kind == "hair" else options
        if not feminine:
            usual = [garment for garment in usual if not garment.hem]
        if options:
            chosen.append(rng.pick(usual if usual and rng.happens(0.85) else options))
    return chosen


def _dye(rng: Rng, assets: Assets, garment: Wearable, hair: Floats) -> Bytes:
    """The garment's texture in new colours that keep its seams and folds, with its materials."""
    original, points = garment.texture.reshape(-1, 4), garment.positions.reshape(-1, 3)
    dyed, material = original.copy(), original[:, 3]
    grey = original[:, :3].mean(axis=1, dtype=np.float32) + 12
    fabric = Fabric(rng, assets, 1.5)
    redyed = garment.kind == "hair" or rng.happens(0.75)
    for value in np.unique(material[material > 0]):
        own, tails = material == value, value == Extra.TAILS
        if redyed:
            fabric = Fabric(rng, assets, 2) if rng.happens(0.3 if garment.hem else 0.85) and not tails else fabric
            colour = hair if garment.kind == "hair" else fabric.at(points[own]) / np.float32(255)
            dyed[own, :3] = to_bytes(colour * np.clip(grey[own] / np.median(grey[own]), 0.3, 2)[:, None] ** 0.8)
    return dyed.reshape(garment.texture.shape)


def _print_on_body(texture: Bytes, garment: Wearable, dyed: Bytes) -> None:
    cover: Ints = cv2.resize(garment.cover, (TEXTURE_SIZE, TEXTURE_SIZE), interpolation=cv2.INTER_NEAREST)
    hidden = cover >= 0
    if garment.kind in ("hair", "hats"):
        hidden &= ~_face_texels()
    texture[hidden] = dyed.reshape(-1, 4)[cover[hidden]]


@cache
def _face_texels() -> Bools:
    x, y, z = np.moveaxis(mean_maps(TEXTURE_SIZE)[0], -1, 0)
    return (z > 0.09) & (abs(x) < 0.06) & (y > 1.45) & (y < 1.625) & ~texels(TEXTURE_SIZE).on_skirt


@cache
def _skirt_weights(hem: float) -> tuple[Ints, Floats]:
    return strongest_bones(skirt.skin_weights(skirt.plain_skirt(hem).vertices(load_body().mean_vertices, np.eye(3))))
