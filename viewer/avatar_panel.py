"""The 3D avatar, with the choice of its look, pose and camera."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from manikin.core.arrays import Bytes
from manikin.core.avatar import layers
from manikin.core.avatar.locator import Locator
from manikin.core.avatar.pictures import YAWS
from manikin.core.avatar.surface import PoseName
from manikin.core.render.orbit import Orbit
from manikin.widgets.controls import caption, chooser, lay_out_panel

from .canvases import Scene, SoftwareCanvas
from .scene_view import SceneView

LOOKS = ("Textured", "Clay", "Parts", "Wireframe", "Skeleton")
_HINT = "Drag to orbit, right-drag to pan, scroll to zoom"
_NO_OPENGL = "OpenGL does not work here: drawing in software"
_TEXTURED_SHADING = 0.4  # a photo's texture already holds its own light


class AvatarPanel(QWidget):
    pose_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.view = SceneView()
        self.look_choice = chooser(LOOKS, "How to draw the avatar")
        self.pose_choice = chooser(("Photo pose", "Rest pose"), "The avatar's pose")
        self.hint = caption(_NO_OPENGL if isinstance(self.view.canvas, SoftwareCanvas) else _HINT)
        lay_out_panel(self, "Avatar", [self.look_choice, self.pose_choice], self.view, self.hint)
        self._locator: Locator | None = None
        self._layer: Bytes | None = None
        self._camera: str | None = "front"  # None once the user has moved it
        self.look_choice.currentTextChanged.connect(self._show)
        self.pose_choice.currentIndexChanged.connect(self._change_pose)
        self.view.moved.connect(self._free_camera)
        self.view.resized.connect(self._aim)

    @property
    def pose(self) -> PoseName:
        return "rest" if self.pose_choice.currentIndex() else "photo"

    def show_avatar(self, locator: Locator | None) -> None:
        self._locator, self._layer = locator, None
        self._show()
        self.set_camera(self._camera or "front")

    def show_layer(self, layer: Bytes | None) -> None:
        """Wear this in place of the avatar's texture."""
        self._layer = layer
        if layer is not None:
            self.look_choice.setCurrentIndex(0)
        self._show()

    def set_camera(self, name: str) -> None:
        """`photo`, or one of YAWS."""
        self._camera = name
        self._aim()

    def _aim(self) -> None:
        if not (self._locator and self._camera):
            return
        surface, aspect = self._locator.surfaces[self.pose], self.view.width() / self.view.height()
        if self._camera == "photo":
            sighting = self._locator.avatar.sightings[0]
            span = 1.15 * max(sighting.box[3], sighting.box[2] / aspect)
            self.view.set_orbit(Orbit.of_camera(sighting.camera, surface.joints[0], span))
        else:
            self.view.set_orbit(Orbit.framing(surface.vertices, aspect, YAWS[self._camera], pitch=5))

    def _free_camera(self) -> None:
        self._camera = None

    def _change_pose(self) -> None:
        self._show()
        self._aim()
        self.pose_changed.emit()

    def _show(self) -> None:
        if not self._locator:
            self.view.show_scene(None)
            return
        surface, look = self._locator.surfaces[self.pose], self.look_choice.currentText()
        if look == "Textured":
            scene = Scene(
                surface, self._locator.avatar.texture if self._layer is None else self._layer, _TEXTURED_SHADING
            )
        elif look == "Wireframe":
            scene = Scene(surface, layers.wireframe(surface.uv), 1)
        else:
            scene = Scene(surface, layers.parts() if look == "Parts" else layers.clay(), 1)
        self.view.show_scene(scene, bones=look == "Skeleton")
