"""The photo, with the people in it, an overlay of what the networks found, and attention."""

from collections.abc import Iterable

import numpy as np
import pyqtgraph as pg
from pyqtgraph.GraphicsScene.mouseEvents import MouseDragEvent
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtWidgets import QGraphicsRectItem, QSlider, QWidget

from manikin.core.avatar.document import Avatar
from manikin.core.avatar.observation import SHOWN, DensePose
from manikin.core.base.arrays import Bytes, Floats
from manikin.core.body.anatomy import KEYPOINTS, PARTS
from manikin.core.pictures.colours import PART_COLOURS, with_alpha
from manikin.core.pictures.overlays import OVERLAYS
from manikin.core.render.sampling import at_most

from .controls import caption, combo_box, lay_out_panel, with_tooltip
from .legend import PartLegend
from .photo_strip import PhotoStrip
from .picture_view import PictureView
from .theme import ACCENT

PREVIEW_SIDE = 1800  # pixels; larger photos would make panning and hovering slow
_DRAGGABLE = 17  # COCO's keypoints
_SMALLEST_BOX = 8  # screen pixels; anything less is a slip of the hand


class _DrawingBox(pg.ViewBox):  # type: ignore[misc]
    """While `drawing`, or with Shift held, a drag draws a rectangle instead of panning."""

    dragged = Signal(QRectF, bool)  # and whether the drag has ended

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.drawing = False

    def mouseDragEvent(self, event: MouseDragEvent, axis: int | None = None) -> None:
        if self.drawing or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            event.accept()
            rectangle = QRectF(self.mapToView(event.buttonDownPos()), self.mapToView(event.pos()))
            self.dragged.emit(rectangle.normalized(), event.isFinish())
        else:
            super().mouseDragEvent(event, axis)


class PhotoPanel(QWidget):
    box_drawn = Signal(object)  # x, y, w, h
    keypoint_moved = Signal(str, object, int)  # and the number of its photo
    photo_chosen = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.view = PictureView("Photo", _DrawingBox())
        self.overlay, self.attention = self.view.add_layer(), self.view.add_layer()
        self.overlay_choice = combo_box(OVERLAYS, "What to lay over the photo")
        self.opacity = with_tooltip(QSlider(Qt.Orientation.Horizontal), "Overlay opacity")
        self.opacity.setRange(0, 100)
        self.opacity.setValue(70)
        self.opacity.setFixedWidth(56)
        self.legend, self.readout = PartLegend(), caption()
        self.outlines: list[QGraphicsRectItem] = []
        self.handles = [self._add_handle(name) for name in KEYPOINTS[:_DRAGGABLE]]
        self._rubber_band = self.view.add_outline(ACCENT, 2, Qt.PenStyle.DashLine)
        self.strip = PhotoStrip()
        self.shown: Avatar | None = None  # as the chosen photo has it
        self._avatar: Avatar | None = None
        self._pixels: Bytes | None = None
        controls: list[QWidget] = [self.overlay_choice, self.opacity]
        lay_out_panel(self, "Photo", controls, self.view, self.strip, self.legend, self.readout)

        self.strip.chosen.connect(self._show_chosen)
        self.overlay_choice.currentTextChanged.connect(self._show_overlay)
        self.opacity.valueChanged.connect(self._show_opacity)
        self.view.pointed.connect(self._read_out)
        self.view.box.dragged.connect(self._drag_box)
        self._show_opacity()
        self.show_avatar(None)

    def show_photo(self, pixels: Bytes, preview: Bytes) -> None:
        """`preview` may be smaller than the photo, whose `pixels` set the units."""
        self._pixels = pixels
        self.view.picture.show_image(preview, (0, 0, *pixels.shape[1::-1]))
        self.view.set_home(*pixels.shape[1::-1])

    def show_avatar(self, avatar: Avatar | None) -> None:
        self._avatar = avatar
        self.strip.show_photos(avatar.observations if avatar else ())
        self._show_chosen()

    def _show_chosen(self) -> None:
        self.shown = self._avatar.seen_in(self.strip.number) if self._avatar else None
        self.show_people([])
        if self.shown:
            observation = self.shown.observations[0]
            if observation.photo is not self._pixels:
                self.show_photo(observation.photo, at_most(observation.photo, PREVIEW_SIDE))
            self.show_people([*observation.people[observation.others], observation.box], observation.box)
            for handle, point in zip(self.handles, observation.keypoints.points, strict=False):
                handle.setPos(*np.clip(point, 0, observation.camera.size))
        self._show_overlay()
        self.photo_chosen.emit()

    def show_people(self, boxes: Iterable[Floats], chosen: Floats | None = None) -> None:
        while self.outlines:
            self.view.box.removeItem(self.outlines.pop())
        for box in boxes:
            self.outlines.append(self.view.add_outline(*((ACCENT, 2) if box is chosen else ("#ffffff", 1))))
            self.outlines[-1].setRect(*box)

    def show_dense_pose(self, dense: DensePose) -> None:
        """While the rest of the avatar is being made."""
        self.overlay.show_image(with_alpha(PART_COLOURS[dense.part], dense.visibility), dense.crop.rectangle)

    def set_drawing(self, drawing: bool) -> None:
        self.view.box.drawing = drawing
        self.view.viewport().setCursor(Qt.CursorShape.CrossCursor if drawing else Qt.CursorShape.ArrowCursor)

    def _add_handle(self, name: str) -> pg.TargetItem:
        handle = pg.TargetItem(size=11, symbol="o", pen="#101216", hoverPen="w", hoverBrush=ACCENT)
        handle.setToolTip(f"{name.replace('_', ' ').capitalize()}: drag to correct")
        handle.setZValue(60)
        handle.sigPositionChangeFinished.connect(
            lambda moved: self.keypoint_moved.emit(name, tuple(moved.pos()), self.strip.number)
        )
        self.view.box.addItem(handle)
        return handle

    def _show_overlay(self) -> None:
        name, avatar = self.overlay_choice.currentText(), self.shown
        self.legend.setVisible(avatar is not None and name in ("Parts", "Hidden parts"))
        for number, handle in enumerate(self.handles):
            handle.setVisible(avatar is not None and name == "Keypoints")
            if avatar:
                handle.setBrush("#ffd23c" if avatar.observations[0].keypoints.confidence[number] > SHOWN else "#808080")
        if avatar:
            self.overlay.show_image(OVERLAYS[name](avatar), avatar.observations[0].dense_pose.crop.rectangle)
        else:
            self.overlay.show_image(None)

    def _show_opacity(self) -> None:
        self.overlay.setOpacity(self.opacity.value() / 100)

    def _read_out(self, pixel: Floats | None) -> None:
        if pixel is None or self.shown is None:
            self.readout.clear()
            return
        part, u, v = self.shown.observations[0].dense_pose.at(pixel)
        found = f"{part} {PARTS[part]}   U {u:.2f}   V {v:.2f}" if part else PARTS[0]
        self.readout.setText(f"{pixel[0]:.0f}, {pixel[1]:.0f}   {found}")

    def _drag_box(self, rectangle: QRectF, finished: bool) -> None:
        self._rubber_band.setRect(rectangle)
        self._rubber_band.setVisible(not finished)
        if finished and min(rectangle.width(), rectangle.height()) > _SMALLEST_BOX * self.view.box.viewPixelSize()[0]:
            self.box_drawn.emit(rectangle.getRect())
