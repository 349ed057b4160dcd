"""Whether two photos show the same outfit, hair and skin, by the colours of each region of the body.

This is not face recognition. The backbone's features would not do: they change more with the view than colours do.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from ..avatar.observation import DensePose, Keypoints
from ..base.arrays import Bools, Bytes, Floats
from ..body.anatomy import ARMS, FEET, HEAD, LEGS, TORSO, Material
from ..render.crop import LABEL_CELLS
from ..render.sampling import sample

# Each region's parts, front and back together, and its weight. The last is the hair, on whatever part it lies.
_REGIONS = (
    (TORSO, 2),
    (ARMS[:4], 1),
    (ARMS[4:], 0.7),
    (LEGS[:4], 1.5),
    (LEGS[4:], 1),
    (FEET, 0.5),
    (HEAD, 0.5),
    ((), 1),
)
_BETWEEN = {0: np.array([(5, 6), (11, 12)]), 3: np.array([(11, 12), (13, 14)]), 4: np.array([(13, 14), (15, 16)])}
_WEIGHTS = np.array([weight for _, weight in _REGIONS])
_SAMPLES = 32  # colours a region
_SPECK, _WELL_SEEN = 0.3, 3.3  # tokens of area
_CUT_OFF = 0.1  # tokens of area along the photo's edge
_LIGHTNESS = 0.6  # its weight against hue and chroma: it varies with folds and shadows
_UNSHARED = 0.4  # the weight of colours that only one side has, such as a shirt in an open jacket
_UNSHARED_IF_CUT_OFF = 0.1
_LIGHTS = np.array(
    list(product(np.linspace(-1.5, 1.5, 7), (-0.25, 0, 0.25)))
)  # stops of exposure, and of red over green
_LIGHT_COSTS = np.array([0.6, 1.2])  # distance a stop
_GAMMA = 2.2


@dataclass(frozen=True, eq=False)
class Appearance:
    colours: Floats  # (regions, _SAMPLES, 3) RGB from 0 to 1
    seen: Floats  # (regions,) from 0 for a region that is out of sight to 1
    cut_off: Bools  # (regions,) by the photo's edge, so that some of its colours may be missing

    @classmethod
    def of(cls, photo: Bytes, dense: DensePose) -> "Appearance":
        picture = cv2.blur(dense.crop.cut(photo, LABEL_CELLS), (2, 2)) / 255
        inner = cv2.erode((dense.visibility > 0.5).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        hair = dense.material == Material.HAIR
        collar = np.isin(dense.body_part, HEAD) & (dense.material != Material.SKIN)
        masks = [np.isin(dense.body_part, parts) & ~hair & ~collar if parts else hair for parts, _ in _REGIONS]
        pixels = [picture[inner & mask] for mask in masks]
        areas = np.array([len(each) for each in pixels]) / LABEL_CELLS**2
        middle = cv2.erode(dense.crop.on_photo(photo, LABEL_CELLS).view(np.uint8), np.ones((7, 7), np.uint8)) > 0
        cut_off = np.array([(inner & mask & ~middle).sum() > _CUT_OFF * LABEL_CELLS**2 for mask in masks])
        return cls(
            np.stack([_spread(each) for each in pixels]), np.interp(areas, (_SPECK, _WELL_SEEN), (0, 1)), cut_off
        )

    @classmethod
    def between_keypoints(cls, photo: Bytes, keypoints: Keypoints) -> "Appearance":
        """Of the trunk and legs only, which is rougher but needs no dense pose."""
        colours, seen = np.zeros((len(_REGIONS), _SAMPLES, 3)), np.zeros(len(_REGIONS))
        along = np.linspace(0.15, 0.85, _SAMPLES // 2)[:, None, None]
        for region, ends in _BETWEEN.items():
            upper, lower = keypoints.points[ends]
            left, right = (upper + along * (lower - upper)).swapaxes(0, 1)
            inset = 0.25 * (right - left) * (region == 0)  # shoulders and hips lie near the trunk's outline
            colours[region] = _spread(sample(photo, np.vstack([left + inset, right - inset])) / 255)
            seen[region] = keypoints.in_frame[ends].min() > 0.5
        return cls(colours, seen, np.ones(len(_REGIONS), bool))

    def shared_with(self, other: "Appearance") -> Floats:
        """The weight of each region, as far as both show it."""
        return _WEIGHTS * np.minimum(self.seen, other.seen)

    def distance(self, other: "Appearance") -> float:
        """In CIELAB units, at the exposure and white balance that suit best; 0 if no region shows in both."""
        ours, theirs = _relit(self.colours, _LIGHTS / 2), _relit(other.colours, -_LIGHTS / 2)
        apart = _distances(ours, theirs)
        spacing = np.minimum(_spacing(ours), _spacing(theirs))
        lesser, greater = (np.sort([apart.min(axis=axis).mean(axis=2) for axis in (2, 3)], axis=0) - spacing).clip(0)
        unshared = np.where(self.cut_off | other.cut_off, _UNSHARED_IF_CUT_OFF, _UNSHARED)
        by_region, weights = lesser + unshared * (greater - lesser), self.shared_with(other)
        by_light = np.sqrt(by_region**2 @ weights / max(weights.sum(), 1e-6))  # so that one changed garment counts
        return float((by_light + abs(_LIGHTS) @ _LIGHT_COSTS).min())


def _distances(first: Floats, second: Floats) -> Floats:
    """(..., N, N) between two sets of colours (..., N, 3)."""
    lengths = np.square(first).sum(axis=-1)[..., None] + np.square(second).sum(axis=-1)[..., None, :]
    return np.sqrt((lengths - 2 * first @ second.swapaxes(-1, -2)).clip(0))


def _spacing(colours: Floats) -> Floats:
    """How far apart two samples of the same colours would be by chance, which is far for a busy print."""
    return _distances(colours[..., ::2, :], colours[..., 1::2, :]).min(axis=-1).mean(axis=-1)


def _spread(pixels: Floats) -> Floats:
    """_SAMPLES of the colours (N, 3), evenly from dark to light."""
    if not len(pixels):
        return np.zeros((_SAMPLES, 3))
    return pixels[np.argsort(pixels.sum(axis=1))[((np.arange(_SAMPLES) + 0.5) * len(pixels) / _SAMPLES).astype(int)]]


def _relit(colours: Floats, lights: Floats) -> Floats:
    """(lights, regions, _SAMPLES, 3) in CIELAB, clipped where this photo or one under the opposite light would be."""
    gains = 2 ** ((lights[:, :1] + lights[:, 1:] * (1, 0, -1)) / _GAMMA)
    rgb = np.minimum(colours * gains[:, None, None], np.minimum(gains, 1 / gains)[:, None, None]).astype(np.float32)
    lab: Floats = cv2.cvtColor(rgb.reshape(1, -1, 3), cv2.COLOR_RGB2Lab).reshape(rgb.shape)
    return lab * np.array([_LIGHTNESS, 1, 1], np.float32)
