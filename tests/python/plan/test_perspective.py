"""RandomPerspective, against torchvision."""

import itertools

import numpy as np
import pytest
from torchvision.transforms import InterpolationMode
from torchvision.transforms.v2 import functional

import pinfeed as pf
from comparisons.chance import assert_alike, copies, outputs
from comparisons.twins import FILTERS, op, opened


@pytest.mark.parametrize("interpolation", FILTERS)
def test_each_result_is_torchvisions_for_some_corners(tmp_path, interpolation):
    # At this scale a corner moves by one pixel or none along each axis.
    root = copies(tmp_path, 23, 17)
    corners = np.array([[0, 0], [22, 0], [22, 16], [0, 16]])
    inwards = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]])
    image, mode = opened(root / "0.jpg"), InterpolationMode(interpolation)
    ends = [corners + inwards * np.reshape(m, (4, 2)) for m in itertools.product([0, 1], repeat=8)]
    candidates = np.array(
        [functional.perspective(image, corners.tolist(), end.tolist(), mode, 99) for end in ends],
        int,
    )
    results = outputs(root, [pf.RandomPerspective(0.15, 1, interpolation, 99)], 200)
    gaps = np.array([np.abs(candidates - result).max(axis=(1, 2, 3)) for result in results])
    assert gaps.min(axis=1).max() <= (interpolation != "nearest")
    assert len(set(gaps.argmin(axis=1))) > 100


@pytest.mark.parametrize("arguments", [(), (0.8, 0.9)], ids=str)
def test_the_corners_are_distributed_as_torchvisions(tmp_path, arguments):
    white = np.full((21, 30, 3), 255, np.uint8)

    def quarters(x):
        return [(part > 0).sum() for half in np.split(x, [10]) for part in np.split(half, 2, 1)]

    assert_alike(tmp_path, op("RandomPerspective", *arguments), white, quarters)
