"""Where the head and the neck lie in the body's texture, and what each of their texels is."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from ..base.arrays import Array, Floats, Ints, farthest_points, smoothstep
from ..body import landmarks
from ..body.mesh import weight_matrix
from ..body.model import EYE_VERTICES, load_body
from ..outfit.texels import texels
from ..render.raster import interpolate

COARSE = 512  # texels a side of the texture in which trust is worked out
# Rows and columns at that size. The head's are symmetric about the nose, whose mirror image is a flip of the rows.
_HEAD, _NECK = (slice(90, 439), slice(324, 512)), (slice(8, 72), slice(100, 278))
HEAD_ROWS = _HEAD[0].stop - _HEAD[0].start
_NECK_BASE = (1.405, 1.435)  # metres up the mean body, between which the neck takes over from the trunk
_KNOTS = 200  # on each side


@dataclass(frozen=True, eq=False)
class HeadLayout:
    """The head's window of a texture of `size`, above the neck's, as one sheet. Places are on the mean body."""

    size: int

    @property
    def shape(self) -> tuple[int, int]:
        """Width and height."""
        return self.face.shape[1], self.face.shape[0]

    def cut(self, texture: Array) -> Array:
        head, neck = (texture[window] for window in self._windows)
        return np.vstack([head, np.hstack([neck, neck[:, -1:].repeat(head.shape[1] - neck.shape[1], axis=1)])])

    def lay(self, sheet: Array, texture: Array) -> None:
        """In place, over what is head and neck."""
        rows = len(texture[self._windows[0]])
        for window, own, share in zip(
            self._windows, np.split(sheet, [rows]), np.split(self.share, [rows]), strict=True
        ):
            width = texture[window].shape[1]
            texture[window] = cv2.blendLinear(own[:, :width], texture[window], share[:, :width], 1 - share[:, :width])

    def spread(self, values: Floats) -> Floats:
        """Values at the body's vertices (V, C) as a sheet."""
        return interpolate(self.face, self._barycentric, values.astype(np.float32).take(self.corners, axis=0))

    @cached_property
    def face(self) -> Ints:
        """Numbered among the faces that the sheet shows."""
        return np.searchsorted(self._used, self._body_face)

    @cached_property
    def points(self) -> Floats:
        return self.spread(load_body().mean_vertices)

    @cached_property
    def share(self) -> Floats:
        """How far each texel is the head's or the neck's."""
        x, y, _ = cv2.split(self.points)
        return (smoothstep(*_NECK_BASE, y) * smoothstep(0.12, 0.09, abs(x))).astype(np.float32)

    @cached_property
    def _windows(self) -> list[tuple[slice, ...]]:
        return [
            tuple(slice(s.start * self.size // COARSE, s.stop * self.size // COARSE) for s in w) for w in (_HEAD, _NECK)
        ]

    @cached_property
    def _body_face(self) -> Ints:
        face = self.cut(texels(self.size).face)
        return np.where(
            face < len(load_body().faces), face, load_body().mean_vertices[load_body().faces[:, 0], 1].argmin()
        )

    @cached_property
    def _barycentric(self) -> Floats:
        return self.cut(texels(self.size).barycentric)

    @cached_property
    def _used(self) -> Ints:
        return np.flatnonzero(np.bincount(self._body_face.ravel()))

    @cached_property
    def corners(self) -> Ints:
        """The vertices of each of those faces."""
        return load_body().faces[self._used]


@cache
def head_layout(size: int) -> HeadLayout:
    return HeadLayout(size)


@dataclass(frozen=True, eq=False)
class Zones:
    """From 0 to 1, over the coarse sheet."""

    features: Floats  # the middle of the face, which may be any colour
    plain: Floats  # skin that has no feature on it
    cheeks: Floats  # the skin by which the person's colour is told
    lips: Floats
    inner_lips: Floats  # beside the teeth
    mouth: Floats  # the lips, and a little round them and their corners
    creases: Floats  # that a smile makes, from the nose to the chin
    edge_on: Floats  # in profile: the lids, and the middle of the face, on which the far eye and brow would print
    rim: Floats  # the sides of the head
    beard: Floats
    ears: Floats
    neck: Floats


@cache
def zones() -> Zones:
    layout = head_layout(COARSE)
    x, y, z = cv2.split(layout.points)
    side, front = abs(x), smoothstep(0.1, 0.12, z)
    eyes = (
        smoothstep(1.577, 1.585, y)
        * smoothstep(1.632, 1.624, y)
        * smoothstep(0.062, 0.055, side)
        * smoothstep(0.005, 0.01, side)
    )
    mouth = smoothstep(1.505, 1.512, y) * smoothstep(1.561, 1.555, y) * smoothstep(0.037, 0.031, side)
    ears = (
        smoothstep(0.069, 0.073, side + 0.12 * (1.59 - y).clip(min=0))
        * smoothstep(0.076, 0.068, z)
        * smoothstep(0.022, 0.03, z)
    )
    ears = ears * smoothstep(1.612, 1.604, y) * smoothstep(1.535, 1.542, y)
    lids = smoothstep(1.3, 0.9, np.hypot((side - 0.03) / 0.023, (y - 1.596) / 0.009))
    neck = smoothstep(1.545, 1.525, y + 0.45 * z)
    found = {
        "features": front * smoothstep(0.058, 0.046, side + (1.53 - y).clip(min=0)) * smoothstep(1.635, 1.622, y),
        "plain": (1 - front * np.maximum(eyes, mouth)) * (1 - ears) * layout.cut(texels(COARSE).on_island),
        "cheeks": front * (side < 0.05) * ((abs(y - 1.57) < 0.011) | (abs(y - 1.635) < 0.008)),
        "lips": landmarks.on_lips(side, y) * front,
        "inner_lips": front
        * (side < 0.027)
        * smoothstep(0.0055, 0.004, abs(y + 0.001 - landmarks.height_of(landmarks.LIP_LINE, side))),
        "mouth": front * smoothstep(1.3, 0.95, np.hypot(side / 0.029, (y - 1.526) / 0.0105)),
        "creases": front
        * smoothstep(1.2, 0.85, np.hypot(side / 0.047, (y - 1.528) / 0.03))
        * smoothstep(1.549, 1.544, y - 30 * (side - 0.016).clip(min=0) ** 2),
        "edge_on": front * np.maximum(lids, smoothstep(0.017, 0.01, side) * smoothstep(1.56, 1.575, y)),
        "rim": smoothstep(0.125, 0.11, z),
        "beard": smoothstep(1.555, 1.545, y - 4 * side**2) * smoothstep(0.075, 0.095, z) * smoothstep(1.465, 1.48, y),
        "ears": ears,
        "neck": neck,
    }
    return Zones(**{name: (zone * layout.share).astype(np.float32) for name, zone in found.items()})


@dataclass(frozen=True, eq=False)
class Knots:
    """Points about 15 mm apart, between which the skin's broad colour is smooth. The second half mirrors the first."""

    points: Floats  # (N, 3)
    of_texel: Ints  # the nearest, over the coarse sheet
    to_vertices: sparse.csr_array  # (V, N)
    laplacian: Floats  # (N, N)

    def spread(self, values: Floats) -> Floats:
        """Values at the knots (N, C) over the coarse sheet."""
        return head_layout(COARSE).spread(self.to_vertices @ values)


@cache
def knots() -> Knots:
    body, layout = load_body(), head_layout(COARSE)
    outside = layout.points[layout.share > 0]
    left = outside[outside[:, 0] > 0.007][::7]
    left = left[[index for index, _ in islice(farthest_points(left), _KNOTS)]]
    points = np.vstack([left, left * (-1, 1, 1)])
    tree, near = KDTree(points), np.flatnonzero(body.mean_vertices[:-EYE_VERTICES, 1] > 1.35)
    nearest, shares = np.zeros((body.vertex_count, 8), np.int32), np.ones((body.vertex_count, 8), np.float32)
    apart, nearest[near] = tree.query(body.mean_vertices[near], 8)
    shares[near] = np.exp(-(((apart - apart[:, :1]) / 0.009) ** 2)) * (1.001 - apart / apart[:, -1:])
    linked = np.exp(-((np.linalg.norm(points[:, None] - points, axis=2) / 0.016) ** 2))
    owner = nearest[layout.corners[layout.face, 0], 0]
    mix = weight_matrix(nearest, shares / shares.sum(axis=1, keepdims=True), len(points))
    return Knots(points, owner, mix, np.diag(linked.sum(axis=1)) - linked)
