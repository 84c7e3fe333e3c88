"""What pinfeed.torch.DataLoader cannot translate, it runs as PyTorch's does."""

import itertools
import pickle
import random
import threading

import pytest

import pinfeed as pf
from optional import require

torch = require("torch")
T = require("torchvision.transforms")

from torchvision.datasets import ImageFolder  # noqa: E402

from comparisons.like_pytorch import assert_same, own_draws, seed_everything  # noqa: E402

pytestmark = pytest.mark.pillow_13
data = torch.utils.data
CROP = T.Compose([T.RandomResizedCrop(8), T.ToTensor()])


class WithPaths(ImageFolder):
    def __getitem__(self, index):
        return super().__getitem__(index)[0], self.samples[index][0]


class Endless(data.Sampler):
    def __iter__(self):
        return (random.randrange(10) for _ in itertools.count())


class EndlessWithLength(Endless):
    def __len__(self):
        return 10


def first_steps(loader):
    return [(step, own_draws()) for _ in range(2) for step in itertools.islice(loader, 3)]


def assert_as_pytorchs(make):
    """`make` is given the class."""
    seed_everything()
    expected = first_steps(make(data.DataLoader))
    seed_everything()
    before = pf.torch.stats()
    assert_same(first_steps(ours := make(pf.torch.DataLoader)), expected)
    assert isinstance(ours, data.DataLoader)
    assert isinstance(ours, pf.torch.DataLoader)
    assert pf.torch.stats()["recorded"] > before["recorded"]


CASES = {
    "own __getitem__": lambda kind, root: kind(WithPaths(root, CROP), 4, True, num_workers=1),
    "two transforms": lambda kind, root: kind(
        ImageFolder(root, CROP) + ImageFolder(root, T.Compose([T.CenterCrop(8), T.ToTensor()])), 4
    ),
    "random labels": lambda kind, root: kind(ImageFolder(root, CROP, lambda _: random.random()), 4),
    "text labels": lambda kind, root: kind(ImageFolder(root, CROP, str), 4),
    "collate_fn": lambda kind, root: kind(ImageFolder(root, CROP), 4, collate_fn=tuple),
    "no batches": lambda kind, root: kind(ImageFolder(root, CROP), None),
    "endless": lambda kind, root: kind(ImageFolder(root, CROP), 4, sampler=Endless()),
    "a wrong length": lambda kind, root: kind(
        ImageFolder(root, CROP), 4, None, EndlessWithLength()
    ),
    "long": lambda kind, root: kind(
        ImageFolder(root, CROP), 4, sampler=data.RandomSampler(range(10), True, 10**10)
    ),
    "an iterator": lambda kind, root: kind(ImageFolder(root, CROP), 2, sampler=iter(range(10))),
}


@pytest.mark.parametrize("name", CASES)
def test_it_takes_what_pytorchs_takes(name, folder):
    assert_as_pytorchs(lambda kind: CASES[name](kind, folder))


def test_a_later_change_ends_the_translation(folder):
    def with_a_function(kind):
        loader = kind(ImageFolder(folder, CROP), 4, True)
        loader.dataset.transform = lambda image: CROP(image)
        return loader

    def with_a_collate_fn(kind):
        loader = kind(ImageFolder(folder, CROP), 4)
        loader.collate_fn = tuple
        return loader

    assert_as_pytorchs(with_a_function)
    assert_as_pytorchs(with_a_collate_fn)


@pytest.mark.parametrize("unlocks", [False, True])
def test_a_subclass_may_reach_into_pytorchs_loader(folder, unlocks):
    def make(kind):
        class Repeating(kind):
            def __init__(self, *arguments):
                super().__init__(*arguments)
                twice = list(self.batch_sampler) * 2
                if unlocks:
                    self._DataLoader__initialized = False
                    self.batch_sampler = twice
                else:
                    object.__setattr__(self, "batch_sampler", twice)
                self.steps = super().__iter__()

            def __iter__(self):
                self.steps = self._get_iterator()
                return self.steps

        return Repeating(ImageFolder(folder, CROP), 4, True)

    assert_as_pytorchs(make)


def test_it_can_be_pickled_and_can_take_the_name_of_pytorchs(folder, monkeypatch):
    assert_as_pytorchs(lambda kind: pickle.loads(pickle.dumps(kind(WithPaths(folder, CROP), 4))))
    monkeypatch.setattr(data, "DataLoader", pf.torch.DataLoader)
    before = pf.torch.stats()
    for dataset in ImageFolder(folder, CROP), WithPaths(folder, CROP):
        assert len(list(data.DataLoader(dataset, 4))) == 3
    after = pf.torch.stats()
    assert [after[kind] - before[kind] for kind in after] == [10, 10, 0]


def test_lightning_can_give_it_another_sampler(folder):
    rebuild = require("lightning.pytorch.utilities.data")._update_dataloader
    assert_as_pytorchs(lambda kind: rebuild(kind(WithPaths(folder, CROP), 2), range(3, 9)))
    assert rebuild(pf.torch.DataLoader(WithPaths(folder, CROP), cache="auto"), [0]).cache == "auto"


def test_labels_that_are_changed_in_place_count_from_the_next_epoch(folder):
    dataset, table, shift = ImageFolder(folder, CROP), torch.zeros(10), [0]
    dataset.samples = [[path, table[i]] for i, (path, _) in enumerate(dataset.samples)]
    dataset.target_transform = lambda label: label + shift[0]
    loader = pf.torch.DataLoader(dataset, 10)
    for change in [
        lambda: table.add_(1),
        lambda: dataset.samples[3].__setitem__(1, torch.tensor(7.0)),
        lambda: shift.insert(0, 5),
    ]:
        list(loader)
        change()
        assert next(iter(loader))[1].tolist() == [label for _, label in dataset]
    assert not isinstance(loader, data.DataLoader)


def test_an_idle_loader_rests_and_then_goes_on(folder, monkeypatch):
    monkeypatch.setattr("pinfeed._torch.idle._PATIENCE_S", 0.01)

    def run(waits):
        seed_everything()
        loader, steps = pf.torch.DataLoader(ImageFolder(folder, CROP), 4, True), []
        for _ in range(2):
            before = set(threading.enumerate())
            passing = iter(loader)
            steps.append(next(passing))
            (watch,) = set(threading.enumerate()) - before
            del passing
            if waits:
                watch.join(60)
                assert not watch.is_alive()
        return steps

    assert_same(run(waits=True), run(waits=False))
