"""Photo to avatar through the API and the command line: python benchmarks/photos.py PHOTO..."""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from manikin import core, resources


def timed(work, *arguments, **options):
    started = time.perf_counter()
    result = work(*arguments, **options)
    return result, time.perf_counter() - started


def yardstick():
    matrix = np.ones((2048, 2048), np.float32)
    seconds = min(timed(np.matmul, matrix, matrix)[1] for _ in range(5))
    print(f"yardstick (a 2048 x 2048 float32 product): {seconds:.3f} s")
    return seconds


def megabytes_held():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() // 10**6


def main(photos):
    unit, held = yardstick(), []
    seconds = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "manikin.cli", "avatar", photos[0], "-o", folder]
        seconds["`manikin avatar`, whole process"] = [timed(subprocess.check_output, command)[1] for _ in range(3)]
        networks = core.Networks()
        core.make_avatar(resources.SAMPLE_PICTURE, networks=networks)
        for photo in photos:
            avatar, making = timed(core.make_avatar, photo, networks=networks)
            writing = timed(core.write_results, avatar, folder)[1]
            for name, value in {
                **avatar.seconds,
                "avatar in memory": making,
                "with all files": making + writing,
            }.items():
                seconds[name].append(value)
            held.append(megabytes_held())
    for name, values in seconds.items():
        median = statistics.median(values)
        print(f"{name:34} median {median:.2f} s = {median / unit:4.1f} yardsticks, slowest {max(values):.2f} s")
    print(f"MB held after every twentieth photo: {held[19::20]}")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main(sys.argv[1:] or [str(resources.SAMPLE_PICTURE)])
