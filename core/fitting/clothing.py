"""Pushing the body's surface out to the outline of the clothes and hair."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from ..avatar.coverage import seen_down_to
from ..avatar.figure import Figure
from ..avatar.observation import DensePose, Observation
from ..avatar.surface import surface_of
from ..base.arrays import Bools, Bytes, Floats, Ints, smoothstep
from ..body import anatomy, skeleton
from ..body.anatomy import Material
from ..body.mesh import adjacency, edges
from ..body.model import load_body
from ..outfit import skirt
from ..render.camera import Camera
from ..render.crop import LABEL_CELLS
from ..render.sampling import sample
from .arms import arms_and_rest, fit_arms
from .ears import even_over_ears, tucked_ears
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
_STRAIGHT_LEG = (0.1, 0.2, 0.36, 0.5, 0.8), (0.026, 0.024, 0.008, 0.014, 0.005)  # heights, and metres of ease
_ROUNDS = 2
_PRIOR_VERTICES, _UNSEEN_SHARE = 10, 0.75
_PULL_TO_USUAL, _STIFFNESS, _PULL_TO_OUTLINE = 0.012, 2.0, 3.0


def fit_clothing(figure: Figure, observation: Observation, colours: Floats, materials: Bytes) -> Figure:
    """The figure with its outer surface. `colours` and `materials` are Texformer's maps."""
    body, dense, photo_camera = load_body(), observation.dense_pose, observation.camera
    shares = _material_shares(materials)
    table = np.array(list(_THICKNESS.values()))
    usual, least, most = (shares @ table).T * _freedom()
    shod = shares[np.isin(body.vertex_part, anatomy.FEET), Material.SKIN].mean() < 0.7
    base = body.draped + (body.shod + _shorter_toes()) * shod + tucked_ears(shares[:, Material.HAIR])
    transforms = skeleton.bone_transforms(figure.rest[1], figure.pose)

    def dressed(thickness: Floats) -> Figure:
        return replace(figure, offsets=(base + body.outward * thickness[:, None]).astype(np.float32))

    thickness = usual
    figure = replace(
        figure, skirt=fit_skirt(dense, photo_camera, surface_of(dressed(usual)).vertices, transforms[0, :, :3])
    )
    for done in range(_ROUNDS):
        if done == _ROUNDS - 1:  # by now the trunk is wide enough to hide what it should
            figure = fit_arms(dressed(thickness), observation, colours, materials)
        rim, gap = _gaps_to_outline(dressed(thickness), dense, photo_camera)
        wanted = np.clip(thickness[rim] + gap, least[rim], most[rim])
        # A coat or a head of hair that is thick at the outline is thick behind, too.
        typical = (shares[rim].T @ wanted + _PRIOR_VERTICES * table[:, 0]) / (shares[rim].sum(axis=0) + _PRIOR_VERTICES)
        usual = shares @ (_UNSEEN_SHARE * typical.clip(0) * (table[:, 0] > 0)) * _freedom()
        thickness = even_over_ears(_spread(rim, wanted, usual, thickness).clip(least, most)) * (_freedom() > 0)
    return dressed(_with_trouser_legs(thickness, shares, seen_down_to(dense)))


def _with_trouser_legs(thickness: Floats, shares: Floats, lowest: float) -> Floats:
    """Below what the photo shows, trousers hang straight, whatever the bulk of a coat above them."""
    body = load_body()
    y = body.mean_vertices[:, 1]
    unseen = smoothstep(lowest, lowest - 0.12, y) * ~anatomy.IS_ARM[body.vertex_part]
    straight = np.interp(y, *_STRAIGHT_LEG) * (1 - shares[:, Material.SKIN] - shares[:, Material.SHOE])
    return thickness + unseen * (straight - thickness) if lowest else thickness


def _material_shares(materials: Bytes) -> Floats:
    shares = np.eye(len(Material))[sample(materials, load_body().vertex_uv * len(materials), cv2.INTER_NEAREST)]
    for _ in range(3):
        shares = load_body().mean_of_neighbours @ shares
    return shares


def _shorter_toes() -> Floats:
    """A shoe closed round this body's long toes would look a size too large."""
    _, y, z = load_body().mean_vertices.T
    return np.outer(-0.16 * smoothstep(0.1, 0.06, y) * np.maximum(z - 0.04, 0), (0, 0, 1))


