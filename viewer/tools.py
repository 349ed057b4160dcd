"""What a drag does while the editor has a tool in hand."""

from collections.abc import Callable

import numpy as np

from manikin.core.avatar.document import Avatar
from manikin.core.avatar.locator import SurfacePoint
from manikin.core.base.arrays import Floats
from manikin.core.body.skeleton import matrices
from manikin.core.editing.posing import turn_in_world
from manikin.core.render.camera import Camera

from .session import Session

Texels = list[tuple[float, float]]
_REDONE = 10  # of a stroke's latest points are applied afresh together, so that its strength is even
_DEAD_ZONE = 14  # pixels round a joint in which the cursor's direction means nothing


class Stroke:
    def __init__(
        self, session: Session, find: Callable[[Floats], SurfacePoint | None], apply: Callable[[Avatar, Texels], Avatar]
    ) -> None:
        self._session, self._find, self._apply = session, find, apply
        self._start = self._before = self._after = session.avatar
        self._texels: Texels = []

    def move(self, place: Floats) -> None:
        point = self._find(place)
        if point is None or len(self._texels) >= _REDONE:
            self._before, self._texels = self._after, self._texels[-1:] if point else []
        if point and self._before and self._session.avatar is self._start:
            self._texels.append(point.texel)
            self._after = self._apply(self._before, self._texels)
            self._session.preview(self._after)

    def end(self) -> None:
        if self._after and self._session.avatar is self._start:  # or an undo or a new estimate came in between
            self._session.commit(self._after)


class JointDrag:
    """The bone turns about the line of sight, as the cursor goes round its joint."""

    def __init__(self, session: Session, bone: str, camera: Camera, joint: Floats) -> None:
        self._session, self._bone, self._axis, self._centre = (
            session,
            bone,
            camera.rotation[2],
            camera.project(joint)[:2],
        )
        self._start = self._after = session.avatar
        self._first: complex | None = None

    def move(self, place: Floats) -> None:
        arm = complex(*(place - self._centre))
        if abs(arm) > _DEAD_ZONE and self._start and self._session.avatar is self._start:
            self._first = self._first or arm
            self._after = turn_in_world(self._start, self._bone, matrices(-self._axis * np.angle(arm / self._first)))
            self._session.preview(self._after)

    def end(self) -> None:
        if self._after and self._session.avatar is self._start:
            self._session.commit(self._after)


class Click:
    """A press that has already done its work."""

    def move(self, place: Floats) -> None:
        """Nothing follows the cursor."""

    def end(self) -> None:
        """There is nothing to commit."""
