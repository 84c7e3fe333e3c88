"""RandomApply and RandomChoice."""

import numpy as np
import pytest
from PIL import ImageOps

import pinfeed as pf
from comparisons.chance import assert_drawn_from, copies, outputs
from generated.pictures import pillow, samples

INVERT = pf.RandomInvert(1)
MIRROR = pf.RandomHorizontalFlip(1)
FLIP = pf.RandomVerticalFlip(1)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return copies(tmp_path_factory.mktemp("copies"), 9, 8)


@pytest.mark.parametrize("p", [0.2, 0.5])
def test_apply_takes_all_or_none(root, p):
    image = pillow(root / "0.jpg")
    results = outputs(root, [pf.RandomApply([INVERT, MIRROR], p)], 3000)
    assert_drawn_from(results, [(image, 1 - p), (ImageOps.mirror(ImageOps.invert(image)), p)])


@pytest.mark.parametrize("weights", [None, [1, 6, 3], [0.5, 0, 0.25]], ids=str)
def test_choice_takes_one_by_weight(root, weights):
    image = pillow(root / "0.jpg")
    results = outputs(root, [pf.RandomChoice([INVERT, MIRROR, FLIP], weights)], 3000)
    chances = np.divide(weights or [1, 1, 1], sum(weights or [3]))
    images = [ImageOps.invert(image), ImageOps.mirror(image), ImageOps.flip(image)]
    assert_drawn_from(results, zip(images, chances, strict=True))


def test_nested_operators_draw_on_their_own(root):
    image = pillow(root / "0.jpg")
    both = pf.RandomApply([pf.RandomHorizontalFlip(), pf.RandomVerticalFlip()], 0.8)
    results = outputs(root, [pf.RandomChoice([both, INVERT])], 3000)
    flips = [ImageOps.mirror(image), ImageOps.flip(image), image.rotate(180)]
    candidates = [(ImageOps.invert(image), 0.5), (image, 0.2), *((flip, 0.1) for flip in flips)]
    assert_drawn_from(results, candidates)


def test_choices_may_differ_in_size_until_it_is_fixed(root):
    choice = pf.RandomChoice([pf.Resize((4, 5)), pf.Pad(1)])
    assert {image.shape for _, image, _ in samples(root, [choice])} == {(4, 5, 3), (10, 11, 3)}
    assert outputs(root, [choice, pf.CenterCrop(3)], 100).shape == (100, 3, 3, 3)
