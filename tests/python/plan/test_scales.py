"""The operators that choose a scale, against torchvision."""

from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

import pinfeed as pf
from comparisons.chance import assert_alike
from comparisons.twins import FILTERS, assert_matches_anywhere, op, opened
from generated.pictures import assert_same_pixels, pillow, samples, write_noise


@pytest.mark.parametrize("interpolation", FILTERS)
@pytest.mark.parametrize(
    "call",
    [
        ("RandomResize", 19, 20),
        ("RandomShortestSize", 27),
        ("RandomShortestSize", [50, 50], 61),
        ("ScaleJitter", (70, 30), (0.7, 0.7)),
    ],
    ids=str,
)
def test_one_outcome_is_torchvisions(folder, call, interpolation):
    assert_matches_anywhere(folder, op(*call, interpolation=interpolation))


def test_a_side_can_end_one_short_as_torchvisions_does(tmp_path):
    write_noise(tmp_path / "0.jpg", 97, 97)
    ours, theirs = op("RandomShortestSize", 800)
    ((path, image, _),) = samples(tmp_path, [ours])
    assert image.shape[:2] == theirs(opened(path)).size == (799, 799)


@pytest.mark.parametrize(
    "call",
    [
        ("RandomResize", 8, 14),
        ("RandomShortestSize", [6, 9, 9, 20], 24),
        ("ScaleJitter", (20, 9), (0.3, 2.0)),
        ("RandomZoomOut",),
        ("RandomZoomOut", (9, 0, 0), (1.0, 1.5), 0.9),
    ],
    ids=str,
)
def test_sizes_and_places_are_distributed_as_torchvisions(tmp_path, call):
    ours, theirs = op(*call)
    crop, their_crop = op("CenterCrop", 60)  # a batch has one size
    twin = pf.RandomApply([ours, crop], 1), lambda image: their_crop(theirs(image))

    def extents(result):
        rows, columns = np.nonzero(result[..., 1])
        return [rows.min(), np.ptp(rows), columns.min(), np.ptp(columns), result[..., 0].sum()]

    assert_alike(tmp_path, twin, np.full((9, 14, 3), 255, np.uint8), extents)


@pytest.mark.parametrize("size", [(32, 32), (21, 62), (5, 3), (300, 1)], ids=str)
def test_a_letter_box_is_the_largest_resize_that_fits_in_the_middle(assorted, size, device):
    results = list(samples(assorted, [pf.LetterBox(size)], batch_size=3, device=device))
    assert len(results) == 8
    for path, actual, _ in results:
        image, (height, width) = pillow(path), size
        scale = min(Fraction(width, image.width), Fraction(height, image.height))
        across, down = (max(round(side * scale), 1) for side in image.size)
        expected = Image.new("RGB", (width, height), (114, 114, 114))
        place = (width - across) // 2, (height - down) // 2
        expected.paste(image.resize((across, down), Image.BILINEAR), place)
        assert_same_pixels(actual, expected, path.name)
