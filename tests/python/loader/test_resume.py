"""Ranks and checkpoints, with every rank in one process."""

import itertools
import json
import pickle
import shutil

import numpy as np
import pytest
import torch

import pinfeed as pf
from comparisons.rows import real_samples

COUNT = 23
IMAGES = np.random.default_rng(0).integers(0, 256, (COUNT, 12, 12, 3), np.uint8)
OPERATORS = [pf.RandomResizedCrop(8), pf.RandomHorizontalFlip(), pf.TrivialAugmentWide()]


def make(batch_size=4, count=COUNT, operators=OPERATORS, **options):
    options = {"fields": ["image", "index", "valid"], "threads": 2} | options
    options.setdefault("shuffle", "sampler" not in options)
    source = pf.Arrays(IMAGES[:count], np.arange(count) % 3)
    return pf.Loader(source, operators, batch_size=batch_size, **options)


def as_bytes(steps):
    return [[field.tobytes() for field in step] for step in steps]


@pytest.mark.parametrize("last_batch", ["keep", "pad", "drop"])
@pytest.mark.filterwarnings("ignore:an epoch has no batch")
@pytest.mark.parametrize(("count", "world_size"), [(23, 2), (23, 3), (16, 4), (2, 5), (1, 3)])
def test_ranks_share_an_epoch_in_equal_steps(count, world_size, last_batch):
    ranks = [
        make(count=count, rank=rank, world_size=world_size, last_batch=last_batch)
        for rank in range(world_size)
    ]
    alone = make(count=count)
    for _ in range(2):
        whole = real_samples(alone)
        epochs = [list(loader) for loader in ranks]
        assert {len(steps) for steps in epochs} == {len(loader) for loader in ranks}
        assert len({tuple(len(step[1]) for step in steps) for steps in epochs}) == 1
        if last_batch == "drop":
            whole = whole[: len(ranks[0]) * 4 * world_size]
        assert sorted(real_samples(itertools.chain(*epochs))) == sorted(whole)


