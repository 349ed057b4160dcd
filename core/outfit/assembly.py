"""The body and what it wears as one mesh: the faces that can be seen, their place in the atlas, and their skinning."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from ..base.arrays import Bools, Bytes, Floats, Ints
from ..body import skeleton
from ..body.anatomy import IS_ARM, POSED_BONES
from ..body.limbs import ARM
from ..body.model import EYE_VERTICES, load_body
from . import skirt
from .cutting import Cloth, with_plies
from .head.wearing import Headwear, headwear_of
from .layers import BODY, Cover, cover, depth_under, resting_on
from .parts import ON_HEAD, Part
from .patterns import FEATURES, load_pattern
from .plies import plies_of
from .texels import BODY_SCALE, all_faces


@dataclass(frozen=True, eq=False)
class Assembly:
    """All of the body's vertices come first, hidden or not, then each part's, and last those of the features."""

    faces: Ints  # (F, 3)
    uv: Floats  # (F, 3, 2)
    parts: dict[str, slice]  # of the faces, from the body outwards
    body_faces: Ints  # which of the body's own its first faces are; the features' follow them
    skin_bones: Ints  # (V, 4)
    skin_weights: Floats
    cloths: dict[str, Cloth]
    covers: tuple[Cover, ...]  # the outermost first
    headwear: Headwear | None = None  # a single surface has none, and no features

    @property
    def opacity(self) -> Bytes | None:
        """Over the atlas, if there is hair or a lens to see through: below 128 is a hole."""
        return self.headwear.opacity if self.headwear else None

    @cached_property
    def on_arm(self) -> Bools:
        """Which faces are an arm's or a sleeve's."""
        body = load_body()
        limbs = [POSED_BONES[place].split(".")[0] for place in skeleton.posed_ancestors()]
        share = (np.isin(limbs, ARM)[self.skin_bones] * self.skin_weights).sum(axis=1)
        on_arm = share[self.faces[:, 0]] > 0.6
        on_arm[: len(self.body_faces)] = IS_ARM[body.part[self.body_faces]]
        return on_arm

    @cached_property
    def split_at_seams(self) -> tuple[Ints, Floats, Ints]:
        """For formats with one UV a vertex: each new vertex's old number, its UV, and the new faces."""
        cells = np.round(self.uv.reshape(-1, 2) * 0xFFFF).astype(np.int64)
        keys = self.faces.ravel().astype(np.int64) << 32 | cells[:, 0] << 16 | cells[:, 1]
        _, first, faces = np.unique(keys, return_index=True, return_inverse=True)
        return self.faces.ravel()[first], self.uv.reshape(-1, 2)[first], faces.reshape(-1, 3).astype(np.uint32)


def assemble(parts: tuple[Part, ...]) -> Assembly:
    """`parts` run from the innermost outwards. Only their edges matter here, so a change of ease costs nothing."""
    clothes = _assembled(tuple((part.name, part.edges) for part in parts if part.name not in ON_HEAD))
    lying_on = tuple((part.name, part.edges) for part in parts if "sleeve" in part.cut)
    return _with_head(clothes, headwear_of(part for part in parts if part.name in ON_HEAD), lying_on)


@lru_cache(maxsize=4)
def one_surface(hem: float) -> Assembly:
    """The whole body in its own layout, with a skirt to `hem` if that is not 0."""
    body, (bones, weights) = load_body(), skeleton.four_bone_skin()
    faces, uv, parts = body.faces, body.uv, {BODY: slice(0, len(body.faces))}
    if hem:
        cloth = skirt.plain_skirt(hem)
        more = skeleton.strongest_bones(skirt.skin_weights(cloth.vertices(body.mean_vertices, np.eye(3))))
        faces, uv, parts["skirt"] = all_faces(), np.concatenate([uv, cloth.uv()]), slice(len(faces), len(all_faces()))
        bones, weights = np.vstack([bones, more[0]]), np.vstack([weights, more[1]])
    return Assembly(faces, uv, parts, np.arange(len(body.faces)), bones, weights, {}, ())


