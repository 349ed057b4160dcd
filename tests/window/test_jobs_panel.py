import numpy as np
import pytest
from PySide6.QtWidgets import QMessageBox

from manikin import core


@pytest.fixture
def jobs(user, bench, tmp_path):
    user.window.commands["jobs"].trigger()
    user.window.jobs.form.home = tmp_path / "runs"
    return user.window.jobs


def submit(jobs, preset, **values):
    form = jobs.form
    form.preset.setCurrentText(preset)
    form.fill()
    for name, value in values.items():
        form.fields[name].set_text(str(value)) if name in ("data", "weights") else form.fields[name].setValue(value)
    assert form.command.text().startswith("manikin ")
    form.add.click()
    return next(iter(jobs.chosen))


def state(jobs):
    return jobs.list.currentItem().text(2)


def finish(user, jobs):
    user.qtbot.waitUntil(lambda: not jobs.queue.running, timeout=300_000)
    jobs.refresh()


def test_generate_train_evaluate_and_try_while_editing(user, jobs):
    session = user.window.session
    data = submit(jobs, "Generate a small set", count=20, processes=1)
    finish(user, jobs)
    assert state(jobs) == "Finished" and jobs.page.picture.picture.isVisible() and jobs.form.latest_set == str(data)

    run = submit(jobs, "Train Texformer", steps=30, batch=2, checkpoint_every=10, learning_rate=0.004)
    scores = [submit(jobs, "Evaluate Texformer", **weights) for weights in ({"weights": run}, {})]
    assert state(jobs) == "Waiting"
    user.type_into(user.window.editor.body.sliders["height"], "190")
    finish(user, jobs)
    jobs.open_run(run)
    curve, held_out = jobs.page.plots.loss.listDataItems()
    assert curve.yData[-8:].mean() < curve.yData[:8].mean() and list(held_out.xData) == [10, 20, 30]
    assert jobs.page.plots.measure.listDataItems() and "Checkpoint at step 30" in jobs.page.log.toPlainText()

    jobs.buttons["Use Shipped Weights"].click()
    shipped = user.wait().texture
    jobs.buttons["Try on the Photo"].click()
    assert abs(user.wait().texture.astype(int) - shipped).mean() > 1 and run.name in user.window.weights_label.text()
    jobs.buttons["Use Shipped Weights"].click()
    assert abs(user.wait().texture.astype(int) - shipped).mean() < 1
    assert session.avatar.figure.height == pytest.approx(1.9, abs=1e-3)

    jobs.open_run(scores[0])
    rows = jobs.page.table.rowCount()
    jobs.list.topLevelItem(3).setSelected(True)
    assert rows >= 2 and jobs.page.table.rowCount() == 2 * rows and jobs.page.picture_title.text() == "The worst cases"


def test_stop_resume_a_failure_and_closing(user, jobs, pictures, tmp_path):
    avatar = user.window.session.avatar
    submit(jobs, "Train TransUltra", data=tmp_path / "nothing")
    finish(user, jobs)
    assert state(jobs) == "Failed" and "no generated pictures" in jobs.page.cause.text()
    assert user.window.session.avatar is avatar

    submit(jobs, "Train TransUltra", data=pictures, batch=2, checkpoint_every=2)
    user.qtbot.waitUntil(
        lambda: "left" in state(jobs) and jobs.buttons["Try on the Photo"].isEnabled(), timeout=120_000
    )
    jobs.buttons["Stop"].click()
    finish(user, jobs)
    assert state(jobs).startswith("Stopped")
    jobs.buttons["Resume"].click()
    process = jobs.queue.process
    user.answer_questions_with(QMessageBox.StandardButton.Cancel)
    assert not user.window.close() and process.is_alive()
    user.answer_questions_with(QMessageBox.StandardButton.Yes)
    assert user.window.close() and not process.is_alive()


def test_a_run_made_elsewhere_opens_and_is_remembered(user, jobs, pictures, tmp_path):
    core.train(core.TrainingConfig("texture", pictures, steps=3, batch=2), tmp_path / "<b>run")
    user.answer_dialogs_with(tmp_path / "<b>run")
    jobs.buttons["Open Run…"].click()
    assert (
        np.array_equal(jobs.page.plots.loss.listDataItems()[0].xData, [1, 2, 3])
        and "--steps 3" in jobs.page.command.text()
    )
    jobs.open_run(tmp_path)
    assert "not a run folder" in jobs.message.label.text()
    assert user.launch().show_jobs().list.topLevelItem(0).text(0) == "<b>run"
