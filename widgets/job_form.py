"""A new job's settings, as a form made from its configuration, with the command that does the same."""

import itertools
import re
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QPushButton,
    QScrollArea,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from manikin.core.base.errors import ManikinError
from manikin.core.formats.job_config import SHIPPED, JobConfig, Setting, setting_of
from manikin.core.runtime.runs import JOBS

from .controls import PathEdit, combo_box, note, row, with_tooltip

# For each: its kind of job, the name of its folder, and what differs from the defaults.
PRESETS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "Generate a small set": ("generate", "pictures", {"count": 500}),
    "Generate UltraPose-5K's size": ("generate", "pictures-5k", {"count": 5000}),
    "Generate two views of each person": ("generate", "views", {"count": 2000, "views": 2}),
    "Generate close views of clothes": ("generate", "clothes", {"count": 2000, "fashion": True}),
    "Generate people to measure": ("generate", "measured", {"count": 1000, "home": True}),
    "Train TransUltra": ("train", "dense-pose", {"network": "dense-pose", "steps": 1000, "checkpoint_every": 50}),
    "Train Texformer": ("train", "texture", {"network": "texture", "steps": 1000, "checkpoint_every": 50}),
    "Train the garment network": ("train", "garments", {"network": "garments", "steps": 1000, "checkpoint_every": 50}),
    "Fine-tune Texformer on my photos": (
        "train",
        "my-photos",
        {
            "network": "texture",
            "data": "",
            "start_from": SHIPPED,
            "steps": 200,
            "batch": 8,
            "learning_rate": 2e-4,
            "checkpoint_every": 20,
        },
    ),
    "Train the skin conversion on my photos": ("train", "skin", {"network": "skin", "data": "", "steps": 2000}),
    "Evaluate dense pose": ("evaluate", "dense-pose-scores", {"subject": "dense-pose"}),
    "Evaluate garments": ("evaluate", "garment-scores", {"subject": "garments"}),
    "Evaluate body measures": ("evaluate", "measure-scores", {"subject": "measures"}),
    "Evaluate Texformer": ("evaluate", "texture-scores", {"subject": "texture"}),
    "Evaluate unseen sides of avatars": ("evaluate", "avatar-scores", {"subject": "avatar"}),
}
# For the settings whose option's name does not explain itself.
_TITLES = {
    "assets": "Folder of assets",
    "backbone": "DINOv2's folder",
    "batch": "Pictures in a batch",
    "checkpoint_every": "Steps between checkpoints",
    "close_ups": "Only close-ups of",
    "count": "Pictures to draw",
    "crowds": "Group photos",
    "data": "Folder of pictures",
    "fashion": "Close views of clothes",
    "home": "Front and side, for measuring",
    "identities": "List of people to test",
    "losses": "Texture losses",
    "lpips": "Weights for LPIPS",
    "minutes": "Time limit in minutes",
    "pcb": "Weights for CosSim",
    "pictures": "Pictures to use",
    "preset": "Network size",
    "processes": "Drawing processes",
    "reid": "Re-identification weights",
    "reid_resnet": "Weights for CosSim-R",
    "seed": "Random seed",
    "shares": "Pieces in a batch",
    "skin": "Skin conversion",
    "split": "Part of the set",
    "sports": "Sportswear",
    "start_from": "Weights to start from",
    "steps": "Training steps",
    "subject": "What to measure",
    "variant": "Baseline or ablation",
    "views": "Views of each person",
    "weights": "Weights to measure",
    "workers": "Loading processes",
}
# The same for the choices.
_CHOICES = {
    "auto": "Automatic",
    "confidence": "Head with confidence estimation",
    "cpu": "Processor",
    "cuda": "Graphics card (CUDA)",
    "deeplab": "DeepLabV3's head",
    "dense-pose": "Dense pose (TransUltra)",
    "densepose": "DensePose's head",
    "detr": "DETR",
    "detr-star": "DETR*",
    "full": "The full model",
    "only-rgb": "Only RGB",
    "paper": "As in the paper",
    "reid": "Re-identification",
    "skin": "Skin conversion",
    "texture": "Texture (Texformer)",
    "train": "Training",
    "val": "Validation",
}
# What a field shows in place of its least value, where that is not a real amount.
_AT_LEAST_VALUE = {
    "learning_rate": "Usual for this size",
    "minutes": "No limit",
    "pictures": "All",
    "processes": "One for each core",
    "shares": "One for each process",
    "workers": "Automatic",
}


