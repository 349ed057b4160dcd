import errno
import multiprocessing
import os
import shutil
import signal
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication, QImage
from samples import SAMPLE

from manikin import core, resources
from manikin.core.formats.exports import EXPORTS
from manikin.core.networks.download import backbone_file
from manikin.core.pictures.drawing import draw
from manikin.core.render.orbit import Orbit

CTRL = Qt.KeyboardModifier.ControlModifier


def worker_pids():
    return {process.pid for process in multiprocessing.active_children()}


def render_scene(scene):
    drawn = draw(scene.surface, scene.texture, Orbit().camera((100, 100)))
    return drawn[drawn[..., 3] > 0, :3]


def test_the_sample_becomes_an_avatar_with_progress(user, networks):
    avatar = core.make_avatar(resources.SAMPLE_PICTURE, networks=networks)
    stages, shown, sketches = [], set(), []
    user.window.session.sketched.connect(sketches.append)
    user.window.session.progressed.connect(lambda progress: progress and shown.add(type(progress.found).__name__))
    user.window.session.progressed.connect(lambda progress: progress and stages.append(progress.stage))
    user.qtbot.mouseClick(user.window.start_screen.sample_button, Qt.MouseButton.LeftButton)
    assert user.window.progress.isVisible()
    made = user.wait()
    assert abs(made.texture.astype(int) - avatar.texture).mean() < 2
    assert {"ndarray", "DensePose"} < shown
    colours = [render_scene(scene).mean(axis=0) for scene in (*sketches, user.bench.avatar.view.scene)]
    assert len(sketches) >= 1 and np.ptp(colours, axis=0).max() < 20
    assert all({"top", "trousers", "skirt"} & set(scene.surface.parts) for scene in sketches)
    assert "Fitting the body" in stages and user.bench.isVisible() and not user.window.progress.isVisible()


def test_menu_drop_and_paste_each_open_a_photo(user, pair_photo):
    user.answer_dialogs_with(SAMPLE)
    user.press(Qt.Key.Key_O, CTRL)
    assert user.wait().observations[0].camera.size == (800, 1200)

    offer = QMimeData()
    offer.setUrls([QUrl.fromLocalFile(pair_photo)])
    user.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, offer, Qt.MouseButton.LeftButton, CTRL))
    assert user.wait().observations[0].camera.size == (1400, 1200)

    QGuiApplication.clipboard().setImage(QImage(str(SAMPLE)).scaled(401, 601))
    user.press(Qt.Key.Key_V, CTRL)
    assert user.wait().observations[0].camera.size == (401, 601)
    QGuiApplication.clipboard().clear()


def test_a_project_with_a_drawn_box_opens_as_it_was_saved(user, avatar, tmp_path):
    drawn = replace(avatar.observations[0], box=avatar.observations[0].box + 5)
    core.save_project(core.Avatar(replace(avatar.estimate, observations=(drawn,))), tmp_path / "a.manikin")
    assert user.open(tmp_path / "a.manikin") is user.window.session.photo.avatar
    assert not user.window.session.history.past and not user.window.isWindowModified()


def test_only_the_last_photo_opened_is_shown(user, pair_photo):
    shown = []
    user.window.session.avatar_changed.connect(lambda avatar: avatar and shown.append(avatar))
    with user.qtbot.waitSignal(user.window.session.photo_changed):
        user.window.open(SAMPLE)
    assert [user.open(pair_photo)] == shown and shown[0].observations[0].camera.size == (1400, 1200)


def test_nobody_gets_advice_and_no_avatar(user, bench, empty_photo):
    assert user.open(empty_photo) is None and bench.avatar.view.scene is None
    assert "Nobody was found" in user.message and "Draw Box" in user.message
    assert not user.window.commands["export"].isEnabled()


def test_an_unreadable_file_is_named_as_text_and_loses_nothing(user, bench, tmp_path):
    before, path = user.window.session.avatar, tmp_path / "<b>bold.jpg"
    path.write_text("hello")
    assert user.open(path) is before
    assert "<b>bold.jpg: not a picture" in user.message
    assert user.window.message.label.textFormat() == Qt.TextFormat.PlainText


