"""What a body is likely to be before its outline is measured: by the network, the survey and what the user knows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..avatar.known import Known
from ..avatar.observation import Keypoints
from ..avatar.traits import BRAWN, BULK, BULK_HEIGHT, MASCULINITY, UNKNOWN_TRAITS
from ..base.arrays import Floats, smoothstep
from ..body import anatomy, physique
from ..body.model import BUILD, load_body
from .articulation import LinearBody

_BMI, _THINNEST, _WEAKEST, _LEAST_ROOM = (16.0, 60.0), 14.5, -0.3, 0.2
_BUILD_SPREAD = {"masculinity": 0.08, "age": 0.05}
_PROBE_SHARE = 0.6  # of the masculinity; the probe carries over to real photos better than the pose's layers do
_PROBE_BIAS = 0.1  # by which it reads real people as more masculine than generated ones
_DECIDED = 0.2, 0.8  # both guesses hedge, and few builds lie between the two
_MODIFIER_SPREAD = {"length": 0.25, "size": 0.3, "face": 0.3, "shoulder": 0.25, "belly": 0.1, "buttocks": 0.15}
_ENDS = {
    **{"upper_arm_length": ("shoulder", "elbow"), "forearm_length": ("elbow", "wrist")},
    **{"torso_length": ("shoulder", "hip"), "thigh_length": ("hip", "knee"), "calf_length": ("knee", "ankle")},
}
_FREE_STATURE = 1.0  # the height's own term holds it
_UNKNOWN_HEIGHT_ERROR, _HEIGHT_ERROR, _MASS_ERROR = 0.03, 0.002, 0.01  # metres, metres, and a share of the mass
_LIMITS = physique.BULK_LIMITS | {"stature": (-5, 5)}
_MODIFIER_LIMIT = 2.0


@dataclass(frozen=True, eq=False)
class ShapePrior:
    """A shape is `mean + change @ directions`, with `change` in standard deviations."""

    mean: Floats
    directions: Floats  # (S, shape)
    girths: slice  # the directions that change only the flesh
    body: LinearBody
    known: Known
    height: float  # metres
    skews: Floats  # (S,) for each direction, the reciprocal of how far back it can go

    @classmethod
    def of(cls, found: Sequence[Keypoints], known: Known) -> "ShapePrior":
        body, traits = load_body(), pooled_traits(found)
        (log_bulk, bulk_spread), (brawn, brawn_spread) = traits[[BULK, BRAWN]]
        shape, brawn = body.average_shape, max(brawn, 0)
        shape[:2] = np.mean([each.build[:2] for each in found], axis=0)
        shape[0] = _masculinity(shape[0], *traits[MASCULINITY])
        height = known.height / 100 if known.height else physique.usual_height(shape[0])
        bmi = float(np.clip(known.mass / height**2 if known.mass else np.exp(log_bulk) * height / BULK_HEIGHT, *_BMI))
        shape[body.modifier("weight")], shape[body.modifier("brawn")] = physique.weight_for(bmi), brawn
        shape = physique.typical_shape(shape, height, bmi)

        spread = np.array([max(_spread(name, each) for each in found) for name in body.shape_names])
        heavier, brawnier = _heavier_and_brawnier()
        flesh = np.vstack([bulk_spread * bmi * heavier, brawn_spread * brawnier, physique.variations()])
        directions = np.vstack([flesh, np.diag(spread)[spread > 0]])
        skews = np.zeros(len(directions))
        skews[:2] = bulk_spread * bmi / (bmi - _THINNEST), brawn_spread / (brawn - _WEAKEST)
        return cls(shape, directions, slice(len(flesh)), LinearBody.around(shape, directions), known, height, skews)

    def residuals(self, change: Floats) -> Floats:
        """(R, S + 1): weighted derivatives and then the residual, for each direction, the height and any mass."""
        # Mass and brawn are log-normal above a floor, which they approach with difficulty.
        room, skews = 1 + self.skews * change, np.maximum(self.skews, 1e-6)
        safe = np.maximum(room, _LEAST_ROOM)
        deviations = np.where(self.skews > 0, (np.log(safe) + room / safe - 1) / skews, change)
        heights = self.body.vertices[:, 1]
        rise = heights[heights[:, 0].argmax()] - heights[heights[:, 0].argmin()]
        error = _HEIGHT_ERROR if self.known.height else _UNKNOWN_HEIGHT_ERROR
        rows = [np.append(rise[1:], rise[0] + rise[1:] @ change - self.height) / error]
        if mass := self.known.mass:
            vertices = self.body.at(change)
            slopes = np.tensordot(physique.mass_gradient(vertices), self.body.vertices, 2)
            now = (slopes[0] + slopes[1:] @ change) / 3
            rows.append(np.append(slopes[1:], now - mass) / (_MASS_ERROR * mass))
        return np.vstack([np.column_stack([np.diag(1 / safe), deviations]), *rows])

    def shape(self, change: Floats) -> Floats:
        names = load_body().shape_names
        limits = [(0, 1) if name in BUILD else _LIMITS.get(name, (-_MODIFIER_LIMIT, _MODIFIER_LIMIT)) for name in names]
        shape = (self.mean + change @ self.directions).clip(*np.transpose(limits))
        return physique.with_height(shape, self.height) if self.known.height else shape


def pooled_traits(found: Sequence[Keypoints]) -> Floats:
    """(traits, 2). Views of one person err together, so their spread narrows slowly."""
    means, spreads = np.transpose([each.traits for each in found], (2, 0, 1))
    spread = np.mean(spreads**-2, axis=0) ** -0.5 * len(found) ** -0.1
    return np.column_stack([np.average(means, 0, spreads**-2), spread])


def _masculinity(from_pose: float, probed: float, spread: float) -> float:
    share = _PROBE_SHARE * (spread < 0.99 * UNKNOWN_TRAITS[MASCULINITY, 1])  # older weights have no probe
    return float(smoothstep(*_DECIDED, from_pose + share * (probed - _PROBE_BIAS - from_pose)))


@cache
def _heavier_and_brawnier() -> tuple[Floats, Floats]:
    """The change of shape for a unit of body mass index, and for a unit of brawn at the same mass."""
    body = load_body()
    plain, brawny = body.average_shape, body.average_shape
    brawny[body.modifier("brawn")] = 1
    light, heavy, strong = (
        physique.typical_shape(s, BULK_HEIGHT, b) for s, b in ((plain, 20), (plain, 32), (brawny, 32))
    )
    return (heavy - light) / 12, strong - heavy


def _spread(name: str, keypoints: Keypoints) -> float:
    words = name.split("_")
    spread = _MODIFIER_SPREAD.get(words[0], 0) or _MODIFIER_SPREAD.get(words[-1], 0)
    spread = spread or (_BUILD_SPREAD | {"stature": _FREE_STATURE}).get(name, 0)
    return spread * _measurable(keypoints, *_ENDS[name]) if name in _ENDS else spread


def _measurable(keypoints: Keypoints, upper: str, lower: str) -> float:
    """From 0.2 to 1. What is cut off, hidden or points at the camera keeps about its usual length."""
    ends = np.array(
        [[anatomy.KEYPOINTS.index(f"{side}_{end}") for end in (upper, lower)] for side in ("left", "right")]
    )
    sure = smoothstep(0.4, 0.8, keypoints.confidence * keypoints.in_frame)[ends].min(axis=1)
    flat = smoothstep(0.25, 0.1, abs(np.diff(keypoints.depth[ends])[:, 0]))
    return 0.2 + 0.8 * float(np.mean(sure * flat))
