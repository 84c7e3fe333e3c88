"""The end of a loader whose threads are in Python, in a source or in a Lambda."""

import gc
import threading
import time
import weakref

import numpy as np
import pytest

import pinfeed as pf
from processes.snippets import run

DOT = np.zeros((1, 1), np.uint8)


class Owner:
    """A dataset that holds its loader. The first batch is sound, and the later ones may raise."""

    def __init__(self, place, raises):
        self.raises, self.reached = raises, threading.Event()
        if place == "source":
            source, ops = pf.Subset(pf.FromSequence(self), [0, 1]), []
        else:
            source, ops = pf.Arrays(np.stack([DOT, DOT + 1])), [pf.Lambda(self.augment)]
        self.loader = pf.Loader(source, ops, batch_size=1)

    def __len__(self):
        return 2

    def __getitem__(self, index):
        if index:
            self.reached.set()
            if self.raises:
                raise KeyError(self)
        return DOT

    def augment(self, array, rng):
        self[array.max()]


@pytest.mark.parametrize("raises", [False, True])
@pytest.mark.parametrize("place", ["source", "lambda"])
def test_an_object_that_holds_its_loader_is_collected(place, raises):
    owner = Owner(place, raises)
    next(iter(owner.loader))
    assert owner.reached.wait(20)
    alive = weakref.ref(owner)
    del owner
    deadline = time.monotonic() + 20
    while alive() is not None and time.monotonic() < deadline:  # until prefetching rests
        gc.collect()
    assert alive() is None


def test_an_operator_that_outlives_its_loader_keeps_no_exception():
    class OwnError(Exception):
        pass

    def fails(array, rng):
        raise tracked(OwnError())

    def tracked(error):
        errors.append(weakref.ref(error))
        return error

    errors, op = [], pf.Lambda(fails)
    with pf.Loader(pf.Arrays(DOT[None]), [op], batch_size=1) as loader, pytest.raises(OwnError):
        list(loader)
    gc.collect()
    assert {error() for error in errors} == {None}


BUSY = """
        import gc, numpy as np

        class Slow:
            def __init__(self, wait):
                self.wait = wait

            def __len__(self):
                return 40

            def __getitem__(self, index):
                if index:
                    self.wait()
                return np.zeros((8, 8), np.uint8), index

        def busy(wait=lambda: time.sleep(0.002)):
            source, ops = pf.ImageFolder(sys.argv[1]), [pf.CenterCrop(8)]
            if os.environ["PLACE"] == "lambda":
                ops.append(pf.Lambda(lambda array, rng: (wait(), array)[1]))
            else:
                pixels = pf.Arrays(np.zeros((4, 8, 8), np.uint8), range(4))
                source = pf.Concat([pf.FromSequence(Slow(wait)), pixels])
            return pf.Loader(source, ops, batch_size=4, threads=3, device=sys.argv[2])
"""


@pytest.mark.parametrize("place", ["source", "lambda"])
def test_close_drop_collect_and_seek(folder, place):
    script = """
        for _ in range(5):
            with busy() as loader:
                next(iter(loader)), next(iter(loader))
            next(iter(busy()))
            cycle = [busy(lambda: gc.collect(1))]
            cycle.append(cycle)
            next(iter(cycle[0]))
            del cycle
            loader = busy(lambda: loader.close())
            try:
                list(for_ever(loader))
            except RuntimeError as error:
                print("closed" in str(error))
    """
    assert run(BUSY + script, folder, PLACE=place) == ["True"] * 5


@pytest.mark.parametrize("place", ["source", "lambda"])
def test_exit_with_exceptions_undelivered(folder, device, place):
    script = """
        def fails():
            time.sleep(0.002)
            raise KeyError

        def consume():
            while True:
                started.set()
                list(busy())

        live, failing, started = busy(), busy(fails), threading.Event()
        threading.Thread(target=consume, daemon=True).start()
        started.wait()
        try:
            next(iter(failing))
        except KeyError:
            next(iter(live))
            sys.exit(7)
    """
    for _ in range(2):
        run(BUSY + script, folder, device, status=7, PLACE=place)


@pytest.mark.parametrize("place", ["source", "lambda"])
def test_a_forked_child_can_load_the_same_source_and_exit(folder, place):
    script = """
        loader = busy(lambda: time.sleep(0.02))
        next(iter(loader))
        if os.fork() == 0:
            signal.alarm(20)
            source = loader.dataset
            del loader
            print(next(iter(pf.Loader(source, [pf.CenterCrop(8)], batch_size=3)))[0].shape[0])
            print(len(next(iter(busy()))[0]))
            sys.exit()
        print(os.wait()[1])
    """
    assert run(BUSY + script, folder, PLACE=place) == ["3", "4", "0"]
