"""Pushing the body's surface out to the outline of the clothes and hair."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from ..arrays import Bools, Bytes, Floats, Ints, smoothstep
from ..avatar.figure import Figure
from ..avatar.sighting import DensePose
from ..avatar.surface import surface_of
from ..body import anatomy, skeleton, skirt
from ..body.anatomy import Material
from ..body.mesh import adjacency, edges, neighbour_mean
from ..body.model import load_body
from ..crop import LABEL_CELLS
from ..render.camera import Camera
from ..render.raster import Raster
from ..render.sampling import sample
from .skirt import fit_skirt

# Metres that each material stands off: where the photo does not say, at least, and at most.
_THICKNESS = {
    Material.NONE: (0, 0, 0),
    Material.SKIN: (0, -0.012, 0.01),
    Material.HAIR: (0.012, -0.004, 0.075),
    Material.TOP: (0.008, -0.016, 0.08),
    Material.TROUSERS: (0.005, -0.018, 0.06),
    Material.SKIRT: (0.003, -0.012, 0.04),
    Material.SHOE: (0, -0.008, 0.006),
}
_MARCH = np.arange(-0.03, 0.14, 0.004)  # metres along a vertex's outward direction
_INSET = 0.006  # metres; the outline's own pixels are part background
_ROUNDS = 2
_PRIOR_VERTICES, _UNSEEN_SHARE = 10, 0.75
_PULL_TO_USUAL, _STIFFNESS, _PULL_TO_OUTLINE = 0.012, 2.0, 3.0


def fit_clothing(figure: Figure, materials: Bytes, dense: DensePose, photo_camera: Camera) -> Figure:
    """The figure with its outer surface. `materials` is Texformer's map of what covers each texel."""
    body = load_body()
    shares = _material_shares(materials)
    table = np.array(list(_THICKNESS.values()))
    usual, least, most = (shares @ table).T * _freedom()
    shod = shares[np.isin(body.vertex_part, anatomy.FEET), Material.SKIN].mean() < 0.7
    base = body.draped + (body.shod + _shorter_toes()) * shod + _tucked_ears(shares[:, Material.HAIR])
    transforms = skeleton.bone_transforms(figure.rest[1], figure.pose)
    outward = skeleton.skin(body.outward, body.skin_bones, body.skin_weights, transforms * (1, 1, 1, 0))

    def dressed(thickness: Floats) -> Figure:
        return replace(figure, offsets=(base + body.outward * thickness[:, None]).astype(np.float32))

    thickness = usual
    figure = replace(
        figure, skirt=fit_skirt(dense, photo_camera, surface_of(dressed(usual)).vertices, transforms[0, :, :3])
    )
    for _ in range(_ROUNDS):
        rim, gap = _gaps_to_outline(dressed(thickness), outward, dense, photo_camera)
        wanted = np.clip(thickness[rim] + gap, least[rim], most[rim])
        # A coat or a head of hair that is thick at the outline is thick behind, too.
        typical = (shares[rim].T @ wanted + _PRIOR_VERTICES * table[:, 0]) / (shares[rim].sum(axis=0) + _PRIOR_VERTICES)
        usual = shares @ (_UNSEEN_SHARE * typical.clip(0) * (table[:, 0] > 0)) * _freedom()
        thickness = _spread(rim, wanted, usual).clip(least, most)
    return dressed(thickness)


def _material_shares(materials: Bytes) -> Floats:
    body = load_body()
    uv = np.zeros((body.vertex_count, 2))
    uv[body.faces] = body.uv
    shares = np.eye(len(Material))[sample(materials, uv * len(materials), cv2.INTER_NEAREST)]
    for _ in range(3):
        shares = _mean_of_neighbours() @ shares
    return shares


def _shorter_toes() -> Floats:
    """A shoe closed round this body's long toes would look a size too large."""
    _, y, z = load_body().mean_vertices.T
    return np.outer(-0.16 * smoothstep(0.1, 0.06, y) * np.maximum(z - 0.04, 0), (0, 0, 1))


def _tucked_ears(hair: Floats) -> Floats:
    """Ears under hair lie flat, or they would stand out of it."""
    x, y, _ = load_body().mean_vertices.T
    standing_out = np.maximum(abs(x) - np.interp(y, (1.55, 1.62), (0.063, 0.075)), 0) * ((y > 1.54) & (y < 1.63))
    covered = smoothstep(0.35, 0.6, hair[standing_out > 0.003].mean())
    return np.outer(-0.9 * covered * np.sign(x) * standing_out, (1, 0, 0))


