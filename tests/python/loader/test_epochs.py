import itertools

import numpy as np
import pytest

import pinfeed as pf


@pytest.fixture
def make(folder):
    def make(**options):
        options = {"batch_size": 4, "shuffle": True, "fields": ["image", "index"], **options}
        return pf.Loader(pf.ImageFolder(folder), [pf.RandomResizedCrop(12)], **options)

    return make


def contents(batches):
    return [(images.tobytes(), indices.tolist()) for images, indices in batches]


@pytest.fixture
def epochs(make):
    """Four epochs of an undisturbed loader."""
    with make(threads=1) as loader:
        return [contents(loader) for _ in range(4)]


def test_each_epoch_is_a_new_permutation(epochs):
    orders = [tuple(index for _, indices in epoch for index in indices) for epoch in epochs]
    assert all(sorted(order) == list(range(10)) for order in orders)
    assert len(set(orders)) == 4


def test_without_shuffle_the_order_stays_but_the_crops_change(make):
    loader = make(shuffle=False, batch_size=10)
    [(first, order)], [(second, again)] = contents(loader), contents(loader)
    assert order == again == list(range(10))
    assert first != second


def test_another_seed_is_not_another_epoch(make, epochs):
    assert contents(make(seed=1)) not in epochs


def test_the_batch_size_does_not_change_a_sample(make, epochs):
    [(pixels, _)] = contents(make(batch_size=10))
    assert pixels == b"".join(images for images, _ in epochs[0])


def test_a_list_of_batches_survives_later_epochs_and_close(make, epochs, route):
    with make(depth=1, **route) as loader:
        kept = [list(loader) for _ in range(4)]
    assert [contents(batches) for batches in kept] == epochs


def test_writing_to_a_batch_harms_no_other(make, epochs, device):
    loader = make(device=device)
    for epoch in epochs:
        for batch, expected in zip(loader, epoch, strict=True):
            assert contents([batch]) == [expected]
            batch[0][...] = 0


def test_break_moves_on_to_the_next_epoch(make, epochs, route):
    loader = make(**route)
    for steps, epoch in zip([1, 2, 3, 3], epochs, strict=True):
        assert contents(itertools.islice(loader, steps)) == epoch[:steps]


def test_set_epoch_goes_forwards_and_back(make, epochs, device):
    loader = make(device=device)
    for epoch in [2, 2, 0, 1, 3]:
        loader.set_epoch(epoch)
        assert loader.epoch == epoch
        assert contents(loader) == epochs[epoch]
        assert loader.epoch == epoch + 1


def test_an_unused_iterator_costs_no_epoch_and_disturbs_none(make, epochs):
    loader = make()
    iter(loader)
    running = iter(loader)
    first = next(running)
    iter(loader)
    assert contents([first, *running]) == epochs[0]


def test_a_started_iterator_invalidates_older_ones(make, epochs):
    loader = make()
    old, new = iter(loader), iter(loader)
    next(old)
    first = next(new)
    with pytest.raises(RuntimeError, match="iterator"):
        next(old)
    assert contents([first, *new]) == epochs[1]


def test_a_finished_iterator_stays_finished(make, epochs):
    loader = make()
    finished = iter(loader)
    list(finished)
    assert list(finished) == []
    assert contents(loader) == epochs[1]


def test_an_iterator_keeps_its_loader_alive(make, epochs):
    assert contents(iter(make())) == epochs[0]


def test_set_epoch_reaches_an_iterator_that_has_not_started(make, epochs):
    loader = make()
    unstarted = iter(loader)
    loader.set_epoch(2)
    assert contents(unstarted) == epochs[2]


def test_iterating_after_close_raises(make):
    with make() as loader:
        running = iter(loader)
        next(running)
    loader.close()
    for iterable in [running, loader]:
        with pytest.raises(RuntimeError, match="closed"):
            list(iterable)


@pytest.mark.parametrize(
    ("last_batch", "batch_size", "sizes", "real"),
    [
        ("keep", 4, [4, 4, 2], 10),
        ("drop", 4, [4, 4], 8),
        ("pad", 4, [4, 4, 4], 10),
        ("drop", 5, [5, 5], 10),
        ("pad", 5, [5, 5], 10),
        ("keep", 25, [10], 10),
        ("pad", 25, [25], 10),
    ],
)
def test_last_batch(make, device, last_batch, batch_size, sizes, real):
    fields = ["image", "index", "label", "valid"]
    loader = make(last_batch=last_batch, batch_size=batch_size, fields=fields, device=device)
    assert len(loader) == len(sizes)
    for _ in range(2):
        images, *rest = zip(*loader, strict=True)
        index, label, valid = map(np.concatenate, rest)
        assert [len(batch) for batch in images] == sizes
        assert valid.tolist() == [True] * real + [False] * (sum(sizes) - real)
        assert len(set(index[valid])) == real
        assert label.tolist() == (index // 4).tolist()


def test_stats_count_what_was_delivered(make, device):
    loader = make(device=device)
    list(loader)
    next(iter(loader))
    stats = loader.stats()
    assert stats["images"] == stats["decoded_on_host"] + stats["decoded_on_device"] == 14
    assert stats["consumer_wait_s"] > 0
    assert stats["bottleneck"] in {"storage", "decode", "transfer", "device", "none"}
    assert device == "cpu" or min(stats["pinned_bytes"], stats["device_bytes"]) > 0
