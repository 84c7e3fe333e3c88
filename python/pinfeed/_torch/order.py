"""A DataLoader's order, as arguments of a Loader."""

import copy
import itertools
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils import data

from pinfeed._foreign_sampler import ForeignSampler
from pinfeed._ranks import ranks_now


@dataclass(frozen=True)
class Order:
    batch_sampler: Any
    shuffle: bool
    has_sampler: bool
    """Whether the user gave one, or a `batch_sampler`."""

    def __post_init__(self) -> None:
        if self.has_sampler:
            self._foreign_sampler()  # refuses one that cannot be read each epoch

    def loader_arguments(self) -> dict[str, Any]:
        batches = self.batch_sampler
        is_plain = type(batches) is data.BatchSampler
        arguments = {
            "batch_size": batches.batch_size if is_plain else _largest_batch(batches),
            "last_batch": "drop" if is_plain and batches.drop_last else "keep",
        }
        if self.has_sampler:
            return arguments | {"sampler": self._foreign_sampler()}
        # Without a sampler every rank reads everything, as it would in PyTorch.
        return arguments | {"shuffle": self.shuffle, "world_size": 1}

    def own_seed(self, seed: int) -> int:
        """With a sampler, ranks already draw apart: each has its own positions in the epoch."""
        return seed if self.has_sampler else (seed + ranks_now()[0] * 0x9E3779B97F4A7C15) % 2**64

    def _foreign_sampler(self) -> ForeignSampler:
        if type(self.batch_sampler) is data.BatchSampler:
            return ForeignSampler(self.batch_sampler.sampler)
        return ForeignSampler(self.batch_sampler, batches=True)


def _largest_batch(batches: Any) -> int:
    """`batch_size` alone will not do: in some samplers it counts classes, or all ranks."""
    stated = getattr(batches, "batch_size", None)
    with torch.random.fork_rng(devices=[]):  # a trial must not use up the first epoch's order
        largest = max(map(len, itertools.islice(copy.copy(batches), 2**20)), default=1)
    return max(largest, stated if isinstance(stated, int) else 1)
