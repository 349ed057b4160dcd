"""The face database (UltraPose, section 3.2.1): portraits among the assets, as heads to give to generated people."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from ..avatar.document import Avatar
from ..base.arrays import Bools, Bytes, Floats, smoothstep
from ..base.errors import ManikinError, NobodyFoundError, UnreadableFileError
from ..base.progress import Progress, Report
from ..body.model import BUILD, load_body
from ..formats.photo import photos_in, read_photo
from ..formats.versions import PORTRAIT_CACHE
from ..outfit.texels import BODY_SCALE
from ..render.sampling import shrink
from .assets import is_portrait
from .canvas import TEXTURE_SIZE, Canvas, places
from .record import is_current, load_arrays, save_arrays

MakeAvatar = Callable[[Bytes], Avatar]  # the pipeline, which lies above the generator
_LEAST_SEEN = 0.3  # of the cheeks
_LONGEST_SIDE = 1200  # pixels kept of a portrait


@dataclass(frozen=True, eq=False)
class Portrait:
    shape: Floats  # of the body that was fitted with the head
    head: Floats  # see `HeadSpace`
    colours: Bytes  # (places on the head, 3)

    @classmethod
    def of(cls, avatar: Avatar) -> "Portrait":
        def at_places(atlas: Bytes) -> Bytes:
            side = round(len(atlas) * BODY_SCALE)
            own = cv2.resize(atlas[:side, :side], (TEXTURE_SIZE,) * 2, interpolation=cv2.INTER_AREA)
            return own.reshape(-1, *own.shape[2:])[places().texel_indices[_on_head()]]

        if at_places(avatar.observed)[_on_cheeks()].mean() < 255 * _LEAST_SEEN:
            raise NobodyFoundError("It does not show a face.")
        return cls(avatar.figure.shape, avatar.figure.head, at_places(avatar.texture))

    @property
    def skin_colour(self) -> Floats:
        return np.median(self.colours[_on_cheeks()], axis=0) / 255

    def in_shape(self, shape: Floats) -> Floats:
        """A body's shape with this person's face. Its age stays in the body's range, which is an adult's."""
        body, shape = load_body(), shape.copy()
        for place, name in enumerate(body.shape_names):
            if name in BUILD[:2] or name.startswith("face"):
                shape[place] = self.shape[place]
        return shape

    def paint(self, canvas: Canvas) -> None:
        """Over skin of its own colour, into which it fades down the neck. The painted eyeballs stay."""
        at, chosen = places(), np.flatnonzero(_on_head())
        share = (smoothstep(1.5, 1.535, at.y + 0.3 * at.z) * ~at.eyes)[chosen, None]
        canvas.colour[chosen] = self.colours * share + canvas.colour[chosen] * (1 - share)


def fit_portraits(assets: Path, kept_in: Path, make_avatar: MakeAvatar, report: Report) -> None:
    """Once for each, however many processes then draw with it. One that cannot be used is named and skipped."""
    photos, fitted = _photos(assets), 0
    for done, photo in enumerate(photos):
        report(Progress("Fitting heads to the portraits", done / len(photos)))
        try:
            if not is_current(path := _cached(photo, kept_in), PORTRAIT_CACHE):
                portrait = _fitted(read_photo(photo), make_avatar)
                path.parent.mkdir(parents=True, exist_ok=True)
                save_arrays(path, vars(portrait), PORTRAIT_CACHE)
            fitted += 1
        except (NobodyFoundError, UnreadableFileError) as error:
            logging.getLogger(__name__).warning("Skipped the portrait %s: %s", photo.name, error)
    if photos and not fitted:
        raise ManikinError(f"{assets}: no picture under faces/ shows a face. Replace them, or remove the folder.")


def fitted_portraits(assets: Path, kept_in: Path) -> dict[Path, Portrait]:
    paths = {photo: _cached(photo, kept_in) for photo in _photos(assets)}
    return {photo: Portrait(**load_arrays(p, kind=PORTRAIT_CACHE)) for photo, p in paths.items() if p.exists()}


def _fitted(photo: Bytes, make_avatar: MakeAvatar) -> Portrait:
    """With a margin first, since the body's fit can fail on a head that fills its picture."""
    size = np.array(photo.shape[1::-1])
    photo = shrink(photo, np.ceil(size * min(_LONGEST_SIDE / size.max(), 1)).astype(int))
    margin = len(photo) // 2
    with suppress(NobodyFoundError):
        return Portrait.of(make_avatar(np.pad(photo, ((margin // 2, margin), (margin, margin), (0, 0)), "edge")))
    return Portrait.of(make_avatar(photo))


def _photos(assets: Path) -> list[Path]:
    return [path for path in photos_in(assets) if is_portrait(path, assets)]


def _cached(photo: Path, folder: Path) -> Path:
    return folder / "cache" / "faces" / f"{hashlib.sha256(photo.read_bytes()).hexdigest()[:24]}.npz"


@cache
def _on_head() -> Bools:
    """Over the texels among `places`."""
    at = places()
    return at.head[: len(at.texel_indices)]


@cache
def _on_cheeks() -> Bools:
    """Over those on the head."""
    at = places()
    cheeks = (at.z > 0.1) & (abs(at.y - 1.567) < 0.014) & (abs(at.side - 0.04) < 0.016)
    return cheeks[np.flatnonzero(_on_head())]
