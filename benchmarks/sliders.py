"""Slider to finished frame at 800 x 800, beside Anny with vispy's stock mesh: python benchmarks/sliders.py [PROJECT]"""

import statistics
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import anny
import numpy as np
from PySide6.QtCore import QSettings
from PySide6.QtWidgets import QApplication
from vispy import scene

from manikin import resources
from manikin.core.runtime.worker import NetworkChoice
from manikin.viewer.window import MainWindow

SIZE, ROUNDS, MOVES = 800, 3, 25


def timed(move):
    seconds = []
    for number in range(MOVES):
        started = time.perf_counter()
        move(number / MOVES)
        seconds.append(time.perf_counter() - started)
    return seconds


def ours(application, folder):
    window = MainWindow(NetworkChoice(), QSettings(f"{folder}/settings.ini", QSettings.Format.IniFormat), Path(folder))
    window.files.may_discard = lambda: True
    window.resize(1900, 1100)
    window.show()
    window.open(Path(sys.argv[1]) if sys.argv[1:] else resources.SAMPLE_PICTURE)
    while window.session.busy:
        application.processEvents()
        time.sleep(0.01)
    view, editor = window.workbench.avatar.view, window.editor
    view.setFixedSize(SIZE, SIZE)
    print(f"Manikin draws with its {type(view.canvas).__name__}")

    def move(page, control, share):
        if not share:
            editor.setCurrentIndex(page)
            control.hovered.emit(True)
            control.slider.setSliderDown(True)
        control.slider.setValue(round(200 + 600 * share))
        application.processEvents()  # paints the view, the tape and the panel, and puts them on the screen
        if hasattr(view.canvas.widget, "grabFramebuffer"):
            view.canvas.widget.grabFramebuffer()

    moves = {
        f"Manikin: the top's {name}": partial(move, 2, editor.outfit.parameters[name]) for name in ("sleeve", "ease")
    }
    moves["Manikin: the jaw's width"] = partial(move, 1, editor.face.sliders["jaw_width"])
    return {"Manikin": partial(move, 0, editor.body.sliders["waist_girth"])} | moves, window


def theirs():
    model = anny.Anny(local_changes="default")
    faces, canvas = model.get_triangular_faces().numpy(), scene.SceneCanvas(size=(SIZE, SIZE), show=True, app="pyside6")
    view = canvas.central_widget.add_view(camera=scene.TurntableCamera(distance=3, elevation=5))
    mesh = scene.visuals.Mesh(np.zeros((faces.max() + 1, 3)), faces, shading="smooth", parent=view.scene)

    def move(share):
        vertices = model(local_changes_kwargs={"measure-waist-circ-incr": share})["vertices"][0]
        mesh.set_data(vertices.detach().float().numpy(), faces)
        canvas.native.grabFramebuffer()

    return move, canvas


def main(folder):
    application = QApplication([])
    application.setStyle("Fusion")
    (manikin, window), (stock, canvas) = ours(application, folder), theirs()
    moves = manikin | {"Anny and vispy's mesh": stock}
    seconds = {name: [] for name in moves}
    for _ in range(ROUNDS):
        for times, move in zip(seconds.values(), moves.values(), strict=True):
            times += timed(move)[5:]
    medians = [statistics.median(times) for times in seconds.values()]
    for name, median in zip(seconds, medians, strict=True):
        print(f"{name:26} median {1000 * median:.1f} ms")
    print(f"{medians[-1] / medians[0]:.1f} times faster")
    canvas.close()
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder)
