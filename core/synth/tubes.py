"""Five tubes that wrap the body: the trunk, two sleeves and two legs. Tailored clothes are cut from them.

A tube is a grid of rings, from the top down, by segments, from the back round the front to the back. It is fitted and
posed on a coarse grid, folded on one twice as fine, and coloured on one twice as fine again.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter, gaussian_filter1d
from scipy.spatial import KDTree

from ..base.arrays import Bools, Floats, Ints, smoothstep, unit
from ..body import anatomy
from ..body.charts import label_by_nearest
from ..body.model import load_body
from ..body.skeleton import skin, strongest_bones
from ..outfit import skirt
from .canvas import places
from .garments import CROTCH, binding

_SLAB = 0.007  # metres either side of a ring, within which the body's points shape it
_CHEST, _HIPS = 1.3, 0.92  # heights on the mean body between which cloth hangs from what is above it
_TAPER = 0.04  # metres that hanging cloth comes in for each metre that it falls


@dataclass(frozen=True, eq=False)
class Tube:
    """Its arrays describe the mean body."""

    points: Floats  # (rings, segments, 3)
    stations: Floats  # (rings,) heights; along a sleeve, 0 at the shoulder and 1 at the wrist
    parts: tuple[int, ...]  # of the body beneath
    beneath: Bools  # which of the canvas's places it covers
    follows: sparse.csr_array  # (rings * segments, body vertices)

    @cached_property
    def level(self) -> Floats:
        """(2 rings, 1) the station of each fine ring."""
        return cv2.resize(self.stations[:, None], (1, 2 * len(self.stations)))

    @cached_property
    def angle(self) -> Floats:
        """(2 segments,) radians from the front."""
        return _angles(2 * self.points.shape[1])

    @cached_property
    def girth(self) -> float:
        return float(np.median(np.linalg.norm(np.roll(self.points, 1, axis=1) - self.points, axis=2).sum(axis=1)))

    @cached_property
    def down(self) -> Floats:
        """(2 rings,) metres along the cloth to each fine ring."""
        steps = np.median(np.linalg.norm(np.diff(doubled(self.points), axis=0), axis=2), axis=1)
        return np.append(0, np.cumsum(steps)).astype(np.float32)

    @cached_property
    def texels(self) -> "TubeTexels":
        x, y, z = cv2.split(doubled(doubled(self.points)))
        rows, columns = x.shape
        level, down = (cv2.resize(each, (1, rows)) for each in (self.level, self.down[:, None]))
        return TubeTexels(x, y, z, abs(x), level, down, _angles(columns), abs(_angles(columns)) < np.pi / 2)

    @cached_property
    def mesh(self) -> tuple[Ints, Floats]:
        """The fine grid's faces and their UVs."""
        rings, segments = 2 * np.array(self.points.shape[:2])
        ring, segment = np.divmod(np.arange((rings - 1) * segments), segments)
        ring, segment = (
            (start[:, None] + steps).reshape(-1, 3)
            for start, steps in ((ring, (0, 1, 0, 0, 1, 1)), (segment, (0, 0, 1, 1, 0, 1)))
        )
        uv = np.dstack([(segment + 0.5) / segments, (ring + 0.5) / rings])
        return (ring * segments + segment % segments).astype(np.int32), uv.astype(np.float32)

    @cached_property
    def labels(self) -> tuple[Ints, Floats]:
        return label_by_nearest(doubled(self.points).reshape(-1, 3)[self.mesh[0]], self.parts)

    @cached_property
    def texel_over(self) -> Ints:
        """For each place `beneath`, the flat index of the nearest texel."""
        at = self.texels
        tree = KDTree(np.dstack([at.x, at.y, at.z]).reshape(-1, 3), compact_nodes=False, balanced_tree=False)
        return np.asarray(tree.query(places().points[self.beneath], eps=0.05)[1])

    @cached_property
    def _skin(self) -> tuple[Ints, Floats]:
        weights = (self.follows @ load_body().skin_matrix).toarray().reshape(*self.points.shape[:2], -1)
        return strongest_bones(_smoothed(weights, 1).reshape(self.follows.shape[0], -1))

    def fitted(self, body_vertices: Floats) -> Floats:
        """`points` round another body at rest."""
        moved = (self.follows @ (body_vertices - load_body().mean_vertices)).reshape(self.points.shape)
        return self.points + _smoothed(moved, 1)

    def posed(self, points: Floats, transforms: Floats) -> Floats:
        return skin(points.reshape(-1, 3), *self._skin, transforms).reshape(points.shape)


