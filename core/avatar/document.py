"""The avatar: a frozen value that holds the networks' estimate, and the user's edits over it."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

from ..base.arrays import Bytes, Floats
from .edits import Edits, Paint
from .figure import Figure
from .observation import Observation
from .relighting import evenly_lit, find_shade
from .surface import Surface, surface_of
from .trace import TextureTrace


@dataclass(frozen=True, eq=False)
class Estimate:
    """What was made from the photos. The figure stands in the first one's pose, before its camera."""

    figure: Figure
    texture: Bytes  # (S, S, 3)
    observed: Bytes  # (S, S) 255 where a photo gave the colour, 0 where it was inferred
    trace: TextureTrace
    observations: tuple[Observation, ...]
    seconds: dict[str, float]  # how long each stage took
    doubts: tuple[str, ...] = ()  # sentences for the user, if the result is unsure

    @cached_property
    def surface(self) -> Surface:
        return surface_of(self.figure)


@dataclass(frozen=True, eq=False)
class Avatar:
    """An edit is a function from one avatar to the next, which shares with it all that did not change."""

    estimate: Estimate
    edits: Edits = field(default_factory=Edits)

    @property
    def figure(self) -> Figure:
        return _figure(self.estimate, self.edits) if self.edits.moves_surface else self.estimate.figure

    @property
    def texture(self) -> Bytes:
        return _texture(self.estimate, self.edits.even_light, self.edits.paint)

    @property
    def observed(self) -> Bytes:
        return self.estimate.observed

    @property
    def trace(self) -> TextureTrace:
        return self.estimate.trace

    @property
    def observations(self) -> tuple[Observation, ...]:
        return self.estimate.observations

    @property
    def seconds(self) -> dict[str, float]:
        return self.estimate.seconds

    @property
    def doubts(self) -> tuple[str, ...]:
        return self.estimate.doubts

    def edited(self, **layers: Any) -> "Avatar":
        return Avatar(self.estimate, replace(self.edits, **layers))


# These are kept here and not in each avatar, or a long history of edits would hold a texture for every step.
@lru_cache(maxsize=2)
def _figure(estimate: Estimate, edits: Edits) -> Figure:
    return replace(edits.on(estimate.figure), lowest=float(estimate.surface.vertices[:, 1].min()))


def _texture(estimate: Estimate, even_light: float, paint: Paint | None) -> Bytes:
    if paint:
        return _painted(estimate, even_light, paint)
    return _lit(estimate, even_light) if even_light else estimate.texture


@lru_cache(maxsize=2)
def _painted(estimate: Estimate, even_light: float, paint: Paint) -> Bytes:
    return paint.over(_texture(estimate, even_light, None))


@lru_cache(maxsize=1)
def _lit(estimate: Estimate, even_light: float) -> Bytes:
    return evenly_lit(estimate.texture, _shade(estimate), even_light)


@lru_cache(maxsize=1)
def _shade(estimate: Estimate) -> Floats:
    return find_shade(estimate.texture, estimate.figure, estimate.observed, estimate.observations[0].camera)
