import cv2
import numpy as np
from videos import write_video


def test_the_dense_pose_plays_over_the_open_video(user, project, sample, tmp_path, qtbot):
    user.open(project)
    assert not user.window.commands["video"].isEnabled()
    small = cv2.resize(sample, (200, 300), interpolation=cv2.INTER_AREA)
    frames = [np.roll(small, 4 * number, axis=1) for number in range(4)]
    user.window.open(write_video(tmp_path / "her.mp4", frames))
    qtbot.waitUntil(user.window.commands["video"].isEnabled, timeout=60_000)
    user.window.cancel()  # the avatar is not needed
    user.window.commands["video"].trigger()
    window, seen = user.window.video, set()
    player = window.player
    player.position.valueChanged.connect(seen.add)
    qtbot.waitUntil(lambda: player.complete and seen == {0, 1, 2, 3}, timeout=180_000)
    assert "1 person" in player.time.text() and not window.message.isVisible()

    player.position.triggerAction(player.position.SliderAction.SliderToMinimum)
    assert not player.play.isChecked()
    changed = {}
    for overlay in ("Parts", "IUV colour", "People", "No overlay"):
        player.overlay.setCurrentText(overlay)
        changed[overlay] = (abs(player.view.picture.image.astype(int) - frames[0]).max(axis=2) > 30).mean()
    assert changed.pop("No overlay") < 0.02 and all(0.08 < share < 0.3 for share in changed.values())

    user.open(project)
    assert not window.isVisible() and not player.frames
