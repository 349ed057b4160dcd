"""The editor's pages for the body, the face and the pose, and what all its pages share."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QPushButton, QSlider, QVBoxLayout, QWidget

from manikin.core.avatar.edits import Edits
from manikin.core.body.builtin_clips import BUILTIN_CLIPS
from manikin.core.body.head import FACE_SLIDERS
from manikin.core.body.measurements import SLIDERS
from manikin.core.body.model import load_body
from manikin.core.body.presets import PRESETS
from manikin.core.editing.sliders import BUILT_IN, EXPRESSIONS, IN_CENTIMETRES, Slider, unit_of

from .controls import combo_box, heading, note, row, with_tooltip
from .known_fields import KnownFields
from .value_slider import ValueSlider

UNITS = {"Centimetres": "cm", "Inches": "in"}
_FACE_HEADINGS = {
    "face_width": "Outline",
    "nose_width": "Nose",
    "eye_size": "Eyes",
    "mouth_width": "Lips",
    "ear_size": "Ears",
}
_TITLES = {
    "photo_expression": "The photo's",
    "masculinity": "Fem. to masc.",
    "even_light": "Even out light",
    "t": "T-pose",
    "photo": "As in the photo",
}


def title_of(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " ").capitalize())


class EditPanel(QWidget):
    """A column of controls, some of which are the avatar's sliders."""

    slid = Signal(str, float, bool)  # a slider's name, its value, and whether that is final
    hovered = Signal(str)  # a slider's name, or ""
    refused = Signal(str)  # why a typed value was not taken

    def __init__(self, part: str) -> None:
        super().__init__()
        self.part, self.column = part, QVBoxLayout(self)
        self.column.setSpacing(3)
        self.sliders: dict[str, ValueSlider] = {}
        self.reset = with_tooltip(QPushButton(f"Reset {part.capitalize()}"), "Back to the networks' estimate")

    def add_sliders(self, names: Iterable[str], layout: QVBoxLayout | None = None) -> None:
        for name in names:
            title = title_of(name) if name in BUILT_IN else name
            slider = self.sliders[name] = ValueSlider(title, unit=unit_of(name))
            slider.previewed.connect(lambda value, name=name: self.slid.emit(name, value, False))
            slider.committed.connect(lambda value, name=name: self.slid.emit(name, value, True))
            slider.hovered.connect(lambda inside, name=name: self.hovered.emit(name * inside))
            slider.refused.connect(self.refused)
            (self.column if layout is None else layout).addWidget(slider)

    def add(self, *widgets: QWidget) -> None:
        for widget in widgets:
            self.column.addWidget(widget)
            if isinstance(widget, ValueSlider):
                widget.refused.connect(self.refused)

    def finish(self) -> None:
        self.column.addSpacing(8)
        self.column.addWidget(self.reset)
        self.column.addStretch()

    def show_sliders(self, sliders: Mapping[str, Slider]) -> None:
        for name, slider in self.sliders.items():
            slider.show_value(sliders[name].value, sliders[name].least, sliders[name].most)


class BodyPanel(EditPanel):
    def __init__(self) -> None:
        super().__init__("body")
        self.units, self.import_button = combo_box(UNITS, "Units"), QPushButton("Add a Sculpted Slider…")
        self._sculpted = QVBoxLayout()
        self.known = KnownFields()
        self.known.refused.connect(self.refused)
        self.add(note("A photo has no scale, and clothes hide the body. Give the true height and mass first."))
        self.add(self.known, heading("Build"))
        self.add_sliders(("height", "fat", "brawn", "weight", "muscle", "age", "masculinity"))
        self.column.addLayout(row(heading("Measures"), None, self.units))
        self.add_sliders(SLIDERS)
        self.column.addLayout(self._sculpted)
        self.add(self.import_button)
        self.finish()

    def show_sliders(self, sliders: Mapping[str, Slider]) -> None:
        wanted, shown = ([name for name in names if name not in BUILT_IN] for names in (sliders, self.sliders))
        if wanted != shown:
            for name in shown:
                self.sliders.pop(name).deleteLater()
            self.add_sliders(wanted, self._sculpted)
        super().show_sliders(sliders)

    def apply_units(self) -> None:
        self.known.unit = UNITS[self.units.currentText()]
        for name in IN_CENTIMETRES:
            self.sliders[name].set_unit(UNITS[self.units.currentText()])


class FacePanel(EditPanel):
    def __init__(self) -> None:
        super().__init__("face")
        self.add(note("At 0, each is as it was fitted to the photos."))
        for name in FACE_SLIDERS:
            if name in _FACE_HEADINGS:
                self.add(heading(_FACE_HEADINGS[name]))
            self.add_sliders([name])
        self.finish()


class PosePanel(EditPanel):
    turned = Signal(object, bool)  # the chosen joint's three angles, and whether they are final

    def __init__(self) -> None:
        super().__init__("pose")
        self.preset, self.joint = combo_box(map(title_of, PRESETS), "Pose"), combo_box(load_body().bone_names, "Joint")
        self.angles = [ValueSlider(f"About {axis}", -180, 180, unit="°") for axis in "XYZ"]
        self.load, self.play = QPushButton("Load a Clip…"), QPushButton("Play")
        self.play.setCheckable(True)
        self.builtin_clips = {name: QPushButton(title_of(name)) for name in BUILTIN_CLIPS}
        self.frame, self.clip_name = with_tooltip(QSlider(Qt.Orientation.Horizontal), "Frame"), note("")
        self.add(self.preset, heading("Animation"))
        self.column.addLayout(row(*self.builtin_clips.values()))
        self.take = combo_box((), "Which of the file's animations to play")
        self.take.setMinimumWidth(100)  # less than a long name, which would widen the page
        self.add(self.load, self.clip_name, self.take)
        self.column.addLayout(row(self.play, self.frame))
        self.add(heading("Joint"), note("Click a joint on the avatar, and drag to turn it."), self.joint)
        self.add(*self.angles, heading("Expression"))
        self.add_sliders(("photo_expression", *EXPRESSIONS))
        self.finish()
        self.joint.setCurrentText("head")
        for axis, angle in enumerate(self.angles):
            angle.previewed.connect(lambda value, axis=axis: self._turn(axis, value, False))
            angle.committed.connect(lambda value, axis=axis: self._turn(axis, value, True))

    def show_edits(self, edits: Edits) -> None:
        self.preset.setCurrentIndex(PRESETS.index(edits.preset))
        for angle, degrees in zip(self.angles, edits.turns.get(self.joint.currentText(), (0, 0, 0)), strict=True):
            angle.show_value(degrees, -180, 180)
        clip = edits.clip
        self.clip_name.setText(f"{clip.name}: {len(clip.world)} frames" if clip else "No clip is loaded.")
        with QSignalBlocker(self.frame):
            self.frame.setMaximum(len(clip.world) - 1 if clip else 0)
        for control in (self.play, self.frame):
            control.setEnabled(clip is not None)

    def _turn(self, axis: int, value: float, final: bool) -> None:
        self.turned.emit([value if n == axis else angle.value for n, angle in enumerate(self.angles)], final)
