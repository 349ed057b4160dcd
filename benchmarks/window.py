"""How quickly the real window answers: python benchmarks/window.py [PHOTO]"""

import statistics
import sys
import tempfile
import time
from pathlib import Path


def report(name, seconds):
    print(f"{name:44} median {1000 * statistics.median(seconds):5.0f} ms, slowest {1000 * max(seconds):5.0f} ms")


def turn_to(editor, page):
    editor.setCurrentIndex([editor.widget(number).widget() for number in range(editor.count())].index(page))


def every_slider(editor, painted):
    """For each page, all steps of its sliders, and the slider whose steps are slowest."""
    from manikin.widgets.value_slider import ValueSlider

    def steps(page):
        for control in page.findChildren(ValueSlider):
            if control.isVisible() and control.isEnabled():
                slider, start = control.slider, control.slider.value()
                slider.setSliderDown(True)
                seconds = painted(slider.setValue, [start + (1 if start < 500 else -1) * 15 * n for n in range(1, 8)])
                slider.setSliderDown(False)
                editor.window().session.undo()
                yield control.label.text(), seconds

    for number in range(editor.count()):
        editor.setCurrentIndex(number)
        found = {}
        for part in range(editor.outfit.choice.count()) if editor.page is editor.outfit else [None]:
            if part is not None:
                editor.outfit.choice.setCurrentIndex(part)
            prefix = "" if part is None else f"{editor.outfit.chosen}: "
            found |= {prefix + name: seconds for name, seconds in steps(editor.page)}
        slowest = max(found, key=lambda name: statistics.median(found[name]))
        report(
            f"{len(found)} sliders of the {editor.tabText(number)} page", [s for each in found.values() for s in each]
        )
        report(f"  the slowest, {slowest}", found[slowest])


def main(settings):
    launched = time.perf_counter()
    from manikin.core.base.startup import importing

    with importing():
        from manikin.viewer.window import MainWindow
    import numpy as np
    from PySide6.QtCore import QSettings
    from PySide6.QtWidgets import QApplication

    from manikin import core, resources
    from manikin.core.body.model import load_body
    from manikin.core.runtime.worker import NetworkChoice

    application = QApplication([])
    application.setStyle("Fusion")
    window = MainWindow(NetworkChoice(), QSettings(settings, QSettings.Format.IniFormat), Path(settings).parent)
    window.files.may_discard = lambda: True
    window.show()
    application.processEvents()
    report("launch to start screen", [time.perf_counter() - launched])
    from photos import yardstick

    yardstick()

    def until_idle(name, start):
        ticks = [time.perf_counter()]
        start()
        while window.session.busy:
            time.sleep(0.002)
            application.processEvents()
            ticks.append(time.perf_counter())
        report(name, [ticks[-1] - ticks[0]])
        report("  pauses of the window meanwhile", np.diff(ticks))

    def painted(act, inputs):
        """Until every widget that the action changed has been drawn again."""
        seconds = []
        for each in inputs:
            time.sleep(0.03)
            started = time.perf_counter()
            act(each)
            for _ in range(3):  # a scene's change, its view's update and the paint each take one pass
                application.processEvents()
            seconds.append(time.perf_counter() - started)
        return seconds

    def measure(name, act, inputs):
        report(name, painted(act, inputs))

    photo = Path(sys.argv[1]) if sys.argv[1:] else resources.SAMPLE_PICTURE
    until_idle("networks ready", window.session.warm_up)
    until_idle("first photo to avatar", lambda: window.open(photo))
    until_idle("next photo to avatar", lambda: window.open(photo))

    bench, view = window.workbench, window.workbench.avatar.view
    points = [p for texel in np.random.default_rng(0).random((100, 2)) if (p := bench.locator.at_texel(texel))]
    on_screen = [view.camera.project(point.position(view.scene.surface))[:2] for point in points]
    for level in (0, 1, 2):
        bench.attention.level_choice.setCurrentIndex(level)
        measure(
            f"hover the texture, level {level}", bench.texture.view.pointed.emit, [np.array(p.texel) for p in points]
        )
    measure("hover the avatar", view.pointed.emit, on_screen)
    measure("hover the photo", bench.photo.view.pointed.emit, [point.pixel for point in points])
    measure("orbit", lambda _: view.set_orbit(view.orbit.turned(6, 0)), range(40))
    for name, choice in (
        ("overlay", bench.photo.overlay_choice),
        ("look", bench.avatar.look_choice),
        ("layer", bench.texture.layer_choice),
    ):
        measure(f"change the {name}", choice.setCurrentIndex, range(choice.count() - 1, -1, -1))
    editor, folder = window.editor, Path(settings).parent
    waist = editor.body.sliders["waist_girth"].slider
    every_slider(editor, painted)
    measure("hover the texture after that", bench.texture.view.pointed.emit, [np.array(p.texel) for p in points])
    editor.outfit.choose("outer")
    measure("put on and take off a coat", lambda _: editor.outfit.worn.click(), range(10))
    for page, tools in (
        (editor.mesh, ("pull", "smooth", "grab")),
        (editor.paint, ("paint", "mirror", "heal", "erase")),
    ):
        turn_to(editor, page)
        for tool in tools:
            page.kinds[tool].click()
            chest = view.camera.project(view.scene.surface.joints[load_body().bone("spine01")])[:2]
            stroke = view.dragging.start(chest, False)
            steps = [chest + np.array([0, 2 * n]) for n in range(40)]
            report(f"drag the {tool} brush", painted(stroke.move, steps))
            report("  let go", painted(lambda each: each.end(), [stroke]))
    editor.setCurrentIndex(0)

    jobs = window.show_jobs()
    jobs.form.submitted.emit(core.GenerationConfig(40), folder / "set")
    jobs.form.submitted.emit(core.TrainingConfig("texture", folder / "set", checkpoint_every=5), folder / "run")
    while not (folder / "run" / "sample.jpg").exists():
        application.processEvents()
        time.sleep(0.01)
    print("While Texformer trains on both cores, with the Jobs panel open:")
    until_idle("  photo to avatar", lambda: window.open(photo))
    measure("  move a slider", waist.setValue, range(300, 700, 4))
    measure("  nothing but the plots", lambda _: None, range(200))
    window.queue.close()
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(f"{folder}/settings.ini")
