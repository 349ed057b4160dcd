import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QEnterEvent
from PySide6.QtWidgets import QApplication, QInputDialog, QMessageBox
from samples import SAMPLE

from manikin import core
from manikin.core.body.model import load_body

CTRL, SHIFT, Button = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier, QMessageBox.StandardButton


@pytest.fixture
def editor(user, bench):
    return user.window.editor


def on_screen(bench, bone):
    return bench.avatar.view.camera.project(bench.avatar.view.scene.surface.joints[load_body().bone(bone)])[:2]


def test_a_drag_shows_at_once_is_one_step_and_undoes(user, bench, editor):
    session, waist, view = user.window.session, editor.body.sliders["waist_girth"], bench.avatar.view
    before, surface = session.avatar, view.scene.surface
    assert round(waist.value, 1) == core.measure(before)["waist_girth"]
    waist.slider.setSliderDown(True)
    for step in (600, 700, 800):
        waist.slider.setValue(step)
    assert session.avatar is before and abs(view.scene.surface.vertices - surface.vertices).max() > 0.01
    waist.slider.setSliderDown(False)
    assert len(session.history.past) == 1 and round(waist.value, 1) == core.measure(session.avatar)["waist_girth"]
    assert user.window.isWindowModified()
    user.press(Qt.Key.Key_Z, CTRL)
    assert np.array_equal(view.scene.surface.vertices, surface.vertices) and not user.window.isWindowModified()
    user.press(Qt.Key.Key_Z, CTRL | SHIFT)
    assert waist.slider.value() == pytest.approx(800, abs=5)
    editor.body.reset.click()
    assert round(waist.value, 1) == core.measure(before)["waist_girth"]


def test_the_face_page_looks_at_the_face_and_its_sliders_undo(user, bench, editor):
    view, before = bench.avatar.view, bench.avatar.view.scene.surface.vertices
    user.turn_to(editor.face)
    assert view.orbit.span < 0.8 and 0 < on_screen(bench, "eye.L")[1] < view.height()
    user.type_into(editor.face.sliders["nose_width"], "0.8")
    assert user.window.session.avatar.edits.face == {"nose_width": 0.8}
    assert abs(view.scene.surface.vertices - before).max() > 0.001
    user.press(Qt.Key.Key_Z, CTRL)
    assert np.array_equal(view.scene.surface.vertices, before) and editor.face.sliders["nose_width"].value == 0
    user.turn_to(editor.body)
    assert view.orbit.span > 1.5


def test_the_true_height_is_typed_in_inches_and_a_hover_shows_the_tape(user, bench, editor):
    editor.body.units.setCurrentText("Inches")
    user.type_into(editor.body.sliders["height"], "72")
    assert user.window.session.avatar.figure.height == pytest.approx(1.8288, abs=1e-3)
    chest = editor.body.sliders["chest_girth"]
    QApplication.sendEvent(chest, QEnterEvent(QPointF(), QPointF(), QPointF()))
    tape = bench.avatar.view.annotations.tape
    assert np.linalg.norm(tape - np.roll(tape, 1, axis=0), axis=1).sum() / 0.0254 == pytest.approx(
        chest.value / 2.54, abs=0.06
    )
    QApplication.sendEvent(chest, QEvent(QEvent.Type.Leave))
    assert bench.avatar.view.annotations.tape is None


def test_typed_values_are_read_and_the_keys_then_work_again(user, bench, editor):
    for text, metres in {"1.80": 1.8, "5'11": 1.8034, "1,68 m": 1.68, "175 cm": 1.75}.items():
        user.type_into(editor.body.sliders["height"], text)
        assert user.window.session.avatar.figure.height == pytest.approx(metres, abs=1e-4)
    user.press("2", widget=QApplication.focusWidget())
    assert editor.body.sliders["height"].box.text() == "175.0 cm" and bench.avatar.view.orbit.yaw != 0
    assert len(user.window.session.history.past) == 4


def test_a_value_that_cannot_be_taken_leaves_the_old_one_and_says_why(user, editor):
    before, waist = user.window.session.avatar, editor.body.sliders["waist_girth"]
    shown, limit = waist.box.text(), core.sliders(before)["waist_girth"].most
    for text, cause in {f"{limit + 3:.0f}": f"to {round(limit, 1):g} cm", "slim": "needs a length"}.items():
        user.type_into(waist, text)
        assert user.window.session.avatar is before and waist.box.text() == shown and cause in user.message
    user.type_into(waist, "70", enter=False)
    user.press(Qt.Key.Key_Escape, widget=waist.box)
    assert user.window.session.avatar is before and waist.box.text() == shown
    user.type_into(waist, f"{limit:.1f}")
    assert core.measure(user.window.session.avatar)["waist_girth"] == pytest.approx(limit, abs=0.1) and not user.message
    user.turn_to(editor.pose)
    user.type_into(editor.pose.angles[0], "200")
    assert "from -180 to 180°" in user.message and not user.window.session.avatar.edits.turns


