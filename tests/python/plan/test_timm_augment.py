"""TimmAugment, against timm."""

import random

import numpy as np
import pytest
from PIL import Image
from timm.data import auto_augment

import pinfeed as pf
from comparisons.chance import assert_alike, assert_drawn_from, copies, outputs
from comparisons.twins import opened
from generated.pictures import write_texture


def timms(config, interpolation=Image.BICUBIC):
    return auto_augment.rand_augment_transform(config, {"interpolation": interpolation})


@pytest.mark.parametrize(
    "rest",
    ["m7", "m9-inc1", "m10-inc1", "m3-inc0-p0.8", "m25-mmax20", "m6-t3a", "m8-t3aw", "tweights"],
)
def test_one_change_gives_timms_bytes_as_often(tmp_path, monkeypatch, rest):
    config = f"rand-n1-{rest}"
    root = copies(tmp_path, 26, 21, lambda path, *size: write_texture(path, *size, 20, 220))
    image, theirs = opened(root / "0.jpg"), timms(config, Image.NEAREST)
    weights = theirs.choice_weights
    if weights is None:
        weights = [1 / len(theirs.ops)] * len(theirs.ops)
    candidates = []
    for change, weight in zip(theirs.ops, weights, strict=True):
        chance, change.prob = change.prob, 1
        candidates.append((image, weight * (1 - chance)))
        for sign in (0, 1):
            monkeypatch.setattr(random, "random", lambda sign=sign: sign)
            candidates.append((change(image), weight * chance / 2))
    assert_drawn_from(outputs(root, [pf.TimmAugment(config, "nearest")], 3000), candidates)


@pytest.mark.parametrize(
    "config", ["rand-m9-mstd0.5-inc1", "rand-m5-n3-mstd4", "rand-mstd101-p1", "rand-n4-t3aw-mstd2"]
)
def test_magnitudes_and_layers_are_distributed_as_timms(tmp_path, config):
    random.seed(0)
    np.random.seed(0)
    picture = np.random.default_rng(0).integers(40, 200, (12, 14, 3), np.uint8)

    def measure(x):
        return [x.mean(), x.std(), np.abs(x - picture).mean(), (x == 128).sum()]

    assert_alike(tmp_path, (pf.TimmAugment(config), timms(config)), picture, measure)


@pytest.mark.parametrize(
    "config", ["", "original", "augmix-m5", "rand-", "rand-m", "rand-m9.5", "rand-w0", "rand-tx"]
)
def test_other_strings_are_refused(config):
    with pytest.raises(ValueError, match=f"TimmAugment: config '{config}'"):
        pf.TimmAugment(config)
