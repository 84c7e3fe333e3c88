"""A batch counts as delivered only once the loop has it."""

import itertools

import numpy as np
import pytest

import pinfeed as pf
from optional import require
from processes.snippets import run

torch = require("torch")
SOURCE = pf.Arrays(np.zeros((23, 2, 2), np.uint8), np.arange(23))


def labels(steps):
    return [step[1].tolist() for step in steps]


@pytest.fixture
def interrupt(monkeypatch):
    """`interrupt(steps)` takes the next step, with a Ctrl-C just as PyTorch is given the batch."""
    from_dlpack, pending = torch.from_dlpack, []

    def convert(tensor):
        if pending:
            raise pending.pop()
        return from_dlpack(tensor)

    def take(steps):
        pending.append(KeyboardInterrupt())
        with pytest.raises(KeyboardInterrupt):
            next(steps)

    monkeypatch.setattr(torch, "from_dlpack", convert)
    return take


def make(**options):
    return pf.Loader(SOURCE, **{"batch_size": 4, "framework": "torch", "threads": 1} | options)


@pytest.mark.filterwarnings("ignore:this loader pads")
@pytest.mark.parametrize("resumed", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {"shuffle": True},
        {"last_batch": "drop"},
        {"last_batch": "pad", "rank": 1, "world_size": 2},
        {"sampler": torch.utils.data.DistributedSampler(SOURCE, 3, 2)},
    ],
    ids=["keep", "drop", "pad", "sampler"],
)
def test_the_checkpoint_and_the_iterator_keep_the_batch(interrupt, options, resumed):
    def start():
        loader = make(**options)
        loader.set_epoch(0)
        if resumed:
            other = make(**options | {"batch_size": 3})
            next(iter(other))
            loader.load_state_dict(other.state_dict())
        return loader, loader.repeat()

    expected = labels(itertools.islice(start()[1], 14))
    loader, steps = start()
    for step in expected:
        before = loader.state_dict(), loader.epoch
        interrupt(steps)
        assert (loader.state_dict(), loader.epoch) == before
        assert labels([next(steps)]) == [step]


def test_a_batch_that_was_kept_outlasts_neither_a_seek_nor_its_iterator(interrupt):
    with make() as loader:
        stale = iter(loader)
        interrupt(stale)
        loader.set_epoch(5)
        assert (loader.epoch, loader.state_dict()["epoch"]) == (5, 5)
        steps = iter(loader)
        next(steps)
        with pytest.raises(RuntimeError, match="stale"):
            next(stale)
        interrupt(steps)
    assert loader.state_dict()["position"] == 4
    with pytest.raises(RuntimeError, match="closed"):
        next(steps)


def test_a_dataloader_keeps_it_too(interrupt, folder):
    vision = require("torchvision")
    ops = vision.transforms.Compose([vision.transforms.CenterCrop(4), vision.transforms.ToTensor()])
    dataset = vision.datasets.ImageFolder(folder, ops)
    loader = pf.torch.DataLoader(dataset, batch_sampler=[[0], [4, 8, 9], [5, 1]])
    steps = iter(loader)
    for expected in [0], [1, 2, 2], [1, 0]:
        before = loader.state_dict()
        interrupt(steps)
        assert loader.state_dict() == before
        assert next(steps)[1].tolist() == expected


def test_real_signals_at_any_moment_lose_no_batch(folder):
    script = """
        import itertools, random

        signal.signal(signal.SIGALRM, signal.default_int_handler)
        loader = make(8, batch_size=2, shuffle=True, fields=["image", "index"])
        steps, taken, moments = loader.repeat(), [], random.Random(0)
        for _ in range(500):
            try:
                signal.setitimer(signal.ITIMER_REAL, moments.uniform(1e-5, 5e-4), 0.5)
                for step in steps:
                    taken += [step[1]]  # no call, at which the signal's handler could run
            except KeyboardInterrupt:
                signal.setitimer(signal.ITIMER_REAL, 0)
            state = loader.state_dict()
            assert state["epoch"] * 10 + state["position"] == 2 * len(taken)
        unbroken = make(8, batch_size=2, shuffle=True, fields=["index"]).repeat()
        print(len(taken) > 10, all((a == b).all() for a, (b,) in zip(taken, unbroken)))
    """
    assert run(script, folder) == ["True", "True"]
