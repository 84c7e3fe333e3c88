"""PyTorch's samplers, and any other object that is iterated anew each epoch."""

import copy
import itertools
import sys
from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np

from .. import _native
from .._samplers import as_indices
from .ranks import ranks_now

MAX_EPOCH = 2**25  # so that an endless sampler is an error, and not all of the memory


class ForeignSampler:
    """Gives a sampler's epochs to a native loader. With `batches`, the sampler gives lists."""

    def __init__(self, sampler: Any, batches: bool = False) -> None:
        if isinstance(sampler, Iterator) or not hasattr(sampler, "__iter__"):
            raise TypeError(
                "sampler must be a pinfeed sampler, a sequence of indices, or a PyTorch sampler, "
                f"not {sampler!r}"
            )
        self.sampler = sampler
        self.batches = batches
        self.name = _name(sampler)
        self._last: tuple[Any, ...] | None = None  # the settings of the last epoch that began
        self._step = 1  # how far the sampler's own epoch moved then
        self._foreseen: tuple[int, tuple[Any, ...] | None] | None = None
        self._known_epoch: int | None = 0  # the sampler's own, when it was last set or read here
        self.stuck_at: int | None = None  # its epoch, if nothing moves that along with the loader's

    def ranks(self) -> tuple[int, int] | None:
        """Those that it shards by, if it says."""
        rank, size = (getattr(self.sampler, name, None) for name in ("rank", "num_replicas"))
        return (rank, size) if isinstance(rank, int) and isinstance(size, int) else None

    def steps(self, batch_size: int, drop: bool) -> int:
        count = len(self.sampler)
        if self.batches:
            return count
        return count // batch_size if drop else -(-count // batch_size)

    def require_position(self, position: Any, samples: int, batch_size: int) -> None:
        """Refuses a checkpoint that is plainly past an epoch's end. The exact end comes later."""
        try:
            own = len(self.sampler) * (batch_size if self.batches else 1)
        except TypeError:
            return
        most = max(samples, own * (self.ranks() or ranks_now())[1])
        if isinstance(position, Integral) and int(position) > most:
            raise ValueError(
                f"load_state_dict: its position is {position}, and the epoch has at most {most} "
                "samples. To go on with another epoch, call set_epoch instead"
            )

    def set_epoch(self, epoch: int) -> None:
        if (sampler := self._epoch_keeper()) is not None:
            sampler.set_epoch(epoch)
            self._known_epoch, self.stuck_at = self._own_epoch(), None

    def begin(self, loader: _native.Loader) -> None:
        """Gives the order of the epoch that is about to start."""
        # Trainers set the epoch on the sampler, and the loader's draws and position must follow.
        own = self._own_epoch()
        if own is not None and own != self._known_epoch:
            loader.set_epoch(own)
        self._known_epoch = own
        epoch = loader.upcoming_epoch()
        self.stuck_at = None if own == epoch else own
        settings = _settings(self.sampler)
        if settings is None or self._foreseen != (epoch, settings):
            self._give(loader, epoch, self.sampler)
        if settings and self._last:
            self._step = int(settings != self._last)
        self._last, self._foreseen = settings, None

    def look_ahead(self, loader: _native.Loader) -> None:
        """Gives the next epoch's likely order, so that prefetching goes on across its start."""
        if self._last is None or self._foreseen is not None:
            return
        twin = copy.copy(self.sampler)
        if hasattr(twin, "epoch"):
            twin.epoch += self._step
        epoch = loader.upcoming_epoch()
        self._give(loader, epoch, twin)
        self._foreseen = (epoch, _settings(twin))

    def _epoch_keeper(self) -> Any:
        nested = (self.sampler, getattr(self.sampler, "sampler", None))
        return next((each for each in nested if callable(getattr(each, "set_epoch", None))), None)

    def _own_epoch(self) -> int | None:
        epoch = getattr(self._epoch_keeper(), "epoch", None)
        return int(epoch) if isinstance(epoch, Integral) and 0 <= int(epoch) < 2**63 else None

    def _give(self, loader: _native.Loader, epoch: int, sampler: Any) -> None:
        items = _whole_epoch(sampler, self.batches)
        sizes = [len(batch) for batch in items] if self.batches else []
        if self.batches:
            items = list(itertools.chain.from_iterable(items))
        loader.set_order(epoch, as_indices(items), np.array(sizes, np.int64))


def most_items(length: int) -> int:
    """Some samplers only estimate their length."""
    return 4 * length + 1024


def _as_number(item: Any) -> Any:
    """A sampler over a tensor gives tensors, each of which takes hundreds of bytes."""
    return item.item() if getattr(item, "ndim", None) == 0 else item


def _whole_epoch(sampler: Any, batches: bool) -> list[Any]:
    try:
        most = most_items(len(sampler))
    except TypeError:  # it has none, or wraps a sampler that has none
        most = MAX_EPOCH // 32 if batches else MAX_EPOCH
    given = itertools.islice(sampler, most + 1)
    items = list(itertools.islice(given, 1))
    if batches:
        items += ([_as_number(index) for index in batch] for batch in given)
    else:
        items += given if items and type(items[0]) is int else map(_as_number, given)
    if len(items) > most:
        raise ValueError(
            f"sampler seems endless: it gave over {most:,} items, and an epoch is read whole. "
            "Make it end with each epoch; to run on for ever, see Loader.repeat()"
        )
    return items


def _is_stock(sampler: Any, name: str) -> bool:
    return type(sampler) is getattr(sys.modules.get("torch.utils.data"), name, None)


def _name(sampler: Any) -> str:
    """What a checkpoint knows it by."""
    if _is_stock(sampler, "DistributedSampler"):
        return f"DistributedSampler({f'seed={sampler.seed}' if sampler.shuffle else 'in order'})"
    return type(sampler).__name__


def _settings(sampler: Any) -> tuple[Any, ...] | None:
    """All that its order depends on, if it is of a kind for which that is known."""
    if _is_stock(sampler, "SequentialSampler"):
        return (len(sampler),)
    if _is_stock(sampler, "DistributedSampler"):
        names = ("epoch", "seed", "shuffle", "rank", "num_replicas", "total_size")
        return tuple(getattr(sampler, name) for name in names)
    return None
