"""Which samples an epoch has."""

import itertools

import numpy as np
import pytest
import torch
from scipy import stats
from torch.utils import data

import pinfeed as pf

COUNT = 30
SOURCE = pf.Arrays(np.random.default_rng(0).integers(0, 256, (COUNT, 6, 6), np.uint8))


def make(batch_size=4, **options):
    return pf.Loader(SOURCE, batch_size=batch_size, fields=["index"], **options)


def indices(steps):
    return [int(index) for (batch,) in steps for index in batch]


def test_weighted_draws_follow_the_weights():
    weights = torch.arange(COUNT) % 5
    loader = make(1000, sampler=pf.WeightedSampler(weights, 30_000))
    first = indices(loader)
    counts = np.bincount(first, minlength=COUNT)
    assert not counts[weights == 0].any()
    expected = weights[weights > 0].numpy() / int(weights.sum()) * 30_000
    assert stats.chisquare(counts[weights > 0], expected).pvalue > 1e-3
    assert indices(loader) != first


def test_a_weighted_count_is_over_all_ranks():
    sampler = pf.WeightedSampler(np.ones(COUNT), 12)
    shares = [indices(make(sampler=sampler, rank=rank, world_size=3)) for rank in range(3)]
    assert np.array(shares).T.ravel().tolist() == indices(make(sampler=sampler))


def test_repeats_go_to_different_ranks_with_their_own_draws():
    ranks = [
        next(
            iter(
                pf.Loader(
                    SOURCE,
                    [pf.RandomResizedCrop(4)],
                    batch_size=COUNT,
                    fields=["index", "crop"],
                    sampler=pf.RepeatedSampler(3),
                    rank=rank,
                    world_size=3,
                )
            )
        )
        for rank in range(3)
    ]
    assert len(set(ranks[0][0])) == COUNT // 3
    for index, crop in ranks[1:]:
        assert index.tolist() == ranks[0][0].tolist()
        assert crop.tolist() != ranks[0][1].tolist()


def test_epoch_size_cuts_an_epoch_or_adds_passes():
    usual = indices(make(shuffle=True))
    assert indices(make(shuffle=True, epoch_size=7)) == usual[:7]
    long = indices(make(shuffle=True, epoch_size=2 * COUNT + 1))
    assert (len(long), long[:COUNT]) == (2 * COUNT + 1, usual)
    assert long[COUNT:-1] != usual
    assert sorted(long[COUNT:-1]) == list(range(COUNT))


@pytest.mark.parametrize("kind", [list, tuple, np.array, torch.tensor])
def test_a_sequence_of_indices_is_sharded(kind):
    sampler = kind([9, 1, 1, 29])
    assert indices(make(sampler=sampler, rank=1, world_size=2)) == [1, 29]
    assert len(make(sampler=sampler, rank=1, world_size=3).sampler) == 2


def test_a_pytorch_sampler_is_read_each_epoch_and_not_sharded_again():
    def sampler():
        return data.RandomSampler(range(COUNT), generator=torch.Generator().manual_seed(1))

    loader, twin = make(sampler=sampler(), rank=1, world_size=2), sampler()
    assert len(loader) == 8
    for _ in range(3):
        assert indices(loader) == list(twin)


@pytest.mark.parametrize("epochs", [[0, 1, 2, 3], [0, 0, 0, 1], [5, 2, 3, 9]])
def test_a_distributed_sampler_is_followed_whatever_was_prefetched(epochs):
    sampler = data.DistributedSampler(range(COUNT), 2, 1)
    loader = make(sampler=sampler)
    assert loader.sampler is sampler
    for epoch in epochs:
        sampler.set_epoch(epoch)
        assert indices(loader) == list(sampler)


def test_a_distributed_sampler_resumes_and_repeats():
    def loader():
        return make(sampler=data.DistributedSampler(range(COUNT), 2, 1))

    unbroken = list(itertools.islice(loader().repeat(), 12))
    assert indices(unbroken[:4]) != indices(unbroken[4:8])
    broken, resumed = loader(), loader()
    list(itertools.islice(broken.repeat(), 6))
    resumed.load_state_dict(broken.state_dict())
    assert indices(itertools.islice(resumed.repeat(), 6)) == indices(unbroken[6:])


