"""Dense pose from files to files."""

import json
import math
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from ..base.arrays import Bytes
from ..base.errors import ManikinError
from ..base.files import write_bytes
from ..base.progress import Progress, Report, ignore
from ..formats.photo import write_png
from ..formats.video import VIDEO_SUFFIXES, Video, is_video
from ..formats.video_writing import LOSSLESS, LOSSY, write_video
from ..networks.loaded import Networks
from ..pictures.dense_pose import check_style
from .photos import dense_pose
from .videos import dense_pose_frames

_FRAME_NAME = re.compile(r"[0-9]{6,}\.png")


def write_dense_pose(
    source: str | PathLike[str],
    output: str | PathLike[str],
    *,
    style: str = "iuv",
    palette: str = "parula",
    overwrite: bool = False,
    networks: Networks | None = None,
    report: Report = ignore,
) -> int:
    """Write the dense pose of a photo or a video, and return how many people it shows.

    A photo's `output` is a .png. A video's is an .mp4, a lossless .mkv, or else a folder for numbered frames, and a
    .json of the same name gets each frame's people.
    """
    source, output = Path(source), Path(output)
    check_style(style, palette)
    _check_output(source, output, style, overwrite)
    if not is_video(source):
        found = dense_pose(source, networks=networks)
        output.parent.mkdir(parents=True, exist_ok=True)
        write_png(output, found.picture(style, palette))
        return len(found.boxes)

    video, listed, numbers = Video(source, math.inf), [], set[int]()

    def frames() -> Iterator[tuple[float, Bytes]]:
        for found in dense_pose_frames(source, networks=networks):
            listed.append({"seconds": round(found.seconds, 4), "people": found.boxes})
            numbers.update(found.boxes)
            report(Progress("Following people", min(len(listed) / max(video.frame_count, 1), 1)))
            yield found.seconds, found.picture(style, palette)

    output.parent.mkdir(parents=True, exist_ok=True)
    if output.suffix in (LOSSY, LOSSLESS):
        write_video(output, frames(), video.frame_rate)
    else:
        _write_frames(output, frames())
    write_bytes(people_file(output), json.dumps({"frame_rate": video.frame_rate, "frames": listed}).encode())
    return len(numbers)


def people_file(output: Path) -> Path:
    return output.with_suffix(".json") if is_video(output) else output.with_name(f"{output.name}.json")


def _check_output(source: Path, output: Path, style: str, overwrite: bool) -> None:
    if not is_video(source) and output.suffix.lower() != ".png":
        raise ManikinError(f"{output}: a photo's dense pose is a PNG, so its name must end in .png.")
    if is_video(source) and output.suffix.lower() in (".png", *VIDEO_SUFFIXES):
        if output.suffix not in (LOSSY, LOSSLESS):
            raise ManikinError(f"{output}: a video's dense pose goes to {LOSSY}, to {LOSSLESS} or to a folder.")
        if style == "iuv" and output.suffix == LOSSY:
            raise ManikinError(f"{output}: an MP4 would change the parts' numbers. Use {LOSSLESS} or a folder for IUV.")
    if output.exists() and source.exists() and output.samefile(source):
        raise ManikinError(f"{output}: this is the input itself. Choose another name.")
    for path in (output, people_file(output)) if is_video(source) else (output,):
        if not overwrite and (path.is_file() or (path.is_dir() and any(path.iterdir()))):
            raise ManikinError(f"{path}: it exists. Choose another name, or overwrite it.")


def _write_frames(folder: Path, frames: Iterator[tuple[float, Bytes]]) -> None:
    folder.mkdir(exist_ok=True)
    stale = {path for path in folder.iterdir() if _FRAME_NAME.fullmatch(path.name)}
    for number, (_, picture) in enumerate(frames):
        write_png(path := folder / f"{number:06d}.png", picture)
        stale.discard(path)
    for path in stale:  # of a longer video
        path.unlink()
