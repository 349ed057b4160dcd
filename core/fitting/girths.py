"""The outline as evidence of girths: each slice of the body reaches it, but for the ease of what is worn there."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from scipy import sparse

from ..avatar.observation import DensePose
from ..avatar.traits import EASES
from ..base.arrays import Bools, Bytes, Floats, Ints, unit
from ..body.anatomy import Garment
from ..body.model import load_body
from ..body.sections import limb_of_part, sections
from ..render.camera import Camera
from ..render.crop import GARMENT_CELLS
from .articulation import Articulation, LinearBody, posed_weights

_STEP = 0.004  # metres
_MARCH = np.arange(-0.06, 0.2, _STEP)  # outwards from the body's own outline
_RUN = 5  # steps within an edge that must be of the slice's own limb, and beyond it of nothing
_ACROSS = 0.6  # the least sine between a slice's axis and the line of sight
_HIDDEN = 7  # beside the limbs' numbers
_EDGE_ERROR, _ERROR_OF_EASE, _TOUCHING_ERROR = 0.008, 0.7, 0.02  # metres, a share of the ease, and metres
_HIDING_ERROR = 0.05  # metres; an arm that touches the trunk may also hide some of it
_OUTLIER = 2.0  # deviations
_LEAST_OUTER = 0.003  # metres of ease in a jacket
_OPEN_ERROR = 0.045  # metres; a coat may hang far from the body, though never inside it
_UNDER_ARM = 0.6  # of the ease, where an arm presses the cloth
_SPANNING, _IN_PROFILE = 0.002, 0.15  # metres, and a share of the ease: cloth stands further off in front and behind
_SKIRT_LEVEL = 0.8  # metres up the mean body, below which a skirt or a coat says only that the legs are within it
_DOUBT, _UNEVENNESS, _EVEN_OVER = 0.4, 0.2, 0.12  # of log ease: times the network's spread; within a zone; metres
_MODES = 10
# The ease at the outline, in units of the network's: by height up the trunk, where cloth spans the waist, and on limbs.
_OVER_TRUNK, _OVER_LIMBS = ((0.87, 1.05, 1.17, 1.28), (0.45, 1.1, 1.1, 0.8)), 0.75


@dataclass(frozen=True, eq=False)
class Rim:
    """The body's vertices that are on its outline where the photo shows the person's."""

    section: Ints  # (n,)
    mix: sparse.csr_array  # (n, V)
    outward: Floats  # (n, 2) metres outwards for each pixel that it moves in the photo
    gap: Floats  # (n,) metres from there to the person's outline
    label: Bytes  # (n,) the Garment at that outline
    touching: Bools  # (n,) another limb lies against it


class RimFinder:
    def __init__(self, dense: DensePose, photo: Bytes, body: LinearBody) -> None:
        self._crop, self._labels = dense.crop, dense.labels
        size = self._labels.shape[::-1]
        person = dense.garments.label > 0 if dense.garments else self._labels > 0
        self._person = cv2.blur(person.astype(np.float32), (3, 3))
        limbs = cv2.dilate(limb_of_part().astype(np.uint8)[dense.part], np.ones((3, 3), np.uint8))
        limbs = np.where(dense.part > 0, limb_of_part()[dense.part], limbs).astype(np.uint8)
        limbs[(dense.part > 0) & (dense.visibility < 0.5)] = _HIDDEN
        self._limbs = cv2.resize(limbs, size, interpolation=cv2.INTER_NEAREST)
        self._limbs[
            ~cv2.erode(dense.crop.on_photo(photo, GARMENT_CELLS).view(np.uint8), np.ones((5, 5))).view(bool)
        ] = _HIDDEN
        self._slices = Articulation(body, _picking(sections().vertices.ravel()))

    def rim(self, rotations: Floats, change: Floats, photo_camera: Camera) -> Rim:
        slices, camera = sections(), self._crop.camera(photo_camera, GARMENT_CELLS)
        points = self._slices.points(rotations, change).reshape(*slices.vertices.shape, 3)
        seen, middle = camera.project(points), points.mean(axis=1)
        axis = (np.tensordot(_slice_weights(), rotations, 1) @ slices.axis[..., None])[..., 0]
        along = (camera.project(middle + 0.05 * axis) - camera.project(middle))[:, :2]
        sideways = unit(along[:, ::-1] * (1, -1))
        reach = (seen[..., :2] @ sideways[..., None])[..., 0]

        section, outward = np.tile(np.arange(len(points)), 2), np.vstack([sideways, -sideways])
        outermost = np.concatenate([reach.argmax(axis=1), reach.argmin(axis=1)])
        start = seen[section, outermost]
        metres = start[:, 2] / camera.focal  # of a pixel
        march = start[:, None, :2] + (outward / metres[:, None])[:, None] * _MARCH[:, None]
        inside = -0.45 * (np.ptp(reach, axis=1)[section] * metres)[:, None] < _MARCH
        gap, label, touching, found = self._edges(march.astype(np.float32) - 0.5, inside, slices.limb[section])
        found &= np.linalg.norm(along, axis=1)[section] * metres > 0.05 * _ACROSS
        outward *= (metres * camera.focal / photo_camera.focal)[:, None]
        mix = _picking(slices.vertices[section, outermost][found])
        return Rim(section[found], mix, outward[found], gap[found], label[found], touching[found])

    def _edges(self, march: Floats, inside: Bools, limb: Ints) -> tuple[Floats, Bytes, Bools, Bools]:
        """Along each line of pixels: the gap, the label, whether another limb touches, and whether there is an edge."""
        x, y, lines = march[..., 0], march[..., 1], np.arange(len(march))
        person = cv2.remap(self._person, x, y, cv2.INTER_LINEAR)
        limbs, labels = (cv2.remap(each, x, y, cv2.INTER_NEAREST) for each in (self._limbs, self._labels))
        own = (limbs == limb[:, None]) | (
            (limb[:, None] <= 3) & (limbs > 0) & (np.minimum(limbs, limb[:, None]) == 1) & (limbs <= 3)
        )

        def first(where: Bools) -> Ints:
            return (where & inside).argmax(axis=1).clip(_RUN, len(_MARCH) - 1 - _RUN)

        def before(values: Bools | Bytes, place: Ints) -> Bools | Bytes:
            return values[lines[:, None], place[:, None] - np.arange(2, _RUN + 1)]

        leaves = first(person < 0.5)
        within, beyond = person[lines, leaves - 1], person[lines, leaves]
        clear = (within >= 0.5) & (beyond < 0.5) & before(own, leaves).all(axis=1) & (limbs[lines, leaves + _RUN] == 0)
        meets = first(~own)
        touching = ~clear & (limb == 1) & before(own, meets).all(axis=1) & np.isin(limbs[lines, meets], (4, 5))
        share = np.where(clear, (0.5 - beyond) / np.maximum(within - beyond, 1e-3), 0.5)
        edge = np.where(clear, leaves, meets)
        label = labels[lines, edge - 3]
        usable = np.isin(label, (Garment.SKIN, Garment.TOP, Garment.OUTER, Garment.TROUSERS, Garment.SKIRT))
        return _MARCH[edge] - _STEP * share, label, touching, (clear | touching) & usable


@dataclass(frozen=True, eq=False)
class EasePrior:
    """The ease at each slice is log-normal, and alike in neighbouring ones. All views share it."""

    mean: Floats  # (slices,) the logarithm of metres
    modes: Floats  # (slices, size) what a standard deviation of each unknown adds to it

    @classmethod
    def of(cls, traits: Floats) -> "EasePrior":
        slices = sections()
        mean, spread = traits[EASES][slices.zone].T
        by_zone = np.eye(slices.zone.max() + 1)[slices.zone] * (_DOUBT * spread)[:, None]
        hollow = np.where(slices.limb == 1, np.interp(slices.level, *_OVER_TRUNK), _OVER_LIMBS)
        return cls(mean + np.log(hollow), np.hstack([by_zone, _uneven_modes()]))

    @property
    def size(self) -> int:
        return self.modes.shape[1]

    def residuals(self, rim: Rim, looseness: Floats) -> tuple[Floats, Floats, Floats]:
        """The metres (n,) by which the dressed body is outside the outline, their weights, and their derivatives."""
        modes, clothed = self.modes[rim.section], rim.label != Garment.SKIN
        ease = np.exp((self.mean[rim.section] + modes @ looseness).clip(max=-1.5)) * clothed
        outer = rim.label == Garment.OUTER
        hanging = np.isin(rim.label, (Garment.SKIRT, Garment.OUTER)) & (sections().level[rim.section] < _SKIRT_LEVEL)
        hanging &= sections().limb[rim.section] <= 3
        fore_or_aft = (rim.mix @ load_body().outward[:, 2]) ** 2 * (sections().limb[rim.section] == 1) * clothed
        ease *= ~hanging * np.where(rim.touching, _UNDER_ARM, 1) * (1 + _IN_PROFILE * fore_or_aft)
        errors = _LEAST_OUTER * outer + _SPANNING * fore_or_aft + ease - rim.gap
        spread = (
            _EDGE_ERROR + _ERROR_OF_EASE * ease + rim.touching * np.where(errors > 0, _HIDING_ERROR, _TOUCHING_ERROR)
        )
        spread += (_ERROR_OF_EASE * ease + _OPEN_ERROR * outer) * (errors < 0)  # cloth is oftener looser than tighter
        weights = 1 / np.hypot(spread, errors / _OUTLIER) * ~(hanging & (errors < 0))
        return errors, weights, ease[:, None] * modes


@cache
def _uneven_modes() -> Floats:
    slices = sections()
    on_arm = slices.limb > 3
    alike = np.exp(-0.5 * (np.subtract.outer(slices.level, slices.level) / _EVEN_OVER) ** 2) * (
        on_arm == on_arm[:, None]
    )
    variances, modes = np.linalg.eigh(alike)
    return _UNEVENNESS * modes[:, -_MODES:] * np.sqrt(variances[-_MODES:])


@cache
def _slice_weights() -> Floats:
    return posed_weights()[sections().vertices].mean(axis=1)


def _picking(vertices: Ints) -> sparse.csr_array:
    count = len(vertices)
    return sparse.csr_array(
        (np.ones(count, np.float32), vertices, np.arange(count + 1)), (count, load_body().vertex_count)
    )