def _gaps_to_outline(figure: Figure, dense: DensePose, photo_camera: Camera) -> tuple[Ints, Floats]:
    """The vertices on the figure's outline, and the metres from each to the person's.

    The arms have an outline of their own, which goes on where they lie against the rest.
    """
    body, surface = load_body(), surface_of(figure)
    camera = dense.crop.camera(photo_camera, 2 * LABEL_CELLS)
    outward = skeleton.skin(body.outward, body.skin_bones, body.skin_weights, surface.transforms * (1, 1, 1, 0))
    grazing = abs(outward @ camera.rotation[2]) < 0.35
    rim = np.flatnonzero(grazing & (_freedom() > 0) & ~_under_skirt(figure))
    paths = surface.vertices[rim, None] + outward[rim, None] * _MARCH[:, None]
    pixels = camera.project(paths)[..., :2]
    of_arm = anatomy.IS_ARM[body.vertex_part[rim], None]
    arms, rest = (sample(depth, pixels, cv2.INTER_NEAREST) < 1e8 for depth in arms_and_rest(surface, camera))
    covered = np.where(of_arm, arms, rest)

    on_arm = sample(anatomy.IS_ARM[dense.part].astype(np.float32), pixels / 2) > 0.5
    start = int(np.searchsorted(_MARCH, 0.006))
    visible = sample(dense.visibility, pixels / 2) > 0.5
    hidden = sample(((dense.part > 0) & (dense.visibility < 0.5)).astype(np.float32), pixels / 2) > 0.5
    in_photo = photo_camera.project(paths)[..., :2]
    hidden |= ((in_photo < 0) | (in_photo > photo_camera.size)).any(axis=2)
    other = visible & (on_arm != of_arm) & np.where(of_arm, rest, arms)
    inside = (visible | hidden) & ~other
    leaves = np.where(inside.all(axis=1), len(_MARCH) - 1, inside.argmin(axis=1))
    ahead = covered[:, start + 1 :]
    # Cloth that fills the space between two legs belongs half to each.
    meets = np.where(ahead.any(axis=1), start + ahead.argmax(axis=1), len(_MARCH) - 1)
    gap = np.where(ahead.any(axis=1) & (meets <= leaves), _MARCH[meets] / 2, _MARCH[leaves] - _INSET)
    unknown = (hidden & (np.arange(len(_MARCH)) < leaves[:, None] - 2)).any(axis=1)
    behind_arm = other[np.arange(len(rim)), leaves] & ~of_arm[:, 0] & (gap < 0)
    in_armpit = (body.mean_vertices[rim, 1] > anatomy.ARMPIT) & (arms | rest)[:, start]
    usable = ~covered[:, start] & ~unknown & (leaves > 0) & ~behind_arm & ~in_armpit
    return rim[usable], gap[usable]


def _under_skirt(figure: Figure) -> Bools:
    body = load_body()
    level = skirt.level_at(body.mean_vertices[:, 1])
    lower_body = np.isin(body.vertex_part, anatomy.TORSO + anatomy.LEGS)
    return lower_body & (level > 0.05) & (level < (figure.skirt.hem + 0.05 if figure.skirt else 0))


def _spread(rim: Ints, wanted: Floats, usual: Floats, start: Floats) -> Floats:
    """The smoothest thickness that is `wanted` on the rim and fades to `usual` away from it."""
    free, smoothness = _free_vertices_and_smoothness()
    weights, targets = np.full(len(usual), _PULL_TO_USUAL), usual.copy()
    weights[rim], targets[rim] = _PULL_TO_OUTLINE, wanted
    system, pull = smoothness + sparse.diags_array(weights[free]), (weights * (targets - usual))[free]
    thickness, scales = usual.copy(), sparse.diags_array(1 / system.diagonal())
    thickness[free] += cg(system, pull, (start - usual)[free], rtol=1e-3, M=scales)[0]  # within a millimetre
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
def _free_vertices_and_smoothness() -> tuple[Ints, sparse.csr_array]:
    body, free = load_body(), np.flatnonzero(_freedom())
    linked = adjacency(edges(body.faces), body.vertex_count)[free][:, free]
    laplacian = sparse.diags_array(linked.sum(axis=1)) - linked
    return free, (0.5 * laplacian + _STIFFNESS / 6 * laplacian @ laplacian).astype(float)
