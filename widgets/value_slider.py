"""A named slider with a box to type in. Dragging previews many times and commits once."""

from PySide6.QtCore import QEvent, QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QDoubleSpinBox, QSlider, QWidget

from .controls import plain_label, row, with_tooltip

_STEPS = 1000


class ValueSlider(QWidget):
    previewed = Signal(float)
    committed = Signal(float)
    hovered = Signal(bool)

    def __init__(self, title: str, least: float = 0, most: float = 1, value: float = 0, suffix: str = "") -> None:
        super().__init__()
        self.label = plain_label(title)
        self.label.setFixedWidth(self.fontMetrics().horizontalAdvance("Upper arm length") + 4)
        self.slider, self.box = (
            with_tooltip(QSlider(Qt.Orientation.Horizontal), title),
            with_tooltip(QDoubleSpinBox(), title),
        )
        self.slider.setRange(0, _STEPS)
        self.slider.setSingleStep(_STEPS // 100)
        self.slider.setPageStep(_STEPS // 10)
        self.box.setKeyboardTracking(False)
        self.box.setCorrectionMode(QDoubleSpinBox.CorrectionMode.CorrectToNearestValue)
        self.box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.box.setFixedWidth(self.fontMetrics().horizontalAdvance("188.8 cm") + 14)
        layout = row(self.label, self.slider, self.box)
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self._limits, self._per_shown = (least, most), 1.0
        self.set_unit(suffix)
        self.show_value(value, least, most)
        for control in (self.slider, self.box):
            control.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            control.installEventFilter(self)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderPressed.connect(self._begin_drag)
        self.slider.sliderReleased.connect(self._end_drag)
        self.box.valueChanged.connect(self._typed)
        self._dragged: float | None = None

    @property
    def value(self) -> float:
        return self.box.value() * self._per_shown

    def set_unit(self, suffix: str, per_shown: float = 1) -> None:
        """One unit in the box is `per_shown` of the value."""
        self._per_shown = per_shown
        with QSignalBlocker(self.box):
            self.box.setSuffix(suffix)
            self.box.setDecimals(1 if suffix else 2)
            self.box.setSingleStep(0.5 if suffix else 0.05)

    def show_value(self, value: float, least: float, most: float) -> None:
        with QSignalBlocker(self.slider), QSignalBlocker(self.box):
            limits = [round(limit / self._per_shown, self.box.decimals()) for limit in (least, most)]
            if limits != [self.box.minimum(), self.box.maximum()]:
                self.box.setRange(*limits)
            if round(value / self._per_shown, self.box.decimals()) != self.box.value():
                self.box.setValue(value / self._per_shown)
            if not self.slider.isSliderDown():
                self._limits = least, most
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
        value = min(max(self.value, self._limits[0]), self._limits[1])
        self.show_value(value, *self._limits)
        self.committed.emit(value)
