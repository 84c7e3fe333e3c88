"""Operators on levels, against torchvision."""

import itertools
import random

import numpy as np
import pytest
from PIL import Image
from torchvision.transforms.v2 import functional

import pinfeed as pf
from comparisons.chance import assert_alike, assert_drawn_from, copies, outputs
from comparisons.twins import assert_chain_matches, assert_matches_anywhere, op
from generated.pictures import pillow, samples, write_noise, write_texture

GIVEN = [
    *[
        op("ColorJitter", **{name: (factor, factor)})
        for name in ["brightness", "contrast", "saturation"]
        for factor in [0, 0.37, 1.3, 2.5]
    ],
    *[op("ColorJitter", hue=(turn, turn)) for turn in [-0.5, -0.07, 0.001, 0.25]],
    op("ColorJitter", 0, 0, 0, 0),
    op("Grayscale"),
    op("Grayscale", 3),
    op("RandomGrayscale", 1),
    *[op("RandomSolarize", threshold, 1) for threshold in [0, 100.5, 128, 255]],
    *[op("RandomPosterize", bits, 1) for bits in [1, 5, 8]],
    op("RandomAutocontrast", 1),
    op("RandomEqualize", 1),
    op("RandomInvert", 1),
]


@pytest.mark.parametrize("color", ["rgb", "gray"])
@pytest.mark.parametrize("twin", GIVEN, ids=lambda twin: repr(twin[0]))
def test_given_parameters_give_torchvisions_bytes(textures, assorted, twin, color):
    assert_matches_anywhere(textures, twin, color=color)
    assert_chain_matches(assorted, [twin], color=color)


@pytest.mark.parametrize("color", ["rgb", "gray"])
def test_fused_chains_give_torchvisions_bytes(textures, color):
    rng = random.Random(0)
    choices = [*GIVEN, op("RandomAdjustSharpness", 1.7, 1), op("Pad", 2, 50), op("Resize", 30)]
    for _ in range(60):
        assert_chain_matches(textures, rng.choices(choices, k=rng.randint(2, 6)), color=color)


@pytest.mark.parametrize(
    "twin",
    [op("ColorJitter", hue=(0.11, 0.11)), op("ColorJitter", saturation=(1.3, 1.3))],
    ids=["hue", "saturation"],
)
def test_every_colour_gives_torchvisions_bytes(tmp_path, twin):
    Image.new("RGB", (4096, 4096)).save(tmp_path / "blank.jpg")
    colors = np.arange(1 << 24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)[..., :3].copy()
    loaded = samples(tmp_path, [pf.Lambda(lambda *_: colors), twin[0]], threads=1, depth=1)
    [(_, image, _)] = loaded
    assert np.count_nonzero(image != np.asarray(twin[1](Image.fromarray(colors)))) == 0


@pytest.mark.parametrize(
    "options",
    [
        {"brightness": 0.4},
        {"brightness": 1.5},
        {"contrast": (0.2, 1.1)},
        {"saturation": 0.8},
        {"hue": 0.1},
        {"hue": (-0.4, 0.05)},
        {"brightness": 0.4, "contrast": 0.4, "saturation": 0.4, "hue": 0.1},
    ],
    ids=str,
)
def test_jitter_factors_are_distributed_as_torchvisions(tmp_path, options):
    picture = np.array([[[100, 60, 20], [30, 140, 220]]], np.uint8)
    assert_alike(tmp_path, op("ColorJitter", **options), picture, np.ravel)


def test_jitter_takes_every_order_equally_often(tmp_path):
    factors = {"brightness": 1.4, "contrast": 0.6, "saturation": 1.7, "hue": 0.2}
    jitter = pf.ColorJitter(**{name: (factor, factor) for name, factor in factors.items()})
    results = outputs(copies(tmp_path, 16, 16, write_noise), [jitter], 3000)
    candidates = []
    for order in itertools.permutations(factors):
        image = pillow(tmp_path / "0.jpg")
        for name in order:
            image = getattr(functional, f"adjust_{name}")(image, factors[name])
        candidates.append((image, 1 / 24))
    assert len({image.tobytes() for image, _ in candidates}) == 24
    assert_drawn_from(results, candidates)


@pytest.mark.parametrize(
    "given",
    [
        ("RandomGrayscale",),
        ("RandomSolarize", 128),
        ("RandomPosterize", 3),
        ("RandomAutocontrast",),
        ("RandomEqualize",),
        ("RandomInvert",),
        ("RandomAdjustSharpness", 3),
    ],
    ids=str,
)
def test_an_operator_applies_as_often_as_asked(tmp_path, given):
    results = outputs(copies(tmp_path, 24, 24, write_texture), [op(*given, p=0.3)[0]], 3000)
    image = pillow(tmp_path / "0.jpg")
    changed = op(*given, p=1)[1](image)
    assert changed.tobytes() != image.tobytes()
    assert_drawn_from(results, [(image, 0.7), (changed, 0.3)])