def test_no_network_says_what_to_do_and_a_backbone_folder_recovers(user, offline):
    assert user.open(SAMPLE) is None
    assert "Connect to the internet" in user.message and user.window.message.retry.isVisible()
    user.answer_dialogs_with(backbone_file().parent)
    user.window.commands["backbone"].trigger()
    assert user.wait() is not None and not user.message


def test_cancel_and_a_crash_both_leave_a_window_that_can_try_again(user):
    session = user.window.session
    user.window.open(SAMPLE)
    user.qtbot.waitUntil(lambda: bool(worker_pids()))
    first = worker_pids()
    user.press(Qt.Key.Key_Escape)
    assert not session.busy and user.message == "Cancelled."

    user.window.message.retry.click()
    user.qtbot.waitUntil(lambda: bool(worker_pids() - first))
    os.kill((worker_pids() - first).pop(), signal.SIGTERM)
    assert user.wait() is None and "stopped unexpectedly" in user.message
    user.window.message.retry.click()
    assert user.wait() is not None


def test_saved_files_are_whole_and_a_failed_save_says_why(user, bench, avatar, tmp_path):
    assert np.array_equal(core.load_project(user.save("save_as", tmp_path / "no suffix")).texture, avatar.texture)
    assert np.array_equal(core.read_photo(user.save("texture", tmp_path / "t.png")), avatar.texture)
    assert user.save("export", tmp_path / "a.glb").read_bytes()[:4] == b"glTF"
    user.answer_dialogs_with(tmp_path / "gone" / "a.glb")
    user.window.commands["export"].trigger()
    user.qtbot.waitUntil(lambda: "a.glb: No such file" in user.message, timeout=120_000)


def test_the_export_dialog_offers_only_what_a_format_takes(user, bench, tmp_path):
    dialog = user.window.files.export_dialog
    dialog.triangles_choice.setCurrentText("At most 10,000")
    dialog.kind_choice.setCurrentText(EXPORTS["vrm"].title)
    assert not dialog.pose_choice.isVisibleTo(dialog) and "no clip" in dialog.lacks.text()
    assert b"VRMC_vrm" in user.save("export", tmp_path / "a.vrm").read_bytes()
    dialog.kind_choice.setCurrentText(EXPORTS["obj"].title)
    assert 9990 < user.save("export", tmp_path / "a.obj").read_text().count("\nf ") <= 10_000


def test_recent_files_layout_and_theme_are_remembered(user, project, tmp_path):
    user.open(shutil.copy(project, tmp_path / "R&D.manikin"))
    assert user.window.minimumSizeHint().width() <= 1280 and user.window.minimumSizeHint().height() <= 660
    before = user.window.palette().window().color().lightness()
    user.press(Qt.Key.Key_D, CTRL)
    user.window.resize(1400, 800)
    user.qtbot.wait(100)
    lightness = user.window.palette().window().color().lightness()
    assert abs(lightness - before) > 100
    user.bench.splitter.setSizes([440, 600, 330])

    window = user.launch()
    recent = window.files.recent.actions()[0]
    assert recent.text() == "R&&D.manikin"
    recent.trigger()
    assert user.wait() is not None and window.windowTitle() == "R&D.manikin[*] - Manikin"
    assert window.width() == 1400 and window.palette().window().color().lightness() == lightness
    assert user.bench.splitter.sizes()[0] > 410


def test_a_worker_that_cannot_start_says_why_and_can_be_tried_again(user, monkeypatch):
    def refuse(process):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    with monkeypatch.context() as patched:
        patched.setattr(multiprocessing.context.SpawnProcess, "start", refuse)
        user.window.open(SAMPLE)
        assert user.wait() is None and "could not start: Cannot allocate memory" in user.message
    user.window.message.retry.click()
    assert user.wait() is not None
