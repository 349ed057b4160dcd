"""A folder of generated pictures. One seed gives one set, however many processes draw it and however often it stops."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from os import PathLike
from pathlib import Path

from threadpoolctl import threadpool_limits

from ..base.errors import ManikinError
from ..base.files import replacing
from ..base.processes import ProcessGroup, in_processes
from ..base.progress import Progress, Report, ignore
from ..formats.densepose import write_annotations
from .assets import Assets, load_assets
from .close_ups.face import draw_face
from .close_ups.hand import draw_hand
from .config import GenerationConfig
from .labels import record_of
from .manifest import claim_series
from .people import Person, draw_person
from .portraits import MakeAvatar, fit_portraits, fitted_portraits
from .record import SIZE, SPLITS, image_path, label_paths, load_arrays
from .rng import Rng
from .scenes import Plan, draw_scene
from .sheet import write_close_up_sheet, write_contact_sheet
from .skin_conversion import load_converter, weights_of, with_converted_skin

MOST_VIEWS = 16
_CAST = 8  # people who are drawn together, each the subject of some pictures and a bystander in others
_SHARD = 1000  # pictures to a folder
_PERSON, _PICTURE, _SETTING = 1, 2, 3  # streams of chance
_CLOSE_UPS = {"face": draw_face, "hand": draw_hand}


@dataclass(frozen=True)
class _Series:
    folder: Path
    config: GenerationConfig

    @property
    def pictures_each(self) -> int:
        """Dressing someone costs as much as drawing them, so nobody is drawn only once."""
        return max(self.config.views, 2)

    def path(self, split: str, index: int) -> Path:
        split += f"-{self.config.close_ups}" * (self.config.close_ups != "none")
        return self.folder / "labels" / split / f"{self.config.series}-{index // _SHARD:04d}" / f"{index:07d}.npz"


def generate(
    folder: str | PathLike[str],
    count: int,
    seed: int = 0,
    assets: str | PathLike[str] | None = None,
    processes: int = 1,
    crowds: bool = False,
    report: Report = ignore,
    views: int = 1,
    sports: bool = False,
    fashion: bool = False,
    close_ups: str = "none",
    home: bool = False,
    skin: str | PathLike[str] | None = None,
    make_avatar: MakeAvatar | None = None,
) -> None:
    """Draw those of the seed's first `count` pictures that the folder lacks, and list all that it holds.

    `crowds` makes them group photos, and `sports` puts people in helmets and numbered shirts, half seen from behind.
    `fashion` shows people close, mostly whole and standing. With `views` above 1, each person is shown from
    that many sides in one light. `close_ups` may be `face` or `hand`, to draw only those.
    `home` shows each person from the front and from the side, standing alone before a phone.
    `skin` names the weights of a skin conversion. `make_avatar` fits the portraits among the assets.
    """
    if not (count > 0 and seed >= 0 and 1 <= views <= MOST_VIEWS):
        raise ManikinError(f"The count must be above 0, the seed 0 or more, and the views from 1 to {MOST_VIEWS}.")
    config = GenerationConfig(
        *(count, seed, os.fspath(assets) if assets else None, crowds, sports, views),
        fashion=fashion,
        close_ups=close_ups,
        home=home,
        skin=os.fspath(skin) if skin else None,
    )
    if config.skin:
        load_converter.cache_clear()  # its run may have gone on
        load_converter(weights_of(config.skin))
    series, done = _Series(Path(folder), config), 0
    with ProcessGroup.joined() as process_group:
        claim_series(series.folder, config)
        if config.assets and make_avatar and close_ups == "none" and process_group.is_main:
            fit_portraits(Path(config.assets), series.folder, make_avatar, report)
        process_group.barrier()
        (series.folder / "annotations").mkdir(exist_ok=True)
        groups = islice(_groups(series, count), process_group.rank, None, process_group.size)
        for drawn in in_processes(partial(_draw_group, series), groups, processes):
            done += drawn * process_group.size
            report(Progress("Drawing pictures", min(done / count, 1)))
        _assets.cache_clear()
        process_group.barrier()
        if process_group.is_main and close_ups != "none":
            write_close_up_sheet(
                list(islice(label_paths(series.folder, f"train-{close_ups}"), 48)), series.folder / "sheet.jpg"
            )
        elif process_group.is_main:
            for number, split in enumerate(SPLITS):
                report(Progress("Writing the annotations", number / len(SPLITS)))
                _write_split(series.folder, split)
            write_contact_sheet(list(islice(label_paths(series.folder, "train"), 0, 24)), series.folder / "sheet.jpg")


def _groups(series: _Series, count: int) -> Iterator[tuple[str, range]]:
    """The pictures of each cast. Of every ten pictures the ninth is for validation and the tenth for test."""
    sizes = {"val": (count + 1) // 10, "test": count // 10}
    step = _CAST * series.pictures_each
    for split, size in ({"train": count - sum(sizes.values())} | sizes).items():
        for start in range(0, size, step):
            yield split, range(start, min(start + step, size))


@cache
def _assets(folder: str | None, set_folder: Path) -> tuple[Assets, Assets]:
    return load_assets(Path(folder), fitted_portraits(Path(folder), set_folder)) if folder else load_assets(None)


def _draw_group(series: _Series, group: tuple[str, range]) -> int:
    (split, indices), config = group, series.config
    first = indices[0] // series.pictures_each

    def chance_for(stream: int, number: int) -> Rng:
        return Rng(config.seed, SPLITS.index(split) + 10 * config.crowds + 100 * config.views, number, stream)

    def assets() -> Assets:
        return _assets(config.assets, series.folder)[split != "train"]

    @cache
    def person(number: int) -> Person:
        return draw_person(chance_for(_PERSON, number), assets(), config.sports, config.home)

    def draw(index: int) -> None:
        rng, number = chance_for(_PICTURE, index), index // series.pictures_each
        if config.close_ups != "none":
            _CLOSE_UPS[config.close_ups](rng, assets()).save(series.path(split, index))
            return
        plan, setting = Plan.drawn(rng, config.crowds, config.sports, config.fashion), rng
        if config.views > 1:
            setting = chance_for(_SETTING, number)
            facing = setting.normal(0, 25) + 360 * (index % config.views) / config.views + rng.normal(0, 15)
            plan = Plan("whole", False, plan.crowded, facing, config.sports, config.fashion)
        if config.home:
            setting = chance_for(_SETTING, number)
            step = 360 / config.views if config.views > 1 else 90 * rng.sign()
            facing = step * (index % series.pictures_each) + rng.normal(0, 7)
            plan = Plan("whole", False, False, facing, home=True)
        others = [other for other in range(first, first + _CAST) if other != number]
        scene = draw_scene(rng, setting, assets(), plan, person(number), lambda: person(rng.pick(others)))
        identity = f"{config.series}-{split}-{number}"
        record = record_of(scene, plan, person(number), identity, int(rng.integers(60, 96)))
        if config.skin:
            record = with_converted_skin(record, weights_of(config.skin))
        record.save(series.path(split, index))

    with threadpool_limits(1, "blas"):  # as in a helper process, since more threads round differently
        for index in indices:
            if not series.path(split, index).exists():
                draw(index)
    return len(indices)


def _write_split(folder: Path, split: str) -> None:
    def text(path: Path, name: str) -> str:
        return load_arrays(path, name)[name].tobytes().decode()

    images = (
        {
            "file_name": image_path(path).relative_to(folder).as_posix(),
            "width": SIZE,
            "height": SIZE,
            "labels": path.relative_to(folder).as_posix(),
            **json.loads(text(path, "about_json")),
        }
        for path in label_paths(folder, split)
    )
    with replacing(folder / "annotations" / f"densepose_{split}.json") as temporary, temporary.open("w") as file:
        write_annotations(file, images, (text(path, "annotation_json") for path in label_paths(folder, split)))
