"""The avatar's geometry: a shaped body, the clothes over it, and a pose."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from ..base.arrays import Floats
from ..body import deepdaz
from ..body.head import ARKIT_EXPRESSIONS, FACE_SLIDERS, IDENTITY_COMPONENTS, PLACING, load_head, placing_steps
from ..body.measurements import SLIDERS
from ..body.model import load_body
from ..outfit.heels import heel_of, tipped
from ..outfit.parts import Part
from ..outfit.skirt import Skirt
from ..outfit.texels import Atlas


@dataclass(frozen=True, eq=False)
class Sculpt:
    """A shape component that the user made elsewhere."""

    name: str
    steps: Floats  # (V + B, 3) at an amount of 1
    amount: float


@dataclass(frozen=True, eq=False)
class Figure:
    shape: Floats  # see `Body`
    pose: Floats  # (B, 3)
    position: Floats  # (3,) added to the posed body, to stand it on the floor
    offsets: Floats  # (V, 3) from the body to its own surface, at rest; with no parts, that is the clothes and hair
    skirt: Skirt | None  # only with no parts
    amounts: Floats = field(default_factory=lambda: np.zeros(len(SLIDERS)))  # of DeepDaz's components
    scale: float = 1.0  # of all the above but the position
    sculpts: tuple[Sculpt, ...] = ()
    parts: tuple[Part, ...] = ()  # from the innermost outwards
    swung_in: Floats | None = None  # the pose in which the parts have their swing
    lowest: float | None = None  # if given, the posed surface is raised or lowered until it reaches down to here
    head: Floats = field(default_factory=lambda: np.zeros(IDENTITY_COMPONENTS))  # see `HeadSpace`
    placing: Floats = field(default_factory=lambda: np.zeros(len(PLACING)))  # apart from `shape`, which views share
    face: Floats = field(default_factory=lambda: np.zeros(len(FACE_SLIDERS)))
    expression: Floats = field(default_factory=lambda: np.zeros(ARKIT_EXPRESSIONS))  # only in its own pose

    @cached_property
    def rest(self) -> tuple[Floats, Floats]:
        """The bare body's vertices (V, 3) and joints (B, 3) in the rest pose, with no expression."""
        plain = _plain(self.shape.astype(float).tobytes(), tuple(sculpt for sculpt in self.sculpts if sculpt.amount))
        points = plain.points
        if self.amounts.any():
            points = points + np.tensordot(self.amounts.astype(np.float32), plain.components, 1)
        if self.head.any() or self.face.any():
            points = points + load_head().steps(self.head, self.face)
        if self.placing.any():
            points = points + np.tensordot(self.placing.astype(np.float32), placing_steps(), 1)
        points = points * np.float32(self.scale)
        return points[: load_body().vertex_count], points[load_body().vertex_count :]

    @cached_property
    def shod(self) -> tuple[Floats, Floats]:
        """As `rest`, with the feet as its shoes hold them."""
        return tipped(*self.rest, heel_of(self.parts))

    @property
    def atlas(self) -> Atlas:
        return Atlas.DRESSED if self.parts else Atlas.BODY

    @property
    def height(self) -> float:
        return float(np.ptp(self.rest[0][:, 1]))


@dataclass(frozen=True, eq=False)
class _Plain:
    points: Floats

    @cached_property
    def components(self) -> Floats:
        return deepdaz.components(self.points)


@lru_cache(maxsize=4)
def _plain(shape: bytes, sculpts: tuple[Sculpt, ...]) -> _Plain:
    """Kept, because dragging a slider changes only the amounts."""
    points = np.concatenate(load_body().rest(np.frombuffer(shape)))
    return _Plain(sum((np.float32(sculpt.amount) * sculpt.steps for sculpt in sculpts), points))
