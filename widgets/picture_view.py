"""A picture to zoom and pan, with layers and marks over it, that says where the user points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyqtgraph as pg
from pyqtgraph.GraphicsScene.mouseEvents import MouseClickEvent
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPalette
from PySide6.QtWidgets import QGraphicsRectItem

from manikin.core.base.arrays import Bytes, Floats

from .dragging import DragHandler

ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, -1), Qt.Key.Key_Down: (0, 1)}
ZOOM_KEYS = {Qt.Key.Key_Plus: 1.25, Qt.Key.Key_Equal: 1.25, Qt.Key.Key_Minus: 0.8}
CHOOSE_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


@dataclass(frozen=True, eq=False)
class Mark:
    place: Floats
    colour: tuple[int, ...] = (255, 255, 255)
    symbol: str = "o"
    size: int = 12


class Layer(pg.ImageItem):  # type: ignore[misc]
    """A picture stretched over a rectangle."""

    def __init__(self) -> None:
        super().__init__(axisOrder="row-major")
        self.smooth = True

    def show_image(self, picture: Bytes | None, rectangle: Sequence[float] | Floats = (0, 0, 1, 1)) -> None:
        self.setVisible(picture is not None)
        if picture is not None:
            self.setImage(picture, autoLevels=False, levels=None)
            self.setRect(QRectF(*map(float, rectangle)))

    def paint(self, painter: QPainter, *others: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, self.smooth)
        super().paint(painter, *others)


class PictureView(pg.GraphicsView):  # type: ignore[misc]
    pointed = Signal(object)  # a place in the picture, or None on leaving it
    chosen = Signal(object)  # a click or Enter

    def __init__(self, name: str, box: pg.ViewBox | None = None) -> None:
        super().__init__()
        self.box = box or pg.ViewBox(enableMenu=False)
        self.box.setAspectLocked()
        self.box.invertY()
        self.box.disableAutoRange()
        self.setCentralItem(self.box)
        self.setAccessibleName(name)
        self.setMinimumSize(200, 90)
        self.picture = self.add_layer()
        self.marks = pg.ScatterPlotItem(pen=pg.mkPen("#101216", width=1.5))
        self.marks.setZValue(50)
        self.marks.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.box.addItem(self.marks)
        self._home, self._at_home = QRectF(0, 0, 1, 1), True
        self._pointer: Floats | None = None
        self.box.sigRangeChangedManually.connect(self._leave_home)
        self.box.sigResized.connect(self._keep_home)
        self.scene().sigMouseClicked.connect(self._clicked)
        self.dragging = DragHandler(self._place_of)
        self._follow_palette()

    def add_layer(self) -> Layer:
        layer = Layer()
        self.box.addItem(layer)
        return layer

    def add_outline(self, colour: str, width: float, style: Qt.PenStyle = Qt.PenStyle.SolidLine) -> QGraphicsRectItem:
        outline = QGraphicsRectItem()
        outline.setPen(pg.mkPen(colour, width=width, style=style))
        self.box.addItem(outline)
        outline.setZValue(40)
        return outline

    def show_marks(self, marks: Sequence[Mark]) -> None:
        self.marks.setData([{"pos": m.place, "brush": m.colour, "symbol": m.symbol, "size": m.size} for m in marks])

    def set_home(self, width: float, height: float) -> None:
        self._home, self._pointer = QRectF(0, 0, width, height), None
        self.go_home()

    def go_home(self) -> None:
        self._at_home = True
        self._keep_home()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self.dragging.move(event):
            super().mouseMoveEvent(event)
        if event.buttons() == Qt.MouseButton.NoButton:
            self._point_at(self._place_of(event))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.dragging.press(event):
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if not self.dragging.press(event):
            super().mouseDoubleClickEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self.dragging.release(event):
            super().mouseReleaseEvent(event)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointed.emit(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, shown = Qt.Key(event.key()), self.box.viewRect()
        pointer = np.array(shown.center().toTuple()) if self._pointer is None else self._pointer
        if key in ARROWS:
            step = np.multiply(ARROWS[key], shown.height() / 60)
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._leave_home()
                self.box.translateBy(4 * step)
            else:
                self._point_at(pointer + step)
        elif key in ZOOM_KEYS:
            self._leave_home()
            self.box.scaleBy((1 / ZOOM_KEYS[key],) * 2, QPointF(*pointer))
        elif key in CHOOSE_KEYS:
            self.chosen.emit(pointer)
        else:
            event.ignore()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._follow_palette()

    def _follow_palette(self) -> None:
        self.setBackground(self.palette().color(QPalette.ColorRole.AlternateBase))

    def _place_of(self, event: QMouseEvent) -> Floats:
        return np.array(self.box.mapSceneToView(self.viewportTransform().inverted()[0].map(event.position())).toTuple())

    def _point_at(self, place: Floats) -> None:
        self._pointer = place
        self.pointed.emit(place)

    def _clicked(self, event: MouseClickEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.chosen.emit(np.array(self.box.mapSceneToView(event.scenePos()).toTuple()))

    def _leave_home(self) -> None:
        self._at_home = False

    def _keep_home(self) -> None:
        if self._at_home:
            self.box.setRange(self._home, padding=0.01)
