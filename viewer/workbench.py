"""The three views, linked: one point of the surface marked in each, and the attention behind it."""

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QSplitter, QVBoxLayout, QWidget

from manikin.core.avatar.document import Avatar
from manikin.core.avatar.locator import Locator, SurfacePoint
from manikin.core.avatar.observation import DensePose
from manikin.core.avatar.surface import Surface
from manikin.core.avatar.trace import TextureTrace
from manikin.core.base.arrays import Bytes, Floats
from manikin.core.body.anatomy import PARTS
from manikin.core.outfit.patterns import PART_NAMES
from manikin.core.outfit.texels import BODY_SCALE, Atlas
from manikin.core.pictures.colours import heat, stacked
from manikin.core.pictures.layers import LAYERS
from manikin.widgets.attention_bar import AttentionBar
from manikin.widgets.photo_panel import PhotoPanel
from manikin.widgets.picture_view import Mark
from manikin.widgets.texture_panel import TexturePanel
from manikin.widgets.theme import PIN_COLOURS

from .avatar_panel import AvatarPanel

_COLUMN_SHARES = (2100, 5500, 2400)  # of the pictures, the avatar and the editor, where their least widths allow
_FLOW_COLOUR = (80, 255, 220)
_SAME_PLACE = 0.025  # metres; a click this near a pin removes it
_INVITATION = "Point at the avatar or the texture to see where the network looked; click to pin."


