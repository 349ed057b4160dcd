import shutil
import subprocess
import sys

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from manikin import core

Button = QMessageBox.StandardButton


def set_height(user, centimetres):
    user.type_into(user.window.editor.body.sliders["height"], str(centimetres))


def height_in(path):
    return round(100 * core.load_project(path).figure.height)


def next_person(user):
    user.press("n")
    return user.wait()


def test_each_person_in_a_photo_keeps_their_edits_and_their_project(user, pair_photo, tmp_path, monkeypatch):
    user.open(pair_photo)
    set_height(user, 188)
    first, path = user.window.session.avatar, user.save("save", tmp_path / "first.manikin")
    assert not next_person(user).edits and not user.window.isWindowModified()
    set_height(user, 150)
    assert next_person(user) is first and user.window.isWindowModified()
    set_height(user, 199)
    copies = tmp_path / "recovery"
    user.qtbot.waitUntil(lambda: len(list(copies.glob("[!.]*.manikin"))) == 2, timeout=60_000)

    user.answer_questions_with(Button.Save)
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "second.manikin"), ""))
    assert user.window.close()
    assert (height_in(path), height_in(tmp_path / "second.manikin")) == (199, 150) and not list(copies.iterdir())


def test_a_value_still_being_typed_is_saved(user, bench, tmp_path):
    user.type_into(user.window.editor.body.sliders["height"], "191", enter=False)
    assert height_in(user.save("save_as", tmp_path / "a.manikin")) == 191


def test_it_asks_before_replacing_what_another_window_saved(user, project, tmp_path):
    theirs = core.set_sliders(user.open(path := shutil.copy(project, tmp_path / "a.manikin")), {"height": 150})
    user.answer_questions_with(Button.Cancel)
    for centimetres in (187, 188):  # its own saves raise no question
        set_height(user, centimetres)
        assert height_in(user.save("save", path)) == centimetres
    core.save_project(theirs, path)
    assert not user.window.files.save_project() and height_in(path) == 150
    user.answer_questions_with(Button.No)
    mine = user.save("save", tmp_path / "b.manikin")
    assert height_in(mine) == 188 and height_in(path) == 150
    core.save_project(theirs, mine)
    user.answer_questions_with(Button.Yes)
    assert height_in(user.save("save", mine)) == 188


def test_a_recovery_copy_that_cannot_be_written_is_reported(user, bench, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("manikin.viewer.recovery.save_project", full_disk)
    set_height(user, 188)
    user.qtbot.waitUntil(lambda: "No recovery copy" in user.message and "No space" in user.message, timeout=60_000)


@pytest.mark.skipif(sys.platform == "win32", reason="there it is removed only once it is an hour old")
def test_half_a_recovery_copy_is_removed_at_the_next_start(user, tmp_path):
    script = "import os, pathlib; from manikin.core.base.files import replacing; "
    script += "(block := replacing(pathlib.Path('a.manikin'))).__enter__().write_text('a photo'); os._exit(9)"
    (folder := tmp_path / "recovery").mkdir()
    subprocess.run([sys.executable, "-c", script], cwd=folder)
    assert list(folder.iterdir())
    user.launch()
    assert not list(folder.iterdir())


def test_it_asks_before_discarding_and_a_failed_save_keeps_the_work(user, project, tmp_path):
    user.open(project)
    user.save("save_as", tmp_path / "mine.manikin")
    user.type_into(user.window.editor.body.sliders["height"], "188")
    edited = user.window.session.avatar
    user.answer_questions_with(Button.Cancel)
    assert user.open(project) is edited and not user.window.close()
    user.answer_questions_with(Button.Save)
    user.window.session.document.file = tmp_path / "gone" / "mine.manikin"
    assert not user.window.close() and "No such file" in user.window.message.label.text()
    user.window.session.document.file = tmp_path / "mine.manikin"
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
while not list(Path("recovery").glob("[!.]*.manikin")):
    application.processEvents()
    time.sleep(0.01)
    if not window.session.unsaved:
        window.editor.body.sliders["height"].committed.emit(199)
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
