import re
import struct
import subprocess
import warnings

import numpy as np
import pytest
from PIL import Image, ImageFile

import pinfeed as pf
from generated.encoders import chunk, exif, lossless_jpeg, noise, png, reference, saved
from generated.pictures import assert_same_pixels, samples

FORMATS = ["JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "PPM", "AVIF", "JPEG2000", "TGA", "QOI"]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """Every format, each under the same extension."""
    root = tmp_path_factory.mktemp("mixed")
    for i, format in enumerate(FORMATS):
        data = saved(noise("RGB", 30 + i, 50 - i), format, exif=exif(1 + (i + 5) % 8))
        (root / f"{format}.jpg").write_bytes(data)
    return root


def test_every_public_file_gives_pillows_pixels_or_a_reason(shared_data):
    read = 0
    for path in sorted(shared_data.glob("formats/*/*")):
        expected = reference(path.read_bytes())
        if expected is None:
            with pytest.raises(pf.SampleError, match=re.escape(path.name) + r": \w+ \w+"):
                pf.decode(path)
        else:
            assert_same_pixels(pf.decode(path), expected, path)
            read += 1
    assert read >= 100


def test_regions_of_every_format_match_pillow(mixed):
    seen = list(samples(mixed, [pf.RandomCrop((9, 14))], epochs=3, threads=4))
    assert len(seen) == 3 * len(FORMATS)
    for path, image, (x, y, width, height) in seen:
        assert_same_pixels(image, reference(path.read_bytes())[y : y + height, x : x + width], path)


def test_regions_of_pngs_under_every_filter_and_of_webps_match_pillow(tmp_path):
    files = [png(kind, 8, 5 + 7 * kind, 40 - kind) for kind in [0, 2, 3, 4, 6]]
    for mode, lossless in [("RGB", False), ("RGB", True), ("RGBA", False), ("RGBA", True)]:
        files += [
            saved(noise(mode, *size), "WEBP", lossless=lossless) for size in [(70, 53), (3, 2)]
        ]
    for i, data in enumerate(files):
        (tmp_path / f"{i}.png").write_bytes(data)
    for size in [(1, 1), (2, 3), (18, 5)]:
        seen = list(samples(tmp_path, [pf.RandomCrop(size, pad_if_needed=True)], epochs=20))
        assert len(seen) == 20 * len(files)
        for path, image, (x, y, width, height) in seen:
            whole = Image.fromarray(reference(path.read_bytes()))
            assert_same_pixels(image, whole.crop((x, y, x + width, y + height)), (path, x, y))


def test_mixed_batches_are_the_same_on_the_host_and_a_device(mixed, device):
    def run(**options):
        transforms = [pf.RandomResizedCrop(16), pf.RandomHorizontalFlip()]
        return np.stack([s[1] for s in samples(mixed, transforms, batch_size=4, **options)])

    decode = "host" if device == "cpu" else "device"
    assert_same_pixels(run(device=device, decode=decode, threads=3), run(threads=1))


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF", "AVIF"])
def test_every_orientation_is_followed_or_ignored_as_in_pillow(tmp_path, format):
    for orientation in range(1, 9):
        path = tmp_path / str(orientation)
        path.write_bytes(saved(noise(), format, exif=exif(orientation)))
        assert pf.decode(path).shape[0] == (37 if orientation > 4 else 23)
        assert_same_pixels(pf.decode(path), reference(path.read_bytes()), orientation)
        with open(path, "rb") as file:
            stored = Image.open(file).convert("RGB")
        assert_same_pixels(pf.decode(path, exif_orientation=False), stored, orientation)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM", "JPEG2000"])
def test_16_bit_gray_is_scaled(format):
    levels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    data = saved(Image.fromarray(levels * np.uint16(257)), format)
    assert_same_pixels(pf.decode(data), np.dstack([levels] * 3))


def test_a_lossless_jpeg_falls_through_to_pillow():
    gray = np.asarray(noise("L"))
    assert_same_pixels(pf.decode(lossless_jpeg(gray)), np.dstack([gray] * 3))


def test_a_jpeg_that_nothing_reads_is_refused_by_kind():
    data = saved(noise(), "JPEG").replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c")
    with pytest.raises(pf.SampleError, match="12-bit"):
        pf.decode(data)


def test_a_file_that_is_no_image_is_quoted():
    with pytest.raises(pf.SampleError, match=r"known format; it starts with '<html>\.\.404'"):
        pf.decode(b"<html>\n\x1b404")


def test_no_external_program_is_run(monkeypatch):
    started = []
    monkeypatch.setattr(subprocess, "Popen", lambda *command, **_: started.append(command))
    with pytest.raises(pf.SampleError, match=r"EPS.*external program"):
        pf.decode(saved(noise(), "EPS"))
    assert not started


@pytest.mark.parametrize("format", ["BMP", "GIF", "TIFF", "PPM"])
def test_truncation_is_allowed_without_pillows_switch(monkeypatch, format):
    data = saved(noise("RGB", 64, 64), format)[:3000]
    with pytest.raises(pf.SampleError, match="truncated; allow_truncated"):
        pf.decode(data)
    actual = pf.decode(data, allow_truncated=True)
    assert not ImageFile.LOAD_TRUNCATED_IMAGES
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert_same_pixels(actual, reference(data))


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.pillow_13
def test_max_pixels_counts_and_pillows_limit_does_not(monkeypatch, format):
    data = saved(noise("RGB", 20, 10), format)
    expected = reference(data)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    filters = list(warnings.filters)
    assert_same_pixels(pf.decode(data, max_pixels=200), expected)
    with pytest.raises(pf.SampleError, match="max_pixels"):
        pf.decode(data, max_pixels=199)
    assert (Image.MAX_IMAGE_PIXELS, warnings.filters) == (10, filters)


def test_a_huge_image_is_refused_from_its_header():
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 2**31 - 1, 2**31 - 1, 8, 2, 0, 0, 0))
    for data in (png()[:8] + header + png()[33:], b"P6 900000 900000 255 "):
        with pytest.raises(pf.SampleError, match="max_pixels"):
            pf.decode(data)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", FORMATS)
def test_damage_gives_pixels_or_a_sample_error(format):
    rng = np.random.default_rng(0)
    whole = saved(noise(), format)
    refused = 0
    for _ in range(60):
        data = np.frombuffer(whole, np.uint8).copy()
        data[rng.integers(0, 150, 2)] = rng.integers(0, 256, 2)
        try:
            assert pf.decode(data.tobytes(), max_pixels=10**5).shape[2] == 3
        except pf.SampleError as error:
            assert error.reason
            refused += 1
    assert refused


@pytest.mark.parametrize("format", ["PNG", "WEBP", "BMP"])
def test_a_fault_at_the_end_is_found_whatever_the_crop(tmp_path, format):
    (tmp_path / "cut.png").write_bytes(saved(noise("RGB", 16, 256), format)[:-40])
    with pf.Loader(pf.ImageFolder(tmp_path), [pf.RandomCrop(4)], batch_size=1) as loader:
        for _ in range(10):
            with pytest.raises(pf.SampleError, match=r"cut\.png.*truncated"):
                next(iter(loader))


def test_a_jpeg_may_have_500_scans():
    data = saved(noise("L"), "JPEG", progressive=True)
    last = data[data.rindex(b"\xff\xda") : -2]

    def with_scans(count):
        return data[:-2] + last * (count - data.count(b"\xff\xda")) + data[-2:]

    assert pf.decode(with_scans(500)).shape == (23, 37, 3)
    with pytest.raises(pf.SampleError, match="has more than 500 scans"):
        pf.decode(with_scans(501))


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with open(tmp_path / "sparse.jpg", "wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(pf.SampleError, match=r"the limit is 1024\.0 MiB"):
        pf.decode(tmp_path / "sparse.jpg")
