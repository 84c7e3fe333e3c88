"""Statistical tests. Everything is seeded; under a new seed each would fail 1 time in 10,000."""

from collections import Counter

import numpy as np
import torch
from PIL import Image
from scipy import stats

import pinfeed as pf
from generated.pictures import write_noise

LEVEL = 1e-4


def copies(root, width, height, write=write_noise):
    """Fills `root` with 100 names of one image, the first of which is 0.jpg."""
    first = write(root / "0.jpg", width, height)
    for i in range(1, 100):
        (root / f"{i}.jpg").symlink_to(first)
    return root


def outputs(root, transforms, count, **options):
    """`count` HWC results from a folder of copies."""
    options = {"batch_size": 100, "fields": ["image"], "layout": "nhwc", **options}
    with pf.Loader(pf.ImageFolder(root), transforms, **options) as loader:
        return np.concatenate([images for _ in range(count // 100) for (images,) in loader])


def assert_same_distribution(ours, theirs):
    """Kolmogorov and Smirnov's two-sample test."""
    assert stats.ks_2samp(ours, theirs, method="asymp").pvalue > LEVEL


def assert_alike(root, twin, picture, measure, count=2000):
    """Each number that `measure` takes from a result is distributed as on torchvision's results."""
    ours, theirs = twin
    height, width, _ = picture.shape
    results = outputs(copies(root, width, height), [pf.Lambda(lambda *_: picture), ours], count)
    torch.manual_seed(0)
    image = Image.fromarray(picture)
    actual = np.array([measure(result.astype(int)) for result in results])
    expected = np.array([measure(np.asarray(theirs(image)).astype(int)) for _ in results])
    assert expected.std(axis=0).any()
    for columns in zip(actual.T, expected.T, strict=True):
        assert_same_distribution(*columns)


def assert_drawn_from(results, candidates):
    """Each result is one of the (image, probability) candidates, and as often, by chi-square."""
    chances = Counter()
    for image, chance in candidates:
        chances[np.asarray(image).tobytes()] += chance
    chances = +chances
    seen = Counter(result.tobytes() for result in results)
    strangers = sum(count for image, count in seen.items() if image not in chances)
    assert strangers == 0, f"{strangers} of {len(results)} results are no candidate"
    observed = [seen[image] for image in chances]
    assert stats.chisquare(observed, np.array([*chances.values()]) * len(results)).pvalue > LEVEL