class Workbench(QWidget):
    person_chosen = Signal(object)  # their box
    part_chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.photo, self.avatar, self.texture = PhotoPanel(), AvatarPanel(), TexturePanel()
        self.attention = AttentionBar()
        self.pictures = QSplitter(Qt.Orientation.Vertical)
        self.pictures.addWidget(self.photo)
        self.pictures.addWidget(self.texture)
        self.pictures.setSizes([1300, 1000])
        self.splitter = QSplitter()
        self.splitter.addWidget(self.pictures)
        self.splitter.addWidget(self.avatar)
        self.splitter.setCollapsible(1, False)
        self.splitters = {"columns": self.splitter, "pictures": self.pictures}  # by their names in the settings
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 0, 4, 2)
        layout.addWidget(self.splitter, stretch=1)
        layout.addWidget(self.attention)

        self.locator: Locator | None = None
        self.point: SurfacePoint | None = None
        self.pins: dict[tuple[int, ...], SurfacePoint] = {}  # by colour, oldest first
        self.choosing_parts = False  # whether a click on the avatar chooses a part, in place of pinning
        self._photo_pixel: Floats | None = None  # set while the user points at the photo
        self._texture: Bytes | None = None  # from which the layer shown was made
        self._worn_layer: Bytes | None = None

        self.photo.view.pointed.connect(self._point_in_photo)
        self.photo.photo_chosen.connect(lambda: self._point_at(None))
        self.photo.view.chosen.connect(self._choose_in_photo)
        for view, find in ((self.avatar.view, self.in_scene), (self.texture.view, self.in_texture)):
            view.pointed.connect(lambda place, find=find: self._point_at(find(place)))
        self.avatar.view.chosen.connect(self._choose_in_scene)
        self.texture.view.chosen.connect(lambda texel: self._pin(self.in_texture(texel)))
        self.avatar.pose_changed.connect(self._refresh)
        self.attention.changed.connect(self._refresh)
        self.texture.layer_choice.currentTextChanged.connect(self._show_layer)
        self.texture.on_body.toggled.connect(self._show_layer)

    def add_editor(self, editor: QWidget) -> None:
        self.splitter.addWidget(editor)
        self.splitter.setSizes(list(_COLUMN_SHARES))

    def fill_with_avatar(self, alone: bool) -> None:
        for pane in (*map(self.splitter.widget, range(self.splitter.count())), self.attention):
            if pane and pane is not self.avatar:
                pane.setVisible(not alone)

    def show_avatar(self, avatar: Avatar | None) -> None:
        self.locator, self.pins = Locator(avatar) if avatar else None, {}
        self.point = None
        self.avatar.show_avatar(avatar)
        if avatar:
            self.attention.list_choices(avatar.trace)
        self.attention.setEnabled(avatar is not None)
        self._show_layer()
        self.photo.show_avatar(avatar)

    def show_edits(self, avatar: Avatar) -> None:
        repainted = not self.locator or avatar.texture is not self._texture
        self.locator = Locator(avatar)
        if repainted:
            self._show_layer()
        else:
            self.avatar.show_edits(avatar, self._worn_layer)
        if self.pins or self.point:
            self._show_marks()

    def show_found(self, found: object) -> None:
        """What a stage of the pipeline has made, before the avatar is whole."""
        if isinstance(found, DensePose):
            self.photo.show_dense_pose(found)
        elif isinstance(found, np.ndarray):
            self.photo.show_people(found)

    def in_scene(self, pixel: Floats | None) -> SurfacePoint | None:
        view = self.avatar.view
        return (
            self.locator.in_view(view.camera, view.scene.surface, pixel)
            if self.locator and view.scene and pixel is not None
            else None
        )

    def in_texture(self, texel: Floats | None) -> SurfacePoint | None:
        return self.locator.at_texel(texel) if self.locator and texel is not None else None

    def in_photo(self, pixel: Floats | None) -> SurfacePoint | None:
        locator = self._in_other_photo or self.locator
        return locator.at_pixel(pixel) if locator and pixel is not None else None

    def clear_pins(self) -> None:
        self.pins = {}
        self._refresh()

    def reset_views(self) -> None:
        self.photo.view.go_home()
        self.texture.view.go_home()
        self.avatar.set_camera("front")

    def _show_layer(self) -> None:
        avatar = self.locator.avatar if self.locator else None
        layer = LAYERS[self.texture.layer_choice.currentText()](avatar) if avatar else None
        self._texture, self._worn_layer = (
            avatar.texture if avatar else None,
            layer if self.texture.on_body.isChecked() else None,
        )
        self.texture.show_layer(layer)
        self.avatar.show_edits(avatar, self._worn_layer)

    def _point_in_photo(self, pixel: Floats | None) -> None:
        self._point_at(self.in_photo(pixel), None if self._in_other_photo else pixel)

    def _point_at(self, point: SurfacePoint | None, photo_pixel: Floats | None = None) -> None:
        self.point, self._photo_pixel = point, photo_pixel
        self._refresh()

    def _choose_in_scene(self, pixel: Floats) -> None:
        point = self.in_scene(pixel)
        if not self.choosing_parts:
            self._pin(point)
        elif point and point.owner in PART_NAMES:
            self.part_chosen.emit(point.owner)

    def _choose_in_photo(self, pixel: Floats) -> None:
        if point := self.in_photo(pixel):
            self._pin(point)
        elif self._in_other_photo:
            return
        elif self.locator and (box := self.locator.avatar.observations[0].other_person_at(pixel)) is not None:
            self.person_chosen.emit(box)

    def _pin(self, point: SurfacePoint | None) -> None:
        if not (point and self.locator):
            return
        surface = self.avatar.view.scene.surface if self.avatar.view.scene else self.locator.avatar.estimate.surface
        here = point.position(surface)
        near = [
            colour
            for colour, there in _positions(self.pins, surface).items()
            if here is not None and np.linalg.norm(there - here) < _SAME_PLACE
        ]
        if near:
            del self.pins[near[0]]
        else:
            colour = next((c for c in PIN_COLOURS if c not in self.pins), None) or next(iter(self.pins))
            self.pins.pop(colour, None)
            self.pins[colour] = point
        self._refresh()

    def _refresh(self) -> None:
        self._show_marks()
        self._show_attention()

    def _show_marks(self) -> None:
        points = self.pins | ({(255, 255, 255): self.point} if self.point else {})
        other = self._in_other_photo
        there = {colour: other.at_texel(np.array(point.texel)) if other else point for colour, point in points.items()}
        in_photo, in_scene = [Mark(point.pixel, colour) for colour, point in there.items() if point], []
        if self.locator and self.avatar.view.scene:
            surface = self.avatar.view.scene.surface
            in_scene = [Mark(position, colour) for colour, position in _positions(points, surface).items()]
            if self._looking_from_texel and self.point and not other:
                in_photo.append(Mark(self.locator.avatar.trace.flow_source(self.point.texel), _FLOW_COLOUR, "x", 18))
        self.photo.view.show_marks(in_photo)
        self.avatar.view.show_marks(in_scene)
        self.texture.view.show_marks([Mark(np.array(point.texel), colour, size=8) for colour, point in points.items()])
        self.texture.readout.setText(_describe(self.point) if self.point else "")

    @property
    def _in_other_photo(self) -> Locator | None:
        """If the photo shown is not the main one, which alone has the attention."""
        return Locator(self.photo.shown) if self.photo.shown and self.photo.strip.number else None

    @property
    def _looking_from_texel(self) -> bool:
        return self.attention.shown.isChecked() and self.point is not None and self._photo_pixel is None

    def _show_attention(self) -> None:
        if not (self.locator and self.attention.shown.isChecked()):
            self.photo.attention.show_image(None)
            self.texture.attention.show_image(None)
            self.texture.show_cell(None)
            self.attention.show_reading("", None)
            return
        trace, which = self.locator.avatar.trace, (self.attention.level, self.attention.head)
        level = trace.levels[self.attention.level]
        signed, weights, readers = not level.softmax, None, None
        maps: list[Bytes] = [heat(trace.attention(pin.texel, *which), signed, c) for c, pin in self.pins.items()]
        explanation = _INVITATION
        if self._looking_from_texel and self.point:
            weights = trace.attention(self.point.texel, *which)
            maps.append(heat(weights, signed))
            explanation = _explain(self.point, trace)
        elif self.point and self._photo_pixel is not None:
            weights = trace.readers(self._photo_pixel, *which)
            readers = heat(weights, signed)
            explanation = "The texture shows which texels draw on this place in the photo."
        self.photo.attention.show_image(
            stacked(maps) if maps and not self._in_other_photo else None, trace.crop.rectangle
        )
        self.texture.attention.show_image(readers)
        cell = level.cell(trace.query(self.point.texel)) if self.point else None
        self.texture.show_cell(cell, round(level.size / (1 if trace.atlas is Atlas.BODY else BODY_SCALE)))
        self.attention.show_reading(explanation, weights)


def _positions(points: dict[tuple[int, ...], SurfacePoint], surface: Surface) -> dict[tuple[int, ...], Floats]:
    """Of those that the surface has: a change of outfit may have cut some away."""
    return {colour: place for colour, point in points.items() if (place := point.position(surface)) is not None}


def _describe(point: SurfacePoint) -> str:
    return f"u {point.texel[0]:.3f}   v {point.texel[1]:.3f}   {PARTS[point.part] if point.part else point.owner}"


def _explain(point: SurfacePoint, trace: TextureTrace) -> str:
    source = "The camera did not see this texel well: its colour is inferred."
    if point.observed > 0.02:
        source = f"The photo's detail replaced {point.observed:.0%} of the network's colour here."
    return (
        f"{source} Cross: flow source (fusion mask {trace.mask[trace.levels[0].cell(trace.query(point.texel))]:.2f})."
    )
