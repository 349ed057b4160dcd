"""The editor: it turns what the user does in its pages and in the views into edits of the session's avatar."""

import time
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QScrollArea, QTabWidget

from manikin.core.avatar.document import Avatar
from manikin.core.base.arrays import Floats
from manikin.core.body.model import load_body
from manikin.core.body.presets import PRESETS
from manikin.core.editing.history import reset
from manikin.core.editing.posing import at_frame, set_pose, turn_joint
from manikin.core.editing.sliders import set_sliders, sliders, unitless_sliders
from manikin.core.formats.clips import load_clip
from manikin.core.runtime.requests import SetKnown
from manikin.widgets.brush_panels import BrushPanel, MeshPanel, PaintPanel
from manikin.widgets.controls import NarrowTabs
from manikin.widgets.dragging import Drag
from manikin.widgets.edit_panels import UNITS, BodyPanel, EditPanel, FacePanel, PosePanel
from manikin.widgets.outfit_panel import OutfitPanel

from .brushes import Brushes
from .session import Session
from .takes import TakeChoice
from .tools import JointDrag
from .wardrobe import Wardrobe
from .workbench import Workbench

_JOINT_REACH = 12  # pixels


class Editor(QTabWidget):
    refused = Signal(str)  # why a typed value was not taken

    def __init__(self, session: Session, bench: Workbench) -> None:
        super().__init__()
        self.setTabBar(NarrowTabs(usesScrollButtons=False))
        self._session, self._bench, self._view = session, bench, bench.avatar.view
        self.body, self.pose, self.mesh, self.paint = BodyPanel(), PosePanel(), MeshPanel(), PaintPanel()
        self.face, self.outfit = FacePanel(), OutfitPanel()
        self._wardrobe = Wardrobe(session, self.outfit)
        self._pages: list[EditPanel] = [self.body, self.face, self.outfit, self.pose, self.mesh, self.paint]
        for title, page in zip(("Body", "Face", "Outfit", "Pose", "Mesh", "Paint"), self._pages, strict=True):
            area = QScrollArea(widgetResizable=True)
            area.setWidget(page)
            area.setFrameShape(QScrollArea.Shape.NoFrame)
            area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
            self.addTab(area, title)
            page.slid.connect(self._slide)
            page.refused.connect(self.refused)
            page.hovered.connect(bench.avatar.show_tape)
            page.reset.clicked.connect(lambda _=False, part=page.part: session.edit(partial(reset, part=part)))
        self.setMinimumWidth(max(self.body.minimumSizeHint().width() + 64, self.tabBar().sizeHint().width()))
        self._brushes, self.takes = Brushes(session, bench), TakeChoice(session, self.pose.take)
        self._clock, self._started = QTimer(self, interval=15), 0.0

        self.currentChanged.connect(self._update_tool)
        self.currentChanged.connect(lambda: bench.avatar.look_at_face(self.page is self.face))
        self.body.units.currentTextChanged.connect(self._change_units)
        self.body.known.given.connect(lambda known: session.refine(partial(SetKnown, known=known)))
        self.pose.preset.activated.connect(lambda n: session.edit(partial(set_pose, preset=PRESETS[n])))
        self.pose.joint.currentTextChanged.connect(self._update_tool)
        self.pose.turned.connect(self._turn)
        self.pose.play.toggled.connect(self._play)
        for name, button in self.pose.builtin_clips.items():
            button.clicked.connect(lambda _=False, name=name: self._play_builtin(name))
        self.pose.frame.valueChanged.connect(self._show_frame)
        self._clock.timeout.connect(self._advance)
        for page in (self.mesh, self.paint):
            for signal in (page.radius.previewed, page.radius.committed, *(b.clicked for b in page.kinds.values())):
                signal.connect(self._show_brush)
        bench.part_chosen.connect(self.outfit.choose)
        self._view.dragging.start = self._grab_in_scene
        bench.texture.view.dragging.start = partial(self._start_brush, False)
        session.avatar_changed.connect(self.body.known.forget_typing)
        session.edited.connect(self._show)
        session.avatar_changed.connect(self._update_tool, Qt.ConnectionType.QueuedConnection)  # after the views have it

    @property
    def page(self) -> EditPanel:
        return self._pages[self.currentIndex()]

    def resize_brush(self, factor: float) -> None:
        if isinstance(self.page, BrushPanel):
            self.page.scale_radius(factor)
            self._show_brush()

    def _show(self, avatar: Avatar) -> None:
        self.pose.play.setChecked(False)
        if self.page.sliders:
            self.page.show_sliders((sliders if self.page is self.body else unitless_sliders)(avatar))
        if self.page is self.body:
            self.body.known.show_known(avatar.known)
        if self.page is self.pose:
            self.pose.show_edits(avatar.edits)
            self.takes.show_avatar(avatar)
        if self.page is self.outfit:
            self._wardrobe.show_avatar(avatar)

    def _update_tool(self) -> None:
        avatar = self._session.avatar
        self.setEnabled(avatar is not None)
        self._mark_joint()
        self._show_brush()
        self._bench.choosing_parts = self.page is self.outfit
        if self.page is self.pose:
            self._bench.avatar.pose_choice.setCurrentIndex(0)
        if avatar:
            self._show(avatar)
            self._bench.show_edits(avatar)
        else:
            self.pose.play.setChecked(False)

    def _show_brush(self) -> None:
        self._bench.avatar.set_brush(self.page.reach if isinstance(self.page, BrushPanel) else 0)

    def _mark_joint(self) -> None:
        posing = self.page is self.pose and not self.pose.play.isChecked()
        self._view.annotations.joint = load_body().bone(self.pose.joint.currentText()) if posing else None

    def _change_units(self) -> None:
        self.body.apply_units()
        self.outfit.set_unit(UNITS[self.body.units.currentText()])
        self._update_tool()

    def _slide(self, name: str, value: float, final: bool) -> None:
        self._session.edit(partial(set_sliders, values={name: value}), final)

    def _turn(self, degrees: list[float], final: bool) -> None:
        self._session.edit(partial(turn_joint, bone=self.pose.joint.currentText(), degrees=degrees), final)

    def _play_builtin(self, name: str) -> None:
        self._session.edit(partial(load_clip, path=name))
        self.pose.frame.setValue(0)
        self.pose.play.setChecked(True)

    def _play(self, playing: bool) -> None:
        avatar = self._session.avatar
        self.pose.play.setText("Stop" if playing else "Play")
        self._mark_joint()
        if playing and avatar and avatar.edits.clip:
            self._started = time.monotonic() - self.pose.frame.value() * avatar.edits.clip.frame_time
            self._clock.start()
            self._show_frame(self.pose.frame.value())
        else:
            self._clock.stop()
            self._bench.avatar.show_figure(None)

    def _advance(self) -> None:
        if self._session.avatar and (clip := self._session.avatar.edits.clip):
            self.pose.frame.setValue(clip.frame_at(time.monotonic() - self._started))

    def _show_frame(self, frame: int) -> None:
        if (avatar := self._session.avatar) and avatar.edits.clip:
            figure = at_frame(avatar.figure, avatar.edits.clip, frame)
            figure.position[::2] = 0  # on the spot, or it would walk out of view
            self._bench.avatar.show_figure(figure)

    def _grab_in_scene(self, pixel: Floats, control: bool) -> Drag | None:
        if self.page is not self.pose:
            return self._start_brush(True, pixel, control)
        if not (self._view.scene and self._session.avatar):
            return None
        joints, camera = self._view.scene.surface.joints, self._view.camera
        apart = np.linalg.norm(camera.project(joints)[:, :2] - pixel, axis=1)
        if apart.min() < _JOINT_REACH:
            self.pose.joint.setCurrentIndex(int(apart.round(1).argmin()))
        elif not self._bench.in_scene(pixel):
            return None
        drag = JointDrag(self._session, self.pose.joint.currentText(), camera, joints[self.pose.joint.currentIndex()])
        drag.move(pixel)
        return drag

    def _start_brush(self, on_avatar: bool, place: Floats, control: bool) -> Drag | None:
        return self._brushes.start(self.page, on_avatar, place, control) if isinstance(self.page, BrushPanel) else None
