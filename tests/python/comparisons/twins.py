"""The same operator in pinfeed and in torchvision.transforms.v2, and comparisons on PIL images."""

import numpy as np
import torch
from torchvision.transforms import AutoAugmentPolicy, InterpolationMode, v2

import pinfeed as pf
from generated.pictures import pillow, samples

torch.set_num_threads(1)  # on tiny images its threads only wait for each other

FILTERS = ["nearest", "bilinear", "bicubic"]


def op(name, *arguments, **options):
    """The same operator in both libraries."""
    enums = {"interpolation": InterpolationMode, "policy": AutoAugmentPolicy}
    theirs = {key: enums[key](value) if key in enums else value for key, value in options.items()}
    return getattr(pf, name)(*arguments, **options), getattr(v2, name)(*arguments, **theirs)


def opened(path, color="rgb"):
    return pillow(path).convert("L" if color == "gray" else "RGB")


def hwc(image):
    return np.atleast_3d(np.asarray(image))


def assert_chain_matches(root, chain, levels=0, **options):
    """No value is more than `levels` from torchvision's."""
    ours, theirs = zip(*chain, strict=True)
    results = list(samples(root, list(ours), **options))
    assert results
    for path, image, _ in results:
        expected = hwc(v2.Compose(theirs)(opened(path, options.get("color"))))
        assert (image.shape, image.dtype) == (expected.shape, expected.dtype), (path.name, theirs)
        gap = np.abs(image.astype(int) - expected)
        assert gap.max() <= levels, (path.name, theirs, f"{(gap > levels).mean():.2%} of values")


def assert_matches_anywhere(root, twin, levels=0, **options):
    """On whole images, after the size is fixed, and before a crop that fixes it."""
    assert_chain_matches(root, [twin], levels, **options)
    assert_chain_matches(root, [op("Resize", (29, 43)), twin], levels, **options)
    assert_chain_matches(root, [twin, op("CenterCrop", (11, 14))], levels, **options)
