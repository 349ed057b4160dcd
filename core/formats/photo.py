"""Photos in, upright and in sRGB; pictures out."""

import io
import threading
import warnings
import weakref
from contextlib import suppress
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from ..base.arrays import Bytes
from ..base.errors import ManikinError, UnreadableFileError
from ..base.files import write_bytes

Photo = str | PathLike[str] | Bytes
MAX_PIXELS = 210_000_000
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".heic", ".heif", ".avif", ".bmp", ".gif")
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF", "BMP", "GIF")
_TOO_LARGE = f"it has more than {MAX_PIXELS // 10**6} megapixels. Save a smaller copy and open that"

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
pillow_heif.register_heif_opener()
_ENCODED: dict[int, bytes] = {}  # by the array's identity, while it lives
_ENCODING = threading.Lock()


def read_photo(path: Path) -> Bytes:
    """(H, W, 3) RGB. A cut-out is laid on white."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            ImageOps.exif_transpose(image, in_place=True)
            return np.asarray(_in_srgb(image))
    except Image.DecompressionBombError as error:
        raise UnreadableFileError(f"{path}: {_TOO_LARGE}.") from error
    except UnidentifiedImageError as error:
        raise UnreadableFileError(f"{path}: not a picture. Choose a JPEG, PNG, HEIC, WebP or TIFF file.") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        if reason := getattr(error, "strerror", None):
            raise UnreadableFileError(f"{path}: {reason.lower()}. Check the file's name and permissions.") from error
        raise UnreadableFileError(f"{path}: the picture is damaged ({error}). Copy or save it again.") from error


def pixels_of(photo: Photo) -> Bytes:
    """A file's pixels, or a checked copy of an array."""
    if not isinstance(photo, np.ndarray):
        return read_photo(Path(photo))
    if photo.dtype != np.uint8 or photo.ndim != 3 or photo.shape[2] != 3 or not photo.size:
        raise ManikinError(f"A photo must be (height, width, 3) RGB bytes, not {photo.shape} of {photo.dtype}.")
    return np.array(photo, order="C")


def photos_in(folder: Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[Path]:
    """At any depth, in order, leaving out hidden files and folders."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes and path.is_file())
    return sorted(path for path in found if not any(name.startswith(".") for name in path.relative_to(folder).parts))


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips instead of scaling
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        image = flat.convert("L" if image.mode in ("L", "LA") else "RGB")
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    if profile:
        # Editors often keep the old profile when they change a picture's mode. Viewers ignore one that cannot apply.
        with suppress(ImageCms.PyCMSError, OSError):
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if source.profile.xcolor_space == "RGB " and image.mode != "RGB":
                image = image.convert("RGB")
            image = ImageCms.profileToProfile(image, source, ImageCms.createProfile("sRGB"), outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")


def encode_png(picture: Bytes) -> bytes:
    """Grey (H, W), RGB or RGBA."""
    if picture.ndim == 3:
        picture = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR if picture.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)
    return cv2.imencode(".png", picture)[1].tobytes()  # twice as fast as Pillow


def encode_map(picture: Bytes) -> bytes:
    """As `encode_png`, but once for each of an avatar's maps, which never change and go into several of its files."""
    with _ENCODING:
        if id(picture) not in _ENCODED:
            _ENCODED[id(picture)] = encode_png(picture)
            weakref.finalize(picture, _ENCODED.pop, id(picture))
        return _ENCODED[id(picture)]


def encode_jpeg(picture: Bytes, quality: int) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def decode(content: bytes) -> Bytes:
    """The inverse of `encode_png` and `encode_jpeg`."""
    with Image.open(io.BytesIO(content), formats=("PNG", "JPEG")) as image:
        return np.array(image)


def write_png(path: Path, picture: Bytes) -> None:
    write_bytes(path, encode_png(picture))
