"""How quickly the real window answers: python benchmarks/window.py [PHOTO]"""

import statistics
import sys
import tempfile
import time
from pathlib import Path


def report(name, seconds):
    print(f"{name:44} median {1000 * statistics.median(seconds):5.0f} ms, slowest {1000 * max(seconds):5.0f} ms")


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

    def painted(name, act, inputs):
        """Until every widget that the action changed has been drawn again."""
        seconds = []
        for each in inputs:
            time.sleep(0.03)
            started = time.perf_counter()
            act(each)
            for _ in range(3):  # a scene's change, its view's update and the paint each take one pass
                application.processEvents()
            seconds.append(time.perf_counter() - started)
        report(name, seconds)

    photo = Path(sys.argv[1]) if sys.argv[1:] else resources.SAMPLE_PICTURE
    until_idle("networks ready", window.session.warm_up)
    until_idle("first photo to avatar", lambda: window.open(photo))
    until_idle("next photo to avatar", lambda: window.open(photo))

    bench, view = window.workbench, window.workbench.avatar.view
    points = [p for texel in np.random.default_rng(0).random((100, 2)) if (p := bench.locator.at_texel(texel))]
    on_screen = [view.camera.project(point.position(view.scene.surface))[:2] for point in points]
    for level in (0, 1, 2):
        bench.attention.level_choice.setCurrentIndex(level)
        painted(
            f"hover the texture, level {level}", bench.texture.view.pointed.emit, [np.array(p.texel) for p in points]
        )
    painted("hover the avatar", view.pointed.emit, on_screen)
    painted("hover the photo", bench.photo.view.pointed.emit, [point.pixel for point in points])
    painted("orbit", lambda _: view.set_orbit(view.orbit.turned(6, 0)), range(40))
    for name, choice in (
        ("overlay", bench.photo.overlay_choice),
        ("look", bench.avatar.look_choice),
        ("layer", bench.texture.layer_choice),
    ):
        painted(f"change the {name}", choice.setCurrentIndex, range(choice.count() - 1, -1, -1))
    editor, folder = window.editor, Path(settings).parent
    waist = editor.body.sliders["waist_girth"].slider
    painted("move a slider", waist.setValue, range(300, 700, 10))
    editor.setCurrentIndex(1)
    painted("move a slider of the face", editor.face.sliders["jaw_width"].slider.setValue, range(300, 700, 10))
    editor.setCurrentIndex(2)
    for name in ("sleeve", "ease"):
        painted(f"move the top's {name}", editor.outfit.parameters[name].slider.setValue, range(300, 700, 10))
    painted("hover the texture after that", bench.texture.view.pointed.emit, [np.array(p.texel) for p in points])
    editor.outfit.choose("outer")
    painted("put on and take off a coat", lambda _: editor.outfit.worn.click(), range(10))
    for page, name in ((4, "mesh brush"), (5, "paint brush")):
        editor.setCurrentIndex(page)
        chest = view.camera.project(view.scene.surface.joints[load_body().bone("spine01")])[:2]
        stroke = view.dragging.start(chest, False)
        painted(f"drag the {name}", stroke.move, [chest + np.array([0, 2 * n]) for n in range(40)])
        stroke.end()
    editor.setCurrentIndex(0)

    jobs = window.show_jobs()
    jobs.form.submitted.emit(core.GenerationConfig(40), folder / "set")
    jobs.form.submitted.emit(core.TrainingConfig("texture", folder / "set", checkpoint_every=5), folder / "run")
    while not (folder / "run" / "sample.jpg").exists():
        application.processEvents()
        time.sleep(0.01)
    print("While Texformer trains on both cores, with the Jobs panel open:")
    until_idle("  photo to avatar", lambda: window.open(photo))
    painted("  move a slider", waist.setValue, range(300, 700, 4))
    painted("  nothing but the plots", lambda _: None, range(200))
    window.queue.close()
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(f"{folder}/settings.ini")
