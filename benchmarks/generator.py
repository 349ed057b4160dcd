"""Pictures a second on every core: python benchmarks/generator.py COUNT [ASSETS]"""

import os
import resource
import sys
import tempfile
import time

from manikin import core

if __name__ == "__main__":
    count, drawn, started = int(sys.argv[1]), [], time.perf_counter()

    def note(progress):
        if progress.stage.startswith("Drawing"):
            drawn.append((time.perf_counter(), progress.fraction * count))

    with tempfile.TemporaryDirectory() as folder:
        core.generate(folder, count, 9, sys.argv[2] if sys.argv[2:] else None, os.cpu_count(), report=note)
        ended = time.perf_counter()
    since, done = drawn[os.cpu_count() - 1]  # each process has then loaded the assets
    print(f"{since - started:.0f} s to start; then {(count - done) / (ended - since):.1f} a second, with the JSON")
    print(f"peak memory of a process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6:.2f} GB")
