"""The editor's page for what the avatar wears."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QPushButton, QVBoxLayout, QWidget

from manikin.core.editing.outfit import OTHER_KIND
from manikin.core.editing.sliders import Slider
from manikin.core.outfit.parts import KINDS
from manikin.core.outfit.patterns import PART_NAMES

from .controls import combo_box, note, row, with_tooltip
from .edit_panels import EditPanel, title_of
from .value_slider import ValueSlider

_PARTS = {"outer": "Jacket or coat"}
_OPEN = 14.0  # centimetres between the fronts of a coat that is opened with one click
_ONE_SURFACE = "This avatar was made as one surface. Remake it from its photos to give it parts; your edits stay."


class OutfitPanel(EditPanel):
    cut = Signal(str, float, bool)  # a parameter of the chosen part, its value, and whether that is final

    def __init__(self) -> None:
        super().__init__("outfit")
        self.choice = combo_box((_PARTS.get(name, name.capitalize()) for name in PART_NAMES), "Which part to change")
        self.worn, self.open, self.tucked = QCheckBox("Worn"), QCheckBox("Open"), QCheckBox("Tucked in")
        self.kind, self.colour, self.remake = (
            QPushButton(),
            QPushButton("Colour…"),
            QPushButton("Remake from the Photos"),
        )
        self.borrow = with_tooltip(QPushButton("From Another Avatar…"), "Put on this part of a saved avatar")
        self.parameters: dict[str, ValueSlider] = {}
        self._controls, self._one_surface = QWidget(), note(_ONE_SURFACE)
        column = QVBoxLayout(self._controls)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addLayout(row(self.choice, None, self.worn))
        for name in dict.fromkeys(name for kind in KINDS.values() for name in kind.parameters if name != "tucked"):
            slider = self.parameters[name] = ValueSlider(title_of(name), unit="cm")
            slider.previewed.connect(lambda value, name=name: self.cut.emit(name, value, False))
            slider.committed.connect(lambda value, name=name: self.cut.emit(name, value, True))
            slider.refused.connect(self.refused)
            column.addWidget(slider)
        for control in (self.open, self.tucked, self.kind, self.colour, self.borrow):
            column.addWidget(control)
        self.add(self._one_surface, self.remake, self._controls)
        self.finish()
        self.open.clicked.connect(lambda opened: self.cut.emit("opening", _OPEN * opened, True))
        self.tucked.clicked.connect(lambda tucked: self.cut.emit("tucked", float(tucked), True))
        self.show_outfit({}, False)

    @property
    def chosen(self) -> str:
        return PART_NAMES[self.choice.currentIndex()]

    def choose(self, part: str) -> None:
        self.choice.setCurrentIndex(PART_NAMES.index(part))

    def show_outfit(self, outfit: Mapping[str, Mapping[str, Slider]], removable: bool) -> None:
        """`removable` is whether the chosen part may be taken off."""
        cut = outfit.get(self.chosen, {})
        for control, shown in (
            *((each, not outfit) for each in (self._one_surface, self.remake)),
            *((each, bool(outfit)) for each in (self._controls, self.reset)),
            *((slider, name in cut) for name, slider in self.parameters.items()),
            *((self.open, "opening" in cut), (self.tucked, "tucked" in cut), (self.colour, bool(cut))),
            (self.kind, bool(cut) and self.chosen in OTHER_KIND),
        ):
            control.setVisible(shown)
        for name in cut.keys() & self.parameters.keys():
            self.parameters[name].show_value(cut[name].value, cut[name].least, cut[name].most)
        for box, name in ((self.open, "opening"), (self.tucked, "tucked")):
            box.setChecked(name in cut and cut[name].value > 0.5)
        with QSignalBlocker(self.worn):
            self.worn.setChecked(bool(cut))
        self.worn.setEnabled(removable or not cut)
        self.kind.setText("Change to a Skirt" if self.chosen == "trousers" else "Change to Trousers")
