"""Settling the garment network's labels where it wavers between two garments, or between a print and a bag."""

from dataclasses import replace

import cv2
import numpy as np

from ..avatar.observation import DensePose
from ..base.arrays import Bools, Bytes, Floats, Ints
from ..body import anatomy
from ..body.anatomy import Garment
from ..body.charts import rest_positions
from ..render.crop import GARMENT_CELLS, LABEL_CELLS
from ..render.sampling import pad

_CONFUSED = ((Garment.TOP, Garment.OUTER), (Garment.SKIRT, Garment.OUTER), (Garment.SKIRT, Garment.TROUSERS))
_LEVELS = 10  # of each channel, in a garment's histogram
_NEAR = 0.035  # metres within which a pixel's neighbours speak for its label
_FLANK = 0.085  # metres from the body's middle, beyond which even an open jacket covers the trunk


def settled_labels(dense: DensePose, photo: Bytes, pixels_per_metre: float) -> DensePose:
    if not dense.garments:
        return dense
    labels, near = dense.garments.label.copy(), _NEAR * pixels_per_metre * GARMENT_CELLS / dense.crop.token
    levels = (np.sqrt(dense.crop.cut(photo, GARMENT_CELLS, flags=cv2.INTER_LINEAR) / np.float32(256)) * _LEVELS).astype(
        int
    )
    colour = (levels[..., 0] * _LEVELS + levels[..., 1]) * _LEVELS + levels[..., 2]
    for first, second in _CONFUSED:
        masks = labels == first, labels == second
        if all(mask.any() for mask in masks):
            either = masks[0] | masks[1]
            scores = [_support(mask, either, colour, near) for mask in masks]
            labels[either] = np.where(scores[0] > scores[1], first, second)
    if not _covers_flanks(labels[:: GARMENT_CELLS // LABEL_CELLS, :: GARMENT_CELLS // LABEL_CELLS], dense):
        stray, on_legs = labels == Garment.OUTER, np.isin(dense.body_part, anatomy.LEGS).view(np.uint8)
        in_skirt = cv2.resize(on_legs, labels.shape[::-1])[stray] * (labels == Garment.SKIRT).any()
        labels[stray] = np.where(in_skirt, Garment.SKIRT, Garment.TOP)
    prints = _prints(dense, labels)
    labels = (
        np.where(cv2.resize(prints.view(np.uint8), labels.shape[::-1]), pad(labels, labels > 0), labels)
        if prints.any()
        else labels
    )
    return replace(
        dense, visibility=np.maximum(dense.visibility, prints), garments=replace(dense.garments, label=labels)
    )


def _prints(dense: DensePose, labels: Bytes) -> Bools:
    """Holes in TransUltra's mask, which takes a bold print for something in front.

    One is a print if it is mostly labelled as worn, or lies on the trunk with no arm near to hold it.
    """
    doubted = (dense.visibility < 0.9) & (dense.part > 0)
    count, piece = cv2.connectedComponents((doubted | (dense.part == 0)).view(np.uint8))
    worn = cv2.resize((labels > Garment.HAIR).view(np.uint8), piece.shape[::-1], interpolation=cv2.INTER_NEAREST)
    off_trunk = cv2.dilate((~np.isin(dense.part, anatomy.TORSO)).view(np.uint8), np.ones((5, 5), np.uint8))
    areas, labelled, outside, held = (
        np.bincount(piece.ravel(), each.ravel(), count) for each in (doubted, worn, dense.part == 0, off_trunk)
    )
    return (((2 * labelled > areas) | (held == 0)) & (outside == 0))[piece] & doubted


def _support(own: Bools, among: Bools, colour: Ints, near: float) -> Floats:
    """For the pixels `among`: how common a label is round each, times how usual its colour is for that label."""
    side = 2 * round(min(1.7 * near, 40)) + 1
    usual = (np.bincount(colour[own], minlength=_LEVELS**3) + 1) / own.sum() ** 0.6
    return (cv2.blur(own.astype(np.float32), (side, side))[among] + 0.02) * usual[colour[among]]


def _covers_flanks(labels: Bytes, dense: DensePose) -> bool:
    upper = np.isin(labels, (Garment.TOP, Garment.OUTER)) & np.isin(dense.body_part, anatomy.TORSO)
    flanks = labels[upper][abs(rest_positions(dense.part[upper], dense.uv[upper])[:, 0]) > _FLANK]
    return bool(2 * (flanks == Garment.OUTER).sum() > len(flanks))
