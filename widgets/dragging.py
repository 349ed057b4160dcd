"""Letting a tool take a drag that would otherwise move the view."""

from collections.abc import Callable
from typing import Protocol

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent

from manikin.core.base.arrays import Floats


class Drag(Protocol):
    def move(self, place: Floats) -> None: ...

    def end(self) -> None: ...


class DragHandler:
    """Each of the three handlers returns whether a tool took the event."""

    def __init__(self, place_of: Callable[[QMouseEvent], Floats]) -> None:
        self.start: Callable[[Floats, bool], Drag | None] = lambda place, control: None
        self._place_of = place_of
        self._drag: Drag | None = None

    def press(self, event: QMouseEvent) -> bool:
        held = event.modifiers()
        if (
            not self._drag
            and event.button() == Qt.MouseButton.LeftButton
            and not held & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.AltModifier)
        ):
            self._drag = self.start(self._place_of(event), bool(held & Qt.KeyboardModifier.ControlModifier))
        return self._drag is not None

    def move(self, event: QMouseEvent) -> bool:
        if self._drag:
            self._drag.move(self._place_of(event))
        return self._drag is not None

    def release(self, event: QMouseEvent) -> bool:
        drag = self._drag
        if drag and event.button() == Qt.MouseButton.LeftButton:
            self._drag = None
            drag.end()
        return drag is not None
