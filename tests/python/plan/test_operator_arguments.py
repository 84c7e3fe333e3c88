"""Operators take torchvision's arguments, and refuse by name what cannot work."""

import dataclasses
import enum
import inspect
import math
import pickle

import pytest
from torchvision.transforms import v2

import pinfeed as pf

SHARED = sorted(set(pf.__all__) & set(dir(v2)) - {"Lambda"})
CROP = pf.CenterCrop(8)
NORMALIZE = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)


def signature(kind):
    return [
        (p.name, p.kind, p.default.value if isinstance(p.default, enum.Enum) else p.default)
        for p in inspect.signature(kind).parameters.values()
        if p.name != "label_smoothing"
    ]


def test_signatures_are_torchvisions():
    assert len(SHARED) == 35
    for name in SHARED:
        assert signature(getattr(pf, name)) == signature(getattr(v2, name)), name


def test_operators_are_frozen_values():
    made = pf.RandomChoice([pf.MixUp(alpha=0.2), pf.CutMix()])
    assert pickle.loads(pickle.dumps(made)) == made
    with pytest.raises(dataclasses.FrozenInstanceError):
        made.p = [1, 2]


def test_torchvisions_enums_are_accepted(folder):
    def first(policy):
        return next(iter(pf.Loader(pf.ImageFolder(folder), [CROP, policy], batch_size=10)))[0]

    by_enum = pf.AutoAugment(v2.AutoAugmentPolicy.SVHN, v2.InterpolationMode.BICUBIC)
    assert (first(by_enum) == first(pf.AutoAugment("svhn", "bicubic"))).all()


WRONG = [
    ("ColorJitter", {"brightness": -0.1}, ValueError),
    ("ColorJitter", {"contrast": (1.2, 0.8)}, ValueError),
    ("ColorJitter", {"saturation": "much"}, TypeError),
    ("ColorJitter", {"saturation": math.nan}, ValueError),
    ("ColorJitter", {"hue": 0.6}, ValueError),
    ("Grayscale", {"num_output_channels": 2}, ValueError),
    ("RandomGrayscale", {"p": 1.5}, ValueError),
    ("RandomSolarize", {"threshold": 0.5}, ValueError),
    ("RandomSolarize", {"threshold": None}, TypeError),
    ("RandomPosterize", {"bits": 9}, ValueError),
    ("RandomPosterize", {"bits": 2.5}, TypeError),
    ("RandomAutocontrast", {"p": -1}, ValueError),
    ("RandomEqualize", {"p": math.nan}, ValueError),
    ("RandomInvert", {"p": "1"}, TypeError),
    ("RandomAdjustSharpness", {"sharpness_factor": -1}, ValueError),
    ("GaussianBlur", {"kernel_size": 4}, ValueError),
    ("GaussianBlur", {"kernel_size": (3, 3, 3)}, ValueError),
    ("GaussianBlur", {"kernel_size": 3, "sigma": 0}, ValueError),
    ("Pad", {"padding": (1, 2, 3)}, ValueError),
    ("Pad", {"padding": 1, "fill": 0.5}, ValueError),
    ("Pad", {"padding": 1, "fill": {"others": 0}}, TypeError),
    ("Pad", {"padding": 1, "padding_mode": "wrap"}, ValueError),
    ("RandomRotation", {"degrees": -5}, ValueError),
    ("RandomRotation", {"degrees": math.inf}, ValueError),
    ("RandomRotation", {"degrees": 5, "center": 3}, ValueError),
    ("RandomRotation", {"degrees": 5, "interpolation": "lanczos"}, ValueError),
    ("RandomAffine", {"degrees": 0, "translate": (0, 20)}, ValueError),
    ("RandomAffine", {"degrees": 0, "scale": (0, 1)}, ValueError),
    ("RandomAffine", {"degrees": 0, "shear": (1, 2, 3)}, ValueError),
    ("RandomResize", {"min_size": 8, "max_size": 8}, ValueError),
    ("RandomShortestSize", {"min_size": []}, ValueError),
    ("RandomShortestSize", {"min_size": [8, 9.5]}, TypeError),
    ("ScaleJitter", {"target_size": 8}, ValueError),
    ("ScaleJitter", {"target_size": (8, 8), "scale_range": (2, 1)}, ValueError),
    ("RandomZoomOut", {"side_range": (0.5, 2)}, ValueError),
    ("LetterBox", {"size": 0}, ValueError),
    ("RandomPhotometricDistort", {"hue": (-0.6, 0)}, ValueError),
    ("AutoAugment", {"policy": "mnist"}, ValueError),
    ("RandAugment", {"num_ops": -1}, ValueError),
    ("RandAugment", {"magnitude": 31}, ValueError),
    ("TrivialAugmentWide", {"num_magnitude_bins": 0}, ValueError),
    ("RandomApply", {"transforms": []}, ValueError),
    ("RandomApply", {"transforms": CROP}, TypeError),
    ("RandomApply", {"transforms": [v2.RandomInvert()]}, TypeError),
    ("RandomChoice", {"transforms": [CROP, CROP], "p": [1]}, ValueError),
    ("RandomChoice", {"transforms": [CROP, CROP], "p": [0, 0]}, ValueError),
    ("RandomErasing", {"value": "noise"}, ValueError),
    ("RandomErasing", {"value": (1, 2)}, ValueError),
    ("RandomErasing", {"value": math.nan}, ValueError),
    ("RandomErasing", {"scale": (0.5, 1.5)}, ValueError),
    ("MixUp", {"alpha": 0}, ValueError),
    ("MixUp", {"labels_getter": len}, ValueError),
    ("CutMix", {"num_classes": 0}, ValueError),
    ("CutMix", {"label_smoothing": 1.5}, ValueError),
    ("Lambda", {"fn": 3}, TypeError),
]


