"""BlockSampler."""

import numpy as np
import pytest
from scipy import stats

import pinfeed as pf


def source(count):
    return pf.Arrays(np.zeros((count, 1, 1), np.uint8))


def make(count, window, batch_size=256, **options):
    sampler = pf.BlockSampler(window)
    return pf.Loader(
        source(count), batch_size=batch_size, fields=["index"], sampler=sampler, **options
    )


def indices(steps):
    return [int(index) for (batch,) in steps for index in batch]


def stretches(samples, count):
    """How many stretches of neighbours they form. The last sample is next to the first."""
    present = set(samples)
    return sum((sample - 1) % count not in present for sample in present)


def test_each_pass_has_each_sample_once():
    random = np.random.default_rng(0)
    cases = [(count, 64) for count in (1, 2, 7, 8, 9, 31, 32, 33, 63, 64, 65, 128)]
    cases += [(100, 1), (100, 2**52), *random.integers(1, 400, (25, 2)).tolist()]
    for count, window in cases:
        order = indices(make(count, window, epoch_size=3 * count, seed=window))
        for one_pass in np.reshape(order, (3, count)):
            assert sorted(one_pass) == list(range(count)), (count, window)


def test_a_window_is_32_runs_in_every_pass():
    count, window = 3000, 640
    order = indices(make(count, window, epoch_size=2 * count))
    for start in range(0, 2 * count, window):
        end = start + window
        parts = (
            [order[start:count], order[count:end]] if start < count < end else [order[start:end]]
        )
        for part in parts:
            assert 16 <= stretches(part, count) <= 32
            assert np.mean(np.abs(np.diff(part[::8])) == 1) < 0.2  # shuffled within a lane


@pytest.mark.parametrize("world_size", [2, 4, 8])
def test_a_run_goes_to_one_rank(world_size):
    count, window = 2000, 320
    shares = [
        indices(make(count, window, rank=rank, world_size=world_size)) for rank in range(world_size)
    ]
    assert np.transpose(shares).ravel().tolist() == indices(make(count, window))
    step = window // world_size
    for share in shares:
        for start in range(0, len(share), step):
            assert stretches(share[start : start + step], count) <= 32 // world_size


def test_runs_start_elsewhere_for_another_epoch_or_seed():
    loader = make(3200, 3200 // 4)
    orders = [indices(loader) for _ in range(4)] + [indices(make(3200, 3200 // 4, seed=1))]
    assert len({tuple(order) for order in orders}) == 5
    firsts = [set(order[:800]) for order in orders]
    assert len({min(i for i in first if i and i - 1 not in first) % 25 for first in firsts}) > 1


def test_a_tiny_dataset_is_shuffled_evenly():
    loader = make(4, 10_000)
    orders = [tuple(indices(loader)) for _ in range(360)]
    counts = [orders.count(order) for order in set(orders)]
    assert len(counts) == 24
    assert stats.chisquare(counts).pvalue > 1e-3


def test_a_checkpoint_resumes_only_at_its_window():
    whole = indices(make(500, 100))
    loader = make(500, 100, batch_size=20)
    next(iter(loader))
    state = loader.state_dict()
    shares = []
    for rank in range(2):
        resumed = make(500, 100, batch_size=20, rank=rank, world_size=2)
        resumed.load_state_dict(state)
        shares.append(indices(resumed))
    assert np.transpose(shares).ravel().tolist() == whole[20:]
    with pytest.raises(ValueError, match="window 100"):
        make(500, 101, batch_size=20).load_state_dict(state)


@pytest.mark.parametrize(("window", "error"), [(0, ValueError), (1.5, TypeError)])
def test_a_wrong_window_is_refused(window, error):
    with pytest.raises(error, match="window"):
        pf.BlockSampler(window)
