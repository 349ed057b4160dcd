"""A photo round the head, at one scale whatever its own, and where the head's patterns fall in it."""

from functools import cached_property

import cv2
import numpy as np

from ..avatar.figure import Figure
from ..avatar.landmarks import Landmarks
from ..avatar.observation import Observation
from ..avatar.surface import surface_of
from ..base.arrays import Bools, Bytes, Floats, unit
from ..body import anatomy, skeleton
from ..body.anatomy import STYLES, Garment
from ..body.model import load_body
from ..outfit.head.grid import SKULL
from ..outfit.patterns import Pattern
from ..render.crop import GARMENT_CELLS, Crop
from ..render.raster import Raster
from ..render.sampling import sample

PIXEL = 0.003  # metres
UNKNOWN = len(Garment)  # the label beyond the photo, and behind an arm or a thing
_ON_A_HEAD = np.isin(range(UNKNOWN + 1), (Garment.SKIN, Garment.HAIR, Garment.HAT, Garment.GLASSES))
_SIDE, _FEW = 288, 400  # pixels
_MARCH = np.arange(-0.024, 0.17, PIXEL, dtype=np.float32)  # metres outwards from a rim
_LATEST_START = 0.018  # metres beyond a rim, by which what covers it must have begun
GRAZING = 0.33  # the cosine under which a vertex may lie on the outline


