"""Crops, resizes, pads and flips against torchvision.transforms.v2 on PIL images."""

import random

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision.transforms import v2

import pinfeed as pf
from comparisons.chance import assert_same_distribution, copies
from comparisons.twins import FILTERS, assert_chain_matches, assert_matches_anywhere, op
from generated.pictures import assert_same_pixels, pillow, samples, write_noise

HFLIP = op("RandomHorizontalFlip", 1.0)
VFLIP = op("RandomVerticalFlip", 1.0)


@pytest.mark.parametrize("interpolation", FILTERS)
@pytest.mark.parametrize(
    ("size", "max_size"),
    [(31, None), ([20], None), ((17, 45), None), ((1, 1), None), (32, 40), (None, 37)],
)
def test_resize(assorted, device, interpolation, size, max_size):
    resize = op("Resize", size, interpolation=interpolation, max_size=max_size)
    assert_chain_matches(assorted, [resize], device=device)


@pytest.mark.parametrize("interpolation", FILTERS)
@pytest.mark.parametrize("shape", [(3, 299), (3, 300), (3, 301), (7, 2500), (2500, 7)])
def test_resize_of_very_long_images(tmp_path, shape, interpolation):
    write_noise(tmp_path / "long.jpg", *shape)
    for size in [(40, 5), (3000, 2)]:
        assert_chain_matches(tmp_path, [op("Resize", size, interpolation=interpolation)])


@pytest.mark.parametrize("size", [1, 30, 31, (32, 33), (8, 90), (300, 301)])
def test_center_crop_rounds_and_pads(assorted, device, size):
    assert_chain_matches(assorted, [op("CenterCrop", size)], device=device, batch_size=3)


@pytest.mark.parametrize("color", ["rgb", "gray"])
@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric"])
@pytest.mark.parametrize("padding", [3, (0, 5), (1, 2, 60, 4), (-3, 2, 5, -7)], ids=str)
def test_pad(textures, padding, mode, color):
    pad = op("Pad", padding, fill=(9, 80, 200) if color == "rgb" else 77, padding_mode=mode)
    assert_matches_anywhere(textures, pad, color=color)


CHAINS = {
    "horizontal flip": [HFLIP],
    "vertical flip": [VFLIP],
    "no flip": [op("RandomHorizontalFlip", 0.0), op("RandomVerticalFlip", 0.0)],
    "flip then resize": [HFLIP, VFLIP, op("Resize", (23, 18))],
    "flip then nearest": [HFLIP, VFLIP, op("Resize", (16, 20), interpolation="nearest")],
    "resize then flip": [op("Resize", (23, 18)), HFLIP, VFLIP],
    "two resizes": [op("Resize", 20), op("Resize", (37, 41), interpolation="bicubic")],
    "flip then crop": [HFLIP, VFLIP, op("CenterCrop", 20)],
    "crop resize crop": [op("CenterCrop", 40), op("Resize", 57), op("CenterCrop", (20, 31))],
}


@pytest.mark.parametrize("name", CHAINS)
def test_chain(assorted, device, name):
    assert_chain_matches(assorted, CHAINS[name], device=device)


def test_random_chains(assorted):
    rng = random.Random(0)

    def any_operator():
        size = (rng.randint(1, 70), rng.randint(1, 70))
        resize = op("Resize", size, interpolation=rng.choice(FILTERS))
        return rng.choice([HFLIP, VFLIP, op("CenterCrop", size), resize, resize])

    for _ in range(80):
        assert_chain_matches(assorted, [any_operator() for _ in range(rng.randint(2, 5))])


