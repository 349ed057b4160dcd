"""MakeHuman clothes, hair, hats and shoes, bound to our body so that they follow its shape, pose and labels."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..base.arrays import Bools, Bytes, Floats, Ints, smoothstep
from ..body import anatomy
from ..body.anatomy import Material
from ..body.charts import label_by_nearest
from ..body.mesh import adjacency, edges
from ..body.model import load_body
from ..body.skeleton import strongest_bones
from ..formats.makehuman import Clothes, read_mhclo
from ..outfit import skirt
from ..outfit.texels import Texels, mean_maps, texels
from ..render.raster import interpolate
from ..render.sampling import pad
from .materials import Extra

TEXTURE_SIZE = 256
WAIST, CROTCH = 1.0, 0.76  # heights on the mean body
_CLOTHED = anatomy.TORSO + anatomy.ARMS + anatomy.LEGS
_WHOLLY = {"shoes": Material.SHOE, "hair": Material.HAIR, "hats": Extra.HAT, "glasses": Extra.GLASSES}
# The files do not say what is a jacket, so their names must. The last two are MakeHuman's own outfits.
_OUTERWEAR = re.compile("coat|jacket|cardigan|blazer|parka|^male_casualsuit05|^male_elegantsuit01", re.IGNORECASE)
_PARTS_UNDER = {"hair": anatomy.HEAD + anatomy.TORSO, "hats": anatomy.HEAD, "glasses": anatomy.HEAD}


@dataclass(frozen=True, eq=False)
class Wearable:
    kind: str  # top, bottom, suit (both), socks, hair, hats, glasses or shoes
    hem: float  # the skirt level at which it ends, if it hangs round both legs; else 0
    vertices: Floats  # (V, 3) on the mean body
    faces: Ints
    uv: Floats
    texture: Bytes  # RGB and material
    positions: Floats  # (size, size, 3) where each of its texels lies
    follows: sparse.csr_array  # (V, body vertices) how it moves when the body's shape changes
    hangs: sparse.csr_array  # (V, skirt vertices) how it moves when a plain skirt to its hem is draped
    bones: Ints
    weights: Floats
    part: Ints
    chart_uv: Floats
    cover: Ints  # (size, size) for each texel of the body, the flat index of its own texel that hides it, or -1


def load_garment(path: Path, kind: str) -> Wearable:
    """`kind` is `clothes`, which the garment's extent refines, or one of Wearable's other kinds."""
    body = load_body()
    clothes = read_mhclo(path, body.makehuman_base, TEXTURE_SIZE)
    vertices, heights = clothes.vertices, clothes.vertices[:, 1]
    layout = Texels.of(clothes.uv, TEXTURE_SIZE)
    positions = layout.spread(vertices[clothes.faces])
    opaque = layout.on_island & (clothes.texture[..., 3] > 110)
    texture = np.dstack([pad(clothes.texture[..., :3], opaque), pad(opaque, layout.on_island)]).astype(np.uint8)
    hem, parts = 0.0, _PARTS_UNDER.get(kind, anatomy.FEET + anatomy.LEGS)
    if kind == "clothes":
        kind = "bottom" if heights.max() < 1.2 else "top" if heights.min() > CROTCH else "suit"
        kind = "socks" if heights.max() < CROTCH else kind
        below = max(heights.min() + 0.3, 0.5) if heights.min() < 0.3 else CROTCH + 0.05  # overalls have a low crotch
        spans_legs = opaque & (abs(positions[..., 0]) < 0.01) & (positions[..., 1] < below)
        if (spans_legs & (abs(positions[..., 2] - 0.02) > 0.1)).sum() > 10 and kind != "top":
            hem = min(float(skirt.level_at(heights.min())), 1.0)
        parts = _CLOTHED
    outerwear = bool(_OUTERWEAR.search(path.stem))
    texture[..., 3] = texture[..., 3] * (_WHOLLY.get(kind) or _materials(clothes, layout, positions, hem, outerwear))

    follows = binding(vertices, body.mean_vertices, np.isin(body.vertex_part, parts))
    plain = skirt.plain_skirt(hem).vertices(body.mean_vertices, np.eye(3))
    loose = smoothstep(0.92, 0.8, heights) * (abs(vertices[:, 0]) < 0.36) * (hem > 0)
    hangs = sparse.diags_array(loose.astype(np.float32)) @ binding(vertices, plain, np.ones(len(plain), bool))
    weights = (follows @ body.skin_matrix).toarray()
    if hem:
        weights[heights < 0.92] = skirt.skin_weights(vertices[heights < 0.92])
    cover = _cover(*_opaque_points(clothes, texture), parts, hem)
    return Wearable(
        *(kind, hem, vertices, clothes.faces, clothes.uv, texture, positions, follows, hangs),
        *strongest_bones(weights),
        *label_by_nearest(vertices[clothes.faces], parts),
        cover,
    )


def _materials(clothes: Clothes, layout: Texels, positions: Floats, hem: float, outerwear: bool) -> Bytes:
    """Each texel's. A separate piece of the mesh is one garment, unless it runs from the chest to the legs."""
    heights = clothes.vertices[:, 1]
    count, piece = connected_components(adjacency(edges(clothes.faces), len(heights)))
    low, high, reach = np.full(count, np.inf), np.zeros(count), np.zeros(count)
    np.minimum.at(low, piece, heights)
    np.maximum.at(high, piece, heights)
    np.maximum.at(reach, piece, abs(clothes.vertices[:, 0]))
    own = piece[clothes.faces[layout.face, 0]]
    below_waist = (positions[..., 1] < WAIST) & (abs(positions[..., 0]) < 0.33)
    lower = np.where(high[own] < 1.15, (low[own] < WAIST) & (heights.min() < CROTCH), below_waist & (low[own] < CROTCH))
    if outerwear and hem:
        return np.where(lower, Extra.TAILS, Extra.OUTER).astype(np.uint8)
    x, y, z = np.moveaxis(positions, -1, 0)
    between_lapels = (z > 0.03) & (abs(x) < 0.2 * (y - 1.18))
    jacket = outerwear & ((reach[own] > 0.3) | (low[own] > 1.25)) & ~between_lapels
    upper = np.where(jacket, Extra.OUTER, Material.TOP)
    return np.where(lower, Material.SKIRT if hem else Material.TROUSERS, upper).astype(np.uint8)


