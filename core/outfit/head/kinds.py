"""The parts on the head, and what their parameters mean."""

import numpy as np

from ...base.arrays import Floats, smoothstep
from ..kind import Cut, Kind, Parameter
from ..patterns import Pattern

CROWN, _BROWS = 1.71, 1.625
HEAD_EASES = ("volume", "crown")
HAT_CENTRE, HAT_BAND = np.array([0, 1.632, 0.052]), (0.084, 0.104)  # and its half width and half depth


def _hair_inside(points: Floats, reach: Floats, cut: Cut) -> Floats:
    x, y, z = abs(points[:, 0]), points[:, 1], points[:, 2]
    side, back = (CROWN - cut[name] / 100 for name in ("side", "back"))
    front = CROWN - np.maximum(cut["front"] + np.sign(points[:, 0]) * cut["swept"], 9) / 100
    # Behind the ears it reaches the nape; over the shoulders it stops.
    behind, ahead = smoothstep(0.035, -0.015, z), smoothstep(0.075, 0.105, z)
    over_shoulder = np.maximum(side, 1.45)
    end = over_shoulder + behind * (back - over_shoulder) + ahead * (front - over_shoulder)
    ragged = np.sin(190 * points[:, 0] + 1) * np.sin(70 * points[:, 0]) + 160 * x**2
    end = end + 0.02 * smoothstep(1.52, 1.35, end) * ragged
    slit = np.maximum(y - 1.435, np.where(z > 0.05, z - 0.085, 0.02 - z))
    hairline = y + 3 * x**2 - _BROWS - cut["hairline"] / 100
    face = np.maximum(np.maximum(hairline, x - 0.064 + 0.016 * smoothstep(1.55, 1.45, y)), 0.07 - z)
    return np.min(np.broadcast_arrays(0.8 * (y - end), face, slit), axis=0)


def beyond_hat_band(points: Floats) -> Floats:
    across, ahead = ((points[:, ::2] - HAT_CENTRE[::2]) / HAT_BAND).T
    return (np.hypot(across, ahead) - 1) * np.mean(HAT_BAND)


def _hat_inside(points: Floats, reach: Floats, cut: Cut) -> Floats:
    ahead = np.cos(np.arctan2(points[:, 0], points[:, 2] - HAT_CENTRE[2]))
    return (
        np.maximum(cut["brim"], cut["peak"] * smoothstep(0.35, 0.95, ahead) ** 0.7) / 100
        + 0.003
        - beyond_hat_band(points)
    )


def _hat_ease(pattern: Pattern) -> dict[str, Floats]:
    return {"crown": (beyond_hat_band(pattern.points) < 0.002) * (0.25 + 0.75 * pattern.outward[:, 1].clip(0) ** 2)}


def _hair_ease(pattern: Pattern) -> dict[str, Floats]:
    _, y, z = pattern.points.T
    return {"volume": (1 - 0.6 * smoothstep(0.08, 0.14, z)) * (1 - 0.5 * smoothstep(1.5, 1.4, y))}


HEAD_KINDS = {
    "hair": Kind(
        {
            **{"back": Parameter(17, 13, 58), "side": Parameter(9.5, 8.5, 26), "front": Parameter(11, 9, 52)},
            **{"swept": Parameter(0, -20, 20), "hairline": Parameter(4.5, 0, 7.5), "volume": Parameter(1, 0, 9)},
        },
        *(_hair_inside, _hair_ease, 0.004, 0),
    ),
    "hat": Kind(
        {"brim": Parameter(0, 0, 13), "peak": Parameter(0, 0, 9), "crown": Parameter(0.5, 0, 8)},
        *(_hat_inside, _hat_ease, 0.002, 0),
    ),
}
