"""RandomPhotometricDistort, against torchvision."""

import itertools

import numpy as np

from comparisons.chance import assert_alike, assert_drawn_from, copies, outputs
from comparisons.twins import op, opened

FACTORS = {"brightness": 1.2, "contrast": 0.6, "saturation": 1.5, "hue": 0.1}


def test_each_result_is_one_of_torchvisions_and_as_frequent(tmp_path):
    ours, theirs = op("RandomPhotometricDistort", *((f, f) for f in FACTORS.values()))
    image = opened(copies(tmp_path, 9, 7) / "0.jpg")
    candidates = []
    for *applied, early in itertools.product([True, False], repeat=5):
        factors = zip(FACTORS.items(), applied, strict=True)
        drawn = {f"{name}_factor": factor if on else None for (name, factor), on in factors}
        for order in [None, *map(list, itertools.permutations(range(3)))]:
            drawn |= {"contrast_before": early, "channel_permutation": order}
            candidates.append((theirs.transform(image, drawn), 1 / 64 / (6 if order else 1)))
    assert_drawn_from(outputs(tmp_path, [ours], 4000), candidates)


def test_the_factors_are_distributed_as_torchvisions(tmp_path):
    picture = np.array([[[200, 90, 40], [30, 60, 120]]], np.uint8)
    assert_alike(tmp_path, op("RandomPhotometricDistort", p=0.8), picture, np.ravel)
