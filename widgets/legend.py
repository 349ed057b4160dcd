"""The names of the parts, by their colours."""

from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QWidget

from manikin.core.body.anatomy import COARSE_OF_PART, PARTS
from manikin.core.pictures.colours import PART_COLOURS

_COLUMNS = 3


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
        self.setFixedHeight(-(-len(self.entries) // _COLUMNS) * self._line)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(self.palette().color(QPalette.ColorRole.WindowText))
            for number, (name, parts) in enumerate(self.entries.items()):
                line, column = divmod(number, _COLUMNS)
                left, top = column * self.width() // _COLUMNS, line * self._line
                for half, part in enumerate((parts[0], parts[-1])):
                    painter.fillRect(left + 7 * half, top + 2, 7, self._line - 5, QColor(*PART_COLOURS[part].tolist()))
                painter.drawText(left + 19, top + painter.fontMetrics().ascent(), name)
