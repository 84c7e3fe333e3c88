"""Every device gives the host's bytes, for each operator and for random graphs."""

import random

import numpy as np
import pytest

import pinfeed as pf
from comparisons.twins import FILTERS
from conftest import KINDS, device_id
from generated.encoders import exif, noise, png, saved

CROP = pf.RandomResizedCrop((27, 37))
NORMALIZE = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
DTYPES = ["uint8", "float32", "float16", "bfloat16"]
LAYOUTS = ["nchw", "nhwc", "channels_last"]


def speckle(array, rng):
    return array ^ rng.integers(0, 8, array.shape, np.uint8)


ON_LEVELS = [
    pf.Resize((31, 22), "bicubic"),
    pf.CenterCrop((33, 24)),
    pf.RandomCrop(25, 4, pad_if_needed=True, padding_mode="reflect"),
    pf.RandomResizedCrop(21, interpolation="nearest"),
    *[pf.Pad((1, 2, 3, -2), 90, mode) for mode in ["constant", "edge", "reflect", "symmetric"]],
    pf.RandomHorizontalFlip(),
    pf.RandomVerticalFlip(),
    *[pf.RandomRotation(180, mode, fill=60) for mode in FILTERS],
    *[pf.RandomAffine(30, (0.2, 0.2), (0.5, 2), (-9, 9, -9, 9), mode) for mode in FILTERS],
    pf.RandomAffine(0, (0.2, 0.2), (0.5, 2)),
    pf.ColorJitter(0.8, 0.8, 0.8, 0.5),
    pf.Grayscale(),
    pf.Grayscale(3),
    pf.RandomGrayscale(0.5),
    pf.GaussianBlur((9, 3)),
    pf.RandomSolarize(100),
    pf.RandomPosterize(3),
    pf.RandomAutocontrast(),
    pf.RandomEqualize(),
    pf.RandomAdjustSharpness(2.3),
    pf.RandomInvert(),
    *[pf.AutoAugment(policy) for policy in ["imagenet", "cifar10", "svhn"]],
    pf.RandAugment(3, 15, interpolation="bicubic"),
    pf.TrivialAugmentWide(interpolation="bilinear"),
    pf.RandomApply([pf.ColorJitter(contrast=0.5), pf.GaussianBlur(5)]),
    pf.RandomChoice([pf.RandomEqualize(1), pf.RandomRotation(20), pf.RandomVerticalFlip(1)]),
    *[pf.Resize((19, 45), mode) for mode in ["lanczos", "box", "hamming"]],
    pf.RandomPhotometricDistort(p=0.8),
    *[pf.RandomPerspective(0.9, 0.8, mode, 70) for mode in FILTERS],
    pf.PillowBlur((0, 5)),
    pf.TimmAugment("rand-n4-p0.9-m7-mstd3"),
    pf.RandomErasing(value=200),
    pf.RandomErasing(value="random"),
    pf.Lambda(speckle),
]
AFTER_NORMALIZE = [
    pf.RandomHorizontalFlip(),
    pf.RandomVerticalFlip(),
    pf.RandomErasing(value=-0.3),
    pf.RandomErasing(value="random"),
]
MIXERS = [
    pf.MixUp(label_smoothing=0.1),
    pf.CutMix(),
    pf.RandomChoice([pf.MixUp(alpha=0.2), pf.CutMix()]),
]


@pytest.fixture(params=[kind for kind in KINDS if kind != "cpu"])
def accelerator(request):
    return device_id(request.param)


def assert_same_bytes(folder, device, transforms, **options):
    """Returns the statistics of the device's own decoding."""
    stats = {}

    def contents(**where):
        source = pf.ImageFolder(folder)
        with pf.Loader(source, transforms, batch_size=7, **options, **where) as loader:
            arrays = [array for _ in range(2) for batch in loader for array in batch]
            stats.update(loader.stats())
        return [(array.shape, array.dtype, array.strides, array.tobytes()) for array in arrays]

    expected = contents()
    for decode in ["host", "device"]:
        same = contents(device=device, decode=decode) == expected
        assert same, (decode, transforms, options)
    return stats