@pytest.mark.parametrize(("name", "options", "error"), WRONG, ids=lambda value: repr(value)[:50])
def test_a_wrong_argument_is_refused_when_the_operator_is_made(name, options, error):
    with pytest.raises(error, match=f"^{name}: .*{list(options)[-1]}"):
        getattr(pf, name)(**options)


IMPOSSIBLE = {
    "colour after Normalize": ("ColorJitter", lambda: [NORMALIZE, pf.ColorJitter(0.1)], {}),
    "blur after Normalize": ("GaussianBlur", lambda: [NORMALIZE, pf.GaussianBlur(3)], {}),
    "policy after Normalize": ("RandAugment", lambda: [NORMALIZE, pf.RandAugment()], {}),
    "function after Normalize": ("Lambda", lambda: [NORMALIZE, pf.Lambda(print)], {}),
    "nested": ("RandomInvert", lambda: [NORMALIZE, pf.RandomApply([pf.RandomInvert()])], {}),
    "Normalize by chance": ("RandomApply", lambda: [pf.RandomApply([NORMALIZE])], {}),
    "channels by chance": ("RandomApply", lambda: [CROP, pf.RandomApply([pf.Grayscale()])], {}),
    "three means for gray": ("Normalize", lambda: [pf.Grayscale(), NORMALIZE], {}),
    "kernel too large": ("GaussianBlur", lambda: [CROP, pf.GaussianBlur(17)], {}),
    "nothing left": ("Pad", lambda: [CROP, pf.Pad(-4)], {}),
    "not a level": ("RandomErasing", lambda: [CROP, pf.RandomErasing(value=-1)], {}),
    "flip after MixUp": ("MixUp", lambda: [CROP, pf.MixUp(), pf.RandomHorizontalFlip()], {}),
    "Normalize after CutMix": ("Normalize", lambda: [CROP, pf.CutMix(), NORMALIZE], {}),
    "two mixers": ("CutMix", lambda: [CROP, pf.MixUp(), pf.CutMix()], {}),
    "MixUp in bytes": ("MixUp", lambda: [CROP, pf.MixUp()], {"dtype": "uint8"}),
}


@pytest.mark.parametrize("case", IMPOSSIBLE)
def test_an_impossible_graph_is_refused_by_name(folder, case):
    name, transforms, options = IMPOSSIBLE[case]
    with pytest.raises(ValueError, match=name):
        pf.Loader(pf.ImageFolder(folder), transforms(), batch_size=2, **options)


def test_a_size_may_be_a_whole_float(folder):
    images, _ = next(iter(pf.Loader(pf.ImageFolder(folder), [pf.CenterCrop(20.0)], batch_size=1)))
    assert images.shape == (1, 3, 20, 20)
