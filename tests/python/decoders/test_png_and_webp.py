import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFile

import pinfeed as pf
from generated.encoders import PNG_CODINGS, chunk, exif, noise, png, reference, saved
from generated.pictures import assert_same_pixels
from pinfeed import _pillow

XMP = b'<rdf:Description tiff:Orientation="6"/>'


@pytest.fixture(autouse=True)
def natively_and_silently(monkeypatch, capfd):
    monkeypatch.setattr(_pillow, "read_header", lambda data: None)
    yield
    assert capfd.readouterr() == ("", "")


def assert_as_in_pillow(data, what, **options):
    """Returns whether the file is good."""
    expected = reference(data)
    try:
        actual = pf.decode(data, **options)
    except pf.SampleError as error:
        assert expected is None, (what, error)
        return False
    if expected is None and options.get("allow_truncated"):
        # Pillow opens these too, and then fails on a broken chunk after the pixels that it read.
        assert Image.open(io.BytesIO(data)).size[::-1] == actual.shape[:2], what
        return True
    assert expected is not None, what
    assert_same_pixels(actual, expected, what)
    return True


def flipped(data, at, bit=0):
    return data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :]


def webps():
    frames = {"save_all": True, "append_images": [noise().rotate(90)]}
    island = noise("RGBA").crop((-6, -4, 50, 30))  # its first frame is smaller than the canvas
    return [
        saved(noise(), "WEBP"),
        saved(noise(), "WEBP", lossless=True),
        saved(noise("RGBA"), "WEBP"),
        saved(noise("RGBA"), "WEBP", lossless=True, exact=True),
        saved(noise(), "WEBP", **frames),
        saved(island, "WEBP", save_all=True, append_images=[island.rotate(9)], lossless=True),
    ]


@pytest.mark.parametrize("interlaced", [False, True])
def test_every_png_coding(interlaced):
    for coding in PNG_CODINGS:
        for size in [(1, 1), (2, 9), (9, 2), (5, 5), (33, 18)]:
            assert assert_as_in_pillow(png(*coding, *size, interlaced), (coding, size))


def test_gamma_and_transparency_change_no_pixel():
    extras = chunk(b"gAMA", struct.pack(">I", 20000)) + chunk(b"tRNS", bytes([0, 9] * 3))
    for kind in (0, 2, 3):
        assert_same_pixels(pf.decode(png(kind, before=extras)), reference(png(kind)))


def test_a_png_may_be_wider_than_libpngs_default_limit():
    assert assert_as_in_pillow(png(0, 1, 1_000_001, 1), "wide")


def test_an_animated_png_gives_its_first_frame():
    data = saved(noise(), "PNG", save_all=True, append_images=[noise().rotate(90)])
    for end in (len(data), len(data) - 200):
        assert_same_pixels(pf.decode(data[:end]), noise())


def test_every_webp_coding():
    for i, data in enumerate(webps()):
        assert assert_as_in_pillow(data, i)


def test_orientation_in_each_place_that_a_png_has_for_it():
    tags = exif(6)
    digits = tags.hex().encode()
    profile = b"\nexif\n%d\n%s\n%s\n" % (len(tags), digits[:20], digits[20:])
    for place in [
        chunk(b"eXIf", tags[6:]),
        chunk(b"eXIf", tags),
        chunk(b"tEXt", b"exif\0" + tags),
        chunk(b"tEXt", b"Raw profile type exif\0" + profile),
        chunk(b"zTXt", b"Raw profile type exif\0\0" + zlib.compress(profile)),
        chunk(b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + XMP),
        chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0en\0\0" + zlib.compress(XMP)),
    ]:
        for data in (png(before=place), png(after=place)):
            assert pf.decode(data).shape == (19, 13, 3), place
            assert assert_as_in_pillow(data, place)


def test_a_webp_may_state_its_orientation_in_xmp():
    data = saved(noise(), "WEBP", xmp=XMP)
    assert pf.decode(data).shape == (37, 23, 3)
    assert assert_as_in_pillow(data, "xmp")


@pytest.mark.parametrize("allow", [False, True])
def test_files_cut_at_any_byte(monkeypatch, allow):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", allow)
    files = [png(2, 8, 9, 9), png(3, 4, interlaced=True), png(0, after=chunk(b"abCd", bytes(9)))]
    verdicts = [
        assert_as_in_pillow(data[:end], (i, end), allow_truncated=allow)
        for i, data in enumerate([*files, saved(noise("RGB", 8, 8), "WEBP")])
        for end in range(len(data))
    ]
    assert set(verdicts) == {False, True}


@pytest.mark.parametrize("allow", [False, True])
def test_pngs_with_a_flipped_bit(monkeypatch, allow):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", allow)
    rng = np.random.default_rng(0)
    note = chunk(b"tEXt", b"Title\0noise")
    verdicts = [
        assert_as_in_pillow(flipped(data, at, rng.integers(8)), (i, at), allow_truncated=allow)
        for i, data in enumerate([png(before=note), png(3, 4, interlaced=True)])
        for at in range(len(data))
    ]
    assert set(verdicts) == {False, True}


def test_webps_with_a_flipped_bit():
    rng = np.random.default_rng(0)
    verdicts = [
        assert_as_in_pillow(flipped(data, at, rng.integers(8)), (i, at))
        for i, data in enumerate(webps())
        for at in rng.integers(64, len(data), 100)
    ]
    assert set(verdicts) == {False, True}


def test_reasons_name_the_fault():
    for data, reason in [
        (flipped(png(), 17), "IHDR fails its CRC"),
        (png()[:300], "truncated; allow_truncated"),
        (png()[:20], "truncated within its PNG header"),
        (flipped(png(), 100), "PNG is damaged"),
        (webps()[0][:100], "truncated, and a WebP"),
    ]:
        with pytest.raises(pf.SampleError, match=reason):
            pf.decode(data)
