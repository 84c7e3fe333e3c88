"""Companion images, planes and `color="raw"`, against Pillow."""

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from generated.pictures import assert_same_pixels, pillow, write_noise
from generated.scenes import delivered

HEIGHT, WIDTH = 30, 44
DEPTHS = np.random.default_rng(0).normal(500, 900, (HEIGHT, WIDTH, 5)).astype(np.float32)
FILTERS = ["nearest", "bilinear", "bicubic", "lanczos", "box", "hamming"]


@pytest.fixture
def root(tmp_path):
    write_noise(tmp_path / "images/a.jpg", WIDTH, HEIGHT)
    write_noise(tmp_path / "x3/a.jpg", 3 * WIDTH, 3 * HEIGHT)
    (tmp_path / "depths").mkdir()
    np.save(tmp_path / "depths/a.npy", DEPTHS)
    return tmp_path


def paired(root, companion):
    return pf.Paired(root / "images", {"other": companion})


def band_by_band(change):
    return np.array([change(Image.fromarray(DEPTHS[..., i].copy())) for i in range(5)])


def test_a_companion_image_gets_the_views_draws(root, device):
    chain = [pf.RandomResizedCrop(20), pf.RandAugment(), pf.ColorJitter(0.5, 0.5, 0.5, 0.2)]
    chain += [pf.Normalize(0.4, 0.2), pf.RandomHorizontalFlip(), pf.RandomErasing(value="random")]
    source = paired(root, pf.Images(root / "images"))
    for got in delivered(source, chain, ["image", "other"], epochs=20, device=device):
        assert_same_pixels(got["other"], got["image"])


def test_crops_sizes_and_padding_scale_with_a_larger_companion(root):
    chain = [pf.RandomResizedCrop((11, 16), interpolation="bicubic"), pf.Pad((1, 2), 50)]
    source, large = paired(root, pf.Images(root / "x3", scale=3)), pillow(root / "x3/a.jpg")
    fields = ["other", "transform"]
    for got in delivered(source, [*chain, pf.RandomVerticalFlip(1)], fields, epochs=9):
        corners = np.linalg.solve(got["transform"], [[1, 17], [13, 2], [1, 1]])
        (x, right), (y, bottom) = 3 * np.rint(corners[:2])
        part = large.crop((x, y, right, bottom)).resize((48, 33), Image.BICUBIC)
        padded = np.pad(part, [(6, 6), (3, 3), (0, 0)], constant_values=50)
        assert_same_pixels(got["other"], padded[::-1])


def test_a_larger_companion_turns_about_its_own_centre(root):
    source = paired(root, pf.Images(root / "x3", scale=3))
    (got,) = delivered(source, [pf.RandomRotation((20, 20))], ["other"])
    assert np.mean(got["other"] != pillow(root / "x3/a.jpg").rotate(20)) < 0.002


def test_a_companion_is_turned_by_its_own_exif(root):
    path = write_noise(root / "turned/a.jpg", HEIGHT, WIDTH, orientation=6)
    (got,) = delivered(paired(root, pf.Images(path.parent)), [pf.CenterCrop(10)], ["other"])
    assert_same_pixels(got["other"], pillow(path).crop((17, 10, 27, 20)))


@pytest.mark.parametrize("kind", [pf.Images, pf.Masks, pf.Planes])
def test_a_companion_of_another_size_is_a_bad_sample_with_both_sizes(root, kind):
    Image.new("L", (12, 13)).save(root / "depths/a.png")
    (root / "depths/a.npy").unlink()
    with pytest.raises(pf.SampleError, match=rf"a\.jpg.*'other'.*1[23].*{HEIGHT}"):
        delivered(paired(root, kind(root / "depths")), [], ["other"])


def test_a_missing_scale_is_suggested(root):
    with pytest.raises(pf.SampleError, match="give Images the scale 3"):
        delivered(paired(root, pf.Images(root / "x3")), [], ["other"])


@pytest.mark.parametrize("size", [(9, 13), (71, 50), (HEIGHT, 7)], ids=str)
@pytest.mark.parametrize("name", FILTERS)
def test_planes_are_resized_as_pillows_mode_f(root, name, size):
    chain = [pf.RandomHorizontalFlip(1), pf.Resize(size, name), pf.ColorJitter(1), pf.Pad(1, 99)]
    source = paired(root, pf.Planes(root / "depths"))
    (got,) = delivered(source, [*chain, pf.Normalize(0.4, 0.2)], ["other"])
    mode = Image.Resampling[name.upper()]
    resized = band_by_band(lambda band: band.transpose(0).resize(size[::-1], mode))
    np.testing.assert_array_equal(
        got["other"], np.pad(resized, [(0, 0), (1, 1), (1, 1)]), strict=True
    )


@pytest.mark.parametrize("name", FILTERS[:3])
def test_planes_are_warped_as_pillows_mode_f(root, name):
    chain = [pf.RandomRotation((31, 31), name, fill=9), pf.CenterCrop((20, 40))]
    (got,) = delivered(paired(root, pf.Planes(root / "depths")), chain, ["other"])
    turned = band_by_band(lambda band: band.rotate(31, Image.Resampling[name.upper()]))
    assert np.mean(np.abs(got["other"] - turned[:, 5:25, 2:42]) > 0.01) < 0.002


@pytest.mark.parametrize("layout", ["nchw", "nhwc", "channels_last"])
def test_raw_keeps_the_files_units_and_bands(root, device, layout):
    mean = np.float32([100, 200, 300, 400, 500])
    chain = [pf.Resize((12, 50), "bicubic"), pf.Normalize(mean.tolist(), 900)]
    options = {"color": "raw", "layout": layout, "unequal": "raise", "device": device}
    (got,) = delivered(pf.Paired(root / "depths", {}), chain, ["image"], **options)
    resized = band_by_band(lambda band: band.resize((50, 12), Image.BICUBIC)).transpose(1, 2, 0)
    image = got["image"] if layout == "nhwc" else got["image"].transpose(1, 2, 0)
    np.testing.assert_array_equal(image, (resized - mean) / np.float32(900), strict=True)


@pytest.mark.parametrize("cached", [None, pf.Cache(memory="1MiB")])
def test_raw_reads_a_16_bit_png_and_a_jpeg(root, cached):
    levels = (np.abs(DEPTHS[..., 0]) * 9).astype(np.uint16)
    Image.fromarray(levels).save(root / "images/b.png")
    source = pf.ImageFolder(root / "images")
    *_, jpeg, deep = delivered(source, [], ["image"], color="raw", epochs=2, cache=cached)
    np.testing.assert_array_equal(jpeg["image"], pillow(root / "images/a.jpg"))
    np.testing.assert_array_equal(deep["image"], levels[..., None])


def test_deep_arrays_go_through_buckets_and_checkpoints():
    arguments = pf.FromSequence([{"image": DEPTHS}] * 3), [pf.FitBucket()]
    options = {"batch_size": 2, "color": "raw", "sampler": pf.AspectBuckets([(8, 12)])}
    with pf.Loader(*arguments, **options) as first, pf.Loader(*arguments, **options) as second:
        next(iter(first))
        second.load_state_dict(first.state_dict())
        assert [images.shape for (images,) in second] == [(1, 5, 8, 12)]


def test_raw_images_with_other_numbers_of_bands_do_not_make_a_batch(root):
    np.save(root / "depths/b.npy", DEPTHS[..., :2])
    with pytest.raises(pf.SampleError, match=r"b\.npy.*2 band.*a\.npy.*5"):
        delivered(pf.Paired(root / "depths", {}), [], ["image"], color="raw", unequal="raise")
