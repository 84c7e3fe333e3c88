"""Rotations and affine maps, against torchvision."""

import numpy as np
import pytest

from comparisons.chance import assert_alike, assert_same_distribution, copies
from comparisons.twins import FILTERS, assert_chain_matches, assert_matches_anywhere, op
from generated.pictures import pillow, samples, write_noise

LEVELS = {"nearest": 0, "bilinear": 1, "bicubic": 1}

# torchvision draws in float32, which holds these numbers exactly.
GIVEN = [
    *[("RandomRotation", angle, {}) for angle in [0, 0.125, 17, 45, 90, 180, -90, -133.5, 400]],
    *[("RandomRotation", angle, {"expand": True}) for angle in [0, 30, 90, 180, 270, -101.25]],
    ("RandomRotation", 25, {"center": (3, 10.5), "fill": 200}),
    ("RandomRotation", 90, {"center": (0, 7), "expand": True}),
    *[("RandomAffine", angle, {}) for angle in [0, 17, 180, -160.5]],
    *[("RandomAffine", 0, {"scale": (scale, scale)}) for scale in [0.375, 1.5, 2]],
    ("RandomAffine", 0, {"shear": (20, 20), "fill": 99}),
    ("RandomAffine", 33, {"scale": (0.75, 0.75), "shear": (-8, -8, 31, 31), "center": (5, 9)}),
]


@pytest.mark.parametrize("interpolation", FILTERS)
@pytest.mark.parametrize(("name", "angle", "options"), GIVEN, ids=str)
def test_given_parameters(textures, assorted, name, angle, options, interpolation):
    twin = op(name, (angle, angle), interpolation=interpolation, **options)
    assert_matches_anywhere(textures, twin, LEVELS[interpolation])
    assert_chain_matches(assorted, [twin], LEVELS[interpolation], color="gray")


@pytest.mark.parametrize("interpolation", FILTERS)
def test_points_that_fall_exactly_on_the_border(tmp_path, interpolation):
    # A quarter turn puts this image half a pixel off the grid. Smooth filters may then take the
    # fill where Pillow takes a pixel, or the reverse, so their outermost pixels are left out.
    write_noise(tmp_path / "noise.jpg", 31, 32)
    inside = [] if interpolation == "nearest" else [op("CenterCrop", (30, 29))]
    turn = op("RandomAffine", (90, 90), interpolation=interpolation)
    assert_chain_matches(tmp_path, [turn, *inside], LEVELS[interpolation])


@pytest.mark.parametrize("name", ["RandomRotation", "RandomAffine"])
def test_the_fill_has_a_colour(textures, name):
    assert_matches_anywhere(textures, op(name, (40, 40), fill=(250, 9, 100)))


@pytest.mark.parametrize(
    "twin",
    [
        op("RandomRotation", 30),
        op("RandomRotation", (10, 300)),
        op("RandomAffine", (-10, 50)),
        op("RandomAffine", 0, translate=(0.05, 0.2)),
        op("RandomAffine", 0, scale=(0.7, 2)),
        op("RandomAffine", 0, shear=25),
        op("RandomAffine", 0, shear=(0, 10, -30, 5)),
        op("RandomAffine", 20, (0.1, 0.1), (0.9, 1.3), (-5, 15)),
    ],
    ids=lambda twin: repr(twin[0]),
)
def test_parameters_are_distributed_as_torchvisions(tmp_path, twin):
    # Each pixel's colour is its place, so a result says where its pixels came from.
    y, x = np.mgrid[:61, :81]
    places = np.dstack([x, y, x]).astype(np.uint8)

    def origins(image):
        middle, right, below = image[30, 40, :2], image[30, 56, :2], image[46, 40, :2]
        return [*middle, *(right - middle), *(below - middle)]

    assert_alike(tmp_path, twin, places, origins)


def test_expanded_sizes_are_distributed_as_torchvisions(tmp_path):
    ours, theirs = op("RandomRotation", (0, 60), expand=True)
    results = samples(copies(tmp_path, 40, 15), [ours], epochs=10)
    heights = [len(image) for _, image, _ in results]
    image = pillow(tmp_path / "0.jpg")
    angles = np.linspace(0, 60, 1000)
    assert_same_distribution(
        heights, [theirs.transform(image, {"angle": a}).height for a in angles]
    )
