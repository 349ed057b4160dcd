"""The avatar: a frozen value that holds the networks' estimate, and the user's edits over it."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any

import cv2

from ..base.arrays import Bytes, Floats
from ..outfit.head.fabrics import head_normals
from ..outfit.head.hair import combing_of
from ..outfit.panels import panels_of
from ..outfit.parts import ON_HEAD, Part
from ..outfit.wrinkles import fold_normals, wrinkles
from .edits import Edits, Paint, SurfaceEdits
from .figure import Figure
from .known import NOTHING, Known
from .observation import Observation
from .relighting import evenly_lit, find_shade, stored_shade
from .restyling import Fabrics
from .surface import Surface, lowest_point, surface_of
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
    normal_map: Bytes | None = None  # over the atlas: +X along u and +Y up the picture
    light: Bytes | None = None  # the photo's, which was taken out of `texture`; with none, the texture still has it
    known: Known = NOTHING  # what the fit was told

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
        return _figure(self.estimate, SurfaceEdits(self.edits)) if self.edits.moves_surface else self.estimate.figure

    @property
    def texture(self) -> Bytes:
        return _texture(self.estimate, self.even_light, self.edits.fabrics, self.edits.paint)

    @property
    def even_light(self) -> float:
        """From 0, for a texture with the photo's light in it, to 1."""
        return float(self.estimate.light is not None) if self.edits.even_light is None else self.edits.even_light

    @property
    def normal_map(self) -> Bytes | None:
        if not self.edits.borrowed:
            return self.estimate.normal_map
        combing = combing_of(Part.usual("hair", **self.edits.cuts.get("hair") or {}).cut)
        return _normal_map(self.estimate, self.edits.borrowed, combing)

    @property
    def observed(self) -> Bytes:
        return _observed(self.estimate, self.edits.borrowed) if self.edits.borrowed else self.estimate.observed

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

    def seen_in(self, photo: int) -> "Avatar":
        """To look at only: the estimate posed as in another of its photos, which it then has alone."""
        if not photo:
            return self
        observation, figure = self.observations[photo], self.estimate.figure
        pose, position = observation.stance or (figure.pose, figure.position)
        figure = replace(figure, pose=pose, position=position)
        return Avatar(replace(self.estimate, figure=figure, observations=(observation,)), self.edits)

    @property
    def known(self) -> Known:
        return self.estimate.known

    def edited(self, **layers: Any) -> "Avatar":
        return Avatar(self.estimate, replace(self.edits, **layers))


# These are kept here and not in each avatar, or a long history of edits would hold a texture for every step.
@lru_cache(maxsize=2)
def _figure(estimate: Estimate, moved: SurfaceEdits) -> Figure:
    return replace(
        moved.edits.on(estimate.figure), lowest=lowest_point(estimate.surface.vertices, estimate.surface.assembly)
    )


def _texture(estimate: Estimate, even_light: float, fabrics: Fabrics | None, paint: Paint | None) -> Bytes:
    if paint:
        return _painted(estimate, even_light, fabrics, paint)
    return _restyled(estimate, even_light, fabrics) if fabrics else _lit(estimate, even_light)


@lru_cache(maxsize=2)
def _painted(estimate: Estimate, even_light: float, fabrics: Fabrics | None, paint: Paint) -> Bytes:
    return paint.over(_texture(estimate, even_light, fabrics, None))


@lru_cache(maxsize=1)
def _restyled(estimate: Estimate, even_light: float, fabrics: Fabrics) -> Bytes:
    return fabrics.over(_lit(estimate, even_light))


def _lit(estimate: Estimate, even_light: float) -> Bytes:
    """An avatar with no edits enters no cache, which would keep its photos in memory."""
    strength = even_light - (estimate.light is not None)
    return _relit(estimate, strength) if strength else estimate.texture


@lru_cache(maxsize=1)
def _relit(estimate: Estimate, strength: float) -> Bytes:
    return evenly_lit(estimate.texture, _shade(estimate), strength)


@lru_cache(maxsize=1)
def _normal_map(estimate: Estimate, borrowed: tuple[str, ...], combing: str) -> Bytes | None:
    """A part that was put on has none of the folds that the photo shows in its place."""
    if estimate.normal_map is None:
        return None
    normals = estimate.normal_map.copy()
    for name in borrowed:
        for number, panel in enumerate(panels_of(name)):
            under = normals[panel.window(len(normals))]
            if name in ON_HEAD:
                under[:] = head_normals(name, combing, number, len(normals))
                continue
            under[:] = cv2.resize(fold_normals(wrinkles(Part.usual(name), number)), under.shape[1::-1])
    return normals


@lru_cache(maxsize=1)
def _observed(estimate: Estimate, borrowed: tuple[str, ...]) -> Bytes:
    observed = estimate.observed.copy()
    for name in borrowed:
        for panel in panels_of(name):
            observed[panel.window(len(observed))] = 0
    return observed


@lru_cache(maxsize=1)
def _shade(estimate: Estimate) -> Floats:
    if estimate.light is not None:
        return stored_shade(estimate.light)
    return find_shade(estimate.texture, estimate.figure, estimate.observed, estimate.observations[0].camera)