@pytest.mark.parametrize("drop", [False, True])
@pytest.mark.parametrize("world_size", [2, 3, 5])
def test_unshuffled_shards_are_pytorchs(world_size, drop):
    for rank in range(world_size):
        sampler = torch.utils.data.DistributedSampler(range(COUNT), world_size, rank, shuffle=False)
        last_batch = "drop" if drop else "keep"
        ours = make(shuffle=False, rank=rank, world_size=world_size, last_batch=last_batch)
        expected = list(torch.utils.data.BatchSampler(sampler, 4, drop))
        assert [step[1].tolist() for step in ours] == expected


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"last_batch": "drop"},
        {"last_batch": "pad", "rank": 1, "world_size": 2},
        {"epoch_size": 30},
        {"sampler": pf.WeightedSampler(range(COUNT), 10)},
        {"sampler": pf.RepeatedSampler(3)},
        {"sampler": [5, 3, 3, 22, 0, 7]},
        {"operators": [*OPERATORS, pf.MixUp()]},
    ],
    ids=lambda options: "-".join(options) or "shuffle",
)
def test_resuming_at_every_step_gives_the_bytes_of_an_unbroken_run(options, device):
    loader = make(seed=2**64 - 1, **options)
    steps, states = [], [loader.state_dict()]
    for step in itertools.islice(loader.repeat(), 3 * len(loader)):
        steps.append(step)
        states.append(json.loads(json.dumps(loader.state_dict())))
    resumed = make(seed=5, threads=3, device=device, **options)
    for done, state in enumerate(states[: 2 * len(loader) + 1]):
        resumed.load_state_dict(state)
        assert resumed.epoch == done // len(loader)
        assert resumed.state_dict() == state
        end = (done // len(loader) + 1) * len(loader)
        assert as_bytes(resumed) == as_bytes(steps[done:end])
        assert as_bytes([next(iter(resumed))]) == as_bytes(steps[end : end + 1]) or end == len(
            steps
        )


@pytest.mark.parametrize("seed", range(20))
def test_resuming_at_other_sizes_gives_each_remaining_sample_once(seed):
    random = np.random.default_rng(seed)
    seen, state = [], make().state_dict()
    while state["epoch"] == 0:
        batch_size, world_size, steps = random.integers(1, [6, 5, 3])
        ranks = [make(batch_size, rank=rank, world_size=world_size) for rank in range(world_size)]
        taken = []
        for loader in ranks:
            loader.load_state_dict(state)
            taken.append(list(itertools.islice(loader, steps)))
        assert len({len(steps) for steps in taken}) == 1
        seen += real_samples(itertools.chain(*taken))
        state = ranks[0].state_dict()
        assert all(loader.state_dict() == state for loader in ranks)
    assert sorted(seen) == sorted(real_samples(make()))


def test_what_is_left_may_be_too_short_to_keep():
    small = make(batch_size=10)
    list(itertools.islice(small, 2))
    large = make(batch_size=8, last_batch="drop")
    large.load_state_dict(small.state_dict())
    assert list(large) == []
    assert (large.epoch, len(list(large)), large.epoch) == (1, 2, 2)


def test_set_epoch_keeps_a_loaded_position_only_within_its_epoch():
    loader = make()
    first, second = as_bytes(loader), as_bytes(loader)
    loader.set_epoch(0)
    next(iter(loader))
    state = loader.state_dict()
    for epoch, expected in [(0, first[1:]), (1, second)]:
        resumed = make()
        resumed.load_state_dict(state)
        steps = iter(resumed)
        resumed.sampler.set_epoch(epoch)
        assert as_bytes(steps) == expected
    loader.set_epoch(0)
    assert as_bytes(loader) == first


def test_a_checkpoint_knows_its_dataset_wherever_it_lies(folder, tmp_path):
    def loader(root):
        return pf.Loader(pf.ImageFolder(root), OPERATORS, batch_size=2, shuffle=True)

    state = loader(folder).state_dict()
    assert len(json.dumps(state)) < 400
    copy = shutil.copytree(folder, tmp_path / "copy")
    loader(copy).load_state_dict(state)

    (copy / "class1" / "4.jpg").rename(copy / "class1" / "44.jpg")
    with pytest.raises(ValueError, match="another dataset of the same length"):
        loader(copy).load_state_dict(state)
    (copy / "class1" / "44.jpg").rename(copy / "class1" / "4.jpg")
    shutil.copy(copy / "class0" / "1.jpg", copy / "class0" / "0.jpg")
    with pytest.raises(ValueError, match="another dataset of the same length"):
        loader(copy).load_state_dict(state)
    with pytest.raises(ValueError, match="of 10 samples and not 23"):
        make().load_state_dict(state)


def test_a_checkpoint_knows_its_sampler():
    choices = [
        {},
        {"shuffle": False},
        {"epoch_size": 9},
        {"sampler": [1, 2]},
        {"sampler": [2, 1]},
        {"sampler": pf.RepeatedSampler(2)},
        {"sampler": pf.WeightedSampler(range(COUNT), 9)},
        {"sampler": pf.WeightedSampler(range(1, COUNT + 1), 9)},
        {"sampler": torch.utils.data.SequentialSampler(range(COUNT))},
    ]
    for saved, loaded in itertools.permutations([make(**options) for options in choices], 2):
        with pytest.raises(ValueError, match="another sampler"):
            loaded.load_state_dict(saved.state_dict())


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 2}, "format version 2"),
        ({"position": -1}, "position"),
        ({"epoch": 1.5}, "epoch"),
        ({"seed": "x"}, "seed"),
        ({"dataset": None}, "not what state_dict gave"),
    ],
)
def test_a_damaged_checkpoint_is_refused_and_changes_nothing(change, words):
    loader = make()
    state = loader.state_dict()
    with pytest.raises(ValueError, match=words):
        loader.load_state_dict(state | {"epoch": 7} | change)
    assert loader.state_dict() == state


def test_torchruns_variables_count_at_first_use(monkeypatch):
    loader, alone = make(), make(world_size=1)
    loader.set_epoch(3)
    monkeypatch.setenv("RANK", "2")
    monkeypatch.setenv("WORLD_SIZE", "3")
    assert (loader.rank, loader.world_size, len(loader), loader.epoch) == (2, 3, 2, 3)
    assert (alone.rank, alone.world_size, len(alone)) == (0, 1, 6)


@pytest.mark.parametrize("options", [{"rank": 2, "world_size": 2}, {"world_size": 2}, {"rank": 1}])
def test_ranks_that_cannot_be_are_refused(options):
    with pytest.raises(ValueError, match="rank"):
        make(**options)


def test_unmarked_padding_is_warned_of_once(recwarn):
    sharded = {"rank": 0, "world_size": 2}
    list(make(fields=["image"], **sharded))
    list(make(shuffle=False, **sharded))
    list(make(shuffle=False, fields=["image"], count=22, **sharded))
    list(make(shuffle=False, fields=["image"], last_batch="drop", batch_size=5, **sharded))
    assert not recwarn
    loader = make(shuffle=False, fields=["image"], **sharded)
    list(itertools.chain(loader, loader))
    assert ['"valid"' in str(warning.message) for warning in recwarn] == [True]


def test_pickling_a_loader_says_what_to_do_instead():
    with pytest.raises(TypeError, match="state_dict"):
        pickle.dumps(make())
