"""However an epoch ends, it ends as in PyTorch and leaves nothing behind."""

import contextlib
import gc
import os
import signal
import threading
import time
from pathlib import Path

import pytest
from PIL import Image

from optional import require
from processes.training import run

torch = require("torch")
psutil = require("psutil")
to_tensor = require("torchvision.transforms.functional").to_tensor

from comparisons.like_pytorch import Each, assert_same, installed  # noqa: E402
from pinfeed._recording.delivery.renderer import Renderer  # noqa: E402

pytestmark = pytest.mark.pillow_13


def held():
    """Child processes, pinfeed's threads, and batches' shared memory."""
    names = []
    for task in Path("/proc/self/task").iterdir():
        with contextlib.suppress(OSError):
            names.append((task / "comm").read_text())
    names += [thread.name for thread in threading.enumerate()]
    return {
        "processes": len(psutil.Process().children()),
        "threads": sum(name.startswith("pinfeed") for name in names),
        "memory": Path("/proc/self/maps").read_text().count("pinfeed-batch"),
    }


@pytest.fixture
def make(folder):
    """Afterwards the test's iterators are gone, while its loaders are still there."""
    paths, loaders = sorted(folder.rglob("*.jpg")), []

    def made(before_each=lambda index: None, **options):
        def sample(index):
            before_each(index)
            return to_tensor(Image.open(paths[index % 10]).resize((8, 8))), index

        loaders.append(torch.utils.data.DataLoader(Each(range(40), sample), 2, **options))
        return loaders[-1]

    gc.collect()
    before = held()
    with installed():
        yield made
    gc.collect()  # an exception's traceback holds its iterator
    deadline = time.monotonic() + 10  # a thread is listed for a moment after it is joined
    while any(count > before[what] for what, count in held().items()):
        assert time.monotonic() < deadline, (held(), before)
        time.sleep(0.01)


@pytest.mark.parametrize("workers", [0, 2])
def test_a_whole_epoch_and_an_abandoned_one(make, workers):
    loader = make(num_workers=workers)
    assert len(list(loader)) == 20
    steps = iter(loader)
    next(steps)
    assert held()["threads"] > 0
    assert (held()["memory"] > 0) == (workers > 0)


@pytest.mark.parametrize("workers", [0, 2])
def test_an_exception_comes_in_its_turn_and_the_epoch_goes_on(make, workers):
    steps = iter(make(lambda index: 1 / (index - 3), num_workers=workers))
    assert next(steps)[1].tolist() == [0, 1]
    with pytest.raises(ZeroDivisionError):
        next(steps)
    assert [labels[0] for _, labels in steps] == list(range(4, 40, 2))


@pytest.mark.parametrize("at", [0, 2, 9])
def test_a_killed_worker(make, at):
    loader = make(lambda index: index == at and os.kill(os.getpid(), signal.SIGKILL), num_workers=2)
    with pytest.raises(RuntimeError, match="DataLoader worker"):
        list(loader)


def test_ctrl_c_while_the_loop_waits_loses_no_batch(make):
    loop = os.getpid()

    def interrupt(index):
        if index == 4:
            go.wait()
            time.sleep(0.2)
            os.kill(loop, signal.SIGINT)
            time.sleep(0.2)

    go = torch.multiprocessing.Event()
    steps = iter(make(interrupt, num_workers=1))
    firsts = [next(steps)[1][0], next(steps)[1][0]]
    with pytest.raises(KeyboardInterrupt):
        go.set()
        next(steps)
    assert firsts + [labels[0] for _, labels in steps] == list(range(0, 40, 2))


def test_a_failure_in_one_batch_does_not_shift_the_next(folder, monkeypatch):
    paths, take = sorted(folder.rglob("*.jpg")), Renderer.take
    dataset = Each(paths, lambda path: to_tensor(Image.open(path)))  # each size is a group
    expected = list(torch.utils.data.DataLoader(dataset, 2, collate_fn=list))

    def fail_once(renderer):
        monkeypatch.setattr(Renderer, "take", take)
        raise MemoryError

    monkeypatch.setattr(Renderer, "take", fail_once)
    with installed():
        steps = iter(torch.utils.data.DataLoader(dataset, 2, collate_fn=list, num_workers=1))
        with pytest.raises(MemoryError):
            next(steps)
        assert_same(list(steps), expected[1:])


def test_a_program_may_end_with_live_iterators_or_with_a_thread_that_goes_on(folder):
    script = """
import sys, threading, torch, pinfeed.torch
from torchvision import datasets, transforms as T
pinfeed.torch.install()
dataset = datasets.ImageFolder(sys.argv[1], T.Compose([T.Resize((8, 8)), T.ToTensor()]))
live = [iter(torch.utils.data.DataLoader(dataset, num_workers=n)) for n in (0, 1, 1)]
[next(steps) for steps in live]
def train():
    threading.main_thread().join()
    print(len(list(live[2])))
threading.Thread(target=train).start()
"""
    assert run("-c", script, folder) == "9\n"


def test_shared_memory_is_used_again_over_abandoned_epochs(make):
    loader = make(num_workers=1, persistent_workers=True)
    for _ in range(15):
        for _, labels in loader:
            if labels[0] == 4:
                break
    assert held()["memory"] <= 6
    loader._iterator = None
