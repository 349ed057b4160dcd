import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from manikin import core
from manikin.core.formats import photo, results
from manikin.core.formats.png import write_png_bands


@pytest.fixture
def image(sample):
    return Image.fromarray(sample).resize((200, 300))


def difference(path, image):
    return abs(core.read_photo(path).astype(int) - np.asarray(image.convert("RGB"))).mean()


@pytest.mark.parametrize("suffix", photo.SUFFIXES)
def test_every_format_reads_the_same_under_any_name(image, tmp_path, suffix):
    image.save(tmp_path / f"a{suffix}")
    assert difference((tmp_path / f"a{suffix}").rename(tmp_path / "фото 写真.JPG"), image) < 3


@pytest.mark.parametrize("orientation", range(10))
def test_exif_rotation_is_applied(image, tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    image.save(tmp_path / "a.jpg", exif=exif)
    with Image.open(tmp_path / "a.jpg") as saved:
        assert difference(tmp_path / "a.jpg", ImageOps.exif_transpose(saved)) < 0.1


def test_a_jpeg_with_a_harmless_fault_is_read(image, tmp_path):
    image.save(path := tmp_path / "a.jpg")
    path.write_bytes(path.read_bytes().replace(b"\xff\xda", b"junk\xff\xda"))
    assert difference(path, image) < 3


@pytest.mark.parametrize("channels", [(), (3,), (4,)])
def test_a_png_written_in_bands_is_the_whole_picture(tmp_path, channels):
    picture = np.random.default_rng(0).integers(0, 256, (50, 37, *channels), np.uint8)
    write_png_bands(tmp_path / "a.png", 50, np.array_split(picture, 3))
    assert np.array_equal(photo.decode((tmp_path / "a.png").read_bytes()), picture)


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


@pytest.mark.parametrize(("mode", "suffix"), [("CMYK", "tif"), ("RGB", "png"), ("RGB", "jpg")])
def test_an_rgb_profile_is_applied(image, tmp_path, mode, suffix):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")
    Image.fromarray(np.asarray(image)[..., ::-1]).convert(mode).save(tmp_path / f"a.{suffix}", icc_profile=swapped)
    assert difference(tmp_path / f"a.{suffix}", image) < (3 if suffix == "jpg" else 1)


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("space", [b"GRAY", b"CMYK", b"Lab ", None])
def test_a_profile_that_cannot_apply_is_left_out(image, tmp_path, mode, space):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image.convert(mode).save(tmp_path / "a.tif", icc_profile=srgb[:16] + space + srgb[20:] if space else srgb[:90])
    assert difference(tmp_path / "a.tif", image.convert(mode)) == 0


@pytest.mark.parametrize("turns", range(4))
def test_result_pictures_are_the_same_when_written_in_bands(avatar, tmp_path, monkeypatch, turns):
    seen = avatar.observations[0]
    seen = replace(seen, keypoints=replace(seen.keypoints, turns=turns))
    monkeypatch.setattr(results, "_BAND", 200_000)
    estimate = weakref.ref((turned := core.Avatar(replace(avatar.estimate, observations=(seen,)))).estimate)
    core.write_results(turned, tmp_path)
    del turned
    gc.collect()
    assert estimate() is None  # or a batch would hold two photos
    for name, whole in (("render", core.render_avatar(avatar)), ("iuv", seen.iuv()), ("mask", seen.mask())):
        written = photo.decode((tmp_path / f"{name}.png").read_bytes())
        assert abs(written.astype(int) - np.rot90(whole, -turns)).mean() < 0.05