@dataclass(frozen=True, eq=False)
class TubeTexels:
    """Where each texel lies on the mean body. The arrays broadcast to (rows, columns)."""

    x: Floats
    y: Floats
    z: Floats
    side: Floats
    level: Floats
    down: Floats
    angle: Floats
    front: Bools


@cache
def trunk() -> Tube:
    """From the crown, behind the face, to the ankles, round both legs."""
    at = places()
    heights = np.concatenate(
        [np.arange(1.68, 1.5, -0.022), np.arange(1.49, 1.37, -0.009), np.arange(1.36, 0.04, -0.019)]
    )
    neck = at.head & (at.z < np.where(at.y > 1.45, 0.085, 1))
    wrapped = at.torso | at.legs | neck | at.arms & (at.y > 1.34) & (at.side < 0.185)
    beneath = at.torso | at.legs | at.skirt | neck & (at.y < 1.52)
    return _upright(heights, wrapped, anatomy.TORSO + anatomy.LEGS + anatomy.HEAD, beneath, 64, 0)


@cache
def legs() -> tuple[Tube, ...]:
    """Each takes in its half of the hips."""
    at, tubes = places(), []
    for sign in (1, -1):
        beneath = (at.torso | at.legs) & (sign * at.x >= 0) & (at.y < 1.13)
        wrapped = beneath | at.torso & (sign * at.x > -0.06 * smoothstep(CROTCH + 0.04, 0.95, at.y))
        wrapped |= at.feet & (sign * at.x > 0) & (at.z < 0.06)
        tubes.append(_upright(np.arange(1.13, 0.02, -0.018), wrapped, anatomy.TORSO + anatomy.LEGS, beneath, 28, sign))
    return tuple(tubes)


@cache
def sleeves() -> tuple[Tube, ...]:
    at, body, tubes, stations = places(), load_body(), [], np.linspace(-0.1, 1.06, 38)
    for side, sign in (("L", 1), ("R", -1)):
        shoulder, elbow, wrist = (body.mean_joint(f"{bone}.{side}") for bone in ("upperarm01", "lowerarm01", "wrist"))
        along = stations[:, None] * 2 - 1
        axis = gaussian_filter1d(
            elbow + along * np.where(along < 0, elbow - shoulder, wrist - elbow), 1.5, 0, mode="nearest"
        )
        beneath = at.arms & (sign * at.x > 0)
        cap = at.torso & (np.linalg.norm(at.points - shoulder, axis=1) < 0.062)
        points = _wrap(at.points[beneath | cap | at.hands & (sign * at.x > 0)], axis, 20, 0.1)
        tubes.append(_bound(points, stations, anatomy.ARMS + anatomy.TORSO, beneath, sign))
    return tuple(tubes)


def slack(points: Floats) -> tuple[Floats, Floats]:
    """The fitted trunk drawn taut over hollows, and the metres that hanging cloth stands off it, by fine vertex."""
    centres = _ring_centres(points)
    spokes = (points - centres)[..., ::2]
    radii, directions = np.linalg.norm(spokes, axis=2), unit(spokes)
    taut = np.stack([_hull(ring, own) for ring, own in zip(spokes, directions, strict=True)])
    points = points.copy()
    points[..., ::2] += directions * (taut - radii)[..., None]
    heights = trunk().stations[:, None]
    reach = np.where(heights < _CHEST, np.einsum("rsi,rsi->rs", points[..., ::2], directions), -1)
    hanging = np.maximum.accumulate(reach - _TAPER * heights) + _TAPER * heights - reach
    hips = int((heights > _HIPS).sum())
    hanging[hips:] = hanging[hips]
    return points, doubled(_smoothed(np.maximum(hanging, 0), 1.2).astype(np.float32))