class JobForm(QWidget):
    submitted = Signal(object, object)  # a JobConfig and its folder

    def __init__(self, home: Path) -> None:
        super().__init__()
        self.home, self.latest_set = home, ""
        self.preset, self.output = combo_box(PRESETS, "What to do"), PathEdit("The job's folder", folder=True)
        self.command, self.add = note("", selectable=True), QPushButton("Add to Queue")
        self.fields: dict[str, Any] = {}
        self._area = QScrollArea(widgetResizable=True)
        layout = QVBoxLayout(self)
        for widget in (self.preset, self._area, self.output, self.command):
            layout.addWidget(widget)
        layout.addLayout(row(None, self.add))
        self.preset.currentTextChanged.connect(self.fill)
        self.output.changed.connect(self._show_command)
        self.add.clicked.connect(self._submit)
        self.fill()

    def fill(self) -> None:
        """With the chosen preset."""
        job, _, values = PRESETS[self.preset.currentText()]
        values = {"data": self.latest_set} | values
        page = QWidget()
        form, self.fields = QFormLayout(page), {}
        for each in fields(JOBS[job]):
            setting = setting_of(each)
            control = _control(setting, values.get(each.name, None if each.default is MISSING else each.default))
            self.fields[each.name] = with_tooltip(control, setting.help)
            form.addRow(_title(each.name), control)
            if isinstance(control, QAbstractSpinBox):
                control.setSpecialValueText(_AT_LEAST_VALUE.get(each.name, ""))
            getattr(control, _SIGNALS[type(control)]).connect(self._show_command)
        self._area.setWidget(page)
        self._suggest_folder()

    def config(self) -> JobConfig:
        kind = JOBS[PRESETS[self.preset.currentText()][0]]
        return kind(**{name: getattr(control, _GETTERS[type(control)])() for name, control in self._in_use().items()})

    def _in_use(self) -> dict[str, Any]:
        """The fields that have an effect on the chosen network or subject."""
        settings = {each.name: setting_of(each) for each in fields(JOBS[PRESETS[self.preset.currentText()][0]])}
        subjects = {self.fields[name].currentData() for name, setting in settings.items() if setting.positional}
        return {n: self.fields[n] for n, each in settings.items() if not each.only_for or subjects & set(each.only_for)}

    def _suggest_folder(self) -> None:
        name = PRESETS[self.preset.currentText()][1]
        folders = (self.home / (f"{name}-{number}" if number > 1 else name) for number in itertools.count(1))
        self.output.set_text(str(next(folder for folder in folders if not folder.exists())))
        self._show_command()

    def _show_command(self) -> None:
        in_use = self._in_use()
        for name, control in self.fields.items():
            control.parentWidget().layout().setRowVisible(control, name in in_use)
        try:
            self.command.setText(self.config().command(Path(self.output.text())))
            self.add.setEnabled(bool(self.output.text()))
        except ManikinError as error:
            self.command.setText(
                re.sub(r"--([a-z-]+)", lambda flag: f"“{_title(flag[1].replace('-', '_'))}”", str(error))
            )
            self.add.setEnabled(False)

    def _submit(self) -> None:
        config, folder = self.config(), Path(self.output.text()).expanduser().absolute()
        if config.job == "generate":
            self.latest_set = str(folder)
        self.submitted.emit(config, folder)
        self._suggest_folder()


_GETTERS = {
    QComboBox: "currentData",
    QSpinBox: "value",
    QDoubleSpinBox: "value",
    QCheckBox: "isChecked",
    PathEdit: "text",
}
_SIGNALS = {QComboBox: "currentTextChanged", QCheckBox: "toggled", PathEdit: "changed"}
_SIGNALS |= dict.fromkeys((QSpinBox, QDoubleSpinBox), "valueChanged")


def _title(name: str) -> str:
    return _TITLES.get(name) or name.replace("_", " ").capitalize()


def _control(setting: Setting, value: Any) -> QWidget:
    if setting.kind == "choice":
        choice = combo_box((), setting.help)
        for option in setting.choices:
            choice.addItem(_CHOICES.get(option) or option.replace("-", " ").capitalize(), option)
        choice.setCurrentIndex(max(choice.findData(value), 0))
        return choice
    if setting.kind == "flag":
        return QCheckBox()
    if setting.kind in ("folder", "file"):
        path = PathEdit(setting.help, folder=setting.kind == "folder")
        path.set_text(value or "")
        return path
    box = QSpinBox() if setting.kind == "int" else QDoubleSpinBox(decimals=5, singleStep=0.0005)
    box.setRange(int(setting.least), int(setting.most))
    box.setValue(value)
    return box
