"""RandomErasing, against torchvision."""

import numpy as np
import pytest
import torch
from scipy import stats
from torchvision.transforms.v2 import functional

import pinfeed as pf
from comparisons.chance import LEVEL, assert_alike, copies, outputs
from comparisons.twins import op

NORMALIZE = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)


def box_of(mask):
    """Top, left, height and width."""
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    if not len(rows):
        return 0, 0, 0, 0
    return rows[0], columns[0], np.ptp(rows) + 1, np.ptp(columns) + 1


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return copies(tmp_path_factory.mktemp("copies"), 41, 30)


@pytest.mark.parametrize(
    ("before", "value", "options"),
    [
        ([], 0, {}),
        ([], (7, 130, 255), {}),
        ([], 99, {"color": "gray"}),
        ([pf.Resize((23, 27))], 200, {}),
        ([NORMALIZE], 0, {}),
        ([pf.Resize((23, 27)), NORMALIZE], (-1.5, 0.1, 2), {}),
        ([pf.Normalize(0.5, 0.2)], -0.3, {"color": "gray"}),
    ],
    ids=str,
)
def test_one_rectangle_takes_the_value(root, before, value, options):
    plain = outputs(root, before, 100, **options)[0]
    for result in outputs(root, [*before, pf.RandomErasing(1, value=value)], 100, **options):
        box = box_of((result != plain).any(2))
        assert min(box[2:]) > 0
        fill = torch.tensor(value, dtype=torch.float32).reshape(-1, 1, 1)
        expected = functional.erase(torch.tensor(plain).permute(2, 0, 1), *box, fill)
        np.testing.assert_array_equal(result, expected.permute(1, 2, 0).numpy(), strict=True)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((30, 40), {}),
        ((6, 90), {"p": 1}),  # many draws give up
        ((50, 35), {"p": 0.9, "scale": (0.2, 0.7), "ratio": (1, 4)}),
    ],
    ids=str,
)
def test_boxes_are_distributed_as_torchvisions(tmp_path, shape, options):
    def measure(image):
        top, left, height, width = box_of(image[..., 0] == 0)
        return top, left, height, width, height * width, height / max(width, 1)

    white = np.full((*shape, 3), 255, np.uint8)
    assert_alike(tmp_path, op("RandomErasing", **options), white, measure)


def noise_of(root, before):
    """The erased rectangles of 100 samples."""
    plain = outputs(root, before, 100)[0]
    for result in outputs(root, [*before, pf.RandomErasing(1, (0.1, 0.3), value="random")], 100):
        top, left, height, width = box_of((result != plain).any(2))
        yield result[top : top + height, left : left + width]


def test_noise_is_standard_normal_after_normalize(root):
    values = np.concatenate([patch.ravel() for patch in noise_of(root, [NORMALIZE])])
    assert stats.kstest(values, "norm").pvalue > LEVEL


def test_noise_is_uniform_before_normalize(root):
    values = np.concatenate([patch.ravel() for patch in noise_of(root, [])])
    assert stats.chisquare(np.bincount(values, minlength=256)).pvalue > LEVEL


@pytest.mark.parametrize("before", [[], [NORMALIZE]], ids=["levels", "normalised"])
def test_noise_is_independent_across_samples_rows_columns_and_channels(root, before):
    corners = np.array([patch[:6, :6] for patch in noise_of(root, before)], float)
    for axis in range(4):
        along = np.moveaxis(corners, axis, 0)
        assert stats.pearsonr(along[1:].ravel(), along[:-1].ravel()).pvalue > LEVEL
