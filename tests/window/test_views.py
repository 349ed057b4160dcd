import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QApplication

from manikin import core
from manikin.core.pictures.drawing import draw
from manikin.core.pictures.layers import LAYERS
from manikin.core.pictures.overlays import OVERLAYS
from manikin.viewer import canvases
from manikin.viewer.avatar_panel import LOOKS
from manikin.viewer.file_dialogs import pixels_of
from manikin.viewer.opengl_canvas import OpenGLCanvas


def picture(widget):
    return pixels_of(widget.grab().toImage()).astype(int)


def scroll(widget, position):
    modifier, phase = Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    event = QWheelEvent(position, position, QPoint(), QPoint(0, 240), Qt.MouseButton.NoButton, modifier, phase, False)
    QApplication.sendEvent(widget, event)


def assert_draws_the_avatar(view):
    shown = picture(view)
    scene, camera = view.scene, view.orbit.camera(shown.shape[1::-1])
    expected = draw(scene.surface, scene.texture, camera, scene.shading, scene.normal_map)
    covered = expected[..., 3] > 0
    assert covered.mean() > 0.05 and abs(shown[covered] - expected[covered, :3]).mean() < 10


def pictures_while_pressing(user, key, count, widget):
    seen = set()
    for _ in range(count):
        user.qtbot.wait(1)
        seen.add(picture(widget).tobytes())
        user.press(key)
    return seen


def test_opengl_draws_what_our_rasteriser_does_from_each_camera(user, project, monkeypatch):
    monkeypatch.setenv("MANIKIN_CANVAS", "opengl")
    user.launch()
    user.open(project)
    bench, view = user.bench, user.bench.avatar.view
    assert isinstance(view.canvas, OpenGLCanvas)
    for key, yaw in (("1", 0), ("2", -90), ("3", 180)):
        user.press(key)
        assert view.orbit.yaw == yaw
        assert_draws_the_avatar(view)
    user.press("4")
    assert view.camera.position == pytest.approx(bench.locator.avatar.observations[0].camera.position, abs=1e-3)


@pytest.mark.parametrize("canvas", ["opengl", "software"])
def test_both_canvases_tilt_the_light_as_the_normal_map_says(user, project, monkeypatch, canvas):
    monkeypatch.setenv("MANIKIN_CANVAS", canvas)
    user.launch()
    user.open(project)
    view = user.bench.avatar.view
    user.bench.avatar.look_choice.setCurrentText("Clay")

    def drawn_with(normal):
        scene = replace(view.scene, normal_map=np.full((2, 2, 3), normal, np.uint8))
        view.show_scene(scene)
        user.qtbot.wait(300)  # until the edges have been smoothed
        shown = picture(view)
        expected = draw(scene.surface, scene.texture, view.orbit.camera(shown.shape[1::-1]), 1, scene.normal_map)
        return np.stack([shown[..., 0], expected[..., 0]])[:, expected[..., 3] > 0]

    flat = drawn_with((128, 128, 255))
    for normal in ((200, 128, 232), (128, 200, 232)):
        shown, expected = drawn_with(normal) - flat
        assert abs(expected).mean() > 12 and abs(shown - expected).mean() < 3


@pytest.mark.parametrize("canvas", ["opengl", "software"])
def test_the_avatar_casts_a_shadow_away_from_the_key_light(user, project, monkeypatch, canvas):
    monkeypatch.setenv("MANIKIN_CANVAS", canvas)
    user.launch()
    user.open(project)
    view = user.bench.avatar.view
    behind_right = np.linspace((0.8, 0, -0.1), (0.4, 0, -0.5), 20)
    for yaw, side in ((0, 1), (180, -1)):
        view.set_orbit(replace(view.orbit, yaw=yaw, pitch=25, span=3))
        user.qtbot.wait(30)
        shown = picture(view)
        camera = view.orbit.camera(shown.shape[1::-1])
        lines = (camera.project(side * behind_right * (x, 1, 1)).astype(int) for x in (1, -1))
        shaded, lit = (shown[line[:, 1], line[:, 0]].mean(axis=1).min() for line in lines)
        assert shaded < 0.85 * lit


