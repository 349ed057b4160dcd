"""The 3D view: orbit, pan and zoom by mouse or keys, with marks and bones drawn over the canvas."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from manikin.core.render.camera import Camera
from manikin.core.render.orbit import Orbit
from manikin.widgets.dragging import DragHandler
from manikin.widgets.picture_view import ARROWS, CHOOSE_KEYS, ZOOM_KEYS, Mark

from .annotations import Annotations
from .canvases import Scene, SoftwareCanvas, wants_opengl

if TYPE_CHECKING:
    from .opengl_canvas import OpenGLCanvas

_DEGREES_A_PIXEL = 0.45
_CLICK_SLOP = 4  # pixels


def _canvas() -> "OpenGLCanvas | SoftwareCanvas":
    if not wants_opengl():
        return SoftwareCanvas()
    from .opengl_canvas import OpenGLCanvas  # vispy takes a third of a second to import

    return OpenGLCanvas()


class SceneView(QWidget):
    pointed = Signal(object)  # a pixel of `camera`, or None on leaving
    chosen = Signal(object)
    moved = Signal()  # by the user
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setMouseTracking(True)
        self.setAccessibleName("3D avatar")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(260, 200)
        self.canvas = _canvas()
        self.annotations = Annotations()
        self.dragging = DragHandler(lambda event: np.array(event.position().toTuple()))
        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for layer in (self.canvas.widget, self.annotations):
            layer.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
            layout.addWidget(layer, 0, 0)
        self.scene: Scene | None = None
        self.orbit = Orbit()
        self._pressed = self._last = QPointF()

    @property
    def camera(self) -> Camera:
        """In the widget's own pixels, whatever the screen's density."""
        return self.orbit.camera((self.width(), self.height()))

    def show_scene(self, scene: Scene | None, bones: bool = False) -> None:
        self.scene, self.annotations.bones = scene, bones
        self.set_orbit(self.orbit)

    def set_orbit(self, orbit: Orbit) -> None:
        self.orbit = orbit
        self.canvas.present(self.scene, orbit)
        self.annotations.present(self.scene, orbit)

    def show_marks(self, marks: Sequence[Mark]) -> None:
        self.annotations.marks = marks
        self.annotations.update()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = self._last = event.position()
        self.dragging.press(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        step, self._last = event.position() - self._last, event.position()
        if self.dragging.move(event):
            self.annotations.brushing = event.position()
            self.show_marks(())
        elif event.buttons() == Qt.MouseButton.NoButton:
            self.pointed.emit(np.array(event.position().toTuple()))
        else:
            shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            # With a brush on the left button, the right one takes over the orbit.
            right = event.buttons() == Qt.MouseButton.RightButton and not self.annotations.brush
            self._drag(step.x(), step.y(), pan=shifted or right)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.annotations.brushing = None
        self.annotations.update()
        if not self.dragging.release(event) and (
            event.button() == Qt.MouseButton.LeftButton
            and (event.position() - self._pressed).manhattanLength() < _CLICK_SLOP
        ):
            self.chosen.emit(np.array(event.position().toTuple()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        offset = (event.position() - self.rect().toRectF().center()) / self.height()
        self._move(self.orbit.zoomed(1.0015 ** event.angleDelta().y(), offset.x(), offset.y()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key in ARROWS:
            right, down = ARROWS[key]
            self._drag(22 * right, 22 * down, pan=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        elif key in ZOOM_KEYS:
            self._move(self.orbit.zoomed(ZOOM_KEYS[key]))
        elif key in CHOOSE_KEYS:
            self.chosen.emit(self.camera.centre)
        else:
            event.ignore()

    def leaveEvent(self, event: QEvent) -> None:
        self.pointed.emit(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.resized.emit()

    def _drag(self, right: float, down: float, pan: bool) -> None:
        if pan:
            self._move(self.orbit.panned(right / self.height(), down / self.height()))
        else:
            self._move(self.orbit.turned(right * _DEGREES_A_PIXEL, down * _DEGREES_A_PIXEL))

    def _move(self, orbit: Orbit) -> None:
        self.set_orbit(orbit)
        self.moved.emit()
