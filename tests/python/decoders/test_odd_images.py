"""Sound files that are easily misread: they give the picture, or a warning, and never a blank."""

import io
import itertools
import struct

import numpy as np
import pytest
from PIL import Image, ImageOps

import pinfeed as pf
from generated.shard_files import read
from optional import require

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:Metadata Warning")

NOISE = np.random.default_rng(0).integers(20, 236, (24, 40, 3), np.uint8)
GRAY = NOISE[..., 0]


def encoded(array, kind, **options):
    Image.fromarray(array).save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def by_pillow(data):
    return np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))).convert("RGB"))


def exif(order, *entries):
    """Each entry is an orientation's type, a code of `struct` and the values."""
    directory, outside = b"", b""
    for kind, code, values in entries:
        data = struct.pack(order + code * len(values), *values)
        count = len(values) // (2 if kind in (5, 10) else 1)
        place = struct.pack(order + "I", 14 + 12 * len(entries) + len(outside))
        directory += struct.pack(order + "HHI", 274, kind, count)
        directory += data.ljust(4, b"\0") if len(data) <= 4 else place
        outside += data * (len(data) > 4)
    head = (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(order + "IH", 8, len(entries))
    return b"Exif\0\0" + head + directory + bytes(4) + outside


TYPES = {1: "B", 3: "H", 4: "I", 6: "b", 7: "B", 8: "h", 9: "i", 11: "f", 12: "d", 13: "I", 16: "Q"}
ENTRIES = [[(kind, code, [6])] for kind, code in TYPES.items()]
ENTRIES += [[(5, "I", [12, 2])], [(10, "i", [-8, -1])], [(5, "I", [6, 0])], [(9, "i", [-6])]]
ENTRIES += [[(3, "H", [6, 3, 1])], [(3, "H", [])], [(3, "H", [3]), (3, "H", [8])]]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.pillow_13
def test_an_orientation_of_any_type_reads_as_in_pillow(kind):
    for order, entries in itertools.product("<>", ENTRIES):
        data = encoded(NOISE, kind, exif=exif(order, *entries))
        assert np.array_equal(pf.decode(data), by_pillow(data)), (order, entries)


JPEGS = [{}, {"optimize": True}, {"progressive": True}, {"restart_marker_blocks": 2}]


@pytest.mark.parametrize("options", JPEGS, ids=str)
@pytest.mark.parametrize("ending", [b"", b"\xff", bytes(2), bytes(512), b"padding"], ids=len)
def test_a_jpeg_with_all_its_blocks_needs_no_end_marker(options, ending, device):
    whole = encoded(NOISE, "JPEG", **options)
    source = pf.FromSequence([whole[:-2] + ending])
    decode = "host" if device == "cpu" else "device"
    assert read(source, "image", device=device, decode=decode) == [(by_pillow(whole).tolist(),)]


@pytest.mark.parametrize("options", JPEGS, ids=str)
def test_a_jpeg_that_lacks_any_of_its_bits_is_truncated(options):
    whole = encoded(NOISE, "JPEG", **options)
    for end in range(whole.index(b"\xff\xda") + 14, len(whole) - 2):
        with pytest.raises(pf.SampleError, match="truncated"):
            pf.decode(whole[:end])
    for end in range(len(whole) // 2, len(whole) - 60, 7):  # as an unfinished download leaves it
        with pytest.raises(pf.SampleError, match="truncated"):
            pf.decode(whole[:end].ljust(4 * len(whole), b"\0"))


def tiff(samples, white_is_zero=False):
    height, width = samples.shape
    data = samples.tobytes()
    tags = {256: width, 257: height, 258: 8 * samples.itemsize, 259: 1, 262: int(not white_is_zero)}
    tags |= {273: 8, 277: 1, 278: height, 279: len(data), 339: "uif".index(samples.dtype.kind) + 1}
    entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    return (
        b"II*\0"
        + struct.pack("<I", 8 + len(data))
        + data
        + struct.pack("<H", len(tags))
        + entries
        + bytes(4)
    )


@pytest.mark.parametrize(
    "samples",
    [255 - GRAY, 65535 - GRAY.astype("u2") * 257, 255 - GRAY.astype("f4")],
    ids=lambda a: str(a.dtype),
)
def test_a_tiff_in_which_zero_is_white_is_not_inverted(samples):
    assert np.array_equal(pf.decode(tiff(samples, white_is_zero=True))[..., 0], GRAY)


@pytest.mark.parametrize("dtype", ["i2", "i4", "u4", "f4"])
def test_other_kinds_of_samples_are_levels_as_in_pillow(dtype):
    assert np.array_equal(pf.decode(tiff(GRAY.astype(dtype)))[..., 0], GRAY)


LOST = {
    "signed": tiff(GRAY.astype("i2") * 128),
    "negative": tiff(GRAY.astype("i2") - 300),
    "signed bytes": tiff((GRAY.astype(int) - 128).astype("i1")),
    "32 bits": tiff(GRAY.astype("u4") << 24),
    "floats to 1": tiff(GRAY.astype("f4") / 235),
    "low bytes in a TIFF": tiff(GRAY.astype("u2")),
    "low bytes in a PNG": encoded(GRAY.astype("u2"), "PNG"),
}


@pytest.mark.parametrize("name", LOST)
def test_a_picture_that_8_bits_lose_is_warned_of_once_with_its_name(name, tmp_path):
    (path := tmp_path / "scan").write_bytes(LOST[name])
    with pytest.warns(UserWarning, match="scan: .*scale such images"):
        pf.decode(path)
    with pytest.warns(UserWarning, match="scan: .*scale such images") as caught:
        read(pf.FileList([path] * 3), "image")
    assert len(caught) == 1
    with pytest.warns(UserWarning, match="scale such images"):
        read(pf.FromSequence([Image.open(path)]), "image")


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_an_image_that_is_flat_in_its_file_is_not_warned_of(kind):
    assert not pf.decode(encoded(np.full((4, 4), 7, "u2"), kind)).any()


@pytest.mark.parametrize("scale", [1, 2, 257])
def test_the_drop_in_reads_deep_gray_as_pytorch_does(scale, tmp_path):
    torch, torchvision = require("torch"), require("torchvision")
    samples = GRAY.astype("u2") * scale
    (tmp_path / "a").mkdir()
    files = {
        "0.png": encoded(samples, "PNG"),
        "1.pgm": encoded(samples, "PPM"),
        "2.tif": tiff(samples),
    }
    for name, data in {**files, "3.tif": tiff(samples, white_is_zero=True)}.items():
        (tmp_path / "a" / name).write_bytes(data)
    data = torchvision.datasets.ImageFolder(tmp_path, torchvision.transforms.PILToTensor())
    with pytest.warns(UserWarning, match="inverted|scale such images"):
        [(ours, _)] = pf.torch.DataLoader(data, 4)
    [(theirs, _)] = torch.utils.data.DataLoader(data, 4)
    assert torch.equal(ours, theirs)
