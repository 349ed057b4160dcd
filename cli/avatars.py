"""The commands that make avatars and draw them."""

import argparse
import itertools
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from tqdm import tqdm

from manikin import core
from manikin.core.base.errors import DifferentPersonError, ManikinError
from manikin.core.base.startup import importing

from .console import complain, progress_bar
from .options import Commands, add_command, add_known_options, add_network_options, known_from, whole_number

if TYPE_CHECKING:
    from manikin.core.avatar.document import Avatar

_MOST_HELD = 60_000_000  # pixels of the photos that are worked on at once
_LITTER = ("Thumbs.db", "desktop.ini")  # which Windows leaves in folders of photos


def add_commands(commands: Commands) -> None:
    parser = add_command(
        commands, "avatar", "make the avatar of the most prominent person in each photo or video", _avatar
    )
    parser.add_argument(
        "photos", nargs="+", type=Path, metavar="PHOTO", help="photos, videos of one turn, or folders of them"
    )
    parser.add_argument(
        "--also", type=Path, action="append", default=[], metavar="PHOTO", help="another of the one person"
    )
    parser.add_argument("--force", action="store_true", help="add the --also photos even if they seem to show others")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="DIR", help="gets a folder for each photo")
    parser.add_argument("--boxes", type=Path, metavar="FILE", help='JSON such as {"photo.jpg": [x, y, w, h]}')
    parser.add_argument("--person", type=whole_number(0), metavar="N", help="take people[N] of result.json")
    parser.add_argument(
        "--texture-size", type=int, choices=(512, 1024, 2048, 4096), help="by default 2048, or 1024 for a small photo"
    )
    parser.add_argument(
        "--overwrite", action="store_true", help="replace earlier results instead of numbering new ones"
    )
    add_known_options(parser)
    add_network_options(parser)

    parser = add_command(commands, "render", "draw a project's avatar, unlit, to a PNG file", _render)
    parser.add_argument("project", type=Path, metavar="PROJECT")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="OUT.png")
    parser.add_argument("--texture", type=Path, metavar="PNG", help="draw with this texture instead")
    parser.add_argument("--view", choices=("photo", "front", "left", "back", "right"), default="photo")
    parser.add_argument("--pose", choices=("photo", "rest", "t"), default="photo")
    parser.add_argument(
        "--height", type=whole_number(16, 8192), default=1024, help="in pixels, except for the photo's view"
    )


def _avatar(options: argparse.Namespace) -> int:
    with importing():
        from manikin.core.formats.boxes import box_key, read_boxes

        boxes, photos = read_boxes(options.boxes) if options.boxes else {}, _photos(options.photos)
        known = known_from(options)

    def listed_box(photo: Path) -> list[float] | None:
        return boxes.get(box_key(str(photo))) or boxes.get(box_key(photo.name))

    if options.also and len(photos) > 1:
        raise ManikinError("--also adds photos of one person, so give only one PHOTO with it.")
    if options.force and not options.also:
        raise ManikinError("--force is for the photos of --also. To replace earlier results, use --overwrite.")
    if options.person is not None and (boxed := next(filter(listed_box, photos), None)):
        raise ManikinError(f"{boxed}: both --person and its box in {options.boxes} choose the person. Leave one out.")
    with importing(), progress_bar() as report:
        networks = core.Networks(options.device, options.backbone, options.weights, report)

    def box_of(photo: Path) -> list[float] | None:
        box = listed_box(photo)
        if options.boxes and box is None:
            complain(ManikinError(f"{options.boxes} has no box for it, so its people are searched for."), photo)
        return box

    def make(photo: Path) -> "Avatar | None":
        chosen = {"person": options.person or 0, "texture_size": options.texture_size}
        try:
            avatar = core.make_avatar(photo, box=box_of(photo), networks=networks, **asdict(known), **chosen)
            if also := options.also:
                their_boxes = list(map(box_of, also))
                avatar = core.add_photos(avatar, also, boxes=their_boxes, force=options.force, networks=networks)
            return avatar
        except DifferentPersonError as error:
            complain(ManikinError(f"{error} Leave it out, or add it anyway with --force."))
        except (ManikinError, OSError, MemoryError) as error:
            complain(error, next((each for each in options.also if str(each) in str(error)), photo))
        return None

    def write(avatar: "Avatar", photo: Path, folder: Path) -> bool:
        try:
            core.write_results(avatar, folder)
        except (ManikinError, OSError, MemoryError) as error:
            complain(error, photo)
            return False
        tqdm.write(str(folder))
        for doubt in avatar.doubts:
            complain(ManikinError(doubt), photo)
        return True

    def process(photo: Path, folder: Path) -> bool:
        return bool((avatar := make(photo)) and write(avatar, photo, folder))

    taken: set[str] = set()
    folders = [_folder_for(photo, options.output, taken, options.overwrite) for photo in photos]
    outcomes = _in_threads(process, photos, folders, networks.photos_at_once)
    failures = list(tqdm(outcomes, total=len(photos), unit="photo", disable=None, leave=False)).count(False)
    if len(photos) > 1:
        print(f"manikin: {len(photos) - failures} of {len(photos)} photos gave an avatar.", file=sys.stderr)
    return 1 if failures else 0


def _in_threads(
    process: Callable[[Path, Path], bool], photos: list[Path], folders: list[Path], most_threads: int
) -> Iterator[bool]:
    """As `map`. Videos and very large photos go one at a time, for memory's sake."""
    from manikin.core.formats.photo import pixel_count
    from manikin.core.formats.video import is_video
    from manikin.core.networks.loaded import one_blas_thread

    largest = max(_MOST_HELD if is_video(photo) else pixel_count(photo) + 1 for photo in photos)
    if (threads := min(most_threads, len(photos), _MOST_HELD // largest)) < 2:
        yield from map(process, photos, folders)
        return
    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:  # or one photo's stage would lift the other's limit
        yield from pool.map(process, photos, folders)


def _photos(named: list[Path]) -> list[Path]:
    """A folder stands for its files, whatever their suffixes, and its subfolders' photos; but not for results."""
    from manikin.core.formats.photo import photos_in
    from manikin.core.formats.results import is_result

    photos = []
    for path in named:
        found = [path]
        if path.is_dir():
            own = (p for p in path.iterdir() if p.is_file() and not p.name.startswith(".") and p.name not in _LITTER)
            found = [p for p in sorted({*own, *photos_in(path)}) if not is_result(p)]
        if not found:
            raise ManikinError(f"{path}: there are no photos in this folder.")
        photos += found
    return photos


def _folder_for(photo: Path, output: Path, taken: set[str], overwrite: bool) -> Path:
    """`output/<stem>`, or `<stem>-2` and so on where that belongs to another photo or an earlier run."""
    stem = photo.stem.rstrip(".") or "photo"
    names = (stem if number == 1 else f"{stem}-{number}" for number in itertools.count(1))
    name = next(
        n for n in names if n.casefold() not in taken and (overwrite or not (output / n / "avatar.manikin").exists())
    )
    taken.add(name.casefold())
    return output / name


def _render(options: argparse.Namespace) -> int:
    from manikin.core.formats.photo import write_png

    if options.output.suffix.lower() != ".png":
        raise ManikinError(f"{options.output}: the picture is a PNG, so its name must end in .png.")
    avatar = core.load_project(options.project)
    texture = core.read_photo(options.texture) if options.texture else None
    write_png(options.output, core.render_avatar(avatar, options.view, options.pose, options.height, texture))
    return 0
