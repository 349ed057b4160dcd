"""The skirt's hem and width, from the pixels that TransUltra calls skirt."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..avatar.observation import DensePose
from ..base.arrays import Floats, unit
from ..body.anatomy import KEYPOINTS, Material
from ..body.model import load_body
from ..outfit import skirt
from ..outfit.skirt import LEVELS, Skirt
from ..render.camera import Camera
from ..render.crop import LABEL_CELLS
from ..render.sampling import sample

_ROWS = 4 * (LEVELS - 1) + 1
_REACH = np.linspace(-0.6, 0.6, 161)  # metres to each side of the legs' middle
_SHORTEST = 0.25  # the level of a hem just below the crotch; a shorter one is a top's
_KNEES = [KEYPOINTS.index("left_knee"), KEYPOINTS.index("right_knee")]
_WIDEST_STRIDE = 0.38  # metres between the knees; what spans more is loose shorts, which look like a skirt
_LEAN_SHARE = 0.5  # of its swing to one side that is kept, since all of it looks lopsided in other poses
_DEPTH_SHARE = 0.55  # how much of its extra width a skirt has from front to back


def fit_skirt(dense: DensePose, photo_camera: Camera, vertices: Floats, pelvis: Floats) -> Skirt | None:
    """`vertices` are the posed body's, and `pelvis` its root's rotation."""
    camera = dense.crop.camera(photo_camera, LABEL_CELLS)
    centres, directions, _, hanging = skirt.rings(vertices, pelvis)
    sideways = unit(np.cross(np.cross(directions[:, 8], directions[:, 0]), camera.rotation[2]))
    lines = centres[:, None] + sideways[:, None] * _REACH[:, None]
    # The hem that shows is the near side's, which a camera above it sees lower than the legs.
    radius = hanging.max(axis=1, keepdims=True) + 0.04
    nearer = np.sqrt(np.maximum(radius**2 - _REACH**2, 0))[..., None] * camera.rotation[2] * (1, 0, 1)
    pixels = camera.project(_resampled(lines + nearer, _ROWS))[..., :2]
    material = sample(dense.visible_material, pixels, cv2.INTER_NEAREST)
    part = sample(dense.part, pixels, cv2.INTER_NEAREST)
    on_skirt = material == Material.SKIRT
    on_legs = np.isin(material, (Material.SKIN, Material.TROUSERS, Material.SHOE))

    # An open coat shows the legs between its tails, so a little skirt outweighs a lot of leg.
    evidence = 1.8 * on_skirt.sum(axis=1) - on_legs.sum(axis=1)
    first = int(_SHORTEST * _ROWS) - 4
    last = first + int(np.cumsum(evidence[first:]).argmax())
    if last < _SHORTEST * _ROWS or on_skirt[first : last + 1].sum(axis=1).mean() < 12:
        return None
    knees = load_body().keypoint_weights[_KNEES] @ vertices[: load_body().vertex_count]
    if last < 0.65 * _ROWS and np.linalg.norm(knees[0] - knees[1]) > _WIDEST_STRIDE:
        return None
    cut_off = not (material[last + 3 :] > 0).any() and last < _ROWS - 6  # by the photo's edge
    if cut_off and last < 0.4 * _ROWS:  # too little is seen to tell a skirt from a long top
        return None
    # Seated or crouching, a lap and whatever lies on it look like a skirt, and its outline says little of its cut.
    bent = unit(centres[3] - centres[LEVELS // 2])[1] < 0.8
    shown = (dense.visible_material == Material.SKIRT).sum() / max((dense.visible_material > 0).sum(), 1)
    if shown < (0.25 if bent else 0.08) or (
        bent and on_legs[first : last + 1].sum() > 0.3 * on_skirt[first : last + 1].sum()
    ):
        return None
    hem = min(last / (_ROWS - 1) + (0.08 if cut_off else 0), 1.0)

    facing = np.einsum("lsi,li->ls", directions, sideways)
    rows = np.arange(0, _ROWS, 4)
    extra = []
    for sign in (1, -1):
        edge = np.where(on_skirt, sign * _REACH, -1).argmax(axis=1)[rows]
        reach = sign * _REACH[edge] * on_skirt[rows, edge]
        beyond = (reach - (sign * facing * hanging).max(axis=1)).clip(-0.1, 0.02 if bent else 0.3)
        seen = (reach > 0.05) & (rows <= last - 2) & (rows > 8)
        # Where an arm or a bag hides its edge, the skirt is only known to reach that far at least.
        known = seen & (part[rows, np.clip(edge + 3 * sign, 0, len(_REACH) - 1)] == 0)
        ease = np.interp(range(LEVELS), [0, *np.flatnonzero(known)], [0, *beyond[known]])
        extra.append(gaussian_filter1d(np.where(seen, np.maximum(ease, beyond), ease), 1))
    mean, lean = (extra[0] + extra[1])[:, None] / 2, (extra[0] - extra[1])[:, None] / 2
    ease = facing**2 * (mean + _LEAN_SHARE * np.sign(facing) * lean) + (1 - facing**2) * _DEPTH_SHARE * mean
    return Skirt(hem, ease * np.minimum(np.arange(LEVELS) / 2, 1)[:, None])


def _resampled(values: Floats, count: int) -> Floats:
    weights = np.maximum(1 - abs(np.linspace(0, len(values) - 1, count)[:, None] - np.arange(len(values))), 0)
    return np.tensordot(weights, values, 1)
