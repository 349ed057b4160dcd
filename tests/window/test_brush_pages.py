from dataclasses import replace

import numpy as np
import pytest
import skeletons as rigs
from PySide6.QtCore import Qt

from manikin import core
from manikin.core.body.model import load_body


def on_screen(bench, bone):
    return bench.avatar.view.camera.project(bench.avatar.view.scene.surface.joints[load_body().bone(bone)])[:2]


def test_each_paint_tool_is_one_step_to_undo(user, bench):
    session, page, view = user.window.session, user.window.editor.paint, bench.avatar.view
    user.turn_to(page)
    left, right = (on_screen(bench, f"upperleg02.{side}") + np.array([0, 20]) for side in "LR")
    before = session.avatar

    def use(tool, place):
        steps = len(session.history.past)
        page.kinds[tool].click()
        user.drag(view, place, place + np.array([0, 2]))
        assert len(session.history.past) == steps + 1 and view.scene.texture is session.avatar.texture
        return core.pick_colour(session.avatar, bench.in_scene(place).texel)

    def unpainted(place):
        return core.pick_colour(before, bench.in_scene(place).texel)

    assert use("paint", left) == page.colour
    for _ in range(5):
        user.press(Qt.Key.Key_BracketRight)
    assert page.radius.value == pytest.approx(6.1, abs=0.1) and view.annotations.brush == page.radius.value / 100
    assert use("heal", left) == pytest.approx(unpainted(left), abs=40)
    assert use("paint", left) == use("mirror", right) == page.colour
    assert use("erase", right) == unpainted(right)
    assert use("fill", left) == page.colour == core.pick_colour(session.avatar, bench.in_scene(right).texel)
    assert not page.radius.isEnabled()
    user.click(view, on_screen(bench, "head"))
    assert "Only a part that is worn" in user.message
    for _ in range(6):
        user.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert session.avatar is before


def test_grab_takes_the_surface_where_the_cursor_goes_in_any_view(user, bench):
    page, view = user.window.editor.mesh, bench.avatar.view
    user.turn_to(page)
    page.kinds["grab"].click()
    page.symmetric.click()
    user.type_into(page.hardness, "0.5")
    view.set_orbit(view.orbit.turned(-30, 20))
    before, forearm = view.scene.surface, (on_screen(bench, "lowerarm01.L") + 3 * on_screen(bench, "wrist.L")) / 4
    user.drag(view, forearm, forearm + np.array([4, -3]))
    steps = (view.camera.project(view.scene.surface.vertices) - view.camera.project(before.vertices))[:, :2]
    assert steps[np.linalg.norm(steps, axis=1).argmax()] == pytest.approx((4, -3), abs=1)
    assert len(user.window.session.history.past) == 1


def test_any_of_a_files_animations_can_be_chosen(user, bench, tmp_path):
    page, session, long = user.window.editor.pose, user.window.session, rigs.performance()
    short = replace(long, rotations=long.rotations[:6], positions=long.positions[:6])
    user.turn_to(page)
    assert not page.take.isVisible()
    user.answer_dialogs_with(rigs.write_gltf(*rigs.gltf_of({"Short": short, "Long": long}), tmp_path / "a.glb"))
    page.load.click()
    user.qtbot.waitUntil(page.take.isVisible)
    assert page.take.currentText() == "Long"
    user.press(Qt.Key.Key_Up, widget=page.take)
    user.qtbot.waitUntil(lambda: session.avatar.edits.clip.name == "a Short")
    user.press(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert page.take.currentText() == "Long"
    page.builtin_clips["walk"].click()
    assert not page.take.isVisible()
