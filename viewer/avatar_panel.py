"""The 3D avatar, with the choice of its look, pose and camera."""

from functools import lru_cache

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from manikin.core.avatar.document import Avatar
from manikin.core.avatar.figure import Figure
from manikin.core.avatar.surface import PoseName, Surface, surface_of, tape_on
from manikin.core.base.arrays import Bytes
from manikin.core.body.measurements import SLIDERS
from manikin.core.outfit.assembly import Assembly
from manikin.core.outfit.texels import Atlas
from manikin.core.pictures import layers
from manikin.core.pictures.drawing import YAWS
from manikin.core.pictures.portraits import orbit_of_face
from manikin.core.render.orbit import Orbit
from manikin.widgets.controls import caption, combo_box, lay_out_panel

from .canvases import TEXTURED_SHADING, Scene, SoftwareCanvas
from .scene_view import SceneView

LOOKS = ("Textured", "Clay", "Parts", "Wireframe", "Skeleton")
_HINT = "Drag to orbit, right-drag to pan, scroll to zoom, F to fill the window"
_BRUSH_HINT = "Right-drag to orbit, Shift+drag to pan, scroll to zoom, F to fill the window"
_NO_OPENGL = "Drawing in software"


class AvatarPanel(QWidget):
    pose_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.view = SceneView()
        self.look_choice = combo_box(LOOKS, "How to draw the avatar")
        self.pose_choice = combo_box(("Posed", "Rest pose"), "The avatar's pose")
        self.hint = caption()
        self.set_brush(0)
        lay_out_panel(self, "Avatar", [self.look_choice, self.pose_choice], self.view, self.hint)
        self._avatar: Avatar | None = None
        self._figure: Figure | None = None  # shown in place of the avatar's own
        self._layer: Bytes | None = None
        self._tape = ""
        self._camera: str | None = "front"  # None once the user has moved it
        self.look_choice.currentTextChanged.connect(self._show)
        self.pose_choice.currentIndexChanged.connect(self._change_pose)
        self.view.moved.connect(self._free_camera)
        self.view.resized.connect(self._aim)

    @property
    def pose(self) -> PoseName:
        return "rest" if self.pose_choice.currentIndex() else "photo"

    def show_avatar(self, avatar: Avatar | None) -> None:
        """A new estimate, which the camera frames."""
        self.show_edits(avatar, None)
        self.set_camera(self._camera or "front")

    def show_edits(self, avatar: Avatar | None, layer: Bytes | None) -> None:
        """It wears `layer` in place of its texture."""
        if layer is not None and self._layer is None:
            self.look_choice.setCurrentIndex(0)
        self._avatar, self._figure, self._layer = avatar, None, layer
        self._show()

    def show_figure(self, figure: Figure | None) -> None:
        """A frame of a clip."""
        self._figure = figure
        self._show()

    def show_sketch(self, scene: Scene) -> None:
        """What has been made so far, before there is an avatar."""
        self.view.show_scene(scene)
        self._aim()

    def set_brush(self, radius: float) -> None:
        """In metres; 0 is no brush."""
        self.view.annotations.brush = radius
        self.view.annotations.update()
        hint = _BRUSH_HINT if radius else _HINT
        self.hint.setText(f"{hint}. {_NO_OPENGL}" if isinstance(self.view.canvas, SoftwareCanvas) else hint)

    def show_tape(self, slider: str) -> None:
        self._tape = slider
        self._show()

    def set_camera(self, name: str) -> None:
        """`photo`, `face`, or one of YAWS."""
        self._camera = name
        self._aim()

    def look_at_face(self, wanted: bool) -> None:
        """Afterwards the whole avatar shows again, unless the user has moved the camera."""
        if wanted or self._camera == "face":
            self.set_camera("face" if wanted else "front")

    def _aim(self) -> None:
        if not (self.view.scene and self._camera):
            return
        surface, aspect = self.view.scene.surface, self.view.width() / self.view.height()
        if self._camera == "photo" and self._avatar:
            observation = self._avatar.observations[0]
            span = 1.15 * max(observation.box[3], observation.box[2] / aspect)
            self.view.set_orbit(Orbit.of_camera(observation.camera, surface.joints[0], span))
        elif self._camera == "face":
            self.view.set_orbit(orbit_of_face(surface, aspect))
        else:
            self.view.set_orbit(Orbit.framing(surface.vertices, aspect, YAWS.get(self._camera, 0), pitch=5, fill=0.82))

    def _free_camera(self) -> None:
        self._camera = None

    def _change_pose(self) -> None:
        self._show()
        self._aim()
        self.pose_changed.emit()

    def _show(self) -> None:
        if not (figure := self._figure or (self._avatar and self._avatar.figure)):
            self.view.show_scene(None)
            return
        surface, look = _surface(figure, self.pose), self.look_choice.currentText()
        normal_map = self._avatar.normal_map if self._avatar else None
        if look == "Textured" and self._avatar:
            light = TEXTURED_SHADING * (1 + self._avatar.even_light)
            scene = Scene(surface, self._avatar.texture if self._layer is None else self._layer, light, normal_map)
        else:
            scene = Scene(surface, _plain_look(look, surface.assembly, figure.atlas), 1, normal_map)
        self.view.annotations.tape = (
            tape_on(figure, surface, self._tape) if self._tape in ("height", *SLIDERS) else None
        )
        self.view.show_scene(scene, bones=look == "Skeleton")


@lru_cache(maxsize=1)
def _surface(figure: Figure, pose: PoseName) -> Surface:
    return surface_of(figure, pose)


@lru_cache(maxsize=1)
def _plain_look(look: str, assembly: Assembly, atlas: Atlas) -> Bytes:
    return (
        layers.wireframe(assembly.uv)
        if look == "Wireframe"
        else layers.parts(atlas)
        if look == "Parts"
        else layers.clay()
    )
