"""Blur and sharpness, against torchvision."""

import numpy as np
import pytest
from PIL import ImageFilter

import pinfeed as pf
from comparisons.chance import assert_alike, copies, outputs
from comparisons.twins import assert_chain_matches, assert_matches_anywhere, op
from generated.pictures import samples, write_noise


@pytest.mark.parametrize("color", ["rgb", "gray"])
@pytest.mark.parametrize("factor", [0, 0.3, 1, 2, 7.5])
def test_sharpness_gives_torchvisions_bytes(textures, assorted, factor, color):
    twin = op("RandomAdjustSharpness", factor, 1)
    assert_matches_anywhere(textures, twin, color=color)
    assert_chain_matches(assorted, [twin], color=color)


@pytest.mark.parametrize("color", ["rgb", "gray"])
@pytest.mark.parametrize("sigma", [0.1, 0.75, 2, 9])
@pytest.mark.parametrize("kernel_size", [1, 3, (9, 3), (1, 5), 23, (41, 45)], ids=str)
def test_blur_is_within_one_level(textures, kernel_size, sigma, color):
    assert_matches_anywhere(textures, op("GaussianBlur", kernel_size, sigma), 1, color=color)


@pytest.mark.parametrize("options", [{}, {"sigma": (1, 4)}], ids=str)
def test_sigma_is_distributed_as_torchvisions(tmp_path, options):
    edge = np.zeros((2, 16, 3), np.uint8)
    edge[:, 8:] = 255
    assert_alike(tmp_path, op("GaussianBlur", (13, 1), **options), edge, lambda x: x[0, 5:8, 0])


def test_one_sigma_serves_both_axes(tmp_path):
    dot = np.zeros((15, 15, 3), np.uint8)
    dot[6:9, 6:9] = 255
    transforms = [pf.Lambda(lambda *_: dot), pf.GaussianBlur(9)]
    results = outputs(copies(tmp_path, 15, 15), transforms, 100).astype(int)
    assert np.abs(results - results.swapaxes(1, 2)).max() <= 1


def test_an_image_too_small_for_the_kernel_is_a_bad_sample(tmp_path):
    write_noise(tmp_path / "small.jpg", 30, 4)
    with pytest.raises(pf.SampleError, match=r"small\.jpg.*too small for a GaussianBlur"):
        list(samples(tmp_path, [pf.GaussianBlur(9)]))


def pillow_blur(radius):
    return pf.PillowBlur(radius), lambda image: image.filter(ImageFilter.GaussianBlur(radius))


@pytest.mark.parametrize("color", ["rgb", "gray"])
def test_pillows_blur_is_exact(textures, assorted, color):
    radii = [0, 0.05, 0.1, 1, 2**0.5, 2, 40, *np.random.default_rng(0).uniform(0, 3, 25)]
    for radius in map(float, radii):
        assert_matches_anywhere(textures, pillow_blur(radius), color=color)
        assert_chain_matches(assorted, [pillow_blur(radius)], color=color)


def test_the_radius_of_pillows_blur_is_uniform(tmp_path):
    edge = np.zeros((2, 16, 3), np.uint8)
    edge[:, 8:] = 255
    draws = np.random.default_rng(0)
    twin = pf.PillowBlur(), lambda image: pillow_blur(draws.uniform(0.1, 2))[1](image)
    assert_alike(tmp_path, twin, edge, lambda x: x[0, 5:8, 0])
