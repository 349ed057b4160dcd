"""Whether a photo shows a point of the surface: turned to it, with nothing in front and no background mixed in."""

from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from ..avatar.figure import Figure
from ..avatar.folds import fold_slopes
from ..avatar.observation import Observation
from ..avatar.surface import surface_and_patterns
from ..base.arrays import Array, Bytes, Floats, smoothstep, unit
from ..base.processes import in_parallel
from ..body.anatomy import Garment
from ..render.crop import GARMENT_CELLS
from ..render.flow import Shot
from ..render.raster import Raster
from ..render.relief import integrate
from ..render.sampling import pad, pixel_centres, sample
from .background import EDGE_CELLS, ONE_PIXEL, foreground_matte

_TEXELS_PER_METRE = 0.375  # times the atlas's size; between the cloth's density and the face's
# For each group of labels: the share of the predicted light to take out, since some of it is really colour; and the
# quantile of light in which it keeps the photo's colour. In its median light, white cloth would turn grey. Skin and
# hair go by their own light, because the network takes some of a dark skin's tone for shade.
_LIT_ALIKE = (
    ((Garment.TOP, Garment.OUTER, Garment.TROUSERS, Garment.SKIRT, Garment.SHOES, Garment.HAT), 0.75, 0.65),
    ((Garment.SKIN, Garment.GLASSES), 0.4, 0.5),
    ((Garment.HAIR,), 0.4, 0.5),
)
_MOST_SHADE = 0.8  # as a log
# By level, the least that it becomes. A clipped channel was brighter than it says, so darkening it would turn it grey.
_CLIPPED = np.interp(range(256), (0, 232, 252), (0, 110, 215)).astype(np.uint8)
_SMALL_FOLD = 0.015  # metres; broader ones are in the geometry


