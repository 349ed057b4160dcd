"""What is drawn over the 3D canvas: bones, a tape measure, and marks with the brush's reach."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from manikin.core.base.arrays import Floats
from manikin.core.body.model import load_body
from manikin.core.render.orbit import Orbit
from manikin.widgets.picture_view import Mark
from manikin.widgets.theme import ACCENT

from .canvases import Scene

_YELLOW, _INK, _CHOSEN = "#ffd23c", "#101216", "#ff5050"


class Annotations(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._scene: Scene | None = None
        self._orbit = Orbit()
        self.marks: Sequence[Mark] = ()  # at points in the scene; the last white one is the cursor's
        self.bones = False
        self.joint: int | None = None  # the chosen one, which shows the bones too
        self.tape: Floats | None = None
        self.brush = 0.0  # its radius in metres
        self.brushing: QPointF | None = None  # where the cursor is, while a tool is dragged

    def present(self, scene: Scene | None, orbit: Orbit) -> None:
        self._scene, self._orbit = scene, orbit
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (scene := self._scene):
            return
        camera = self._orbit.camera((self.width(), self.height()))
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if self.bones or self.joint is not None:
                self._paint_bones(painter, camera.project(scene.surface.joints))
            if self.tape is not None:
                self._paint_tape(painter, camera.project(self.tape))
            if self.brush and self.brushing is not None:
                reach = self.brush * camera.focal / self._orbit.distance
                painter.setPen(QPen(QColor("white"), 1))
                painter.drawEllipse(self.brushing, reach, reach)
            for mark in self.marks:
                x, y, depth = camera.project(mark.place).tolist()
                hollow, radius = scene.surface.depth_at(camera, np.array([x, y])) < depth - 0.02, 5.5
                if self.brush and mark.colour == (255, 255, 255):
                    hollow, radius = True, self.brush * camera.focal / depth
                painter.setPen(QPen(QColor(*mark.colour), 2) if hollow else QPen(QColor(_INK), 1.5))
                painter.setBrush(Qt.BrushStyle.NoBrush if hollow else QColor(*mark.colour))
                painter.drawEllipse(QPointF(x, y), radius, radius)

    def _paint_bones(self, painter: QPainter, joints: Floats) -> None:
        points = [QPointF(x, y) for x, y, _ in joints.tolist()]
        painter.setPen(QPen(QColor(ACCENT), 2))
        for point, parent in zip(points[1:], load_body().parents[1:], strict=True):
            painter.drawLine(points[parent], point)
        painter.setPen(QPen(QColor(_YELLOW), 5, c=Qt.PenCapStyle.RoundCap))
        painter.drawPoints(points)
        if self.joint is not None:
            painter.setPen(QPen(QColor(_CHOSEN), 2.5))
            painter.drawEllipse(points[self.joint], 9, 9)

    @staticmethod
    def _paint_tape(painter: QPainter, tape: Floats) -> None:
        """The half of a loop that goes round the far side is thin."""
        points = [QPointF(x, y) for x, y, _ in tape.tolist()]
        near = tape[:, 2] + np.roll(tape[:, 2], 1) <= tape[:, 2].min() + tape[:, 2].max() + 1e-4
        pairs = [
            [point for n in np.flatnonzero(side) for point in (points[n - 1], points[n])] for side in (~near, near)
        ]
        for colour, width, lines in ((_YELLOW, 1, pairs[0]), (_INK, 5, pairs[1]), (_YELLOW, 3, pairs[1])):
            painter.setPen(QPen(QColor(colour), width))
            painter.drawLines(lines)
