"""How far two photos of one surface disagree about where its detail lies, by optical flow through that surface."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ..base.arrays import Bytes, Floats, Ints, smoothstep, unit
from .camera import Camera
from .raster import Raster
from .sampling import pixel_centres, sample

_DETAIL, _WINDOW = 0.03, 0.045  # metres: the broadest detail that is matched, and the side of a window that must agree
_FAINT = 0.015  # detail with less contrast than this, as a log, is mostly noise
_FARTHEST = 0.05  # metres


class Shot:
    """A picture, and a mesh as its camera sees it."""

    def __init__(
        self, picture: Bytes, mask: Floats, camera: Camera, vertices: Floats, normals: Floats, faces: Ints, root: Floats
    ) -> None:
        """`mask` is 1 on pixels that show nothing but the mesh. `root` (3, 4) is the mesh's own frame."""
        self.picture, self.mask, self.faces = picture, mask, faces
        towards = unit(camera.position.astype(np.float32) - vertices)
        # Each vertex's pixel, its depth, and the cosine by which it faces the camera.
        self.places = np.column_stack([camera.project(vertices), np.einsum("ni,ni->n", normals, towards)])
        self.raster = Raster(camera.size).draw(self.places[:, :3], faces)
        self.pixels_per_metre = camera.focal / float(np.median(self.places[::16, 2]))
        self.heading = float(np.arctan2(*(camera.rotation[2] @ root[:, :3])[::2]))
        self.facing = self.raster.interpolate(self.places[faces, 3:])[..., 0] * mask
        # The log of the brightness less its surroundings', which light and exposure hardly change.
        logs = np.log(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) + np.float32(12))
        self.detail = (logs - local_mean(logs, mask, _DETAIL * self.pixels_per_metre)) * mask

    def shows(self, places: Floats) -> Floats:
        """The cosine by which it sees points (..., 4) like its own `places`, or 0 where it does not."""
        front = sample(self.raster.depth, places[..., :2], cv2.INTER_NEAREST)
        inside = (places[..., 0] > 0) & (places[..., 1] > 0) & (front < 1e8)
        return places[..., 3].clip(0) * (places[..., 2] < front + 0.02) * inside * sample(self.mask, places[..., :2])


@dataclass(frozen=True, eq=False)
class Match:
    """Over the first of two shots."""

    flow: Floats  # (h, w, 2) pixels from its detail to where the second shot puts the same detail
    confidence: Floats  # (h, w) from 0 to 1
    facing: Floats  # (h, w) the cosine by which the second sees each pixel's surface


def match(ours: Shot, theirs: Shot) -> Match:
    places = ours.raster.interpolate(theirs.places.take(ours.faces, axis=0))
    facing = theirs.shows(places)
    both = smoothstep(0.15, 0.35, np.minimum(facing, ours.facing))
    flow, confidence = np.zeros((*both.shape, 2), np.float32), np.zeros_like(both)
    x, y, width, height = cv2.boundingRect((both > 0.5).view(np.uint8))
    if min(width, height) >= 32:
        window = np.s_[y : y + height, x : x + width]
        first, second = ours.detail[window], sample(theirs.detail, places[window][..., :2])
        flow[window], agreement = _flow(first * both[window], second * both[window], ours.pixels_per_metre)
        confidence[window] = agreement * both[window]
    return Match(flow, confidence, facing)


def neighbours(shots: Sequence[Shot], widest: float) -> list[tuple[int, int]]:
    """Each with the next one round, unless that is more than `widest` degrees away."""
    headings = [each.heading for each in shots]
    order = np.argsort(headings).tolist()
    ring = {(min(a, b), max(a, b)) for a, b in zip(order, order[1:] + order[:1], strict=True) if a != b}
    return sorted((a, b) for a, b in ring if np.cos(headings[a] - headings[b]) > np.cos(np.radians(widest)))


def local_mean(values: Floats, weights: Floats, breadth: float, prior: float = 1e-3) -> Floats:
    """The weighted mean within about `breadth` pixels. It fades to 0 where the mean weight is under `prior`."""
    box = (2 * round(min(breadth, 200) / 2) + 1,) * 2
    weights = weights.reshape(*weights.shape, *[1] * (values.ndim - 2))
    total, count = (cv2.blur(cv2.blur(each, box), box).reshape(each.shape) for each in (values * weights, weights))
    return total / (count + np.float32(prior))


def _flow(first: Floats, second: Floats, pixels_per_metre: float) -> tuple[Floats, Floats]:
    """Also how well the two then agree."""
    searcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    searcher.setFinestScale(1)
    searcher.setPatchStride(3)
    searcher.setVariationalRefinementIterations(2)
    # Compressed, so that faint weave and bold print both count.
    levels = (cv2.convertScaleAbs(each / (abs(each) + 0.1), alpha=127, beta=128) for each in (first, second))
    flow = searcher.calc(*levels, None)
    second, box = (
        sample(second, pixel_centres(first) + flow),
        (2 * round(min(_WINDOW * pixels_per_metre, 60) / 2) + 1,) * 2,
    )
    together, ours, theirs = (cv2.blur(a * b, box) for a, b in ((first, second), (first, first), (second, second)))
    near = smoothstep(_FARTHEST, _FARTHEST / 2, cv2.magnitude(*cv2.split(flow)) / pixels_per_metre)
    return flow, near * smoothstep(0.45, 0.85, together / (np.sqrt(abs(ours * theirs)) + _FAINT**2))
