"""What a drag does while the editor has a tool in hand."""

from collections.abc import Callable

import numpy as np

from manikin.core.avatar.document import Avatar
from manikin.core.avatar.locator import SurfacePoint
from manikin.core.avatar.surface import Surface
from manikin.core.base.arrays import Floats
from manikin.core.body.skeleton import matrices
from manikin.core.editing.brushing import MOST_STEP
from manikin.core.editing.posing import turn_in_world
from manikin.core.render.camera import Camera

from .session import Session

Texels = list[tuple[float, float]]
Find = Callable[[Floats], SurfacePoint | None]
Apply = Callable[..., Avatar]  # of an avatar, and by keyword the `stroke` or the `step`
_REDONE = 10  # of a stroke's latest points are applied afresh together, so that its strength is even
_DEAD_ZONE = 14  # pixels round a joint in which the cursor's direction means nothing


class _Edit:
    """A drag previews many times and commits once, unless an undo or a new estimate has come in between."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._start = self._after = session.avatar

    @property
    def _current(self) -> bool:
        return self._session.avatar is self._start

    def end(self) -> None:
        if self._after and self._current:
            self._session.commit(self._after)

    def _preview(self, avatar: Avatar) -> None:
        self._after = avatar
        self._session.preview(avatar)


class Stroke(_Edit):
    def __init__(self, session: Session, find: Find, apply: Apply, finish: Apply | None = None) -> None:
        """With `finish`, `apply` only previews, and `finish` gets each unbroken line of the stroke at its end."""
        super().__init__(session)
        self._find, self._apply, self._finish, self._before = find, apply, finish, self._start
        self._texels: Texels = []
        self._lines: list[Texels] = [[]]

    def move(self, place: Floats) -> None:
        point = self._find(place)
        if point is None or len(self._texels) >= _REDONE:
            self._before, self._texels = self._after, self._texels[-1:] if point else []
        if point is None:
            self._lines.append([])
        elif self._before and self._current:
            self._texels.append(point.texel)
            self._lines[-1].append(point.texel)
            self._preview(self._apply(self._before, stroke=self._texels))

    def end(self) -> None:
        if self._finish and (avatar := self._start):
            for line in self._lines:
                avatar = self._finish(avatar, stroke=line)
            self._after = avatar
        super().end()


class SurfaceDrag(_Edit):
    """A point of the surface follows the cursor, square to the line of sight."""

    def __init__(
        self, session: Session, surface: Surface, camera: Camera, point: SurfacePoint, place: Floats, apply: Apply
    ) -> None:
        super().__init__(session)
        vertex = surface.faces[point.face, point.shares.argmax()]
        posed = np.tensordot(surface.skin_weights[vertex], surface.transforms[surface.skin_bones[vertex], :, :3], 1)
        centimetres = 100 * camera.project(surface.vertices[vertex])[2] / camera.focal  # a pixel
        self._to_rest = centimetres * camera.rotation[:2] * [[1], [-1]] @ posed
        self._pressed, self._apply = place, apply

    def move(self, place: Floats) -> None:
        step = (place - self._pressed) @ self._to_rest
        if self._start and self._current and np.linalg.norm(step) <= MOST_STEP:
            self._preview(self._apply(self._start, step=step))


class JointDrag(_Edit):
    """The bone turns about the line of sight, as the cursor goes round its joint."""

    def __init__(self, session: Session, bone: str, camera: Camera, joint: Floats) -> None:
        super().__init__(session)
        self._bone, self._axis, self._centre = bone, camera.rotation[2], camera.project(joint)[:2]
        self._first: complex | None = None

    def move(self, place: Floats) -> None:
        arm = complex(*(place - self._centre))
        if abs(arm) > _DEAD_ZONE and self._start and self._current:
            self._first = self._first or arm
            self._preview(turn_in_world(self._start, self._bone, matrices(-self._axis * np.angle(arm / self._first))))


class Click:
    """A press that has already done its work."""

    def move(self, place: Floats) -> None:
        """Nothing follows the cursor."""

    def end(self) -> None:
        """There is nothing to commit."""
