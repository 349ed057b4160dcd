from pathlib import Path

import numpy as np
import pytest
from atlas import texel_near
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog

from manikin import core
from manikin.core.outfit.parts import KINDS
from manikin.core.outfit.patterns import PART_NAMES

CTRL = Qt.KeyboardModifier.ControlModifier
VERSION_2 = Path(__file__).parents[1] / "data" / "version-2.manikin"


@pytest.fixture
def page(user, bench):
    user.turn_to(user.window.editor.outfit)
    return user.window.editor.outfit


def in_view(bench):
    scene = bench.avatar.view.scene
    return scene.surface.vertices.tobytes(), scene.texture[::4, ::4].tobytes()


def test_every_edit_shows_is_one_step_and_is_saved(user, bench, page, avatar, tmp_path, monkeypatch):
    session, seen = user.window.session, [in_view(bench)]
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor(200, 30, 30))
    core.save_project(core.recolour(avatar, "hair", (250, 220, 120)), tmp_path / "blond.manikin")
    user.answer_dialogs_with(tmp_path / "blond.manikin")
    for part, act in (
        ("top", lambda: user.type_into(page.parameters["sleeve"], "12 in")),
        ("top", page.switches["tucked"].click),
        ("top", page.colour.click),
        ("trousers", page.kind.click),
        ("outer", page.worn.click),
        ("outer", page.open.click),
        ("shoes", page.worn.click),
        ("hair", page.borrow.click),
        ("hair", lambda: page.style_choice.activated.emit(page.style_choice.findText("Ponytail"))),
        ("glasses", page.worn.click),
    ):
        page.choose(part)
        act()
        user.qtbot.waitUntil(lambda: len(session.history.past) == len(seen), timeout=60_000)
        assert in_view(bench) not in seen and not user.message
        seen.append(in_view(bench))
    path = user.save("save_as", tmp_path / "a.manikin")
    for expected in seen[-2::-1]:
        user.press(Qt.Key.Key_Z, CTRL)
        assert in_view(bench) == expected
    user.window.files.may_discard = lambda: True
    worn = core.parts_of(user.open(path))
    assert set(worn) == {"top", "outer", "skirt", "hair", "glasses"} and worn["hair"]["ponytail"].value > 20
    assert worn["top"]["sleeve"].value == pytest.approx(30.48)
    assert in_view(bench) == seen[-1]
    page.reset.click()
    assert in_view(bench) == seen[0]


def test_each_part_shows_its_own_controls_and_nothing_undresses(user, page):
    for part in PART_NAMES:
        page.choose(part)
        assert page.worn.isEnabled() == (part not in ("top", "trousers"))
        if not page.worn.isChecked():
            page.worn.click()
        controls = page.parameters | page.switches
        assert {name for name, control in controls.items() if control.isVisible()} == set(KINDS[part].parameters)
    page.choose("trousers")
    page.worn.click()
    page.choose("skirt")
    assert "trousers" not in core.parts_of(user.window.session.avatar) and not page.worn.isEnabled()


def test_a_drag_is_one_step_and_lengths_follow_the_units(user, bench, page):
    session, sleeve, before = user.window.session, page.parameters["sleeve"], in_view(bench)
    sleeve.slider.setSliderDown(True)
    for step in (600, 800):
        sleeve.slider.setValue(step)
    assert in_view(bench) != before and not session.history.past
    sleeve.slider.setSliderDown(False)
    assert len(session.history.past) == 1
    user.window.editor.body.units.setCurrentText("Inches")
    user.type_into(sleeve, "10")
    assert core.parts_of(session.avatar)["top"]["sleeve"].value == pytest.approx(25.4)


def test_a_click_chooses_a_part_and_a_pin_outlives_its_cloth(user, bench, page):
    view, shin = bench.avatar.view, bench.locator.at_texel(texel_near((0.15, 0.3, 0.1), "trousers"))
    place = view.camera.project(shin.position(view.scene.surface))[:2]
    user.click(view, place)
    assert page.chosen == "trousers" and not bench.pins
    user.click(bench.texture.view, shin.texel)
    user.hover(view, (3, 3))
    pinned = view.annotations.marks[0].place
    user.type_into(page.parameters["length"], "45")
    assert len(bench.pins) == 1 and not view.annotations.marks and bench.in_scene(place).owner == "body"
    user.press(Qt.Key.Key_Z, CTRL)
    assert np.allclose(view.annotations.marks[0].place, pinned, atol=1e-4)


def test_an_old_project_is_remade_with_one_click_which_undoes(user):
    old, page = user.open(VERSION_2), user.window.editor.outfit
    user.turn_to(page)
    assert page.remake.isVisible() and not page.choice.isVisible()
    page.remake.click()
    new = user.wait()
    assert page.choice.isVisible() and new.edits.turns == old.edits.turns and user.window.isWindowModified()
    assert new.figure.height == pytest.approx(1.81, abs=1e-3) and new.edits.brushwork.relief and new.edits.paint
    user.press(Qt.Key.Key_Z, CTRL)
    assert user.window.session.avatar is old and page.remake.isVisible()
