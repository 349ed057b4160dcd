"""What to export, and in which pose and on which skeleton."""

from typing import Any, cast

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QWidget

from manikin.core.avatar.surface import POSE_NAMES, PoseName
from manikin.core.formats.character import FEWEST_TRIANGLES
from manikin.core.formats.exports import EXPORTS
from manikin.core.formats.rigs import RIGS

from .controls import PathEdit, combo_box, note

SMPL = "smpl"
_TRIANGLES = (None, 20_000, 15_000, 10_000, FEWEST_TRIANGLES)
_KINDS = {name: each.title for name, each in EXPORTS.items() if name != "project"} | {SMPL: "SMPL or SMPL-X parameters"}


class ExportDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export")
        self.kind_choice = combo_box(_KINDS.values(), "What to export")
        self.pose_choice = combo_box(("As posed", "Rest pose", "T-pose"), "The pose to export in")
        self.rig_choice = combo_box(("Full: 104 bones", "Humanoid, as Mixamo has it"), "The skeleton")
        counts = (f"At most {count:,}" if count else "All" for count in _TRIANGLES)
        self.triangles_choice = combo_box(counts, "Fewer triangles make a lighter mesh")
        self.model, self.template = PathEdit("Your own .pkl or .npz"), PathEdit("Its .obj, to get the texture too")
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self._ok, self._form = buttons.button(QDialogButtonBox.StandardButton.Ok), QFormLayout(self)
        rows = {"What": self.kind_choice, "Pose": self.pose_choice, "Skeleton": self.rig_choice}
        rows |= {"Triangles": self.triangles_choice}
        for title, control in (rows | {"Model": self.model, "UV template": self.template}).items():
            self._form.addRow(title, control)
        self.lacks = note("")
        self._form.addRow(self.lacks)
        self._form.addRow(buttons)
        self.pose_choice.setCurrentIndex(POSE_NAMES.index("rest"))
        self.kind_choice.currentIndexChanged.connect(self._enable_choices)
        self.model.changed.connect(self._enable_choices)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self._enable_choices()

    @property
    def kind(self) -> str:
        return list(_KINDS)[self.kind_choice.currentIndex()]

    @property
    def pose(self) -> PoseName:
        return cast(PoseName, POSE_NAMES[self.pose_choice.currentIndex()])

    @property
    def options(self) -> dict[str, Any]:
        """Those that the chosen kind takes, as `export` names them."""
        triangles = _TRIANGLES[self.triangles_choice.currentIndex()]
        chosen = {"pose": self.pose, "rig": RIGS[self.rig_choice.currentIndex()], "triangles": triangles}
        return {name: value for name, value in chosen.items() if name in self._takes}

    @property
    def _takes(self) -> tuple[str, ...]:
        return ("pose",) if self.kind == SMPL else EXPORTS[self.kind].takes

    def _enable_choices(self) -> None:
        smpl = self.kind == SMPL
        for option, choice in {
            "pose": self.pose_choice,
            "rig": self.rig_choice,
            "triangles": self.triangles_choice,
        }.items():
            self._form.setRowVisible(choice, option in self._takes)
        self.lacks.setText("" if smpl else EXPORTS[self.kind].lacks)
        self._form.setRowVisible(self.lacks, bool(self.lacks.text()))
        for control in (self.model, self.template):
            self._form.setRowVisible(control, smpl)
        self._ok.setEnabled(not smpl or bool(self.model.text()))
