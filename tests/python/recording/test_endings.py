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

torch = require("torch")
psutil = require("psutil")
to_tensor = require("torchvision.transforms.functional").to_tensor

from like_pytorch import Each, installed  # noqa: E402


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


def test_shared_memory_is_used_again_over_abandoned_epochs(make):
    loader = make(num_workers=1, persistent_workers=True)
    for _ in range(15):
        for _, labels in loader:
            if labels[0] == 4:
                break
    assert held()["memory"] <= 6
    loader._iterator = None
