"""An epoch's first batch is prefetched like any other."""

import threading

import numpy as np
import pytest

import pinfeed as pf
from optional import require

SAMPLES, BATCH, EPOCHS = 48, 4, 4


class CountedItems:
    def __init__(self):
        self.reads = []
        self.changed = threading.Condition()

    def __len__(self):
        return SAMPLES

    def __getitem__(self, index):
        with self.changed:
            self.reads.append(index)
            self.changed.notify_all()
        return np.zeros((2, 2, 3), np.uint8), index

    def reach(self, count):
        with self.changed:
            return self.changed.wait_for(lambda: len(self.reads) >= count, timeout=20)


def check_prefetching(device, before_epoch, **options):
    items = CountedItems()
    source = pf.FromSequence(items)
    items.reads.clear()
    delivered = []
    # With one thread, samples are read in the order in which they are delivered.
    options |= {"batch_size": BATCH, "threads": 1, "readers": 0, "device": device}
    with pf.Loader(source, [pf.CenterCrop(2)], **options) as loader:
        for epoch in range(EPOCHS):
            before_epoch(loader, epoch)
            for step, (_, labels) in enumerate(loader):
                delivered += labels.tolist()
                if step == len(loader) - 2:
                    # The last batch has not been taken, and the next epoch's first is being read.
                    assert items.reach(len(delivered) + 2 * BATCH)
    assert items.reads[: len(delivered)] == delivered  # so nothing was read twice, or in vain
    size = len(delivered) // EPOCHS
    return {tuple(delivered[start : start + size]) for start in range(0, len(delivered), size)}


@pytest.mark.parametrize("first", [None, 0, 7])
def test_with_the_loaders_own_order(device, first):
    def before_epoch(loader, epoch):
        if first is not None:
            loader.set_epoch(first + epoch)

    assert len(check_prefetching(device, before_epoch, shuffle=True)) == EPOCHS


@pytest.mark.parametrize("through", ["sampler", "loader"])
def test_with_a_distributed_sampler(device, through):
    data = require("torch.utils.data")
    sampler = data.DistributedSampler(range(SAMPLES), num_replicas=2, rank=1)

    def before_epoch(loader, epoch):
        (sampler if through == "sampler" else loader).set_epoch(epoch)

    assert len(check_prefetching(device, before_epoch, sampler=sampler)) == EPOCHS
