"""Every kind of DataLoader gives the batches, and leaves the draws, that it would have."""

import collections
import itertools
import random
from functools import partial

import pytest
from PIL import Image

from optional import require

torch = require("torch")
T = require("torchvision.transforms")

from comparisons.like_pytorch import (  # noqa: E402
    Each,
    assert_like_pytorch,
    installed,
    own_draws,
    seed_everything,
)

pytestmark = pytest.mark.pillow_13

data = torch.utils.data
CHAIN = T.Compose([T.RandomResizedCrop(12), T.RandomHorizontalFlip(), T.ToTensor()])
Pair = collections.namedtuple("Pair", ["first", "second"])


def cropped(path):
    return CHAIN(Image.open(path).convert("RGB")), random.random()


@pytest.fixture
def paths(folder):
    return sorted(folder.rglob("*.jpg"))


class Stream(data.IterableDataset):
    """Opened images wait in a buffer, from one batch to the next."""

    def __init__(self, paths):
        self.paths = paths

    def __iter__(self):
        worker = data.get_worker_info()
        own = self.paths
        if worker and worker.num_workers > 1:  # unequal shares
            own = own[7:] if worker.id else own[:7]
        waiting = []
        for path in own:
            waiting.append(Image.open(path).convert("RGB"))
            if len(waiting) == 3:
                yield CHAIN(waiting.pop(random.randrange(3)))
        yield from map(CHAIN, waiting)


def reseed(worker):
    random.seed(torch.initial_seed() + 7 * worker)


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": None},
        {"batch_size": None, "num_workers": 2},
        {"batch_size": 3, "num_workers": 2, "persistent_workers": True, "worker_init_fn": reseed},
        {"batch_size": 1, "num_workers": 3, "prefetch_factor": 1, "timeout": 60},
        {"batch_size": 4, "num_workers": 1, "in_order": False, "pin_memory": True},
        {"batch_size": 4, "pin_memory": True},
    ],
    ids=lambda options: "-".join(options),
)
@pytest.mark.parametrize("kind", [partial(Each, function=cropped), Stream], ids=["map", "iterable"])
@pytest.mark.filterwarnings("ignore:.*(pin_memory|worker processes)")
def test_arguments(kind, options, paths, device):
    def make():
        return data.DataLoader(kind(paths), **options)

    recorded, plain = assert_like_pytorch(make, device=device)
    assert (recorded >= 20, plain) == (True, 0)


def test_spawned_workers(paths):
    # Stock classes alone, so that a worker has little to import.
    dataset = require("torchvision.datasets").ImageFolder(paths[0].parents[1], CHAIN)
    options = {"num_workers": 1, "persistent_workers": True}
    methods = iter(["fork", "spawn"])  # the batches do not depend on it, and spawning is slow

    def make():
        return data.DataLoader(dataset, 4, True, multiprocessing_context=next(methods), **options)

    assert assert_like_pytorch(make) == (20, 0)


def test_workers_need_no_memfd_create_which_condas_python_lacks(paths, monkeypatch):
    def make():
        options = {"num_workers": 1, "multiprocessing_context": "fork"}
        return data.DataLoader(Each(paths, cropped), 5, **options)

    monkeypatch.delattr("os.memfd_create", raising=False)
    assert assert_like_pytorch(make) == (20, 0)


@pytest.mark.parametrize("workers", [0, 2])
def test_a_sample_of_any_structure_with_several_files_and_sizes(paths, workers, device):
    def sample(path):
        other = Image.open(random.choice(paths)).convert("L")
        tiles = [CHAIN(other) for _ in range(random.choice([1, 2, 3, 4, 5, 18]))]
        wide = T.functional.pil_to_tensor(other).to(torch.int32)
        return {"pair": Pair(cropped(path), wide), "tiles": tiles, "same": tiles[0], "name": path}

    def make():
        return data.DataLoader(Each(paths, sample), 5, num_workers=workers, collate_fn=tuple)

    assert assert_like_pytorch(make, device=device) == (20, 0)


@pytest.mark.parametrize(
    "workers", [{}, {"num_workers": 2}, {"num_workers": 2, "persistent_workers": True}]
)
def test_the_loops_draws_are_the_same_after_an_abandoned_epoch(paths, workers):
    class Drawing(data.Sampler):
        def __iter__(self):
            return (random.randrange(10) for _ in itertools.count())

    def run(make):
        seed_everything()
        loader, seen = make(), []
        for steps in 1, 0, 5:
            seen += [(batch, own_draws()) for batch in itertools.islice(loader, steps)]
        return seen

    def make():
        return data.DataLoader(Each(paths, cropped), 2, sampler=Drawing(), **workers)

    if workers.get("persistent_workers"):  # how far they got with the abandoned indices is a race
        fixed = T.Compose([T.CenterCrop(9), T.ToTensor()])
        make = partial(
            data.DataLoader,
            Each(paths, lambda p: fixed(Image.open(p))),
            2,
            sampler=Drawing(),
            **workers,
        )
    assert assert_like_pytorch(make, run=run) == (12, 0)


@pytest.mark.parametrize("workers", [0, 1])
def test_two_iterators_of_one_loader_can_be_live(paths, workers):
    def run(make):
        seed_everything()
        loader = make()
        return list(zip(loader, loader, strict=True))

    make = partial(data.DataLoader, Each(paths, cropped), 3, True, num_workers=workers)
    assert assert_like_pytorch(make, run=run) == (20, 0)


@pytest.mark.parametrize("workers", [0, 1])
def test_unequal_sizes_are_refused_by_pytorchs_own_error(paths, workers):
    dataset = Each(paths, lambda path: T.functional.to_tensor(Image.open(path)))
    with installed(), pytest.raises(RuntimeError, match=r"equal size|not resizable"):
        list(data.DataLoader(dataset, 2, num_workers=workers))


def test_a_loader_within_a_dataset_is_part_of_its_fetch(paths):
    def clip(start):
        return next(iter(data.DataLoader(Each(paths[start:], cropped), 3)))[0]

    for workers in 0, 1:
        make = partial(data.DataLoader, Each(range(4), clip), 2, num_workers=workers)
        assert assert_like_pytorch(make) == (8, 0)


def test_an_iterator_that_a_worker_inherits_goes_on_there(paths):
    def make():
        inner = iter(data.DataLoader(Each(paths, cropped), 2))
        next(inner)
        return data.DataLoader(Each(range(3), lambda _: next(inner)[0]), None, num_workers=1)

    assert_like_pytorch(make)


def test_images_arrive_on_a_gpu_and_all_else_stays(paths, device):
    is_cuda = device.startswith("cuda")
    with installed(device=device):
        for workers in 0, 1:
            images, labels = next(
                iter(data.DataLoader(Each(paths, cropped), 4, num_workers=workers))
            )
            assert (images.is_cuda, labels.is_cuda) == (is_cuda, False)
