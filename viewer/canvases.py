"""The 3D scene, the choice of what draws it, and our own rasteriser for machines with no graphics card."""

import os
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QGuiApplication, QImage, QOffscreenSurface, QOpenGLContext, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QWidget

from manikin.core.avatar.figure import Figure
from manikin.core.avatar.surface import Surface, surface_of
from manikin.core.base.arrays import Bytes
from manikin.core.body.model import load_body
from manikin.core.outfit.parts import Part
from manikin.core.outfit.patterns import PART_NAMES
from manikin.core.pictures import layers
from manikin.core.pictures.drawing import draw_on_floor
from manikin.core.pictures.sketch import Sketch
from manikin.core.render.floor import draw_floor
from manikin.core.render.orbit import Orbit

CANVAS_VARIABLE = "MANIKIN_CANVAS"  # opengl or software
_EMULATORS = ("llvmpipe", "softpipe", "swrast", "software", "basic render")
_GL_RENDERER = 0x1F01
_SETTLED = 150  # milliseconds without a change, after which edges are smoothed
TEXTURED_SHADING = 0.45  # for a texture that still holds the photo's light
_MOST_PIXELS = 3_000_000  # of a smoothed frame


@dataclass(frozen=True, eq=False)
class Scene:
    surface: Surface
    texture: Bytes
    shading: float  # 0 is unlit
    normal_map: Bytes | None = None

    @classmethod
    def of_sketch(cls, sketch: Sketch) -> "Scene":
        return cls(*sketch.textured(), TEXTURED_SHADING)


@cache
def warm_up_rasteriser() -> None:
    """Load the body and the compiled loops, which would otherwise stall the window at its first frame."""
    body, camera = load_body(), Orbit().camera((64, 64))
    parts = tuple(map(Part.usual, PART_NAMES))
    still = np.zeros((len(body.bone_names), 3))
    surface = surface_of(
        Figure(body.average_shape, still, np.zeros(3), np.zeros_like(body.mean_vertices), None, parts=parts)
    )
    draw_on_floor(
        surface, layers.clay(), camera, 1, None, lambda shadow: draw_floor(camera, shadow, (0,) * 3, (0,) * 3)
    )


def opengl_renderer() -> str | None:
    """Its name, if desktop OpenGL 2.1 works here."""
    if QGuiApplication.platformName() in ("offscreen", "minimal"):
        return None
    context, surface = QOpenGLContext(), QOffscreenSurface()
    surface.create()
    works = context.create() and context.makeCurrent(surface) and not context.isOpenGLES()
    if not (works and (context.format().majorVersion(), context.format().minorVersion()) >= (2, 1)):
        return None
    return str(context.functions().glGetString(_GL_RENDERER))


def wants_opengl() -> bool:
    """Emulated OpenGL also composes the whole window, which is several times slower than drawing without it."""
    wish = os.environ.get(CANVAS_VARIABLE)
    renderer = None if wish == "software" else opengl_renderer()
    return renderer is not None and (wish == "opengl" or not any(name in renderer.lower() for name in _EMULATORS))


class SoftwareCanvas(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self._scene: Scene | None = None
        self._orbit = Orbit()
        self._frame: tuple[object, Bytes] | None = None  # what it shows, and its pixels
        self._floor: tuple[object, Bytes, Bytes] | None = None  # its view, its shadow and its pixels
        self._settling = QTimer(self, singleShot=True, interval=_SETTLED)
        self._settling.timeout.connect(self.update)

    @property
    def widget(self) -> QWidget:
        return self

    def present(self, scene: Scene | None, orbit: Orbit) -> None:
        self._scene, self._orbit = scene, orbit
        self._settling.start()
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        roles = QPalette.ColorRole.AlternateBase, QPalette.ColorRole.WindowText
        colours = tuple((c.red(), c.green(), c.blue()) for c in map(self.palette().color, roles))
        with QPainter(self) as painter:
            if not self._scene:
                painter.fillRect(self.rect(), self.palette().color(roles[0]))
                return
            wanted = self._scene, self._orbit, self.size(), colours, self._settling.isActive()
            if not self._frame or self._frame[0] != wanted:
                self._frame = wanted, self._draw(self._scene, colours)
            pixels = self._frame[1]
            image = QImage(pixels.data, pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGBX8888)
            painter.drawImage(self.rect(), image)

    def _draw(self, scene: Scene, colours: tuple[tuple[int, int, int], ...]) -> Bytes:
        size = np.array([self.width(), self.height()])
        smooth, view = not self._settling.isActive() and 4 * size.prod() <= _MOST_PIXELS, (self._orbit, *size, colours)

        def floor(shadow: Bytes) -> Bytes:
            if not (self._floor and self._floor[0] == view and self._floor[1] is shadow):
                self._floor = view, shadow, draw_floor(self._orbit.camera(tuple(size.tolist())), shadow, *colours)
            return cv2.resize(self._floor[2], None, fx=2, fy=2) if smooth else self._floor[2].copy()

        camera = self._orbit.camera(tuple((size * (2 if smooth else 1)).tolist()))
        pixels = draw_on_floor(scene.surface, scene.texture, camera, scene.shading, scene.normal_map, floor)
        if smooth and self.devicePixelRatioF() < 2:
            return cv2.resize(
                pixels, (size * self.devicePixelRatioF()).round().astype(int).tolist(), interpolation=cv2.INTER_AREA
            )
        return pixels
