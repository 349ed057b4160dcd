import numpy as np
from PySide6.QtCore import Qt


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