@pytest.mark.parametrize(
    ("size", "options"),
    [
        ((20, 33), {}),
        (40, {"padding": 4}),
        (40, {"padding": (3, 9), "fill": 200}),
        (40, {"padding": (1, 20, 13, 0), "fill": (10, 20, 30)}),
        (70, {"pad_if_needed": True}),
        (70, {"padding": 2, "pad_if_needed": True, "padding_mode": "edge"}),
        *[(44, {"padding": 30, "padding_mode": mode}) for mode in ["edge", "reflect", "symmetric"]],
        *[(150, {"padding": 130, "padding_mode": mode}) for mode in ["reflect", "symmetric"]],
    ],
    ids=str,
)
def test_random_crop_is_torchvisions_at_the_same_place(folder, device, size, options):
    ours, theirs = op("RandomCrop", size, **options)
    for path, image, (x, y, _, _) in samples(folder, [ours], device=device, batch_size=4, epochs=2):
        original = pillow(path)
        left, top, _, _ = padding = theirs.make_params([original])["padding"]
        padded = v2.Pad(padding, options.get("fill", 0), theirs.padding_mode)(original)
        expected = np.asarray(padded)[y + top :, x + left :][: theirs.size[0], : theirs.size[1]]
        assert_same_pixels(image, expected, (path.name, x, y))


def test_random_crop_names_an_image_that_is_too_small(tmp_path):
    write_noise(tmp_path / "small.jpg", 30, 9)
    with pytest.raises(pf.SampleError, match=r"small\.jpg.*pad_if_needed"):
        list(samples(tmp_path, [pf.RandomCrop(10)]))


@pytest.mark.parametrize("interpolation", FILTERS)
def test_random_resized_crop_sees_nothing_outside_the_crop(assorted, device, interpolation):
    ours, theirs = op("RandomResizedCrop", (24, 35), interpolation=interpolation)
    for path, image, (x, y, width, height) in samples(
        assorted, [ours], device=device, batch_size=8, epochs=4
    ):
        expected = v2.functional.resized_crop(
            pillow(path), y, x, height, width, theirs.size, theirs.interpolation
        )
        assert_same_pixels(image, expected, (path.name, x, y, width, height))


def draws(root, transforms, width, height):
    """3,000 samples of one image."""
    return list(samples(copies(root, width, height), transforms, batch_size=100, epochs=30))


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("RandomResizedCrop", (80, 60), {}),
        ("RandomResizedCrop", (12, 9), {}),
        ("RandomResizedCrop", (200, 20), {}),  # most draws fall back to the centre
        ("RandomResizedCrop", (50, 90), {"scale": (0.3, 0.6), "ratio": (0.2, 3.0)}),
        ("RandomCrop", (9, 6), {}),
    ],
    ids=str,
)
def test_crops_are_distributed_as_torchvisions(tmp_path, name, shape, options):
    ours, theirs = op(name, 4, **options)
    actual = np.array([crop for _, _, crop in draws(tmp_path, [ours], *shape)])
    torch.manual_seed(0)
    blank = Image.new("RGB", shape)
    params = [theirs.make_params([blank]) for _ in actual]
    expected = np.array([[p["left"], p["top"], p["width"], p["height"]] for p in params])
    for column in range(4):
        assert_same_distribution(actual[:, column], expected[:, column])
    assert_same_distribution(actual[:, 2] / actual[:, 3], expected[:, 2] / expected[:, 3])


def test_flips_are_independent_and_as_likely_as_asked(tmp_path):
    results = draws(tmp_path, [pf.RandomHorizontalFlip(), pf.RandomVerticalFlip(0.2)], 8, 8)
    original = np.asarray(pillow(tmp_path / "0.jpg"))
    for axes, chance in [((), 0.4), ((1,), 0.4), ((0,), 0.1), ((0, 1), 0.1)]:
        flipped = np.flip(original, axes)
        share = np.mean([np.array_equal(image, flipped) for _, image, _ in results])
        assert share == pytest.approx(chance, abs=4 * np.sqrt(chance * (1 - chance) / 3000))


@pytest.mark.parametrize("interpolation", ["lanczos", "box", "hamming"])
def test_pillows_other_filters_are_exact(assorted, interpolation):
    for size in [(1, 1), (7, 90), (32, 32), (64, 15), (133, 301)]:
        assert_chain_matches(assorted, [op("Resize", size, interpolation=interpolation)])
