"""The surface of whatever hangs round both legs. It wraps them afresh in each pose, so it never splits."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ..base.arrays import Floats, Ints, smoothstep, unit
from ..body.model import load_body

LEVELS = 20  # rings from the waist (level 0) to the ankle (level 1)
SEGMENTS = 32  # from the left side, round the front to the right side, and round the back
ISLANDS = ((0.770, 0.006, 0.224, 0.166), (0.762, 0.862, 0.232, 0.132))  # u, v, width, height: front, back
_ANGLES = np.arange(SEGMENTS) * 2 * np.pi / SEGMENTS
_CLEARANCE = 0.012  # metres
# By level, the metres from the middle at which cloth is wholly one leg's. It must go round a calf, or a stride cuts it.
_BETWEEN_LEGS = (0.25, 0.6), (0.12, 0.055)
_STEEPEST_TAPER = 0.965  # a ring's radius over that of the ring above it


@dataclass(frozen=True, eq=False)
class Skirt:
    hem: float  # the level at which it ends
    ease: Floats  # (LEVELS, SEGMENTS) metres that it stands off from hanging straight

    def vertices(self, body_vertices: Floats, pelvis: Floats) -> Floats:
        """Its (LEVELS * SEGMENTS, 3) vertices round a posed body whose root has the rotation `pelvis`."""
        centres, directions, tight, hanging = rings(body_vertices, pelvis)
        whole = centres[:, None] + directions * np.maximum(hanging + self.ease, tight)[..., None]
        place = self.levels() * (LEVELS - 1)
        above = np.minimum(place.astype(int), LEVELS - 2)
        share = (place - above)[:, None, None]
        return (whole[above] * (1 - share) + whole[above + 1] * share).reshape(-1, 3).astype(np.float32)

    def levels(self) -> Floats:
        return np.linspace(0, self.hem, LEVELS)

    def uv(self) -> Floats:
        """(F, 3, 2) in the body's texture; a short skirt uses only the start of each island."""
        ring, segment = np.divmod(faces(), SEGMENTS)
        half = SEGMENTS // 2
        back = segment.max(axis=1) > half
        across = np.where(back[:, None], (segment - half) % SEGMENTS, segment) / half
        island = np.array(ISLANDS)[back.astype(int), None]
        return (island[..., :2] + np.stack([self.levels()[ring], across], axis=-1) * island[..., 2:]).astype(np.float32)


def plain_skirt(hem: float = 1.0) -> Skirt:
    return Skirt(hem, np.zeros((LEVELS, SEGMENTS)))


@cache
def faces() -> Ints:
    ring, segment = np.divmod(np.arange((LEVELS - 1) * SEGMENTS), SEGMENTS)
    here, beside = ring * SEGMENTS + segment, ring * SEGMENTS + (segment + 1) % SEGMENTS
    corners = [here, beside, here + SEGMENTS, beside, beside + SEGMENTS, here + SEGMENTS]
    return np.stack(corners, axis=1).reshape(-1, 3).astype(np.int32)


def rings(body_vertices: Floats, pelvis: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each ring's centre and outward directions, the radii that just clear the body, and those of hanging cloth."""
    points = body_vertices[load_body().skirt_rings]
    centres = _smoothed((points.max(axis=1) + points.min(axis=1)) / 2, 2)
    up = unit(_smoothed(-np.gradient(centres, axis=0), 4))
    front = unit(np.cross(pelvis[:, 0], up))
    left = np.cross(up, front)
    directions = left[:, None] * np.cos(_ANGLES)[:, None] + front[:, None] * np.sin(_ANGLES)[:, None]
    support = (directions @ (points - centres[:, None]).mT).max(axis=2)
    support = np.maximum(support, 0.02) + _CLEARANCE * np.minimum(np.arange(LEVELS) / 2, 1)[:, None]
    tight = (support[:, None] / np.maximum(np.cos(_ANGLES[:, None] - _ANGLES), 1e-3)).min(axis=2)
    taper = _STEEPEST_TAPER ** np.arange(LEVELS)[:, None]
    return centres, directions, tight, np.maximum.accumulate(tight / taper) * taper


def level_at(height: Floats) -> Floats:
    """The level at heights on the mean body."""
    body = load_body()
    waist, ankle = body.mean_vertices[body.skirt_rings[[0, -1]], 1].mean(axis=1)
    return (waist - height) / (waist - ankle)


def skin_weights(points: Floats) -> Floats:
    """Weights (N, B) for cloth at `points` round the mean body, which pass smoothly from one leg to the other."""
    body = load_body()
    level = level_at(points[:, 1])
    on_legs, on_calves = smoothstep(0.06, 0.32, level), smoothstep(0.48, 0.64, level)
    weights = np.zeros((len(points), len(body.parents)), np.float32)
    weights[:, 0] = 1 - on_legs
    for side, sign in (("L", 1), ("R", -1)):
        share = on_legs * smoothstep(-1, 1, sign * points[:, 0] / np.interp(level, *_BETWEEN_LEGS))
        weights[:, body.bone(f"upperleg02.{side}")] = share * (1 - on_calves)
        weights[:, body.bone(f"lowerleg01.{side}")] = share * on_calves
    return weights


def _smoothed(values: Floats, passes: int) -> Floats:
    values = values.copy()
    for _ in range(passes):
        values[1:-1] = (values[:-2] + 2 * values[1:-1] + values[2:]) / 4
    return values
