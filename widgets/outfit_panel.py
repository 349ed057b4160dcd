"""The editor's page for what the avatar wears."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QCheckBox, QPushButton, QVBoxLayout, QWidget

from manikin.core.avatar.restyling import OTHER_KIND
from manikin.core.editing.sliders import Slider
from manikin.core.outfit.head.kinds import BALD, HAIR_STYLES
from manikin.core.outfit.parts import KINDS
from manikin.core.outfit.patterns import PART_NAMES

from .controls import combo_box, note, row, with_tooltip
from .edit_panels import EditPanel, title_of
from .value_slider import ValueSlider

_PARTS = {"outer": "Jacket or coat"}
_STYLES = (*HAIR_STYLES, BALD)
_SWITCHES = {"tinted": "Sunglasses", "tucked": "Tucked in", "turned_down": "Turned-down collar"}
_OPEN = 14.0  # centimetres between the fronts of a coat that is opened with one click
_ADVICE = "Click a part on the avatar, or choose it here. Lengths are those on a body of average height."
_ONE_SURFACE = "This avatar was made as one surface. Remake it from its photos to give it parts; your edits stay."


class OutfitPanel(EditPanel):
    cut = Signal(str, float, bool)  # a parameter of the chosen part, its value, and whether that is final
    styled = Signal(str)  # a hair style

    def __init__(self) -> None:
        super().__init__("outfit")
        self.choice = combo_box((_PARTS.get(name, name.capitalize()) for name in PART_NAMES), "Which part to change")
        self.worn, self.open = QCheckBox("Worn"), QCheckBox("Open")
        self.kind, self.colour, self.remake = (
            QPushButton(),
            QPushButton("Colour…"),
            QPushButton("Remake from the Photos"),
        )
        self.style_choice = combo_box(("Change the Style…", *(name.capitalize() for name in _STYLES)), "Hair style")
        self.borrow = with_tooltip(QPushButton("From Another Avatar…"), "Put on this part of a saved avatar")
        self.parameters: dict[str, ValueSlider] = {}
        self.switches: dict[str, QCheckBox] = {}
        self._controls, self._one_surface = QWidget(), note(_ONE_SURFACE)
        column = QVBoxLayout(self._controls)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addWidget(note(_ADVICE))
        column.addLayout(row(self.choice, None, self.worn))
        column.addWidget(self.style_choice)
        for name, parameter in {n: each for kind in KINDS.values() for n, each in kind.parameters.items()}.items():
            if parameter.switch:
                box = self.switches[name] = QCheckBox(_SWITCHES.get(name, title_of(name)))
                box.clicked.connect(lambda checked, name=name: self.cut.emit(name, float(checked), True))
                continue
            slider = self.parameters[name] = ValueSlider(title_of(name), unit="cm")
            slider.previewed.connect(lambda value, name=name: self.cut.emit(name, value, False))
            slider.committed.connect(lambda value, name=name: self.cut.emit(name, value, True))
            slider.refused.connect(self.refused)
            column.addWidget(slider)
        for control in (self.open, *self.switches.values(), self.kind, self.colour, self.borrow):
            column.addWidget(control)
        self.add(self._one_surface, self.remake, self._controls)
        self.finish()
        self.open.clicked.connect(lambda opened: self.cut.emit("opening", _OPEN * opened, True))
        self.style_choice.activated.connect(self._choose_style)
        self.show_outfit({}, False)

    @property
    def chosen(self) -> str:
        return PART_NAMES[self.choice.currentIndex()]

    def choose(self, part: str) -> None:
        self.choice.setCurrentIndex(PART_NAMES.index(part))

    def _choose_style(self, index: int) -> None:
        self.style_choice.setCurrentIndex(0)  # a style is only a start, which the sliders then change
        if index:
            self.styled.emit(_STYLES[index - 1])

    def set_unit(self, unit: str) -> None:
        for slider in self.parameters.values():
            slider.set_unit(unit)

    def show_outfit(self, outfit: Mapping[str, Mapping[str, Slider]], removable: bool) -> None:
        """`removable` is whether the chosen part may be taken off."""
        cut, boxes = outfit.get(self.chosen, {}), self.switches | {"opening": self.open}
        for control, shown in (
            *((each, not outfit) for each in (self._one_surface, self.remake)),
            *((each, bool(outfit)) for each in (self._controls, self.reset)),
            *((each, name in cut) for name, each in (*self.parameters.items(), *boxes.items())),
            (self.colour, bool(cut)),
            (self.style_choice, self.chosen == "hair"),
            (self.kind, bool(cut) and self.chosen in OTHER_KIND),
        ):
            control.setVisible(shown)
        for name in cut.keys() & self.parameters.keys():
            self.parameters[name].show_value(cut[name].value, cut[name].least, cut[name].most)
        for name, box in boxes.items():
            box.setChecked(name in cut and cut[name].value > 0.5)
        with QSignalBlocker(self.worn):
            self.worn.setChecked(bool(cut))
        self.worn.setEnabled(removable or not cut)
        self.worn.setToolTip("" if removable or not cut else "It stays on, since nothing is worn under it")
        self.kind.setText("Change to a Skirt" if self.chosen == "trousers" else "Change to Trousers")
