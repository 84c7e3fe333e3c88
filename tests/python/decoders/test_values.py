"""Masks and planes hold the numbers that their files store."""

import io
import itertools
import struct
import tempfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

import pinfeed as pf
from generated.encoders import PNG_CODINGS, exif, noise, png, saved
from optional import require

HEIGHT, WIDTH = 37, 43
NUMBER_TYPES = ["u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]
ON_THE_HOST = {"device": "cpu", "threads": 1}


def planes_of(data, crop=None, **options):
    """As HWC."""
    graph = [pf.CenterCrop(crop)] if crop else []
    source = pf.FromSequence([data])
    with pf.Loader(source, graph, color="raw", batch_size=1, **ON_THE_HOST, **options) as loader:
        return np.array(next(iter(loader))[0])[0].transpose(1, 2, 0)


def mask_of(data, size, crop=None):
    graph = [pf.CenterCrop(crop)] if crop else []
    with tempfile.TemporaryDirectory() as name:
        images, masks = Path(name, "images"), Path(name, "masks")
        images.mkdir()
        masks.mkdir()
        Image.new("L", size[::-1]).save(images / "a.png")
        (masks / "a.png").write_bytes(data)
        source = pf.Paired(images, {"mask": pf.Masks(masks)})
        with pf.Loader(source, graph, batch_size=1, **ON_THE_HOST) as loader:
            return np.array(next(iter(loader))[1])[0]


def crops_of(array):
    """The whole, and then a middle that starts within a byte, a strip and a tile."""
    yield None, array
    middle = array[5:-5, 3:-3]
    yield middle.shape[:2], middle


def assert_planes(data, expected, what=""):
    for crop, part in crops_of(np.atleast_3d(expected).astype(np.float32)):
        np.testing.assert_array_equal(planes_of(data, crop), part, str(what), strict=True)


def assert_mask(data, expected, what=""):
    for crop, part in crops_of(expected):
        np.testing.assert_array_equal(mask_of(data, expected.shape, crop), part, str(what))


def numbers(dtype, *bands):
    """Noise over the type's whole range."""
    rng, shape = np.random.default_rng(7), (HEIGHT, WIDTH, *bands)
    if np.dtype(dtype).kind == "f":
        values = rng.normal(0, 1000, shape).astype(dtype)
        values[9, 9:13].T[...] = [np.nan, np.inf, -np.inf, 1e-7]
        return values
    return np.frombuffer(rng.bytes(np.prod(shape) * np.dtype(dtype).itemsize), dtype).reshape(shape)


def shapes(width=WIDTH, height=HEIGHT):
    """Flat areas, as real masks have."""
    rng, image = np.random.default_rng(3), Image.new("L", (width, height))
    for level in (1, 7, 255, 2, 128):
        corners = rng.integers(0, (width, height), (5, 2))
        ImageDraw.Draw(image).polygon(corners.ravel().tolist(), level)
    return image


def in_pillow(data):
    return np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def tiff(array, planar=False, **options):
    """From HW or HWC, as one page."""
    if array.ndim == 3:
        options["planarconfig"] = "separate" if planar else "contig"
        array = array.transpose(2, 0, 1) if planar else array
    file = io.BytesIO()
    require("tifffile").imwrite(file, array, **{"photometric": "minisblack", **options})
    return file.getvalue()


def with_tag(data, name, value):
    file = io.BytesIO(data)
    with require("tifffile").TiffFile(file) as opened:
        opened.pages[0].tags[name].overwrite(value)
    return file.getvalue()


@pytest.mark.parametrize("interlaced", [False, True])
def test_every_png_coding(interlaced):
    cv2 = require("cv2")
    for kind, depth in PNG_CODINGS:
        data = png(kind, depth, WIDTH, HEIGHT, interlaced)
        stored = in_pillow(data)
        if depth == 16 and kind != 0:  # of which Pillow keeps only 8 bits
            bgra = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
            stored = bgra[..., {2: [2, 1, 0], 4: [0, 3], 6: [2, 1, 0, 3]}[kind]]
        if kind in (0, 3, 4):
            assert_mask(data, np.atleast_3d(stored)[..., 0], (kind, depth))
        if kind == 3:
            stored = np.array(Image.open(io.BytesIO(data)).convert("RGB"))
        elif depth in (2, 4):
            stored = stored // (255 // (2**depth - 1))
        assert_planes(data, stored, (kind, depth))


def test_flat_masks_under_each_png_filter():
    cv2 = require("cv2")
    mask = np.array(shapes(211, 90))
    assert_mask(saved(Image.fromarray(mask), "PNG"), mask)
    for name in ("NONE", "SUB", "UP", "AVG", "PAETH"):
        choice = [cv2.IMWRITE_PNG_FILTER, getattr(cv2, f"IMWRITE_PNG_FILTER_{name}")]
        assert_mask(cv2.imencode(".png", mask, choice)[1].tobytes(), mask, name)


def test_tiffs_of_every_number_type_and_layout():
    blocks = itertools.cycle([{}, {"rowsperstrip": 4}, {"tile": (16, 16)}])
    bands = itertools.cycle([(), (2,), (3,), (13,), (5,)])
    rng = np.random.default_rng(1)
    for dtype, order, packing in itertools.product(NUMBER_TYPES, "<>", (None, "zlib")):
        planar, big = (rng.random(2) < 0.5).tolist()
        options = {"byteorder": order, "compression": packing, "bigtiff": big, **next(blocks)}
        options["predictor"] = bool(packing) and dtype[0] != "f" and dtype[1] != "8"
        values = numbers(dtype, *next(bands))
        assert_planes(tiff(values, planar, **options), values, (dtype, planar, options))


def test_tiffs_that_libtiff_compressed():
    cv2 = require("cv2")
    for packing, (dtype, predictor) in itertools.product(
        ("tiff_lzw", "tiff_adobe_deflate"), (("u1", 1), ("u2", 2), ("i4", 2), ("f4", 3))
    ):
        values = np.tile(numbers(dtype), (3, 2))  # enough to fill LZW's table
        values[40:70] = 5
        data = saved(
            Image.fromarray(values), "TIFF", compression=packing, tiffinfo={317: predictor}
        )
        assert_planes(data, values, (packing, dtype))
    assert_mask(saved(shapes(), "TIFF", compression="packbits"), np.array(shapes()))
    values = numbers("f4", 3)
    choice = [cv2.IMWRITE_TIFF_COMPRESSION, 5, cv2.IMWRITE_TIFF_PREDICTOR, 3]
    assert_planes(cv2.imencode(".tif", values, choice)[1].tobytes(), values[..., ::-1])


def test_public_tiffs(shared_data):
    cv2 = require("cv2")
    for path in sorted(shared_data.glob("formats/tiff/*")):
        data = path.read_bytes()
        if "packbits" in path.name:  # whose colours Pillow divides by alpha
            expected = require("tifffile").imread(path)
        elif "g4" in path.name:  # it stores 0 for white, which Pillow inverts
            expected = in_pillow(data) == 0
        elif "16bit" in path.name:  # both hold one picture, and OpenCV misreads the planar one
            chunky = path.with_name("pil_tiff_16bit_RGB.tiff")
            expected = cv2.imread(str(chunky), cv2.IMREAD_UNCHANGED)[..., ::-1]
        else:
            expected = in_pillow(data)
        assert_planes(data, expected, path.name)


def test_other_tiff_compressions_go_to_pillow_only_if_it_keeps_the_values():
    for dtype, order, bands in itertools.product(NUMBER_TYPES, "<>", [(), (3,)]):
        values, colors = numbers(dtype, *bands), "rgb" if bands else "minisblack"
        data = tiff(values, compression="lzma", byteorder=order, photometric=colors)
        try:
            np.testing.assert_array_equal(planes_of(data), np.atleast_3d(values).astype("f4"))
        except pf.SampleError as error:
            assert "LZMA compression" in str(error)
            assert dtype != "u1" and (bands or order == ">" or dtype not in ("u2", "i2", "f4"))


def test_a_tiff_of_several_full_pages_is_refused_but_overviews_are_not():
    tifffile, values = require("tifffile"), numbers("u2")
    for options in ({}, {"imagej": True, "truncate": True}, {"truncate": True}):
        file = io.BytesIO()
        tifffile.imwrite(file, np.stack([values] * 5), **options)
        with pytest.raises(pf.SampleError, match="several full-size pages"):
            planes_of(file.getvalue())
    file, as_older_releases = io.BytesIO(), '{"truncated": true, "shape": [5, 9, 11]}'
    tifffile.imwrite(file, values, description=as_older_releases, metadata=None)
    with pytest.raises(pf.SampleError, match="several full-size pages"):
        planes_of(file.getvalue())
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(values[::4, ::4], subfiletype=1)
        writer.write(values)
        writer.write(values > 9, subfiletype=4, photometric="mask")
        writer.write(values[::2, ::2])
    assert_planes(file.getvalue(), values)


def test_npy_of_every_number_type_and_layout():
    versions = itertools.cycle([(1, 0), (2, 0), (3, 0)])
    layouts = itertools.cycle([("C", ()), ("F", (5,)), ("C", (2,)), ("F", ()), ("C", (1,))])
    for dtype, order in itertools.product(NUMBER_TYPES, "<>"):
        layout, bands = next(layouts)
        values = numbers(dtype, *bands).astype(order + dtype, layout)
        assert_planes(npy(values, next(versions)), values, (dtype, order, layout))


def test_masks_of_any_type_that_holds_class_numbers():
    classes = np.array(shapes()).astype(int)
    for dtype, values in {
        "?": classes > 1,
        "i1": classes - 128,
        "<u2": classes * 257,
        ">u2": classes * 256,
        ">i2": -classes,
        "<i4": classes - 2**31,
        "<i8": 2**31 - 1 - classes,
        "<f4": classes,
    }.items():
        assert_mask(npy(values.astype(dtype)), values, dtype)
        assert_mask(tiff(values.astype(dtype), byteorder=">"), values, dtype)


def test_masks_in_other_formats_are_pillows_arrays():
    palette = shapes().convert("P")
    palette.putpalette(np.random.default_rng(0).bytes(768))
    files = [saved(i, f) for i in (shapes(), palette) for f in ("GIF", "BMP", "TIFF")]
    files += [saved(shapes(), "JPEG"), saved(shapes(), "PPM"), saved(noise("1"), "BMP")]
    files += [saved(noise("1"), "TIFF", compression="group4"), saved(noise("LA"), "TIFF")]
    files += [tiff(numbers("u1"), photometric="miniswhite")]
    for index, data in enumerate(files):
        assert_mask(data, np.atleast_3d(in_pillow(data))[..., 0], index)
    for format in ("GIF", "BMP", "TIFF"):
        assert_planes(saved(palette, format), np.array(palette.convert("RGB")), format)


def test_planes_of_8_bit_formats_have_their_bands():
    for mode, format in (("L", "JPEG"), ("RGB", "JPEG"), ("RGB", "WEBP"), ("RGBA", "TGA")):
        data = saved(noise(mode), format)
        assert_planes(data, in_pillow(data), (mode, format))


def test_files_are_turned_upright():
    gray = noise("L")
    for orientation in range(1, 9):
        data = saved(gray, "PNG", exif=exif(orientation))
        assert_mask(data, in_pillow(data), orientation)
        assert_planes(saved(gray, "TIFF", tiffinfo={274: orientation}), in_pillow(data))
    np.testing.assert_array_equal(planes_of(data, exif_orientation=False)[..., 0], gray)


def test_what_is_no_mask_is_refused_whatever_the_crop():
    def with_corner(value):
        values = np.zeros((HEIGHT, WIDTH), type(value))
        values[0, 0] = value
        return npy(values)

    colors = noise("RGB", WIDTH, HEIGHT)
    for data, reason in [
        *((saved(colors, f), "colour mask.*class numbers") for f in ("PNG", "JPEG", "TIFF", "BMP")),
        (npy(numbers("u1", 7)), "7 bands"),
        (with_corner(0.5), "holds 0.5"),
        (with_corner(np.nan), "holds nan"),
        (with_corner(2**31), "holds 2147483648"),
    ]:
        with pytest.raises(pf.SampleError, match=reason):
            mask_of(data, (HEIGHT, WIDTH), crop=4)


def test_bad_files_are_refused_with_the_cause():
    values = numbers("u2")
    packed = tiff(values, compression="zlib")
    looped = bytearray(saved(shapes(), "TIFF", tiffinfo={254: 1}))
    struct.pack_into("<I", looped, 10 + 12 * looped[8], 8)
    for data, reason in [
        (png(0, 8, WIDTH, HEIGHT)[:-200], "truncated"),
        (npy(values)[:-1], "truncated"),
        (npy(values)[:40], "truncated within its header"),
        (npy(values.astype(object)), "Python objects"),
        (npy(values.astype("c8")), "type '<c8'"),
        (npy(values[0]), r"shape '\(43,\)'"),
        (npy(values[None, ..., None]), "shape"),
        (npy(values[:0]), "shape"),
        (tiff(values, rowsperstrip=1)[:-1], "truncated"),
        (tiff(values.astype("c8")), "sample format 6"),
        (packed[:-9] + bytes(9), "strip 0 does not decompress"),
        (with_tag(packed, "ImageWidth", 10**6), "strip 0 does not decompress"),
        (with_tag(packed, "ImageWidth", 10**9), "max_pixels"),
        (with_tag(packed, "RowsPerStrip", 2), "lists only 1"),
        (bytes(looped), "over 256 pages"),
    ]:
        with pytest.raises(pf.SampleError, match=reason):
            planes_of(data, crop=4)


def test_max_pixels_limits_pixels_and_bands():
    area = HEIGHT * WIDTH
    assert planes_of(npy(numbers("u1", 4)), max_pixels=area).shape == (HEIGHT, WIDTH, 4)
    for bands, limit in ((2, area - 1), (5, area)):
        for data in (npy(numbers("u1", bands)), tiff(numbers("u1", bands))):
            with pytest.raises(pf.SampleError, match="max_pixels"):
                planes_of(data, max_pixels=limit)
