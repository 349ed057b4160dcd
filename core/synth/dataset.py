"""A folder of generated examples. One seed gives one set, however many processes draw it and however often it stops."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

import cv2

from ..progress import Progress, Report, ignore
from .assets import Assets, load_assets
from .chance import Chance
from .people import draw_person
from .scenes import draw_example

GROUP = 16  # pictures that share a cast, each of whom is the subject of two and a bystander in others
_CAST = 8
_CROPS, _CROPS_IN_CROWDS = 13, 8  # of each group; the rest are whole photos


def generate(
    folder: Path,
    count: int,
    seed: int = 0,
    assets: Path | None = None,
    processes: int = 1,
    crowds: bool = False,
    report: Report = ignore,
) -> None:
    """Draw those of the seed's first `count` pictures that the folder lacks. `crowds` makes them group photos."""
    for kind in ("people", "scenes"):
        (folder / kind).mkdir(parents=True, exist_ok=True)
    groups = [range(start, min(start + GROUP, count)) for start in range(0, count, GROUP)]
    draw = partial(_draw_group, folder, seed, assets, crowds)
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), cv2.setNumThreads, (1,)) as pool:
        for done in (pool.map if processes > 1 else map)(draw, groups):
            report(Progress("Drawing pictures", done / count))


def example_paths(folder: Path, kind: str) -> list[Path]:
    """The files of `people` (crops round a subject) or `scenes` (whole photos)."""
    return sorted((folder / kind).glob("[0-9]*.npz"))


@cache
def _assets(folder: Path | None) -> Assets:
    return load_assets(folder)


def _draw_group(folder: Path, seed: int, asset_folder: Path | None, crowds: bool, numbers: range) -> int:
    crops, series = (_CROPS_IN_CROWDS, f"{seed}-crowd") if crowds else (_CROPS, str(seed))
    paths = {n: folder / ("people" if n % GROUP < crops else "scenes") / f"{series}-{n:07d}.npz" for n in numbers}
    missing = {number: path for number, path in paths.items() if not path.exists()}
    if missing:
        assets = _assets(asset_folder)
        cast = [draw_person(Chance(seed, numbers[0], member + 1), assets) for member in range(_CAST)]
        for number, path in missing.items():
            subject = cast[number % _CAST]
            others = [person for person in cast if person is not subject]
            draw_example(Chance(seed, number, 0), assets, subject, others, path.parent.name == "scenes", crowds).save(
                path
            )
    return numbers.stop
