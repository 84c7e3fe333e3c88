"""Running a loader with and without recording, and comparing all that a loop could notice."""

import contextlib
import random
from collections.abc import Mapping

import numpy as np
import torch
from PIL import Image

import pinfeed as pf

torch.set_num_threads(1)  # on tiny images its threads only wait for each other


@contextlib.contextmanager
def installed(**options):
    """The dict that it gives holds, afterwards, how many samples of each kind were delivered."""
    before, counts = pf.torch.stats(), {}
    pf.torch.install(**options)
    try:
        yield counts
    finally:
        pf.torch.uninstall()
    counts.update({kind: count - before[kind] for kind, count in pf.torch.stats().items()})


def seed_everything(seed=0):
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def own_draws():
    return random.random(), np.random.rand(), torch.rand(1).item()


def two_epochs(make_loader):
    """Each batch, beside what the loop then draws."""
    seed_everything()
    loader = make_loader()
    return [[(batch, own_draws()) for batch in loader] for _ in range(2)]


def assert_same(actual, expected, tolerance=0, where="batch"):
    """Types, strides and values. A tensor on a GPU is compared on the host."""
    assert type(actual) is type(expected), where
    if isinstance(expected, torch.Tensor):
        assert (actual.shape, actual.stride()) == (expected.shape, expected.stride()), where
        atol = tolerance if expected.ndim >= 3 else 0
        torch.testing.assert_close(
            actual.cpu(), expected, rtol=0, atol=atol, msg=lambda m: f"{where}: {m}"
        )
    elif isinstance(expected, np.ndarray):
        np.testing.assert_array_equal(actual, expected, err_msg=where, strict=True)
    elif isinstance(expected, Image.Image):
        assert (actual.mode, actual.info) == (expected.mode, expected.info), where
        assert_same(np.asarray(actual), np.asarray(expected), where=where)
    elif isinstance(expected, Mapping):
        assert list(actual) == list(expected), where
        for key in expected:
            assert_same(actual[key], expected[key], tolerance, f"{where}[{key!r}]")
    elif isinstance(expected, list | tuple):
        assert len(actual) == len(expected), where
        for i, pair in enumerate(zip(actual, expected, strict=True)):
            assert_same(*pair, tolerance, f"{where}[{i}]")
    elif hasattr(expected, "__dict__"):
        assert_same(vars(actual), vars(expected), tolerance, where)
    else:
        assert actual == expected, where


def assert_like_pytorch(make_loader, tolerance=0, run=two_epochs, **options):
    """Returns the counts of recorded and plain samples."""
    expected = run(make_loader)
    with installed(**options) as counts:
        actual = run(make_loader)
    assert_same(actual, expected, tolerance)
    return counts["recorded"], counts["plain"]


class Each(torch.utils.data.Dataset):
    """A dataset with a `__getitem__` of its own."""

    def __init__(self, items, function):
        self.items, self.function = list(items), function

    def __len__(self):
        return len(self.items)

    def __getitem__(self, index):
        return self.function(self.items[index])