def _gaps_to_outline(figure: Figure, outward: Floats, dense: DensePose, photo_camera: Camera) -> tuple[Ints, Floats]:
    """The vertices on the figure's outline, and the metres from each to the person's."""
    body, surface = load_body(), surface_of(figure)
    camera = dense.crop.camera(photo_camera, 2 * LABEL_CELLS)
    drawn = Raster(camera.size).draw(camera.project(surface.vertices), surface.faces).face >= 0
    vertices = surface.vertices[: body.vertex_count]
    grazing = abs(outward @ camera.rotation[2]) < 0.35
    rim = np.flatnonzero(grazing & (_freedom() > 0) & ~_under_skirt(figure))
    paths = vertices[rim, None] + outward[rim, None] * _MARCH[:, None]
    pixels = camera.project(paths)[..., :2]
    covered = sample(drawn.view(np.uint8), pixels, cv2.INTER_NEAREST) > 0

    visible = sample(dense.visibility, pixels / 2) > 0.5
    hidden = sample(((dense.part > 0) & (dense.visibility < 0.5)).astype(np.float32), pixels / 2) > 0.5
    in_photo = photo_camera.project(paths)[..., :2]
    hidden |= ((in_photo < 0) | (in_photo > photo_camera.size)).any(axis=2)
    inside = visible | hidden
    start = int(np.searchsorted(_MARCH, 0.006))
    leaves = np.where(inside.all(axis=1), len(_MARCH) - 1, inside.argmin(axis=1))
    ahead = covered[:, start + 1 :]
    # Cloth that fills the space between two limbs belongs half to each.
    meets = np.where(ahead.any(axis=1), start + ahead.argmax(axis=1), len(_MARCH) - 1)
    gap = np.where(ahead.any(axis=1) & (meets <= leaves), _MARCH[meets] / 2, _MARCH[leaves] - _INSET)
    unknown = (hidden & (np.arange(len(_MARCH)) < leaves[:, None] - 2)).any(axis=1)
    usable = ~covered[:, start] & ~unknown & (leaves > 0)
    return rim[usable], gap[usable]


def _under_skirt(figure: Figure) -> Bools:
    body = load_body()
    level = skirt.level_at(body.mean_vertices[:, 1])
    lower_body = np.isin(body.vertex_part, anatomy.TORSO + anatomy.LEGS)
    return lower_body & (level > 0.05) & (level < (figure.skirt.hem + 0.05 if figure.skirt else 0))


def _spread(rim: Ints, wanted: Floats, usual: Floats) -> Floats:
    """The smoothest thickness that is `wanted` on the rim and fades to `usual` away from it."""
    free, smoothness = _free_vertices_and_smoothness()
    weights, targets = np.full(len(usual), _PULL_TO_USUAL), usual.copy()
    weights[rim], targets[rim] = _PULL_TO_OUTLINE, wanted
    system, pull = smoothness + sparse.diags_array(weights[free]), (weights * (targets - usual))[free]
    thickness = usual.copy()
    thickness[free] += cg(system, pull, rtol=1e-4, M=sparse.diags_array(1 / system.diagonal()))[0]  # within 0.1 mm
    return thickness


@cache
def _freedom() -> Floats:
    """1 where the surface may move, falling to 0 on the face and hands."""
    body = load_body()
    _, y, z = body.mean_vertices.T
    on_head = np.isin(body.vertex_part, anatomy.HEAD)
    face = on_head * smoothstep(0.065, 0.11, z) * smoothstep(1.665, 1.625, y) * smoothstep(1.44, 1.48, y)
    freedom = (1 - face) * ~np.isin(body.vertex_part, anatomy.HANDS)
    return np.where(freedom > 0.02, freedom, 0)


@cache
def _mean_of_neighbours() -> sparse.csr_array:
    return neighbour_mean(load_body().faces, load_body().vertex_count)


@cache
def _free_vertices_and_smoothness() -> tuple[Ints, sparse.csr_array]:
    body, free = load_body(), np.flatnonzero(_freedom())
    linked = adjacency(edges(body.faces), body.vertex_count)[free][:, free]
    laplacian = sparse.diags_array(linked.sum(axis=1)) - linked
    return free, (0.5 * laplacian + _STIFFNESS / 6 * laplacian @ laplacian).astype(float)