@lru_cache(maxsize=4)
def _assembled(cuts: tuple[tuple[str, tuple[tuple[str, float], ...]], ...]) -> Assembly:
    body, parts = load_body(), [Part(name, dict(cut)) for name, cut in cuts]
    hidden = {BODY: np.zeros(body.vertex_count, bool)} | {p.name: np.zeros(len(p.pattern.points), bool) for p in parts}
    covers = []
    for number, part in reversed(list(enumerate(parts))):
        for inner in (BODY, *(each.name for each in parts[:number])):
            found, hides = cover(inner, part)
            hidden[inner] |= hides
            covers += [found] * bool(len(found.vertices))
    cloths = {part.name: _cloth(part, hidden[part.name], parts[number + 1 :]) for number, part in enumerate(parts)}
    hidden[BODY][-EYE_VERTICES:] = True  # the features have finer ones
    shown = np.flatnonzero(~hidden[BODY][body.faces].all(axis=1))
    faces, uv, (bones, weights) = (
        [body.faces[shown]],
        [body.uv[shown] * np.float32(BODY_SCALE)],
        skeleton.four_bone_skin(),
    )
    for part in parts:
        cloth = cloths[part.name]
        faces.append(cloth.faces + np.int32(len(bones)))
        uv.append(cloth.uv)
        bones = np.vstack([bones, part.pattern.skin_bones[cloth.ends[:, 0]]])
        weights = np.vstack([weights, part.pattern.skin_weights[cloth.ends[:, 0]]])
    ends = np.cumsum([0, *map(len, faces)]).tolist()
    ranges = {name: slice(*ends[n : n + 2]) for n, name in enumerate((BODY, *cloths)) if ends[n] < ends[n + 1]}
    weights /= weights.sum(axis=1, keepdims=True)
    return Assembly(
        np.concatenate(faces),
        np.concatenate(uv),
        ranges,
        shown,
        bones,
        weights,
        cloths,
        tuple(covers),
    )


@lru_cache(maxsize=4)
def _with_head(
    clothes: Assembly, headwear: Headwear, lying_on: tuple[tuple[str, tuple[tuple[str, float], ...]], ...]
) -> Assembly:
    """`lying_on` are the garments that long hair may rest on."""
    features, own = load_pattern(FEATURES), clothes.parts[BODY]
    faces = {name: clothes.faces[part] for name, part in clothes.parts.items()}
    uv = {name: clothes.uv[part] for name, part in clothes.parts.items()}
    bones, weights = [clothes.skin_bones], [clothes.skin_weights]
    for name, piece in headwear.pieces.items():
        faces[name], uv[name] = piece.faces + np.int32(sum(map(len, bones))), piece.uv
        bones.append(load_pattern(name).skin_bones[piece.nearest])
        weights.append(load_pattern(name).skin_weights[piece.nearest])
    faces[BODY] = np.vstack([clothes.faces[own], features.faces + np.int32(sum(map(len, bones)))])
    uv[BODY], ends = np.vstack([uv[BODY], features.uv]), np.cumsum([0, *map(len, faces.values())]).tolist()
    resting = (resting_on(Part(name, dict(cut))) for name, cut in lying_on if "hair" in headwear.pieces)
    return replace(
        clothes,
        faces=np.concatenate(list(faces.values())),
        uv=np.concatenate(list(uv.values())),
        parts={name: slice(*ends[n : n + 2]) for n, name in enumerate(faces)},
        skin_bones=np.vstack([*bones, features.skin_bones]),
        skin_weights=np.vstack([*weights, features.skin_weights]),
        covers=(*clothes.covers, *headwear.covers, *resting),
        headwear=headwear,
    )


def _cloth(part: Part, hidden: Bools, over: list[Part]) -> Cloth:
    exposed = -depth_under(part.name, tuple(over)).astype(np.float32)
    return _sewn(part.name, part.edges, hidden.tobytes(), exposed.tobytes())


@lru_cache(maxsize=8)
def _sewn(name: str, edges: tuple[tuple[str, float], ...], hidden: bytes, exposed: bytes) -> Cloth:
    """Kept, because a slider changes the edge of only one part."""
    part, covered = Part(name, dict(edges)), np.frombuffer(hidden, bool).copy()
    return with_plies(part.pattern, part.inside(), covered, plies_of(part), np.frombuffer(exposed, np.float32).copy())
