"""Photos in, upright and in sRGB; pictures out."""

import io
import threading
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
import pillow_heif
import simplejpeg
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from ..base.arrays import Bytes
from ..base.errors import ManikinError, UnreadableFileError
from ..base.files import write_bytes
from ..render.turns import turn_picture

Photo = str | PathLike[str] | Bytes
MAX_PIXELS = 210_000_000
SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".tif", ".tiff", ".heic", ".heif", ".avif", ".bmp", ".gif")
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF", "BMP", "GIF")
_TOO_LARGE = f"it has more than {MAX_PIXELS // 10**6} megapixels. Save a smaller copy and open that"
# By EXIF orientation: whether to mirror the picture, and then how many quarter turns to give it.
_UPRIGHT = {2: (True, 0), 3: (False, 2), 4: (True, 2), 5: (True, 1), 6: (False, 3), 7: (True, 3), 8: (False, 1)}
_BAND = 1 << 20  # pixels converted at a time

Image.MAX_IMAGE_PIXELS = MAX_PIXELS
pillow_heif.register_heif_opener()
_ENCODED: dict[int, bytes] = {}  # by the array's identity, while it lives
_ENCODING = threading.Lock()


def read_photo(path: Path) -> Bytes:
    """(H, W, 3) RGB, read-only. A cut-out is laid on white."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            if _is_rgb_jpeg(image) and (pixels := _decode_jpeg(Path(path).read_bytes())) is not None:
                return _as_shown(pixels, image)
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


def pixel_count(path: Path) -> int:
    """From the header alone. 0 for a file that `read_photo` will refuse."""
    unreadable = OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError
    with suppress(*unreadable), warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
        return image.width * image.height
    return 0


def pixels_of(photo: Photo) -> Bytes:
    """A file's pixels, or an array, checked, and copied unless it is read-only."""
    if not isinstance(photo, np.ndarray):
        return read_photo(Path(photo))
    if photo.dtype != np.uint8 or photo.ndim != 3 or photo.shape[2] != 3 or not photo.size:
        raise ManikinError(f"A photo must be (height, width, 3) RGB bytes, not {photo.shape} of {photo.dtype}.")
    return np.array(photo, order="C", copy=photo.flags.writeable or None)


def photos_in(folder: Path, suffixes: tuple[str, ...] = SUFFIXES) -> list[Path]:
    """At any depth, in order, leaving out hidden files and folders."""
    found = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes and path.is_file())
    return sorted(path for path in found if not any(name.startswith(".") for name in path.relative_to(folder).parts))


def _is_rgb_jpeg(image: Image.Image) -> bool:
    return image.format in ("JPEG", "MPO") and image.mode == "RGB"


def _decode_jpeg(content: bytes) -> Bytes | None:
    """In less than half the memory that Pillow needs. None leaves a faulty file to Pillow, which forgives more."""
    try:
        pixels: Bytes = simplejpeg.decode_jpeg(content)
    except (ValueError, KeyError):
        return None
    return pixels


def _as_shown(pixels: Bytes, image: Image.Image) -> Bytes:
    """A JPEG's pixels in sRGB and upright. Only turning them makes a second copy."""
    if transform := _to_srgb(_profile_of(image), "RGB"):

        def convert(band: Bytes) -> None:
            band[:] = np.asarray(transform.apply(Image.fromarray(band)))

        with ThreadPoolExecutor(2) as pool:
            list(pool.map(convert, np.array_split(pixels, min(image.width * image.height // _BAND + 1, len(pixels)))))
    mirrored, turns = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1), (False, 0))
    pixels = turn_picture(cv2.flip(pixels, 1, pixels) if mirrored else pixels, turns)
    pixels.flags.writeable = False
    return pixels


def _profile_of(image: Image.Image) -> ImageCms.ImageCmsProfile | None:
    with suppress(ImageCms.PyCMSError, OSError):
        if stored := image.info.get("icc_profile"):
            return ImageCms.ImageCmsProfile(io.BytesIO(stored))
    return None


def _to_srgb(profile: ImageCms.ImageCmsProfile | None, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where it would change nothing, as for the many photos that carry sRGB's own profile."""
    # Editors often keep the old profile when they change a picture's mode. Viewers ignore one that cannot apply.
    with suppress(ImageCms.PyCMSError, OSError):
        if profile:
            transform = ImageCms.buildTransform(profile, ImageCms.createProfile("sRGB"), mode, "RGB")
            cube = (np.indices((16, 16, 16), np.uint8) * 17).reshape(3, 64, 64).transpose(1, 2, 0)
            same = mode == "RGB" and abs(np.array(transform.apply(Image.fromarray(cube)), int) - cube).max() <= 1
            return None if same else transform
    return None


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = _profile_of(image)
    if image.mode.startswith("I;16"):  # Pillow's own conversion clips instead of scaling
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        flat = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
        image = flat.convert("L" if image.mode in ("L", "LA") else "RGB")
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    if profile and profile.profile.xcolor_space == "RGB " and image.mode != "RGB":
        image = image.convert("RGB")
    if transform := _to_srgb(profile, image.mode):
        image = transform.apply(image)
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
    """RGB."""
    content: bytes = simplejpeg.encode_jpeg(np.ascontiguousarray(picture), quality, colorsubsampling="420")
    return content


def decode(content: bytes) -> Bytes:
    """The inverse of `encode_png` and `encode_jpeg`."""
    with Image.open(io.BytesIO(content), formats=("PNG", "JPEG")) as image:
        pixels = _decode_jpeg(content) if _is_rgb_jpeg(image) else None
        return np.array(image) if pixels is None else pixels


def write_png(path: Path, picture: Bytes) -> None:
    write_bytes(path, encode_png(picture))