class Sight:
    """A photo, and the figure as its camera sees it. Pixels are the crop's, at EDGE_CELLS a token."""

    def __init__(self, figure: Figure, observation: Observation, size: int) -> None:
        """For an atlas of `size` texels a side."""
        self.figure, self.observation, crop = figure, observation, observation.dense_pose.crop
        self.surface, self.patterns = surface_and_patterns(figure)
        self.camera = crop.camera(observation.camera, EDGE_CELLS)
        self.pixels_per_metre = observation.camera.focal / float(self.camera.project(self.surface.joints[0])[2])
        self.raster = Raster(self.camera.size).draw(self.camera.project(self.surface.vertices), self.surface.faces)
        # A photo with more pixels than the texture has texels is reduced first, or it would alias.
        cells = max(round(crop.token * min(_TEXELS_PER_METRE * size / self.pixels_per_metre, 1)), 1)
        self.picture: Bytes = crop.cut(observation.photo, cells)
        self.zoom, self.texel_density = cells / EDGE_CELLS, min(self.pixels_per_metre, 2 * _TEXELS_PER_METRE * size)
        self.matte, relief = in_parallel(lambda: foreground_matte(observation), self._shade_and_folds)
        brightest = cv2.resize(self.picture, relief[0].shape[::-1], interpolation=cv2.INTER_AREA)
        brightest = np.maximum.reduce(cv2.split(brightest)) / np.float32(255)
        self.shade, self.folds = np.maximum(relief[0], np.log(brightest + 1e-3)), relief[1]  # or a colour would clip
        gain = np.exp(
            -self.shade[..., None] * _colour_of_light(self.picture, self.shade, observation.dense_pose.labels)
        )
        unlit = cv2.multiply(self.picture, cv2.resize(gain, self.picture.shape[1::-1]), dtype=cv2.CV_8U)
        self.picture = cv2.max(unlit, cv2.LUT(self.picture, _CLIPPED))

    def shot(self) -> Shot:
        """For comparing with other photos, at the garment maps' resolution."""
        surface, camera = self.surface, self.observation.dense_pose.crop.camera(self.observation.camera, GARMENT_CELLS)
        picture = cv2.resize(self.picture, camera.size, interpolation=cv2.INTER_AREA)
        return Shot(
            picture,
            cv2.resize(self.matte[..., 0], camera.size),
            camera,
            surface.vertices,
            surface.normals,
            surface.faces,
            surface.transforms[0],
        )

    def adjust(self, shift: Floats, gain: Floats) -> None:
        """Move the photo's detail by `shift` pixels of the garment maps, and multiply its colours by `gain`."""

        def shifted(layer: Array, flags: int = cv2.INTER_LINEAR) -> Array:
            steps = cv2.resize(shift * np.float32(-len(layer) / len(shift)), layer.shape[1::-1])
            return sample(layer, pixel_centres(layer) + steps, flags)

        picture, dense = shifted(self.picture, cv2.INTER_CUBIC), self.observation.dense_pose
        self.picture = cv2.multiply(picture, cv2.resize(gain, picture.shape[1::-1]), dtype=cv2.CV_8U)
        self.matte, self.shade, self.folds = map(shifted, (self.matte, self.shade, self.folds))
        if dense.garments:
            garments = replace(dense.garments, label=shifted(dense.garments.label, cv2.INTER_NEAREST))
            self.observation = replace(self.observation, dense_pose=replace(dense, garments=garments))

    def place(self, vertices: Floats, normals: Floats) -> Floats:
        """(N, 4): each vertex's pixel, its depth, and the cosine by which it faces the camera."""
        facing = np.einsum("ni,ni->n", unit(normals), unit(self.camera.position.astype(np.float32) - vertices))
        return np.column_stack([self.camera.project(vertices), facing])

    def unhidden(self, pixels: Floats, depth: Floats) -> Floats:
        return smoothstep(0.045, 0.025, depth - sample(self._depths[0], pixels, cv2.INTER_NEAREST))

    def clear(self, pixels: Floats, depth: Floats) -> Floats:
        """The fit is never exact, so whatever lies close beside a nearer limb may show that limb."""
        return smoothstep(0.12, 0.07, depth - sample(self._depths[1], pixels, cv2.INTER_NEAREST))

    def at_edge(self, pixels: Floats) -> Floats:
        return sample(self._depths[2], pixels)

    def _shade_and_folds(self) -> tuple[Floats, Floats]:
        """Over the garment maps: the log of the light to take out, and the small folds' heights in metres."""
        dense = self.observation.dense_pose
        if not dense.garments:
            return np.zeros(dense.labels.shape, np.float32), np.zeros(dense.labels.shape, np.float32)
        scale, known = self.pixels_per_metre * GARMENT_CELLS / dense.crop.token, dense.garments.label > 0
        shade, labels = np.zeros(known.shape, np.float32), dense.labels
        for members, amount, kept in _LIT_ALIKE:
            if (own := np.isin(labels, members) & known).any():
                light = dense.garments.shading[own]
                shade[own] = amount * (light - np.quantile(light[::5], kept))
        shade = pad(shade, known) if known.any() else shade
        folds = integrate(fold_slopes(dense, _SMALL_FOLD * scale), _SMALL_FOLD * scale) / scale
        return shade.clip(-_MOST_SHADE, _MOST_SHADE), folds

    @cached_property
    def owners(self) -> Bytes:
        """Which of the surface's parts each pixel shows, counted from 1."""
        sizes = [faces.stop - faces.start for faces in self.surface.parts.values()]
        return np.append(np.repeat(np.arange(1, len(sizes) + 1), sizes), 0).astype(np.uint8).take(self.raster.face)

    @cached_property
    def _depths(self) -> tuple[Floats, Floats, Floats]:
        centimetre = self.pixels_per_metre / 100 * EDGE_CELLS / self.observation.dense_pose.crop.token
        reach, front = np.ones((2 * int(np.clip(round(centimetre), 1, 15)) + 1,) * 2, np.uint8), self.raster.depth
        beside = cv2.erode(front, reach)
        return cv2.dilate(front, ONE_PIXEL), beside, (cv2.dilate(front, reach) - beside > 0.03).astype(np.float32)


def _colour_of_light(picture: Bytes, shade: Floats, labels: Bytes) -> Floats:
    """How much of the shade each channel has. Sun is warmer than the shadow beside it, on the same garment."""
    labels, shade = labels[::3, ::3], shade[::3, ::3]
    logs = np.log(cv2.resize(picture, labels.shape[::-1]) + np.float32(20))
    values, covariance = np.dstack([logs - logs.mean(axis=2, keepdims=True), shade]), np.zeros(4)
    for garment in (Garment.TOP, Garment.OUTER, Garment.TROUSERS, Garment.SKIRT):
        if len(own := values[labels == garment]):
            covariance += (own - own.mean(axis=0)).T @ (own[:, 3] - own[:, 3].mean())
    return (1 + (covariance[:3] / (covariance[3] + 10)).clip(-0.25, 0.25)).astype(np.float32)
