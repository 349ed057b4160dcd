"""How far from the axis of the trunk or a limb its cloth lies: taut round each section, and hanging from above."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.special import softmax

from ..base.arrays import Floats
from .patterns import TUBE_ANGLES, TUBES, Tubes

RING_SPACING = 0.02  # metres, on the mean body
_HIP_RING, _TO_THE_HIPS = 24, 0.17  # of the trunk; the most that loose cloth widens above it, in metres a metre
_DIRECTIONS = np.column_stack([np.cos(TUBE_ANGLES), np.sin(TUBE_ANGLES)]).astype(np.float32)
_SECANTS = 1 / np.maximum(_DIRECTIONS @ _DIRECTIONS.T, 1e-3)
_ROUNDING = softmax(9 * _DIRECTIONS @ _DIRECTIONS.T, axis=0)


@dataclass(frozen=True, eq=False)
class Sections:
    """The convex outline of each ring of `Tubes` on one body."""

    tubes: Tubes
    centres: Floats  # (R, 3)
    support: Floats  # (R, angles) how far the body reaches in each direction

    @classmethod
    def of(cls, tubes: Tubes, vertices: Floats, joints: Floats) -> "Sections":
        start, end = vertices[tubes.edges[..., 0]], vertices[tubes.edges[..., 1]]
        centres = tubes.joint_weights @ joints
        local = (start + tubes.shares[..., None] * (end - start) - centres[:, None]) @ tubes.axes.mT
        centres = centres + local[..., 2].mean(axis=1, keepdims=True) * tubes.axes[:, 2]
        return cls(tubes, centres, (local[..., :2] @ _DIRECTIONS.T).max(axis=1))

    def radii(self, ring: Floats, angle: Floats, taper: float, rounded: bool = False) -> Floats:
        """At places (N,) on the tubes, of cloth that narrows by at most `taper` metres a metre on its way down."""
        support = self.support.copy()
        for number in range(len(TUBES)):
            own = self.tubes.tube == number
            slack = taper * RING_SPACING * np.arange(own.sum(), dtype=np.float32)[:, None]
            hung = np.maximum.accumulate(support[own] + slack) - slack
            if rounded and not number:  # it runs straight from the chest to the hips, and is not drawn in at the waist
                rise, hips = (
                    _TO_THE_HIPS * RING_SPACING * np.arange(_HIP_RING, dtype=np.float32)[:, None],
                    slice(_HIP_RING),
                )
                hung[hips] = np.maximum.accumulate((hung[hips] - rise)[::-1])[::-1] + rise
            support[own] = cv2.GaussianBlur(hung, (1, 5 + 4 * rounded), 0)
        if rounded:  # loose cloth bellies out between the points that hold it
            support = np.maximum(support, support @ _ROUNDING)
        table = (support.T[..., None] * _SECANTS[:, None]).min(axis=0)
        column = (angle * len(TUBE_ANGLES) / (2 * np.pi)).astype(np.float32)
        places = column[None], ring.astype(np.float32)[None]
        return cv2.remap(table, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)[0]

    def rays(self, ring: Floats, angle: Floats) -> tuple[Floats, Floats]:
        """The point on the axis (N, 3) at each place, and the direction from there to the cloth."""
        above = np.minimum(ring.astype(np.intp), len(self.centres) - 2)
        frames = np.concatenate([self.centres[:, None], self.tubes.axes[:, :2]], axis=1)
        frames = frames[above] + (ring - above).astype(np.float32)[:, None, None] * np.diff(frames, axis=0)[above]
        return frames[:, 0], frames[:, 1] * np.cos(angle)[:, None] + frames[:, 2] * np.sin(angle)[:, None]