def binding(vertices: Floats, anchors: Floats, allowed: Bools) -> sparse.csr_array:
    """Each vertex as a mix of the four nearest anchors."""
    distances, nearest = KDTree(anchors[allowed]).query(vertices, 4)
    shares = 1 / (distances + 0.003) ** 2
    shares /= shares.sum(axis=1, keepdims=True)
    places = (np.repeat(np.arange(len(vertices)), 4), np.flatnonzero(allowed)[nearest].ravel())
    return sparse.csr_array((shares.ravel().astype(np.float32), places), shape=(len(vertices), len(anchors)))


def _opaque_points(clothes: Clothes, texture: Bytes) -> tuple[Floats, Ints]:
    """Points all over the garment, and their texels. Left and right often share texels, so its faces are sampled."""
    corners, rng = clothes.vertices[clothes.faces], np.random.default_rng(0)
    areas = np.linalg.norm(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), axis=1) / 2
    face = np.repeat(np.arange(len(areas)), np.ceil(areas / 0.007**2).astype(int))
    barycentric = rng.dirichlet(np.ones(3), len(face))[:, 1:]
    column, row = (interpolate(face, barycentric, clothes.uv) * TEXTURE_SIZE).astype(int).T % TEXTURE_SIZE
    opaque = texture[row, column, 3] > 0
    return interpolate(face, barycentric, corners)[opaque], (row * TEXTURE_SIZE + column)[opaque]


def _cover(cloth: Floats, opaque: Ints, parts: tuple[int, ...], hem: float) -> Ints:
    """March out from each body texel until the garment is met."""
    layout, (points, normals) = texels(TEXTURE_SIZE), mean_maps(TEXTURE_SIZE)
    under = np.isin(load_body().part.take(layout.face, mode="clip"), parts) & ~layout.on_skirt
    tree = KDTree(cloth)
    cover = np.full(under.shape, -1, np.int32)
    for height in (0.06, 0.045, 0.03, 0.018, 0.006):
        distance, found = tree.query((points + height * normals)[under], distance_upper_bound=0.012)
        cover[under] = np.where(np.isfinite(distance), opaque.take(found, mode="clip"), cover[under])
    if hem:
        level = skirt.level_at(points[..., 1])
        hidden = (layout.on_skirt | under & (abs(points[..., 0]) < 0.3)) & (level > 0) & (level < hem) & (cover < 0)
        cover[hidden] = opaque[tree.query(points[hidden])[1]]
    return cover