def test_a_joint_is_clicked_and_turned(user, bench, editor):
    user.turn_to(editor.pose)
    elbow, view = on_screen(bench, "lowerarm01.L"), bench.avatar.view
    user.click(view, elbow)
    assert editor.pose.joint.currentText() == "lowerarm01.L" and not user.window.session.history.past
    user.drag(view, (elbow + on_screen(bench, "wrist.L")) / 2 + (0, 14), elbow + np.array([90, 0]))
    assert (on_screen(bench, "wrist.L") - elbow)[0] > 40 and abs(editor.pose.angles[2].value) > 20
    assert len(user.window.session.history.past) == 1 and view.orbit.yaw == 0


def test_a_clip_plays_without_changing_the_avatar(user, bench, editor, walk):
    user.turn_to(editor.pose)
    user.answer_dialogs_with(walk)
    editor.pose.load.click()
    user.qtbot.waitUntil(editor.pose.play.isEnabled)
    avatar, still = user.window.session.avatar, on_screen(bench, "wrist.R")
    editor.pose.play.click()
    user.qtbot.waitUntil(lambda: editor.pose.frame.value() > 0)
    assert abs(on_screen(bench, "wrist.R") - still).max() > 50
    editor.pose.play.click()
    assert np.array_equal(on_screen(bench, "wrist.R"), still) and user.window.session.avatar is avatar


def test_one_click_plays_a_built_in_clip(user, bench, editor):
    user.turn_to(editor.pose)
    still = on_screen(bench, "wrist.R")
    for name in ("walk", "wave"):
        editor.pose.builtin_clips[name].click()
        assert editor.pose.play.isChecked() and user.window.session.avatar.edits.clip.name == name
    user.qtbot.waitUntil(lambda: on_screen(bench, "wrist.R")[1] < still[1] - 50)
    assert bench.avatar.view.annotations.joint is None
    editor.pose.play.click()
    assert bench.avatar.view.annotations.joint is not None


def test_brushes_work_on_the_body_and_on_the_texture(user, bench, editor):
    session, view = user.window.session, bench.avatar.view
    chest, belly = on_screen(bench, "spine01"), on_screen(bench, "spine03")
    user.turn_to(editor.mesh)
    user.drag(view, chest, belly)
    assert session.avatar.edits.brushwork.relief["top"].max() > 0.002
    user.turn_to(editor.paint)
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


def test_the_view_orbits_with_a_brush_in_hand(user, bench, editor):
    user.turn_to(editor.paint)
    view = bench.avatar.view
    for button in (Qt.MouseButton.RightButton, Qt.MouseButton.MiddleButton):
        yaw, chest = view.orbit.yaw, on_screen(bench, "spine01")
        user.drag(view, chest, chest + np.array([40, 0]), button)
        assert abs(view.orbit.yaw - yaw) > 10
    assert not user.window.session.avatar.edits and "Right-drag to orbit" in bench.avatar.hint.text()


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
    user.type_into(editor.body.sliders["height"], "188")
    user.answer_dialogs_with(SAMPLE)
    user.window.commands["add_photo"].trigger()
    assert len(user.wait().observations) == 2 and editor.body.sliders["height"].box.text() == "188.0 cm"
    user.press(Qt.Key.Key_Z, CTRL)
    assert len(user.window.session.avatar.observations) == 1


def test_the_true_height_and_mass_fit_the_body_again_and_undo(user, editor):
    fields, session = editor.body.known, user.window.session
    user.qtbot.keyClicks(fields.true_height, "6ft1")
    user.qtbot.keyClicks(fields.true_mass, "700")
    fields.fit.click()
    assert "from 25 to 300 kg" in user.message and not session.busy
    fields.true_mass.setText("76")
    user.press(Qt.Key.Key_Return, widget=fields.true_mass)
    assert user.wait().known.mass == 76 and fields.true_height.text() == "185.4 cm" and user.window.isWindowModified()
    assert editor.body.sliders["height"].value == pytest.approx(185.4, abs=0.1)
    session.undo()
    assert session.avatar.known.height is None and not fields.true_height.text()
