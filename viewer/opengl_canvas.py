"""The 3D scene drawn by the graphics card."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import (
    QColor,
    QPalette,
)
from PySide6.QtWidgets import QWidget
from vispy import app, gloo

from manikin import resources
from manikin.core.base.arrays import Floats
from manikin.core.pictures.drawing import shadows_of
from manikin.core.pictures.layers import FLAT_NORMALS
from manikin.core.render import studio
from manikin.core.render.floor import FLOOR_CORNERS
from manikin.core.render.orbit import Orbit
from manikin.core.render.shadows import FLOOR_RADIUS, Shadows

from .canvases import Scene

_OPAQUE = np.full((2, 2), 255, np.uint8)
_LIGHTS = ("u_key", "u_fill", "u_rim", "u_sky", "u_highlight")


class OpenGLCanvas:
    def __init__(self) -> None:
        self._canvas = app.Canvas(app="pyside6", config={"samples": 4})
        self._canvas.events.draw.connect(self._draw)
        self.widget: QWidget = self._canvas.native
        self.widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._body, self._floor = _program("surface"), _program("floor")
        self._floor["a_place"], self._floor["u_radius"] = FLOOR_CORNERS[:, ::2].copy(), FLOOR_RADIUS
        for name, value in (("u_ambient", studio.AMBIENT), ("u_sheen", studio.SHEEN), ("u_glow", studio.GLOW)):
            self._body[name] = value
        self._shadows: Shadows | None = None  # that the graphics card has
        self._faces = gloo.IndexBuffer()
        self._scene: Scene | None = None
        self._orbit = Orbit()

    def present(self, scene: Scene | None, orbit: Orbit) -> None:
        """Only what differs from the last scene is sent to the graphics card."""
        old, self._scene, self._orbit = self._scene, scene, orbit
        if scene and not (old and old.surface is scene.surface):
            surface = scene.surface
            original, uv, faces = surface.split_at_seams
            for name, values in (
                ("a_position", surface.vertices[original]),
                ("a_normal", surface.normals[original]),
                ("a_uv", uv),
            ):
                self._body[name] = gloo.VertexBuffer(np.ascontiguousarray(values, np.float32))
            if not (old and old.surface.assembly is surface.assembly):
                self._faces.set_data(faces)
                opacity = _OPAQUE if surface.assembly.opacity is None else surface.assembly.opacity
                self._body["u_opacity"] = gloo.Texture2D(opacity, interpolation="linear")
        if scene and not (old and old.texture is scene.texture):
            self._body["u_texture"] = gloo.Texture2D(scene.texture, interpolation="linear")
        if scene and not (old and old.normal_map is scene.normal_map):
            normal_map = FLAT_NORMALS if scene.normal_map is None else scene.normal_map
            self._body["u_normal_map"] = gloo.Texture2D(normal_map, interpolation="linear")
        self._canvas.update()

    def _draw(self, event: object) -> None:
        palette, ratio = self.widget.palette(), self.widget.devicePixelRatioF()
        background = _rgb(palette.color(QPalette.ColorRole.AlternateBase))
        size = (max(round(self.widget.width() * ratio), 1), max(round(self.widget.height() * ratio), 1))
        gloo.set_viewport(0, 0, *size)
        gloo.clear(color=(*background, 1), depth=True)
        if not self._scene:
            return
        camera, view = self._orbit.camera(size), np.eye(4)
        view[:3] = np.column_stack([camera.rotation, camera.translation])
        near, far = max(self._orbit.distance - 4, 0.1), self._orbit.distance + 8
        projection = np.diag([2 * camera.focal / size[0], 2 * camera.focal / size[1], (near + far) / (near - far), 0])
        projection[2, 3], projection[3, 2] = 2 * near * far / (near - far), -1
        for program in (self._floor, self._body):
            program["u_view"], program["u_projection"] = view.T, projection.T
        self._floor["u_background"], self._floor["u_ink"] = (
            background,
            _rgb(palette.color(QPalette.ColorRole.WindowText)),
        )
        self._body["u_shading"] = self._scene.shading
        for name, light in zip(_LIGHTS, studio.lights(camera), strict=True):
            self._body[name] = light
        if (shadows := shadows_of(self._scene.surface, camera)) is not self._shadows:
            self._shadows = shadows
            self._body["a_lit"] = gloo.VertexBuffer(shadows.lit[self._scene.surface.split_at_seams[0]])
            self._floor["u_shadow"] = gloo.Texture2D(shadows.floor, interpolation="linear")
        gloo.set_state(depth_test=False, blend=False, cull_face=False)  # the floor never hides the avatar
        self._floor.draw("triangle_strip")
        gloo.set_state(depth_test=True)
        self._body.draw("triangles", self._faces)


def _program(name: str) -> gloo.Program:
    return gloo.Program(*((resources.SHADERS / f"{name}.{stage}").read_text() for stage in ("vert", "frag")))


def _rgb(colour: QColor) -> Floats:
    return np.array([colour.redF(), colour.greenF(), colour.blueF()])
