"""The scale of an attention map."""

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QWidget

from manikin.core.base.arrays import Floats
from manikin.core.pictures.colours import heat

_LENGTH, _GAP = 110, 4  # pixels


class ColourBar(QWidget):
    """The map's colours, between the weights at their two ends."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Attention's colour scale")
        self.setToolTip("Each map is scaled to its largest weight")
        self._margin = self.fontMetrics().horizontalAdvance("-0.00088") + _GAP
        self.setFixedSize(_LENGTH + 2 * self._margin, self.fontMetrics().height())
        self.show_scale(None, signed=False)

    def show_scale(self, weights: Floats | None, signed: bool) -> None:
        """Without weights, the ends are named and not numbered."""
        self.colours = heat(np.linspace(-signed, 1, _LENGTH)[None], signed)
        if weights is None:
            self.labels = ("subtracts", "adds") if signed else ("none", "most")
        else:
            peak = float(abs(weights).max())
            self.labels = (f"{-peak:.2g}" if signed else "0", f"{peak:.2g}")
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        bar, middle = QRect(self._margin, 2, _LENGTH, self.height() - 4), Qt.AlignmentFlag.AlignVCenter
        with QPainter(self) as painter:
            painter.fillRect(bar, self.palette().color(QPalette.ColorRole.AlternateBase))
            painter.drawImage(bar, QImage(self.colours.data, _LENGTH, 1, QImage.Format.Format_RGBA8888))
            left = QRect(0, 0, self._margin - _GAP, self.height())
            painter.drawText(left, middle | Qt.AlignmentFlag.AlignRight, self.labels[0])
            painter.drawText(left.translated(bar.right() + _GAP, 0), middle, self.labels[1])