def test_a_sampler_whose_epoch_is_never_set_resumes_in_its_own_order():
    broken, resumed = (make(sampler=data.DistributedSampler(range(COUNT), 2, 1)) for _ in range(2))
    order = indices(broken)
    next(iter(broken))
    resumed.load_state_dict(broken.state_dict())
    assert indices(resumed) == order[4:]


def test_a_sampler_may_give_epochs_of_any_length():
    lengths = itertools.cycle([5, 0, 2])

    class Varying:
        def __iter__(self):
            return iter(range(next(lengths)))

    loader = make(sampler=Varying())
    assert [indices(loader) for _ in range(300)] == [[0, 1, 2, 3, 4], [], [0, 1]] * 100


def test_repeat_runs_the_epochs_in_turn():
    loader = make(shuffle=True)
    expected = indices(itertools.chain(loader, loader, loader))
    assert indices(itertools.islice(make(shuffle=True).repeat(), 24)) == expected
    with (
        pytest.warns(match="has no batch"),
        pytest.raises(RuntimeError, match="never give a batch"),
    ):
        next(make(COUNT + 1, last_batch="drop").repeat())


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"sampler": [1], "shuffle": True}, ValueError, "not both"),
        ({"sampler": [COUNT]}, ValueError, "index 30"),
        ({"sampler": [-1]}, ValueError, "negative"),
        ({"sampler": []}, ValueError, "no indices"),
        ({"sampler": [0.5]}, TypeError, "integers"),
        ({"sampler": "abc"}, TypeError, "integers"),
        ({"sampler": iter([1])}, TypeError, "sampler must be"),
        ({"sampler": pf.WeightedSampler([1], 3)}, ValueError, "1 weights for 30"),
        ({"epoch_size": 0}, ValueError, "epoch_size"),
        ({"sampler": data.SequentialSampler([1]), "epoch_size": 1}, ValueError, "epoch_size"),
    ],
)
def test_wrong_samplers_are_refused(options, error, words):
    with pytest.raises(error, match=words):
        make(**options)


def test_a_pytorch_samplers_wrong_index_is_named():
    with pytest.raises(ValueError, match="index 30"):
        list(make(sampler=data.SequentialSampler(range(COUNT + 1))))


def test_an_endless_sampler_with_a_length_is_refused():
    class Endless:
        def __len__(self):
            return COUNT

        def __iter__(self):
            return itertools.cycle(range(COUNT))

    with pytest.raises(ValueError, match="seems endless"):
        next(iter(make(sampler=Endless())))


@pytest.mark.parametrize("size", [4, 5])
def test_a_sampler_of_batches_is_refused(size):
    with pytest.raises(TypeError, match="takes a batch_sampler"):
        next(iter(make(sampler=data.BatchSampler(range(COUNT), size, False))))


@pytest.mark.parametrize("other", [{"seed": 2}, {"seed": 1, "shuffle": False}])
def test_a_checkpoint_knows_a_distributed_samplers_order(other):
    state = make(sampler=data.DistributedSampler(SOURCE, 1, 0, seed=1)).state_dict()
    assert state["sampler"] == "DistributedSampler(seed=1)"
    make(sampler=data.DistributedSampler(SOURCE, 2, 1, seed=1)).load_state_dict(state)
    with pytest.raises(ValueError, match="another sampler"):
        make(sampler=data.DistributedSampler(SOURCE, 1, 0, **other)).load_state_dict(state)


@pytest.mark.parametrize("name", ["batch_size", "dataset"])
def test_an_assignment_that_would_change_nothing_is_refused(name):
    loader = make()
    with pytest.raises(AttributeError):
        setattr(loader, name, getattr(loader, name))


def test_a_sampler_whose_len_raises_is_read_as_one_with_none():
    class Unsized:
        def __len__(self):
            return len(iter(self))  # as a wrapper's does, around a sampler with no length

        def __iter__(self):
            return iter([3, 1, 2])

    assert indices(make(sampler=Unsized())) == [3, 1, 2]
