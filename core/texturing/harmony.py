"""Bringing several photos to agree, in where their detail lies and in exposure, and choosing among them.

No photo is the reference: each gives way to the others as far as they see a place more squarely.
"""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

import cv2
import numpy as np

from ..avatar.surface import Surface
from ..base.arrays import Array, Bytes, Floats, Ints
from ..base.processes import on_two_threads
from ..render.flow import Shot, local_mean, match, neighbours
from ..render.sampling import sample
from .visibility import Sight

_WARP_BREADTH, _COLOUR_BREADTH, _LIGHT_BREADTH = 0.04, 0.015, 0.05  # metres
_WIDEST = 115  # degrees between two views that are aligned
_BLACK = 6  # levels of 255, added before taking logs
_CLIPPED, _ENOUGH = 245, 30  # a level of 255; vertices from which to tell a colour
_OTHER_COLOUR = 0.2  # as a log: a greater difference between two photos is seldom one of light
_MOST_LIGHT = 0.35  # likewise, that is evened out beyond the exposure
_SQUARENESS = 20  # the power of a view's cosine; higher ones blur less and join more abruptly
_SHARPNESS, _TRUST = 6, 5  # the powers of its resolution and of its trust


def harmonise(sights: Sequence[Sight]) -> None:
    """Changes their pictures."""
    if len(sights) > 1:
        shots = on_two_threads(Sight.shot, sights)
        shifts = on_two_threads(partial(_shift, sights, shots), range(len(shots)))
        on_two_threads(Sight.adjust, sights, shifts, _gains(shots, sights[0].surface))


def shares_of(sights: Sequence[Sight], trusts: Sequence[Floats], facings: Sequence[Floats]) -> Floats:
    """(views, h, w) summing to 1: mostly whichever photo shows each texel most squarely and sharply."""
    if len(sights) == 1:
        return np.ones((1, *trusts[0].shape), np.float32)
    trust, facing = np.array(trusts, np.float32), np.array(facings, np.float32)
    resolution = np.log([each.texel_density for each in sights], dtype=np.float32)[:, None, None]
    merit = _TRUST * np.log(trust + 1e-12) + _SQUARENESS * np.log(facing.clip(0.1)) + _SHARPNESS * resolution
    shares = np.array([cv2.blur(each, (3, 3)) for each in np.exp(merit - merit.max(axis=0))]) * (trust + 1e-6)
    return shares / shares.sum(axis=0)


def blended(layers: Sequence[Array], shares: Floats) -> Array:
    """Maps of one size, which may be larger than the shares'."""
    if len(layers) == 1:
        return layers[0]
    total, scale = np.zeros(layers[0].shape, np.float32), len(layers[0]) / shares.shape[1]
    for layer, share in zip(layers, shares, strict=True):
        x, y, width, height = (round(scale * each) for each in cv2.boundingRect((share > 0.002).view(np.uint8)))
        window = np.s_[y : y + height, x : x + width]
        if width and height:
            weight = cv2.resize(share, layer.shape[1::-1])[window]
            total[window] += layer[window] * (weight[..., None] if layer.ndim == 3 else weight)
    return cv2.convertScaleAbs(total) if layers[0].dtype == np.uint8 else total


def _shift(sights: Sequence[Sight], shots: Sequence[Shot], number: int) -> Floats:
    """The pixels (h, w, 2) by which one shot's detail moves to meet its neighbours' half way."""
    shot = shots[number]
    total, weight = np.zeros((*shot.mask.shape, 2), np.float32), shot.facing.clip(0) ** 8 + np.float32(1e-5)
    for other in (a + b - number for a, b in neighbours(shots, _WIDEST) if number in (a, b)):
        found = match(shot, shots[other])
        flow = local_mean(found.flow, found.confidence, _WARP_BREADTH * shot.pixels_per_metre, prior=0.03)
        say = found.facing**8 * np.float32(sights[other].texel_density / sights[number].texel_density) ** 3
        total, weight = total + flow * say[..., None], weight + say
    return cv2.blur(total / weight[..., None], (7, 7))


def _gains(shots: Sequence[Shot], surface: Surface) -> list[Floats]:
    """For each shot (h, w, 3): its exposure, and then its broad light, brought to the mean of all."""
    logs = np.array([sample(_broad_logs(shot.picture, shot), shot.places[:, :2]) for shot in shots])
    weights = np.array([shot.shows(shot.places) ** 2 * (shot.shows(shot.places) > 0.2) for shot in shots])
    weights *= np.bincount(surface.faces.ravel(), minlength=weights.shape[1]) > 0
    parts = [np.unique(surface.faces[faces, 0]) for faces in surface.parts.values()]
    exposures = _exposures(logs, weights * (logs.max(axis=2) < np.log(_CLIPPED + _BLACK)), parts)
    logs += exposures[:, None]
    for _ in range(2):
        missed = np.einsum("nv,nvc->vc", weights, logs) / (weights.sum(axis=0)[:, None] + 1e-9) - logs
        weights = weights / (1 + np.square(missed).mean(axis=2) / _OTHER_COLOUR**2)
    gains = []
    for shot, exposure, own, weight in zip(shots, exposures, missed, weights, strict=True):
        spread = shot.raster.interpolate(np.column_stack([own, weight])[shot.faces])[::3, ::3]
        light = local_mean(spread[..., :3], spread[..., 3], _LIGHT_BREADTH * shot.pixels_per_metre / 3)
        gains.append(np.exp(exposure + light.clip(-_MOST_LIGHT, _MOST_LIGHT), dtype=np.float32))
    return gains


def _broad_logs(picture: Bytes, shot: Shot) -> Floats:
    return np.log(local_mean(picture.astype(np.float32), shot.mask, _COLOUR_BREADTH * shot.pixels_per_metre) + _BLACK)


def _exposures(logs: Floats, weights: Floats, parts: Sequence[Ints]) -> Floats:
    """(views, 3) logs of gains, from the median difference of each pair where both see the same vertices.

    A front and a back have none in common, so they are compared by the usual colour of each of the `parts`.
    """
    count, seen = len(logs), weights > 0.08
    usual = [
        {n: np.median(own[part[sees[part]]], axis=0) for n, part in enumerate(parts) if sees[part].sum() > _ENOUGH}
        for own, sees in zip(logs, seen, strict=True)
    ]
    system, wanted = 1e-3 * np.eye(count), np.zeros((count, 3))
    for first, second in combinations(range(count), 2):
        if (weight := (both := seen[first] & seen[second]).sum()) > 10 * _ENOUGH:
            step = np.median(logs[first, both] - logs[second, both], axis=0)
        elif weight := len(common := usual[first].keys() & usual[second].keys()):
            step = np.median([usual[first][n] - usual[second][n] for n in common], axis=0).clip(
                -_MOST_LIGHT, _MOST_LIGHT
            )
        else:
            continue
        sides = np.eye(count)[second] - np.eye(count)[first]
        system += weight * np.outer(sides, sides)
        wanted += weight * np.outer(sides, step)
    return np.linalg.solve(system, wanted).astype(np.float32)
