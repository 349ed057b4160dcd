"""Errors and progress, on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from manikin.core.base.errors import explain
from manikin.core.base.progress import Progress, Report


def complain(error: Exception, about: object = None) -> None:
    """Print the error, naming `about` unless it already does."""
    text = explain(error)
    tqdm.write(f"manikin: {text}" if about is None or str(about) in text else f"manikin: {about}: {text}", sys.stderr)


def print_table(rows: dict[str, dict[str, float | None]]) -> None:
    from manikin.core.formats.run_files import table_text

    cells = table_text(rows)
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for label, *values in cells:
        print(label.ljust(widths[0]), *(text.rjust(width + 1) for text, width in zip(values, widths[1:], strict=True)))


@contextmanager
def progress_bar() -> Iterator[Report]:
    """A bar that starts again with each stage, and shows only on a terminal."""
    with tqdm(total=1.0, disable=None, leave=False, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        stage = None

        def report(progress: Progress) -> None:
            nonlocal stage
            if progress.stage != stage:
                stage = progress.stage
                bar.reset()
                bar.set_description(stage)
            bar.update(progress.fraction - bar.n)

        yield report
