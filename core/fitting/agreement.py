"""One name for each garment in all the views. From behind a jacket looks like a top, so the front views decide."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from ..avatar.observation import Observation
from ..base.arrays import Bytes, Floats, Ints
from ..body.anatomy import IS_ARM, Garment
from ..body.charts import rest_positions
from ..render.crop import GARMENT_CELLS, LABEL_CELLS

_CLOTH = np.array([Garment.TOP, Garment.OUTER, Garment.TROUSERS, Garment.SKIRT], np.uint8)
# By the label that a pixel has, how likely each of those is to be the right one.
_CONFUSION = np.array([[1, 0.5, 0, 0], [0.5, 1, 0.02, 0.3], [0, 0.02, 1, 0.1], [0, 0.2, 0.1, 1]], np.float32)
_FRONT = 35.0  # degrees further round than the first view, within which another has a say
_LEVELS, _BANDS = 12, 24  # of each channel; of the body's height, on the arms and off them
_TRACE = 0.02  # of the cloth in the front views, under which a garment is not worn
_MOST_OF_JACKET = 0.7  # of the largest share that any of them labels as one
_NEAR = 5  # label pixels across, that are decided together


def from_the_front(observations: Sequence[Observation]) -> list[Observation]:
    """The first, which is the most frontal, and those that are nearly as good."""
    return [
        each for each in observations if abs(each.keypoints.heading) < abs(observations[0].keypoints.heading) + _FRONT
    ]


def with_agreed_labels(observations: Sequence[Observation]) -> list[Observation]:
    """Cloth takes the label that its colour and its height have from the front."""
    if len(observations) < 2 or not all(each.dense_pose.garments for each in observations):
        return list(observations)
    pixels = list(map(_pixels, observations))
    front = [pixels[observations.index(each)] for each in from_the_front(observations)]
    kind, colour, place = np.hstack(_without_missed_jackets([each[:, each[0] >= 0] for each in front]))
    shares = np.bincount(kind, minlength=len(_CLOTH)) / max(len(kind), 1)
    by_colour, by_place = _histograms(kind, colour, (_LEVELS,) * 3), _histograms(kind, place, (2 * _BANDS,))
    by_place *= (shares * (shares > _TRACE) + 1e-6)[:, None]

    def agreed(observation: Observation, own: Ints) -> Observation:
        dense, (kind, colour, place) = observation.dense_pose, own
        assert dense.garments
        odds = (
            (by_colour[:, colour] * by_place[:, place]).transpose(1, 2, 0) * _CONFUSION[kind] * (kind >= 0)[..., None]
        )
        odds = cv2.blur((odds / (odds.sum(axis=2, keepdims=True) + 1e-30)).astype(np.float32), (_NEAR, _NEAR))
        labels = dense.garments.label.copy()
        cloth = np.isin(labels, _CLOTH)
        odds = cv2.resize(odds, labels.shape[::-1])[cloth] + 1e-4
        labels[cloth] = _CLOTH[(odds * _CONFUSION[_kinds(labels[cloth])] ** 0.3).argmax(axis=1)]
        return replace(observation, dense_pose=replace(dense, garments=replace(dense.garments, label=labels)))

    return list(map(agreed, observations, pixels))


def _without_missed_jackets(views: list[Ints]) -> list[Ints]:
    """A closed jacket often passes for a top. Where half of the views find one, those that find most of it decide."""
    shares = np.array([(_CLOTH[kind] == Garment.OUTER).sum() / max(len(kind), 1) for kind, _, _ in views])
    least = _MOST_OF_JACKET * shares.max() * (np.median(shares) > _TRACE)
    return [view for view, share in zip(views, shares, strict=True) if share >= least]


def _kinds(labels: Bytes) -> Ints:
    """Each label's place in _CLOTH, or -1."""
    places = np.full(len(Garment), -1)
    places[_CLOTH] = range(len(_CLOTH))
    return places[labels]


def _pixels(observation: Observation) -> Ints:
    """(3, h, w) over the dense pose: the kind of cloth, and the bins of its colour and of its place on the body."""
    dense, step = observation.dense_pose, GARMENT_CELLS // LABEL_CELLS
    levels = (np.sqrt(dense.crop.cut(observation.photo, LABEL_CELLS) / np.float32(256)) * _LEVELS).astype(int)
    height = (rest_positions(dense.part, dense.uv)[..., 1] / 1.8 * _BANDS).astype(int).clip(0, _BANDS - 1)
    return np.stack(
        [_kinds(dense.labels[::step, ::step]), levels @ (_LEVELS**2, _LEVELS, 1), height + _BANDS * IS_ARM[dense.part]]
    )


def _histograms(kind: Ints, bins: Ints, shape: tuple[int, ...]) -> Floats:
    """(kinds, bins): how likely each bin is for each kind, with some room for what the front does not show."""
    size = int(np.prod(shape))
    counts = np.bincount(kind * size + bins, minlength=len(_CLOTH) * size).reshape(-1, *shape).astype(float)
    counts = gaussian_filter(counts, (0, *[0.7] * len(shape))).reshape(len(_CLOTH), size)
    return counts / (counts.sum(axis=1, keepdims=True) + 1) + 0.1 / size