def test_without_opengl_it_says_so_and_still_shows_the_avatar(user, project, monkeypatch):
    monkeypatch.setattr(canvases, "opengl_renderer", lambda: None)
    user.launch()
    user.open(project)
    assert "Drawing in software" in user.bench.avatar.hint.text()
    assert_draws_the_avatar(user.bench.avatar.view)


def test_drawing_and_pointing_hold_on_a_dense_screen():
    tests = [f"{os.environ['PYTEST_CURRENT_TEST'].split('window/')[0]}window", "-k", "each_camera or marks_the_same"]
    result = subprocess.run([sys.executable, "-m", "pytest", "-q", *tests], env=os.environ | {"QT_SCALE_FACTOR": "1.5"})
    assert result.returncode == 0


def test_mouse_and_keys_orbit_pan_and_zoom(user, bench):
    view, start = bench.avatar.view, bench.avatar.view.orbit
    user.drag(view, (100, 100), (200, 120))
    assert view.orbit.yaw > start.yaw + 20 and view.orbit.pitch > start.pitch and not bench.pins
    user.drag(view, (100, 100), (100, 150), Qt.MouseButton.RightButton)
    assert view.orbit.target[1] > start.target[1]
    scroll(view, QPointF(200, 200))
    assert view.orbit.span < start.span
    assert_draws_the_avatar(view)
    user.press("0")
    assert view.orbit == start
    user.press(Qt.Key.Key_Left, widget=view)
    user.press(Qt.Key.Key_Minus, widget=view)
    assert view.orbit.yaw < 0 and view.orbit.span > start.span


def test_each_look_and_pose_differs(user, bench):
    assert len(pictures_while_pressing(user, "l", len(LOOKS), bench.avatar.view)) == len(LOOKS)
    assert len(pictures_while_pressing(user, "p", 2, bench.avatar.view)) == 2


def test_each_overlay_differs_and_fades(user, bench):
    photo = bench.photo
    assert len(pictures_while_pressing(user, "o", len(OVERLAYS), photo.view)) == len(OVERLAYS)
    user.qtbot.wait(50)
    plain = picture(photo.view)
    photo.overlay_choice.setCurrentText("Mask")
    user.press(Qt.Key.Key_Home, widget=photo.opacity)
    assert np.array_equal(picture(photo.view), plain)
    photo.overlay_choice.setCurrentText("Parts")
    assert photo.legend.isVisible() and len(photo.legend.entries) == 14


def test_the_photo_zooms_and_reads_out_part_u_and_v(user, bench, avatar):
    view, chest = bench.photo.view, avatar.observations[0].keypoints.points[[5, 6, 11, 12]].mean(axis=0)
    height = view.box.viewRect().height()
    scroll(view.viewport(), user.position_of(view, chest))
    assert view.box.viewRect().height() < height
    user.hover(view, chest)
    _, u, v = avatar.observations[0].dense_pose.at(chest)
    assert bench.photo.readout.text().endswith(f"2 torso, front   U {u:.2f}   V {v:.2f}")


def test_each_layer_shows_and_goes_on_the_body(user, bench, avatar):
    assert len(pictures_while_pressing(user, "t", len(LAYERS), bench.texture.view)) == len(LAYERS)
    bench.texture.layer_choice.setCurrentText("Fusion mask")
    bench.texture.on_body.click()
    assert np.array_equal(bench.avatar.view.scene.texture, LAYERS["Fusion mask"](avatar))
    assert_draws_the_avatar(bench.avatar.view)


def test_screenshot_and_turntable(user, bench, tmp_path):
    user.qtbot.wait(300)  # until the edges have been smoothed
    assert np.array_equal(core.read_photo(user.save("screenshot", tmp_path / "a.png")), picture(bench.avatar.view))
    with Image.open(user.save("turntable", tmp_path / "a.webp")) as animation:
        assert animation.n_frames == 48
