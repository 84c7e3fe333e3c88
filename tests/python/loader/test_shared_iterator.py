"""Several threads that take batches from one iterator."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import pinfeed as pf


@pytest.mark.parametrize(("start", "each"), [(iter, None), (pf.Loader.repeat, 20)])
def test_each_batch_of_each_epoch_goes_to_one_thread(folder, start, each):
    def open_loader():
        return pf.Loader(pf.ImageFolder(folder), [pf.RandomResizedCrop(8)], batch_size=5)

    def take(batches, count):
        return [images.tobytes() for images, _ in itertools.islice(batches, count)]

    def take_together(batches):
        together.wait()
        return take(batches, each)

    together = threading.Barrier(4)
    expected = sorted(take(start(open_loader()), each and 4 * each))
    with ThreadPoolExecutor(4) as threads:
        for _ in range(10):
            with open_loader() as loader:
                shares = threads.map(take_together, [start(loader)] * 4)
                assert sorted(itertools.chain(*shares)) == expected
