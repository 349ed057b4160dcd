"""A dressed figure as one photo's camera sees it, which the fit to several photos compares with that photo."""

from dataclasses import dataclass
from functools import cache, cached_property

import cv2
import numpy as np

from ..avatar.figure import Figure
from ..avatar.observation import Observation
from ..avatar.surface import surface_and_patterns
from ..base.arrays import Floats, Ints, smoothstep, unit
from ..body import skeleton
from ..body.model import load_body
from ..outfit.dressing import Draped
from ..outfit.layers import BODY
from ..outfit.patterns import FEATURES
from ..render.crop import GARMENT_CELLS
from ..render.raster import Raster
from ..render.sampling import sample


@dataclass(frozen=True, eq=False)
class Gaps:
    """How far points of the surface should move, each along one direction."""

    vertices: Ints  # (N,) of the surface: the nearest to each point
    points: Floats  # (N, 3)
    directions: Floats  # (N, 3)
    metres: Floats  # (N,)
    weights: Floats  # (N,) from 0 to 1


class Drawn:
    """Pixels are those of the garment maps."""

    def __init__(self, figure: Figure, observation: Observation) -> None:
        self.figure, self.observation = figure, observation
        self.surface, patterns = surface_and_patterns(figure)
        self.camera = observation.dense_pose.crop.camera(observation.camera, GARMENT_CELLS)
        self.seen = self.camera.project(self.surface.vertices)
        self.raster = Raster(self.camera.size).draw(self.seen, self.surface.faces)
        self.pixels_per_metre = self.camera.focal / float(self.camera.project(self.surface.joints[0])[2])
        body = load_body()
        outward = skeleton.skin(body.outward, *skeleton.four_bone_skin(), self.surface.transforms * (1, 1, 1, 0))
        assembly = self.surface.assembly
        self._cut_from = {BODY: np.arange(body.vertex_count)} | {
            n: each.ends[:, 0] for n, each in assembly.cloths.items()
        }
        if assembly.headwear:
            self._cut_from |= {name: piece.nearest for name, piece in assembly.headwear.pieces.items()}
            self._cut_from[FEATURES] = np.arange(len(patterns[FEATURES].vertices))
        patterns[BODY] = Draped(self.surface.vertices[: body.vertex_count], outward)
        self.layers = {name: patterns[name] for name in self._cut_from}

    def rays(self, points: Floats) -> Floats:
        """Unit vectors away from the camera."""
        return unit(points - self.camera.position.astype(np.float32))

    def unhidden(self, seen: Floats) -> Floats:
        """From 0 to 1, for pixels with their depths (..., 3)."""
        return smoothstep(0.03, 0.015, seen[..., 2] - sample(self.raster.depth, seen[..., :2], cv2.INTER_NEAREST))

    @cached_property
    def sources(self) -> tuple[Ints, Ints]:
        """For each vertex of the surface: which of `layers` it was cut from, and the nearest vertex of that."""
        own = list(self._cut_from.values())
        return np.repeat(np.arange(len(own)), list(map(len, own))), np.concatenate(own)

    @cached_property
    def outward(self) -> Floats:
        """For each vertex of the surface, the direction in which its relief moves it."""
        starts = np.cumsum([0, *(len(layer.outward) for layer in self.layers.values())])
        return unit(
            np.vstack([layer.outward for layer in self.layers.values()])[starts[self.sources[0]] + self.sources[1]]
        )

    def shares(self, vertices: Ints) -> Floats:
        """(N, posed bones): how much of each vertex turns with each bone and all that hangs from it."""
        bones, weights = self.surface.skin_bones[vertices], self.surface.skin_weights[vertices]
        return np.einsum("nk,nkb->nb", weights, _carried_by()[bones])

    def slopes(self, points: Floats, shares: Floats, directions: Floats) -> Floats:
        """(N, 3 + 3 * posed bones): the points' steps along `directions`, by the position and by each bone's turn."""
        body = load_body()
        axes = np.vstack([self.surface.transforms[..., :3], np.eye(3)[None]])[body.parents[body.posed_bones]]
        moments = np.cross(points - self.surface.joints[body.posed_bones, None], directions) @ axes
        return np.hstack(
            [directions, (moments.swapaxes(0, 1) * shares[..., None]).reshape(len(points), axes.size // 3)]
        )


@cache
def _carried_by() -> Floats:
    body = load_body()
    carried = (np.arange(len(body.parents))[:, None] == body.posed_bones).astype(np.float32)
    for bone in range(1, len(carried)):
        carried[bone] += carried[body.parents[bone]]
    return carried
