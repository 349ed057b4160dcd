import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QApplication, QInputDialog, QMessageBox

from manikin import core, resources
from manikin.core.body.model import load_body

CTRL, SHIFT, Button = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier, QMessageBox.StandardButton


@pytest.fixture
def editor(user, bench):
    return user.window.editor


def on_screen(bench, bone):
    return bench.avatar.view.camera.project(bench.avatar.view.scene.surface.joints[load_body().bone(bone)])[:2]


def type_into(user, slider, text):
    slider.box.setFocus()
    slider.box.selectAll()
    user.qtbot.keyClicks(slider.box, text)
    user.press(Qt.Key.Key_Return, widget=slider.box)
    user.bench.avatar.view.setFocus()


def test_a_drag_shows_at_once_is_one_step_and_undoes(user, bench, editor):
    session, waist, view = user.window.session, editor.body.sliders["waist_girth"], bench.avatar.view
    before, surface = session.avatar, view.scene.surface
    assert waist.value == core.measure(before)["waist_girth"]
    waist.slider.setSliderDown(True)
    for step in (600, 700, 800):
        waist.slider.setValue(step)
    assert session.avatar is before and abs(view.scene.surface.vertices - surface.vertices).max() > 0.01
    waist.slider.setSliderDown(False)
    assert len(session.history.past) == 1 and waist.value == core.measure(session.avatar)["waist_girth"]
    assert user.window.isWindowModified()
    user.press(Qt.Key.Key_Z, CTRL)
    assert np.array_equal(view.scene.surface.vertices, surface.vertices) and not user.window.isWindowModified()
    user.press(Qt.Key.Key_Z, CTRL | SHIFT)
    assert waist.slider.value() == pytest.approx(800, abs=5)
    editor.body.reset.click()
    assert waist.value == core.measure(before)["waist_girth"]


def test_the_true_height_is_typed_in_inches_and_a_hover_shows_the_tape(user, bench, editor):
    editor.body.units.setCurrentText("Inches")
    type_into(user, editor.body.sliders["height"], "72")
    assert user.window.session.avatar.figure.height == pytest.approx(1.8288, abs=1e-3)
    chest = editor.body.sliders["chest_girth"]
    QApplication.sendEvent(chest, QEnterEvent(QPointF(), QPointF(), QPointF()))
    tape = bench.avatar.view.annotations.tape
    assert np.linalg.norm(tape - np.roll(tape, 1, axis=0), axis=1).sum() / 0.0254 == pytest.approx(
        chest.box.value(), abs=0.06
    )
    QApplication.sendEvent(chest, QEvent(QEvent.Type.Leave))
    assert bench.avatar.view.annotations.tape is None


def test_a_joint_is_clicked_and_turned(user, bench, editor):
    editor.setCurrentIndex(1)
    elbow, view = on_screen(bench, "lowerarm01.L"), bench.avatar.view
    user.click(view, elbow)
    assert editor.pose.joint.currentText() == "lowerarm01.L" and not user.window.session.history.past
    user.drag(view, (elbow + on_screen(bench, "wrist.L")) / 2 + (0, 14), elbow + np.array([90, 0]))
    assert (on_screen(bench, "wrist.L") - elbow)[0] > 40 and abs(editor.pose.angles[2].value) > 20
    assert len(user.window.session.history.past) == 1 and view.orbit.yaw == 0


def test_a_clip_plays_without_changing_the_avatar(user, bench, editor, walk):
    editor.setCurrentIndex(1)
    user.answer_dialogs_with(walk)
    editor.pose.load.click()
    user.qtbot.waitUntil(editor.pose.play.isEnabled)
    avatar, still = user.window.session.avatar, on_screen(bench, "wrist.R")
    editor.pose.play.click()
    user.qtbot.waitUntil(lambda: editor.pose.frame.value() > 0)
    assert abs(on_screen(bench, "wrist.R") - still).max() > 50
    editor.pose.play.click()
    assert np.array_equal(on_screen(bench, "wrist.R"), still) and user.window.session.avatar is avatar