def hung(points: Floats, cloth: Floats, hem: float) -> Floats:
    """The posed trunk, which below the waist follows the vertices of a skirt that ends at the level `hem`."""
    heights = trunk().stations
    ring = np.clip(skirt.level_at(heights) / hem, 0, 1)[:, None] * (skirt.LEVELS - 1) - np.arange(skirt.LEVELS)
    turn = (np.pi / 2 - _angles(points.shape[1]))[:, None] * skirt.SEGMENTS / (2 * np.pi) - np.arange(skirt.SEGMENTS)
    turn = (turn + skirt.SEGMENTS / 2) % skirt.SEGMENTS - skirt.SEGMENTS / 2
    down, around = (w / w.sum(axis=1, keepdims=True) for w in (np.exp(-(ring**2)), np.exp(-(turn**2))))
    below = around @ (down @ cloth.reshape(skirt.LEVELS, -1)).reshape(len(heights), skirt.SEGMENTS, 3)
    return (points + smoothstep(1.0, 0.84, heights)[:, None, None] * (below - points)).astype(np.float32)


def surface(points: Floats) -> tuple[Floats, Floats]:
    """The fine grid's points, and the smooth directions in which cloth stands off them."""
    smooth = _smoothed(points, 1.5)
    normals = np.cross(np.gradient(smooth, axis=0), np.roll(smooth, -1, axis=1) - np.roll(smooth, 1, axis=1))
    return doubled(points), doubled(unit(_smoothed(unit(normals), 1.5)))


def doubled(grid: Floats) -> Floats:
    """At twice the rings and segments."""
    wrapped = cv2.copyMakeBorder(grid, 0, 0, 2, 2, cv2.BORDER_WRAP)
    return np.ascontiguousarray(cv2.resize(wrapped, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR)[:, 4:-4])


def _smoothed(grid: Floats, cells: float) -> Floats:
    return gaussian_filter(grid, cells, mode=("nearest", "wrap"), axes=(0, 1), truncate=2.5)


def _angles(count: int) -> Floats:
    return ((np.arange(count, dtype=np.float32) + 0.5) / count * 2 - 1) * np.float32(np.pi)


def _ring_centres(points: Floats) -> Floats:
    return (points.min(axis=1, keepdims=True) + points.max(axis=1, keepdims=True)) / 2


def _upright(heights: Floats, wrapped: Bools, parts: tuple[int, ...], beneath: Bools, segments: int, sign: int) -> Tube:
    points = _wrap(places().points[wrapped], heights[:, None] * (0, 1, 0), segments, np.inf)
    return _bound(points, heights, parts, beneath, sign)


def _bound(points: Floats, stations: Floats, parts: tuple[int, ...], beneath: Bools, sign: int) -> Tube:
    body = load_body()
    x, y, _ = body.mean_vertices.T
    allowed = np.isin(body.vertex_part, parts) & ((sign * x >= 0) | (y > CROTCH + 0.1))
    follows = binding(points.reshape(-1, 3), body.mean_vertices, allowed)
    return Tube(points.astype(np.float32), stations.astype(np.float32), parts, beneath, follows)


def _wrap(cloud: Floats, axis: Floats, segments: int, reach: float) -> Floats:
    """Rings across the line `axis`, each the convex hull of the cloud's points that lie within `reach` of it."""
    rings, cloud = [], cloud[::2]
    for centre, up in zip(axis, unit(-np.gradient(axis, axis=0)), strict=True):
        left = unit(np.cross(up, (0, 0, 1)))
        plane = np.stack([left, np.cross(left, up)])
        flat = (cloud[abs(cloud @ up - centre @ up) < _SLAB] - centre) @ plane.T
        flat = flat[np.linalg.norm(flat, axis=1) < reach]
        flat = flat if len(flat) else np.zeros((1, 2))
        middle, angles = (flat.min(axis=0) + flat.max(axis=0)) / 2, _angles(segments)
        directions = np.column_stack([np.sin(angles), np.cos(angles)])
        rings.append(centre + (middle + directions * _hull(flat - middle, directions)[:, None]) @ plane)
    return gaussian_filter1d(np.array(rings), 0.7, axis=0, mode="nearest")


def _hull(points: Floats, directions: Floats) -> Floats:
    """How far the convex hull of points (N, 2) reaches in each direction."""
    support = np.maximum((directions @ points.T).max(axis=1), 0.005)
    return (support / np.maximum(directions @ directions.T, 1e-3)).min(axis=1)
