import numpy as np
from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import QFormLayout

from manikin.viewer.file_dialogs import pixels_of

CTRL = Qt.KeyboardModifier.ControlModifier


def resize(user, width, height):
    user.window.resize(width, height)
    user.qtbot.waitUntil(lambda: user.window.pages.width() == width)
    user.qtbot.wait(50)


def test_the_avatar_has_most_of_the_width_and_a_key_gives_it_the_rest(user, bench):
    resize(user, 1280, 720)
    view = bench.avatar.view
    usual = view.width()
    tabs = user.window.editor.tabBar()
    assert usual > 1280 / 2 and tabs.tabRect(tabs.count() - 1).right() < user.window.editor.width()
    user.press("f")
    user.qtbot.waitUntil(lambda: view.width() > 1240)
    assert not bench.photo.isVisible() and not user.window.editor.isVisible()
    user.press("b")  # a box is drawn on the photo
    user.qtbot.waitUntil(lambda: view.width() == usual)
    assert bench.photo.isVisible() and user.window.editor.isVisible()


def test_the_banner_is_readable_after_each_change_of_theme(user):
    user.window.message.show_message("A warning")
    for _ in range(2):
        user.press(Qt.Key.Key_D, CTRL)
        user.qtbot.wait(50)
        label = user.window.message.label
        place = label.rect().translated(label.mapTo(user.window, label.rect().topLeft()))
        greys = pixels_of(user.window.grab(place).toImage()).mean(axis=2)
        assert abs(greys - np.median(greys)).max() > 130


def test_each_name_in_the_legend_fits_its_place(user, bench):
    resize(user, 1280, 720)
    bench.photo.overlay_choice.setCurrentText("Parts")
    legend = bench.photo.legend
    for width in (250, 600):
        bench.splitter.setSizes([width, 950 - width, 320])
        user.qtbot.wait(50)
        for cell, name in zip(legend.cells(), legend.entries, strict=True):
            assert legend.rect().contains(cell) and cell.width() > 18 + legend.fontMetrics().horizontalAdvance(name)
    assert user.window.height() == 720


def test_help_opens_the_guide_and_the_keys(user):
    page = user.window.help
    for _ in range(2):
        user.window.commands["guide"].trigger()
        assert page.isVisible() and page.toPlainText().startswith("User guide")
        user.window.commands["keys"].trigger()
        assert "Ctrl+Z\nUndo" in page.toPlainText() and "F\nFill the Window" in page.toPlainText()
    user.window.commands["guide"].trigger()
    page.setSource(QUrl("formats.md#exports"))  # as a link in the guide does
    assert page.toPlainText().startswith("File formats")


def test_a_job_form_has_plain_names(user):
    form = user.window.show_jobs().form
    form.preset.setCurrentText("Train TransUltra")
    layout = form.findChild(QFormLayout)
    assert layout.labelForField(form.fields["reid"]).text() == "Re-identification weights"
    assert form.fields["network"].currentText() == "Dense pose (TransUltra)" and form.fields["reid"].isHidden()
    assert form.fields["shares"].text() == "One for each process"
    assert form.command.text().startswith("“Folder of pictures” needs")