def test_brushes_work_on_the_body_and_on_the_texture(user, bench, editor):
    session, view = user.window.session, bench.avatar.view
    chest, belly = on_screen(bench, "spine01"), on_screen(bench, "spine03")
    editor.setCurrentIndex(2)
    user.drag(view, chest, belly)
    assert abs(session.avatar.edits.brushwork.offsets).max() > 0.002
    editor.setCurrentIndex(3)
    user.drag(view, chest, belly)
    assert core.pick_colour(session.avatar, bench.in_scene((chest + belly) / 2).texel) == editor.paint.colour
    assert view.scene.texture is session.avatar.texture and not bench.pins and view.orbit.yaw == 0

    thigh, skin = bench.in_scene(on_screen(bench, "upperleg02.L")).texel, bench.in_scene(on_screen(bench, "head")).texel
    editor.paint.kinds["clone"].click()
    user.click(view, belly)
    user.click(bench.texture.view, thigh)
    assert core.pick_colour(session.avatar, thigh) == editor.paint.colour and len(session.history.past) == 3
    editor.paint.kinds["pick"].click()
    user.click(bench.texture.view, skin)
    assert (
        editor.paint.colour == pytest.approx(core.pick_colour(session.avatar, skin), abs=12)
        and editor.paint.kind == "paint"
    )


def test_a_sculpt_gets_a_slider_and_a_wrong_mesh_a_message(user, editor, avatar, tmp_path, monkeypatch):
    monkeypatch.setattr(QInputDialog, "getText", lambda *_, **__: ("<i>Grin", True))
    user.save("rest_body", tmp_path / "same.obj")
    editor.body.import_button.click()
    user.qtbot.waitUntil(lambda: "nothing has been sculpted" in user.window.message.label.text())
    core.export_rest_body(core.set_sliders(avatar, {"smile": 1}), tmp_path / "same.obj")
    editor.body.import_button.click()
    user.qtbot.waitUntil(lambda: "<i>Grin" in editor.body.sliders)
    assert editor.body.sliders["<i>Grin"].label.textFormat() == Qt.TextFormat.PlainText
    user.press(Qt.Key.Key_Z, CTRL)
    assert "<i>Grin" not in editor.body.sliders


def test_another_photo_keeps_the_edits_and_undoes(user, editor, sample, tmp_path):
    type_into(user, editor.body.sliders["height"], "188")
    user.answer_dialogs_with(resources.SAMPLE_PICTURE)
    user.window.commands["add_photo"].trigger()
    assert len(user.wait().observations) == 2 and editor.body.sliders["height"].value == 188
    user.press(Qt.Key.Key_Z, CTRL)
    assert len(user.window.session.avatar.observations) == 1


def test_it_asks_before_discarding_and_a_failed_save_keeps_the_work(user, project, tmp_path):
    user.open(project)
    user.save("save_as", tmp_path / "mine.manikin")
    type_into(user, user.window.editor.body.sliders["height"], "188")
    edited = user.window.session.avatar
    user.answer_questions_with(Button.Cancel)
    assert user.open(project) is edited and not user.window.close()
    user.answer_questions_with(Button.Save)
    user.window.session.project_file = tmp_path / "gone" / "mine.manikin"
    assert not user.window.close() and "No such file" in user.window.message.label.text()
    user.window.session.project_file = tmp_path / "mine.manikin"
    assert user.open(project) is not edited
    assert core.load_project(tmp_path / "mine.manikin").figure.height == pytest.approx(1.88, abs=1e-3)


CRASH = """
import os, sys, time
from pathlib import Path
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from manikin.core.runtime.worker import NetworkChoice
from manikin.viewer.window import MainWindow
application = QApplication([])
window = MainWindow(NetworkChoice(), QSettings("other.ini", QSettings.Format.IniFormat), Path("recovery"))
window.open(Path(sys.argv[1]))
while not window.recovery.file.exists():
    application.processEvents()
    time.sleep(0.01)
    window.editor.body.sliders["height"].box.setValue(199 if window.session.avatar else 170)
assert "torch" not in sys.modules
os._exit(9)
"""


def test_work_is_recovered_after_a_crash_and_forgotten_once_saved(user, project, tmp_path):
    assert not user.window.offer_recovery()
    assert subprocess.run([sys.executable, "-c", CRASH, project], cwd=tmp_path, timeout=120).returncode == 9
    user.answer_questions_with(Button.Open)
    assert user.window.offer_recovery() and user.wait().figure.height == pytest.approx(1.99, abs=1e-3)
    assert user.window.isWindowModified()
    user.save("save", tmp_path / "back.manikin")
    user.qtbot.waitUntil(lambda: not list((tmp_path / "recovery").glob("*.manikin")))