class HeadView:
    def __init__(self, bare: Figure, observation: Observation) -> None:
        self.observation, self.surface, body = observation, surface_of(bare), load_body()
        self.masculinity = float(bare.shape[body.modifier("masculinity")])
        self._steps = bare.rest[0] - body.mean_vertices
        x, y, depth = observation.camera.project(self.surface.joints[body.bone("neck02")])
        side = float(_SIDE * PIXEL * observation.camera.focal / max(depth, 0.1))
        self._crop = Crop(np.array([x, y]) - side / 2, side, (1, 1))
        self.camera = self._crop.camera(observation.camera, _SIDE)
        self._head = self.surface.transforms[body.bone("head")].astype(np.float32)
        self._shift = self._steps[body.mean_vertices[:, 1] > SKULL[1]].mean(axis=0)

    @cached_property
    def picture(self) -> Bytes:
        return self._crop.cut(self.observation.photo, _SIDE, flags=cv2.INTER_LINEAR)

    @cached_property
    def labels(self) -> Bytes:
        dense, crop = self.observation.dense_pose, self._crop
        covered = ((dense.part > 0) & (dense.visibility < 0.3)) | np.isin(dense.part, anatomy.HANDS + anatomy.ARMS[4:])
        covered = cv2.resize(covered.view(np.uint8), dense.labels.shape[::-1], interpolation=cv2.INTER_NEAREST)
        labels = np.where(covered & (dense.labels < Garment.HAIR), np.uint8(UNKNOWN), dense.labels)
        cells = GARMENT_CELLS / dense.crop.token
        labels = Crop(dense.crop.to_tokens(crop.corner) * GARMENT_CELLS, crop.token * cells, (1, 1)).cut_labels(
            labels, _SIDE
        )
        if face := self.observation.keypoints.close_ups.get("face"):
            finer = self._labels_of(face)
            taken = _ON_A_HEAD[labels] & _ON_A_HEAD[finer] & (labels < Garment.HAT)
            labels[taken] = finer[taken]
        labels[~crop.on_photo(self.observation.photo, _SIDE)] = UNKNOWN
        return np.pad(labels[1:-1, 1:-1], 1, constant_values=UNKNOWN)

    def _labels_of(self, face: Landmarks) -> Bytes:
        """The close-up's, which has a finer hairline and thinner rims. Near its own edge it is unsure."""
        size = len(face.labels)
        corners = self._crop.to_photo(np.array([(0.5, 0.5), (1.5, 0.5), (0.5, 1.5)]) / _SIDE)
        first, right, below = face.close_up.to_shares(corners) * size - 0.5
        sure = np.pad(face.labels[size // 8 : -(size // 8), size // 8 : -(size // 8)], size // 8)
        matrix, flags = np.column_stack([right - first, below - first, first]), cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(sure, matrix, (_SIDE, _SIDE), flags=flags)

    def chance_of(self, style: str) -> float:
        """By the garment network, of one of STYLES."""
        maps = self.observation.dense_pose.garments
        return float(maps.styles[STYLES.index(style)]) if maps and maps.styles is not None else 0.5

    @cached_property
    def depth(self) -> Floats:
        """Of the bare body."""
        return Raster(self.camera.size).draw(self.camera.project(self.surface.vertices), self.surface.faces).depth

    @cached_property
    def around(self) -> Bools:
        """The pixels within a hand's width of the skull."""
        middle = self.camera.project(self.carried(SKULL))[:2].astype(int).tolist()
        return cv2.circle(np.zeros((_SIDE, _SIDE), np.uint8), middle, round(0.135 / PIXEL), 1, -1) > 0

    @cached_property
    def shown(self) -> int:
        """How many of those show the person."""
        return int(((self.labels > 0) & (self.labels < UNKNOWN))[self.around].sum())

    def share_of(self, label: Garment) -> float:
        """Of those. A few pixels are never a large share."""
        return float((self.labels == label)[self.around].sum() / max(self.shown, _FEW))

    def carried(self, points: Floats) -> Floats:
        """Points (..., 3) on the mean body, moved rigidly with the skull."""
        return (points + self._shift) @ self._head[:, :3].T + self._head[:, 3]

    def posed(self, pattern: Pattern, points: Floats) -> tuple[Floats, Floats]:
        """A pattern's vertices, from these places on the mean body; and their outward directions."""
        skin, transforms = (pattern.skin_bones, pattern.skin_weights), self.surface.transforms
        vertices = skeleton.skin((points + pattern.binding @ self._steps).astype(np.float32), *skin, transforms)
        return vertices, skeleton.skin(pattern.outward, *skin, transforms * (1, 1, 1, 0))

    def facing(self, vertices: Floats, outward: Floats) -> Floats:
        return np.einsum("...i,...i->...", outward, unit(self.camera.position - vertices))

    def colour_of(self, where: Bools) -> Floats:
        chosen = np.flatnonzero(where)
        colours = self.picture.reshape(-1, 3).take(chosen[:: len(chosen) // 300 + 1], axis=0)
        return np.median(colours, axis=0) if len(colours) else np.zeros(3)

    def gaps(self, vertices: Floats, outward: Floats, among: Bools, label: Garment) -> tuple[Bools, Floats]:
        """Which of `among` lie on the outline, and the metres outwards from those to where the label ends."""
        facing = self.facing(vertices, outward)
        rim = among & (abs(facing) < GRAZING)
        pixels = self.camera.project(vertices[rim, None] + outward[rim, None] * _MARCH[:, None])[..., :2]
        labels = sample(self.labels, pixels.reshape(-1, 2), cv2.INTER_NEAREST).reshape(pixels.shape[:2])
        own = labels == label
        begun = np.maximum.accumulate(own, axis=1)
        # One stray pixel does not end it.
        ended = begun & ~own & ~np.roll(own, -1, axis=1)
        ended[:, -1] = True
        last = ended.argmax(axis=1)
        beyond = labels[np.arange(len(last)), last]
        usable = begun[:, np.searchsorted(_MARCH, _LATEST_START)] & (beyond != UNKNOWN)
        usable &= (beyond != Garment.HAT) & (beyond != Garment.SKIN) & ((beyond == Garment.NONE) | (last < 14))
        metres = _MARCH[last] - 1.2 * PIXEL - 0.05 * facing[rim] ** 2  # off the rim, a vertex lies within the outline
        rim[rim] = usable
        return rim, metres[usable]
