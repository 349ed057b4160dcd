"""The Jobs panel: a queue of things to generate, train and evaluate, in a window of its own."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import cast

from PySide6.QtCore import QItemSelectionModel, QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QHBoxLayout,
    QPushButton,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)
from tqdm import tqdm

from manikin.core.base.errors import ManikinError, explain
from manikin.core.formats.job_config import JobConfig
from manikin.core.networks.names import AVATAR_NETWORKS
from manikin.core.runtime.queue import JobQueue
from manikin.core.runtime.runs import Status, load_config
from manikin.widgets.controls import note, row
from manikin.widgets.job_form import JobForm
from manikin.widgets.messages import MessageBar

from .run_page import RunPage

_REMEMBERED = 40


class JobsWindow(QWidget):
    weights_chosen = Signal(object)  # a run's folder, or None for the shipped weights

    def __init__(self, parent: QWidget, queue: JobQueue, settings: QSettings) -> None:
        super().__init__(parent, Qt.WindowType.Window)
        self.setWindowTitle("Jobs - Manikin")
        self.resize(1120, 680)
        self.queue, self._settings = queue, settings
        self.configs: dict[Path, JobConfig] = {}
        self.form, self.page, self.message = JobForm(Path.home() / "Manikin"), RunPage(), MessageBar()
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setHeaderLabels(["Run", "Job", "State"])
        self.list.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.list.setAccessibleName("Runs")
        self.tabs = QTabWidget()
        self.tabs.addTab(self.form, "New job")
        self.tabs.addTab(self.page, "Run")
        actions: dict[str, Callable[[], None]] = {
            "Stop": partial(self._for_chosen, queue.stop),
            "Resume": partial(self._for_chosen, queue.resume),
            "Open Run…": self._ask_for_run,
            "Forget": self._forget,
            "Try on the Photo": lambda: self.weights_chosen.emit(next(iter(self.chosen))),
            "Use Shipped Weights": lambda: self.weights_chosen.emit(None),
        }
        self.buttons = {text: QPushButton(text) for text in actions}
        for text, action in actions.items():
            self.buttons[text].clicked.connect(lambda _=False, action=action: action())
        left = QVBoxLayout()
        left.addWidget(self.list)
        left.addWidget(note("Choose several runs to see them side by side."))
        left.addLayout(row(*list(self.buttons.values())[:4]))
        left.addLayout(row(*list(self.buttons.values())[4:]))
        layout, columns = QVBoxLayout(self), QHBoxLayout()
        columns.addLayout(left, 2)
        columns.addWidget(self.tabs, 3)
        layout.addWidget(self.message)
        layout.addLayout(columns, 1)

        for name in cast(list[str], settings.value("runs", [], list)):
            with suppress(ManikinError):
                self._list(Path(name))
        self._timer = QTimer(self, interval=500)
        self._timer.timeout.connect(self.refresh)
        self._timer.start()
        self.form.submitted.connect(self._add)
        self.list.itemSelectionChanged.connect(self._choose)

    @property
    def chosen(self) -> dict[Path, JobConfig]:
        return {run: self.configs[run] for run, item in self._items() if item.isSelected()}

    def open_run(self, run: Path) -> None:
        try:
            # By default, a held Ctrl or Shift would add it to the runs that are chosen.
            self.list.setCurrentItem(self._list(run.absolute()), 0, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        except ManikinError as error:
            self.message.show_message(explain(error))
        self._remember()

    def refresh(self) -> None:
        self.queue.poll()
        if not self.isVisible():
            return
        statuses = {run: self.queue.status(run) for run in self.configs}
        for run, item in self._items():
            item.setText(2, _describe(statuses[run]))
        chosen = self.chosen
        first, states = next(iter(chosen), None), {statuses[run].state for run in chosen}
        ours = any(run == self.queue.running or run in self.queue.waiting for run in chosen)
        enabled = {
            "Stop": ours,
            "Resume": bool(states) and states <= {"stopped", "failed"},
            "Forget": first and not ours,
        }
        enabled["Try on the Photo"] = first and any((first / f"{n}.safetensors").exists() for n in AVATAR_NETWORKS)
        for text, wanted in enabled.items():
            self.buttons[text].setEnabled(bool(wanted))
        self.tabs.setTabEnabled(1, first is not None)
        if first:
            self.page.show_runs(chosen, statuses[first].cause)

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def _items(self) -> list[tuple[Path, QTreeWidgetItem]]:
        return [(run, cast(QTreeWidgetItem, self.list.topLevelItem(n))) for n, run in enumerate(self.configs)]

    def _list(self, run: Path) -> QTreeWidgetItem:
        config = load_config(run)
        if run not in self.configs:
            self.list.addTopLevelItem(QTreeWidgetItem([run.name, config.job]))
        self.configs[run] = config
        return dict(self._items())[run]

    def _add(self, config: JobConfig, run: Path) -> None:
        self.message.hide()
        try:
            self.queue.add(config, run)
        except (ManikinError, OSError) as error:
            self.message.show_message(explain(error))
        else:
            self.open_run(run)

    def _for_chosen(self, act: Callable[[Path], None]) -> None:
        for run in self.chosen:
            act(run)
        self.refresh()

    def _choose(self) -> None:
        self.refresh()
        if self.chosen:
            self.tabs.setCurrentWidget(self.page)

    def _ask_for_run(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "A Run's Folder"):
            self.open_run(Path(name))

    def _forget(self) -> None:
        """Their folders stay."""
        chosen = self.chosen
        self.list.clearSelection()
        for run in chosen:
            self.list.takeTopLevelItem(list(self.configs).index(run))
            del self.configs[run]
        self._remember()

    def _remember(self) -> None:
        self._settings.setValue("runs", [str(run) for run in self.configs][-_REMEMBERED:])


def _describe(status: Status) -> str:
    if status.state != "running":
        return status.state.capitalize() + (f" at {status.fraction:.0%}" if 0 < status.fraction < 1 else "")
    left = f", {tqdm.format_interval(status.seconds_left)} left" if status.seconds_left else ""
    return f"{status.fraction:.0%}{left}: {status.stage}"
