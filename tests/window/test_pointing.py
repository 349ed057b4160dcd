import numpy as np
import pytest
from atlas import texel_near
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from manikin import core
from manikin.core.outfit.texels import BODY_SCALE
from manikin.core.pictures.colours import heat


@pytest.fixture
def knee(bench, avatar):
    return bench.locator.at_pixel(avatar.observations[0].keypoints.points[13])


def marks(view):
    return np.column_stack(view.marks.getData())


@pytest.mark.parametrize("source", ["photo", "avatar", "texture"])
def test_pointing_in_any_view_marks_the_same_point_in_all(user, bench, knee, source):
    user.press("p")
    position = knee.position(core.surface_of(bench.locator.avatar.figure, "rest"))
    places = {"photo": knee.pixel, "avatar": bench.avatar.view.camera.project(position)[:2], "texture": knee.texel}
    user.hover(getattr(bench, source).view, places[source])
    assert marks(bench.photo.view)[0] == pytest.approx(knee.pixel, abs=2)
    assert marks(bench.texture.view)[0] == pytest.approx(knee.texel, abs=0.003)
    assert bench.avatar.view.annotations.marks[0].place == pytest.approx(position, abs=0.005)


def test_a_texel_shows_its_attention_flow_and_cell_at_each_level_and_head(user, bench, knee, avatar):
    user.hover(bench.texture.view, knee.texel)
    texel, trace = bench.point.texel, avatar.trace
    assert np.array_equal(bench.photo.attention.image, heat(trace.attention(texel), signed=False))
    assert marks(bench.photo.view)[1] == pytest.approx(trace.flow_source(texel))
    assert bench.texture.cell.rect().contains(*np.multiply(trace.query(texel), BODY_SCALE))
    assert bench.texture.cell.rect().width() == BODY_SCALE / 32
    assert "photo's detail replaced" in bench.attention.explanation.text()
    assert "sum to 1" in bench.attention.level_note.text() and bench.attention.colour_bar.labels[0] == "0"

    bench.attention.level_choice.setCurrentIndex(1)
    bench.attention.head_choice.setCurrentText("Head 2")
    assert np.array_equal(bench.photo.attention.image, heat(trace.attention(texel, 1, 2), signed=True))
    assert bench.texture.cell.rect().width() == BODY_SCALE / 64 and "subtracts" in bench.attention.level_note.text()
    weights, bar = trace.attention(texel, 1, 2), bench.attention.colour_bar
    assert [float(label) for label in bar.labels] == pytest.approx(abs(weights).max() * np.array([-1, 1]), rel=0.05)
    strongest = np.unravel_index(abs(weights).argmax(), weights.shape)
    assert np.array_equal(bar.colours[0, -int(weights[strongest] > 0)], bench.photo.attention.image[strongest])
    user.press("a")
    assert not bench.photo.attention.isVisible()


def test_the_unseen_back_has_attention_too(user, bench):
    user.press("3")
    view = bench.avatar.view
    user.hover(view, (view.width() / 2, view.height() / 3))
    assert bench.point.owner == "top" and "did not see" in bench.attention.explanation.text()
    assert bench.photo.attention.isVisible() and bench.photo.attention.image[..., 3].max() > 200


def test_the_photo_shows_which_texels_draw_on_it(user, bench, knee):
    user.hover(bench.photo.view, knee.pixel)
    assert bench.texture.attention.isVisible() and not bench.photo.attention.isVisible()
    readers = bench.texture.attention.image
    assert readers[int(knee.texel[1] * len(readers)), int(knee.texel[0] * len(readers)), 3] > 100


def test_pins_keep_their_own_colours_until_removed(user, bench, knee):
    for texel in (knee.texel, texel_near((0, 1.25, 0.15), "top")):
        user.click(bench.texture.view, texel)
    user.hover(bench.texture.view, (0.005, 0.995))
    shown = bench.photo.attention.image
    assert len(bench.pins) == 2 and all((abs(shown[..., :3] - np.array(c)).max(axis=2) < 12).any() for c in bench.pins)
    user.click(bench.texture.view, knee.texel)
    assert len(bench.pins) == 1
    user.press(Qt.Key.Key_Delete)
    assert not bench.pins


def test_keys_alone_point_and_pin(user, bench):
    user.press(Qt.Key.Key_Up, widget=bench.photo.view)
    user.press(Qt.Key.Key_Up, widget=bench.photo.view)
    user.press(Qt.Key.Key_Return, widget=bench.photo.view)
    assert bench.point is not None and len(bench.pins) == 1


def test_a_click_a_key_or_a_drawn_box_chooses_a_person_without_finding_people_again(user, pair_photo):
    first, photo = user.open(pair_photo).observations[0], user.bench.photo
    assert len(photo.outlines) == 2
    user.click(photo.view, first.people[1, :2] + first.people[1, 2:] / 2)
    second = user.wait()
    assert second.observations[0].box[0] > 800 and "people" not in second.seconds
    user.press("n")
    assert user.wait().observations[0].box[0] < 800
    user.press("b")
    user.drag(photo.view, (960, 370), (1240, 1150))
    assert user.wait().observations[0].box == pytest.approx((960, 370, 280, 780), abs=6)


def test_a_dragged_keypoint_refits_and_is_not_discarded_unasked(user, bench, avatar, monkeypatch, tmp_path):
    bench.photo.overlay_choice.setCurrentText("Keypoints")
    user.qtbot.wait(50)
    wrist = avatar.observations[0].keypoints.points[9]
    user.drag(bench.photo.view, wrist, np.add(wrist, (60, -30)))
    moved = user.wait()
    assert moved.observations[0].keypoints.points[9] == pytest.approx(np.add(wrist, (60, -30)), abs=6)
    assert "pose" not in moved.seconds and not np.allclose(moved.figure.pose, avatar.figure.pose, atol=0.05)

    monkeypatch.setattr(QMessageBox, "exec", lambda _: QMessageBox.StandardButton.Cancel)
    assert not user.window.close()
    user.save("save_as", tmp_path / "a.manikin")
    assert user.window.close()
