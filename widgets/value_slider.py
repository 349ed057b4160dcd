"""A named slider with a field to type in. Dragging previews many times and commits once."""

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtGui import QEnterEvent, QFocusEvent, QKeyEvent
from PySide6.QtWidgets import QLineEdit, QSlider, QWidget

from manikin.core.base.errors import ManikinError
from manikin.core.editing.quantities import CENTIMETRES_IN, check_range, parse_quantity, unit_suffix

from .controls import plain_label, row, with_tooltip

_STEPS = 1000


class _Field(QLineEdit):
    left = Signal()  # by Enter or Escape

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Typing replaces the value, also after a click, which would otherwise place the cursor inside it."""
        super().focusInEvent(event)
        if event.reason() == Qt.FocusReason.MouseFocusReason:
            QTimer.singleShot(0, self, self.selectAll)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.setModified(False)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            self.editingFinished.emit()
            self.left.emit()
        else:
            super().keyPressEvent(event)


class ValueSlider(QWidget):
    """Lengths are in centimetres, whichever unit the field shows."""

    previewed = Signal(float)
    committed = Signal(float)
    refused = Signal(str)  # why a typed value was not taken
    hovered = Signal(bool)

    def __init__(self, title: str, least: float = 0, most: float = 1, value: float = 0, unit: str = "") -> None:
        super().__init__()
        self.label = plain_label(title)
        self.label.setFixedWidth(self.fontMetrics().horizontalAdvance("Upper arm length") + 4)
        self.slider, self.box = with_tooltip(QSlider(Qt.Orientation.Horizontal), title), with_tooltip(_Field(), title)
        self.slider.setRange(0, _STEPS)
        self.slider.setSingleStep(_STEPS // 100)
        self.slider.setPageStep(_STEPS // 10)
        self.box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.box.setFixedWidth(self.fontMetrics().horizontalAdvance("188.8 cm") + 14)
        layout = row(self.label, self.slider, self.box)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self._unit = unit
        self.show_value(value, least, most)
        for control in (self.slider, self.box):
            control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            control.installEventFilter(self)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderPressed.connect(self._begin_drag)
        self.slider.sliderReleased.connect(self._end_drag)
        self.box.editingFinished.connect(self._typed)
        self.box.left.connect(self.slider.setFocus)  # or the window's one-key shortcuts would go into the field
        self._dragged: float | None = None

    def set_unit(self, unit: str) -> None:
        self._unit = unit
        self._show_text()

    def show_value(self, value: float, least: float, most: float) -> None:
        self.value = value
        self._show_text()
        if not self.slider.isSliderDown():
            self._limits = least, most
            with QSignalBlocker(self.slider):
                self.slider.setValue(round(_STEPS * (value - least) / (most - least)))

    def enterEvent(self, event: QEnterEvent) -> None:
        self.hovered.emit(True)

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(False)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Wheel:  # scrolling the panel must not change what passes under the cursor
            event.ignore()
            return True
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.hovered.emit(event.type() == QEvent.Type.FocusIn)
        return False

    def _show_text(self) -> None:
        shown = self.value / CENTIMETRES_IN.get(self._unit, 1)
        text = f"{shown:z.{1 if self._unit else 2}f}{unit_suffix(self._unit)}"
        if not self.box.isModified() and text != self.box.text():  # what is being typed stays
            self.box.setText(text)

    def _slid(self, step: int) -> None:
        least, most = self._limits
        value = least + (most - least) * step / _STEPS
        self.show_value(value, least, most)
        if self.slider.isSliderDown():
            self._dragged = value
            self.previewed.emit(value)
        else:
            self.committed.emit(value)

    def _begin_drag(self) -> None:
        self._dragged = None

    def _end_drag(self) -> None:
        if self._dragged is not None:
            self.committed.emit(self._dragged)

    def _typed(self) -> None:
        text, typed, (least, most) = self.box.text(), self.box.isModified(), self._limits
        self.box.setModified(False)
        self._show_text()
        if not (typed and text.strip()):
            return
        try:
            value = parse_quantity(self.label.text(), text, self._unit)
            check_range(self.label.text(), value, least, most, self._unit)
        except ManikinError as error:
            self.refused.emit(f"{error} It stays at {self.box.text()}.")
        else:
            self.show_value(min(max(value, least), most), least, most)
            self.committed.emit(self.value)
