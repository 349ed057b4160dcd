"""What runs have to show: plots as they train, a picture, the log, and tables side by side."""

from collections.abc import Mapping
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem

from manikin.core.formats.run_files import table_text

from .theme import PIN_COLOURS

Events = list[dict[str, Any]]
Table = dict[str, dict[str, float | None]]
_MOST_POINTS = 400  # a curve; more would only slow the drawing


class RunPlots(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    """The training loss with the held-out one as dots, and the held-out measure."""

    def __init__(self) -> None:
        super().__init__()
        self.loss, self.measure = self.addPlot(), self.addPlot()
        for plot, title in ((self.loss, "loss (dots: held out)"), (self.measure, "")):
            plot.setMenuEnabled(False)
            plot.setLabels(bottom="step", left=title)
            plot.getAxis("left").enableAutoSIPrefix(False)
        self.loss.addLegend(offset=(-5, 5))
        self.setBackground(self.palette().color(QPalette.ColorRole.AlternateBase))

    def show_runs(self, runs: Mapping[str, Events]) -> None:
        self.loss.clear()
        self.measure.clear()
        for number, (name, events) in enumerate(runs.items()):
            colour, steps = (
                PIN_COLOURS[(number + 2) % len(PIN_COLOURS)],
                [e for e in events if _numbers(e, "step", "loss")],
            )
            shown = steps[:: len(steps) // _MOST_POINTS + 1]
            label = name.replace("&", "&amp;").replace("<", "&lt;")
            self.loss.plot([e["step"] for e in shown], [e["loss"] for e in shown], pen=colour, name=label)
            held = [e for e in steps if isinstance(e.get("validation"), dict) and _numbers(e["validation"], "loss")]
            dots = {"symbol": "o", "symbolSize": 6, "symbolBrush": colour, "symbolPen": None}
            for key in held[0]["validation"] if held else ():
                values = [
                    (e["step"], e["validation"][key]) for e in held[-_MOST_POINTS:] if _numbers(e["validation"], key)
                ]
                plot, pen = (self.loss, None) if key == "loss" else (self.measure, colour)
                plot.plot([step for step, _ in values], [value for _, value in values], pen=pen, **dots)
                if key != "loss":
                    self.measure.setLabel("left", f"held out: {key.replace('<', '&lt;')}")

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self.setBackground(self.palette().color(QPalette.ColorRole.AlternateBase))


def _numbers(event: Mapping[str, Any], *names: str) -> bool:
    return all(isinstance(event.get(name), int | float) for name in names)


class ResultsTable(QTableWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)

    def show_results(self, runs: Mapping[str, Table]) -> None:
        """With several runs, the rows of one name stand together."""
        names = dict.fromkeys(row for table in runs.values() for row in table)
        rows = {
            f"{row} ({run})" if len(runs) > 1 else row: t[row] for row in names for run, t in runs.items() if row in t
        }
        (_, *columns), *lines = table_text(rows)
        self.setRowCount(len(lines))
        self.setColumnCount(len(columns))
        self.setHorizontalHeaderLabels(columns)
        self.setVerticalHeaderLabels([line[0] for line in lines])
        for number, line in enumerate(lines):
            for column, text in enumerate(line[1:]):
                self.setItem(number, column, item := QTableWidgetItem(text))
                item.setTextAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.resizeColumnsToContents()
