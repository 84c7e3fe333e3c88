"""A DataLoader's order, as arguments of a Loader."""

import copy
import itertools
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils import data

from pinfeed._loader.foreign_sampler import ForeignSampler, most_items
from pinfeed._loader.ranks import ranks_now
from pinfeed._torch.trial import trial

_LONGEST_EPOCH = 2**27  # unless the dataset is longer


@dataclass(frozen=True)
class Order:
    batch_sampler: Any
    shuffle: bool
    has_sampler: bool
    """Whether the user gave one, or a `batch_sampler`."""

    def problems(self, dataset: Any) -> list[str]:
        """A translated loader reads each epoch's order whole, before the epoch starts."""
        if not self.has_sampler:
            return []
        try:
            sampler = self._foreign_sampler().sampler
        except TypeError:
            return ["sampler: it cannot be read anew each epoch"]
        if not _ends_soon(sampler, dataset):
            return ["sampler: its epoch is endless, or too long to be read whole"]
        return []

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


def _ends_soon(sampler: Any, dataset: Any) -> bool:
    try:
        length = len(sampler)
    except NotImplementedError:
        return False
    except TypeError:  # it has none, or wraps a sampler that has none
        length = None
    if length is not None and length > max(_LONGEST_EPOCH, len(dataset)):
        return False
    is_stock = type(sampler).__module__.startswith(("torch.utils.data.", "builtins"))
    if length is not None and is_stock:
        return True
    most = 16 * len(dataset) + 2**16 if length is None else most_items(length)
    try:
        twin = copy.deepcopy(sampler, {id(dataset): dataset})
    except (TypeError, RuntimeError):  # it holds a generator or a process group
        return length is not None
    with trial():
        return not any(True for _ in itertools.islice(twin, most, None))


def _largest_batch(batches: Any) -> int:
    """`batch_size` alone will not do: in some samplers it counts classes, or all ranks."""
    stated = getattr(batches, "batch_size", None)
    with torch.random.fork_rng(devices=[]):  # a trial must not use up the first epoch's order
        largest = max(map(len, itertools.islice(copy.copy(batches), 2**20)), default=1)
    return max(largest, stated if isinstance(stated, int) else 1)
