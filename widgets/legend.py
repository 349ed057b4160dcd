"""The names of the parts, by their colours."""

from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QWidget

from manikin.core.body.anatomy import COARSE_OF_PART, PARTS
from manikin.core.pictures.colours import PART_COLOURS

_SWATCH, _INDENT, _GAP = 7, 18, 6  # pixels


class PartLegend(QWidget):
    """One entry a limb, with a swatch for each of its halves."""

    def __init__(self) -> None:
        super().__init__()
        self.setToolTip("Light is the front or right half; dark is the back or left half")
        self.entries: dict[str, list[int]] = {}
        for part in sorted(range(1, len(PARTS)), key=lambda p: (COARSE_OF_PART[p], -int(PART_COLOURS[p].max()))):
            self.entries.setdefault(PARTS[part].split(",")[0].capitalize(), []).append(part)
        font = self.font()
        font.setPointSizeF(0.85 * font.pointSizeF())
        self.setFont(font)
        self._line = self.fontMetrics().height() + 2

    def cells(self) -> list[QRect]:
        """One for each entry, in as many columns as the longest name allows."""
        widest = _INDENT + max(map(self.fontMetrics().horizontalAdvance, self.entries)) + _GAP
        columns = max(self.width() // widest, 1)
        width = self.width() // columns
        places = (divmod(number, columns) for number in range(len(self.entries)))
        return [QRect(column * width, line * self._line, width, self._line) for line, column in places]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setFixedHeight(self.cells()[-1].bottom() + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(QPalette.ColorRole.WindowText))
            for cell, (name, parts) in zip(self.cells(), self.entries.items(), strict=True):
                for half, part in enumerate((parts[0], parts[-1])):
                    colour = QColor(*PART_COLOURS[part].tolist())
                    painter.fillRect(cell.left() + _SWATCH * half, cell.top() + 2, _SWATCH, self._line - 5, colour)
                painter.drawText(cell.left() + _INDENT, cell.top() + painter.fontMetrics().ascent(), name)
