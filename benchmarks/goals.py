"""The headline times and memory, in one run: python benchmarks/goals.py PHOTO PHOTO... [--large PHOTO...]

It needs a display, for the window. With no large photo, the first one is enlarged to 24 megapixels.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from photos import timed, yardstick

from manikin import core, resources

OPENED = 10  # of the photos, in the window


def enlarge(photo, megapixels, path):
    from PIL import Image

    image = Image.fromarray(core.read_photo(photo))
    scale = (megapixels * 1e6 / image.width / image.height) ** 0.5
    image.resize((round(scale * image.width), round(scale * image.height)), Image.BILINEAR).save(path, quality=90)
    return path


def command(photos, folder):
    """The seconds and the peak gigabytes of `manikin avatar`."""
    started = time.perf_counter()
    words = [sys.executable, "-m", "manikin.cli", "avatar", *photos, "-o", folder, "--overwrite"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def in_window(photos, folder):
    """For each photo, the seconds from opening it to its first textured frame, and to its avatar's."""
    from PySide6.QtCore import QEventLoop, QSettings, QTimer
    from PySide6.QtWidgets import QApplication

    from manikin.core.runtime.worker import NetworkChoice
    from manikin.viewer.window import MainWindow

    application = QApplication([])
    application.setStyle("Fusion")
    window = MainWindow(NetworkChoice(), QSettings(f"{folder}/settings.ini", QSettings.Format.IniFormat), folder)
    window.show()
    session, loop, frames, rows = window.session, QEventLoop(), [], []

    def drawn(shown):
        if shown:
            window.workbench.avatar.view.repaint()
            frames.append(time.perf_counter())

    session.sketched.connect(drawn)
    session.avatar_changed.connect(drawn)
    session.progressed.connect(lambda progress: progress or QTimer.singleShot(2000, loop.quit))  # as a user pauses
    session.warm_up()
    loop.exec()
    for photo in photos:
        frames.clear()
        started = time.perf_counter()
        window.open(photo)
        loop.exec()
        rows.append((frames[0] - started, frames[-1] - started))
    window.close()
    return zip(*rows, strict=True)


def main(photos, large, folder):
    # The commands come first, and pictures are enlarged elsewhere: a child's peak memory starts from its parent's.
    with ProcessPoolExecutor(1) as pool:
        large = large or [pool.submit(enlarge, photos[0], 24, folder / "24.jpg").result()]
        huge = pool.submit(enlarge, large[0], 200, folder / "200.jpg").result()
    alone, memory = zip(*(command(photos[:1], folder) for _ in range(3)), strict=True)
    batch, batch_memory = command(photos, folder)
    huge_seconds, huge_memory = command([huge], folder)
    unit = yardstick()
    first_figure, whole_avatar = in_window(photos[:OPENED], folder)
    networks = core.Networks()
    core.make_avatar(resources.SAMPLE_PICTURE, networks=networks)

    def making(files):
        return [timed(core.make_avatar, photo, networks=networks)[1] for photo in files]

    for name, seconds in {
        "Photo to avatar in memory, warm": making(photos),
        "Open to a first textured figure on screen": first_figure,
        "Open to the avatar on screen": whole_avatar,
        "Each further photo of a batch, all files written": [(batch - statistics.median(alone)) / (len(photos) - 1)],
        "`manikin avatar` on one photo, whole process": alone,
        "A large photo in memory": making(large),
        "`manikin avatar` on 200 megapixels": [huge_seconds],
    }.items():
        median = statistics.median(seconds)
        print(f"{name:50} {median:5.2f} s = {median / unit:5.1f} yardsticks, slowest {max(seconds):.2f} s")
    print(f"Peak GB: {max(memory):.2f} for one photo, {batch_memory:.2f} for the batch, {huge_memory:.2f} at 200 MP")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--large", nargs="+", type=Path)
    options = parser.parse_args()
    if len(options.photos) < 2:
        parser.error("a batch needs two photos or more")
    with tempfile.TemporaryDirectory() as scratch:
        main(options.photos, options.large, Path(scratch))
