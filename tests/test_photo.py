import numpy as np
import pytest
from PIL import Image, ImageCms

from manikin import core
from manikin.core.formats import photo


@pytest.fixture
def image(sample):
    return Image.fromarray(sample).resize((200, 300))


def difference(path, image):
    return abs(core.read_photo(path).astype(int) - np.asarray(image.convert("RGB"))).mean()


@pytest.mark.parametrize("suffix", photo.SUFFIXES)
def test_every_format_reads_the_same_under_any_name(image, tmp_path, suffix):
    image.save(tmp_path / f"a{suffix}")
    assert difference((tmp_path / f"a{suffix}").rename(tmp_path / "фото 写真.JPG"), image) < 3


def test_exif_rotation_is_applied(image, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    image.rotate(90, expand=True).save(tmp_path / "a.jpg", exif=exif)
    assert difference(tmp_path / "a.jpg", image) < 3


def test_sixteen_bits_are_scaled(image, tmp_path):
    Image.fromarray(np.asarray(image.convert("L")).astype(np.uint16) * 257).save(tmp_path / "a.png")
    assert difference(tmp_path / "a.png", image.convert("L")) == 0


def test_a_cut_out_is_laid_on_white(image, tmp_path):
    image.putalpha(0)
    image.save(tmp_path / "a.png")
    assert core.read_photo(tmp_path / "a.png").min() == 255


def test_bad_files_are_named_with_their_cause(image, tmp_path):
    image.save(tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "whole.jpg").read_bytes()[:2000])
    (tmp_path / "text.jpg").write_text("hello")
    Image.new("1", (15000, 14500)).save(tmp_path / "huge.png")
    causes = {"cut.jpg": "damaged", "text.jpg": "not a picture", "huge.png": "megapixels", "gone.jpg": "no such file"}
    for name, cause in causes.items():
        with pytest.raises(core.UnreadableFileError, match=f"{name}: .*{cause}"):
            core.read_photo(tmp_path / name)


def test_public_files_read_or_are_refused(shared):
    files = [path for path in (shared / "formats").rglob("*") if path.suffix.lower() in (*photo.SUFFIXES, ".mpo")]
    refused = []
    for path in files:
        try:
            assert core.read_photo(path).shape[2] == 3
        except core.UnreadableFileError:
            refused.append(path.name)
    assert len(files) > 50 and all(name.startswith("x") for name in refused)  # PngSuite's corrupt files


@pytest.mark.parametrize(
    ("mode", "suffix"), [("L", "jpg"), ("L", "png"), ("LA", "png"), ("CMYK", "jpg"), ("CMYK", "tif")]
)
def test_a_grey_or_cmyk_picture_that_kept_its_rgb_profile_reads_true(image, tmp_path, mode, suffix):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image.convert(mode).save(tmp_path / f"a.{suffix}", icc_profile=profile)
    assert difference(tmp_path / f"a.{suffix}", image.convert(mode)) < 3


def test_the_rgb_profile_of_a_cmyk_picture_is_applied(image, tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    Image.fromarray(np.asarray(image)[..., ::-1]).convert("CMYK").save(tmp_path / "a.tif", icc_profile=swapped)
    assert difference(tmp_path / "a.tif", image) < 1


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("space", [b"GRAY", b"CMYK", b"Lab ", None])
def test_a_profile_that_cannot_apply_is_left_out(image, tmp_path, mode, space):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image.convert(mode).save(tmp_path / "a.tif", icc_profile=srgb[:16] + space + srgb[20:] if space else srgb[:90])
    assert difference(tmp_path / "a.tif", image.convert(mode)) == 0
