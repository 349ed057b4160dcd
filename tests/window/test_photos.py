import numpy as np
import pytest
from PySide6.QtCore import Qt

from manikin import core


def test_a_stranger_is_added_only_on_insisting(user, bench, stranger):
    user.answer_dialogs_with(stranger)
    user.window.commands["add_photo"].trigger()
    message = user.window.message
    assert len(user.wait().observations) == 1
    assert "stranger.png" in message.label.text() and message.retry.text() == "Add Anyway"
    user.qtbot.mouseClick(message.retry, Qt.MouseButton.LeftButton)
    assert len(user.wait().observations) == 2 and not message.isVisible()


def test_a_sideways_photo_is_shown_upright(user, sample):
    shown = []
    user.window.session.photo_changed.connect(shown.append)
    user.open(np.ascontiguousarray(np.rot90(sample)))
    assert np.array_equal(shown[-1].pixels, sample) and np.array_equal(shown[-1].preview, sample)


def test_a_video_gives_a_strip_of_frames_to_correct_remove_and_make_main(user, half_turn):
    first, session, panel = user.open(half_turn), user.window.session, user.bench.photo
    strip, left = panel.strip, Qt.MouseButton.LeftButton

    def seconds():
        return [each.seconds for each in user.wait().observations]

    assert strip.isVisible() and strip.list.count() == 3 and "right side" in user.message
    assert seconds() == [0, 0.5, 0.25] and not strip.make_main.isEnabled()
    session.edit(lambda avatar: core.set_sliders(avatar, {"height": 180}))

    user.qtbot.mouseClick(strip.list.viewport(), left, pos=strip.list.visualItemRect(strip.list.item(1)).center())
    back = first.observations[1]
    assert np.array_equal(panel.view.picture.image, back.photo)
    user.hover(panel.view, back.keypoints.points[[5, 6, 11, 12]].mean(axis=0))
    assert user.bench.point.position(first.estimate.surface)[2] < 0
    panel.overlay_choice.setCurrentText("Keypoints")
    wrist = back.keypoints.points[9]
    user.drag(panel.view, wrist, np.add(wrist, (-25, -20)))
    assert [each.keypoints.corrected.sum() for each in user.wait().observations] == [0, 1, 0] and strip.number == 1

    user.qtbot.mouseClick(strip.make_main, left)
    assert seconds() == [0.5, 0, 0.25] and strip.number == 0
    user.qtbot.mouseClick(strip.remove, left)
    assert seconds() == [0, 0.25] and len(session.documents) == 1
    assert session.avatar.figure.height == pytest.approx(1.8, abs=0.002)
    assert session.avatar.observations[0].photo is first.observations[0].photo
    session.undo()
    assert seconds() == [0.5, 0, 0.25] and strip.list.count() == 3