@pytest.mark.parametrize("operator", ON_LEVELS, ids=lambda operator: type(operator).__name__)
def test_each_operator(folder, accelerator, operator):
    assert_same_bytes(folder, accelerator, [CROP, operator])
    assert_same_bytes(folder, accelerator, [CROP, operator], color="gray")
    assert_same_bytes(folder, accelerator, [operator, CROP])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_erasing_and_mixing_in_each_format(folder, accelerator, dtype, layout):
    before = [CROP] if dtype == "uint8" else [CROP, NORMALIZE, *AFTER_NORMALIZE]
    for last in [[], [pf.CutMix()]] if dtype == "uint8" else [[], *([mixer] for mixer in MIXERS)]:
        assert_same_bytes(folder, accelerator, before + last, dtype=dtype, layout=layout)


def random_view(rng, floats):
    size = (rng.randint(20, 70), rng.randint(20, 70))
    chain = [*rng.choices(ON_LEVELS, k=rng.choice([0, 0, 0, 1])), pf.RandomResizedCrop(size)]
    chain += rng.choices(ON_LEVELS, k=rng.randint(0, 5))
    if floats and rng.random() < 0.7:
        chain += [pf.Normalize(0.45, 0.22), *rng.choices(AFTER_NORMALIZE, k=rng.randint(0, 3))]
    return chain


@pytest.mark.parametrize("seed", range(48))
def test_random_graphs(folder, accelerator, seed):
    rng = random.Random(seed)
    dtype, layout = DTYPES[seed % 4], LAYOUTS[seed % 3]
    views = {name: random_view(rng, dtype != "uint8") for name in "abc"[: rng.randint(1, 3)]}
    if len(views) == 1 and rng.random() < 0.7:
        views["a"].append(pf.CutMix() if dtype == "uint8" else rng.choice(MIXERS))
    color = rng.choice(["rgb", "rgb", "gray"])
    options = {"dtype": dtype, "layout": layout, "color": color, "seed": seed, "shuffle": True}
    assert_same_bytes(folder, accelerator, views, **options)


@pytest.fixture(scope="module")
def every_format(tmp_path_factory):
    """Seven kinds of file, twice, in all orientations and in sizes from 30 to 90."""
    root = tmp_path_factory.mktemp("every_format")
    kinds = [
        ("RGB", "JPEG", {}),
        ("RGB", "JPEG", {"progressive": True}),
        ("L", "JPEG", {"progressive": True}),
        ("CMYK", "JPEG", {}),
        ("RGBA", "PNG", {}),
        ("RGB", "WEBP", {}),
        ("RGB", "TIFF", {}),
    ]
    for i, (mode, format, options) in enumerate(kinds * 2):
        image = noise(mode, 30 + i * 23 % 61, 30 + i * 37 % 59)
        (root / f"{i}.jpg").write_bytes(saved(image, format, exif=exif(1 + i * 3 % 8), **options))
    (root / "13.jpg").write_bytes(png(kind=3, width=41, height=33))
    return root


ON_A_DEVICE = [
    *(operator for operator in ON_LEVELS if not isinstance(operator, pf.Lambda)),
    *[pf.RandomRotation(60, mode, expand=True) for mode in FILTERS],
    *[pf.Resize(side, mode) for side, mode in zip([29, 47, 120], FILTERS, strict=True)],
    pf.Pad(70, padding_mode="symmetric"),
]


@pytest.mark.parametrize("seed", range(60))
def test_any_order_over_every_format(every_format, accelerator, seed):
    rng = random.Random(seed)
    last = [CROP, pf.CenterCrop((30, 21)), pf.RandomCrop(9, pad_if_needed=True)]
    views = {
        name: [*rng.choices(ON_A_DEVICE, k=rng.randint(1, 6)), rng.choice(last)]
        for name in "ab"[: rng.randint(1, 2)]
    }
    options = {"color": rng.choice(["rgb", "rgb", "gray"]), "seed": seed}
    stats = assert_same_bytes(every_format, accelerator, views, **options)
    assert stats["host_reasons"] == {"format": 24}
    assert stats["host_stage_s"]["augment"] == 0
