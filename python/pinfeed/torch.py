"""A DataLoader for scripts that were written for PyTorch's."""

from __future__ import annotations

import types
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import torch
from torch.utils import data

from ._arguments import integer
from ._cache import CacheChoice, native_sizes
from ._devices import find_device
from ._ranks import ranks_now
from ._torch.dataset import Contents
from ._torch.epoch_relay import EpochRelay
from ._torch.iterator import Pass
from ._torch.loaders import Loaders
from ._torch.order import Order

__all__ = ["DataLoader"]

_SET_ONCE = ("dataset", "batch_size", "sampler", "batch_sampler", "drop_last")


class DataLoader:
    """Takes the place of `torch.utils.data.DataLoader` over a torchvision `ImageFolder`.

    The arguments are PyTorch's. The dataset's transforms are translated, not called, and one error
    names all that cannot be. Threads on this process's share of the cores do the work, whatever
    `num_workers` and the other arguments about worker processes say.

    It is no subclass of PyTorch's, which accelerate would rebuild as a stock one.

    Args:
        device: where the batches are made and delivered, as for `pinfeed.Loader`.
        cache: where samples are kept for later epochs, as for `pinfeed.Loader`.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[Any] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: torch.Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
        device: Any = "cpu",
        cache: CacheChoice = None,
    ) -> None:
        contents = Contents(dataset)
        problems = []
        if collate_fn not in (None, data.default_collate):
            name = getattr(collate_fn, "__name__", type(collate_fn).__name__)
            problems.append(f"collate_fn: {name} cannot run; apply it to each batch in the loop")
        if batch_size is None and batch_sampler is None:
            problems.append("batch_size=None: samples come only in batches")
        contents.require_honoured(*problems)

        # PyTorch checks how the arguments combine, and makes the samplers that scripts look at.
        stock = data.DataLoader(
            dataset, batch_size, shuffle, sampler, batch_sampler,
            drop_last=drop_last, timeout=timeout, generator=generator,
        )  # fmt: skip
        self.dataset = dataset
        self.batch_size = stock.batch_size
        self.sampler: Any = stock.sampler
        self.batch_sampler: Any = stock.batch_sampler
        self.drop_last = stock.drop_last
        self.collate_fn = stock.collate_fn
        self.num_workers = integer("num_workers", num_workers, 0)
        self.pin_memory = pin_memory
        self.timeout = timeout
        self.worker_init_fn = worker_init_fn
        self.multiprocessing_context = multiprocessing_context
        self.generator = generator
        self.prefetch_factor = 2 if prefetch_factor is None and num_workers else prefetch_factor
        self.persistent_workers = persistent_workers
        self.pin_memory_device = pin_memory_device
        self.in_order = in_order

        has_sampler = sampler is not None or batch_sampler is not None
        self._order = Order(self.batch_sampler, bool(shuffle), has_sampler)
        find_device(device, "torch")
        native_sizes(cache)
        self._options: dict[str, Any] = {"device": device, "cache": cache}
        self._start_unused(contents)
        self._warned = False
        self._warn_if_unsharded()

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _SET_ONCE and name in vars(self):
            raise ValueError(f"a DataLoader's {name} cannot be changed: make a new DataLoader")
        super().__setattr__(name, value)

    def __class_getitem__(cls, item: Any) -> types.GenericAlias:
        return types.GenericAlias(cls, item)

    def __len__(self) -> int:
        return len(self.batch_sampler)

    def __iter__(self) -> Iterator[list[torch.Tensor]]:
        self._warn_if_unsharded()
        if len(self.dataset) == 0:
            return iter(())
        # Within an epoch an unbroken run draws nothing, so a resumed one must not either.
        return Pass(
            self,
            self._loaders,
            self.pin_memory,
            None if self._loaders.resumes_within_epoch() else self._draw(),
        )

    def set_epoch(self, epoch: int) -> None:
        """Says which epoch the next iterator runs, and tells the sampler."""
        self._loaders.set_epoch(epoch, self._seed)

    def state_dict(self) -> dict[str, Any]:
        """Where the run stands after the batches delivered so far."""
        opened = self._loaders.current(self._seed)
        return {**opened.loader.state_dict(), "seed": str(opened.seed)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Says where the next iterator starts, and with which seed."""
        self._loaders.load_state_dict(state)

    def stats(self) -> dict[str, Any]:
        """Counts, times and memory, as `Loader.stats` gives them."""
        return self._loaders.current(self._seed).loader.stats()

    def report(self) -> str:
        """What training waits for, as `Loader.report` gives it."""
        return self._loaders.current(self._seed).loader.report()

    def close(self) -> None:
        """Stops the threads and frees the memory. Batches already delivered stay valid."""
        self._loaders.close()

    def __enter__(self) -> DataLoader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy, such as a spawned rank gets, starts as an unused one does."""
        return {**vars(self), "_loaders": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_unused(Contents(self.dataset))

    def _start_unused(self, contents: Contents) -> None:
        self._loaders = Loaders(self.dataset, contents, self._order, self._options)
        self._first_draw: int | None = None
        if not self._order.has_sampler:
            self.sampler.set_epoch = EpochRelay(self)

    def _draw(self) -> int:
        draw = int(torch.empty((), dtype=torch.int64).random_(generator=self.generator))
        if self._first_draw is None:
            self._first_draw = draw
        return draw

    def _seed(self) -> int:
        """Trainers set the epoch between `iter` and `next`, which must not change the seed."""
        return self._draw() if self._first_draw is None else self._first_draw

    def _warn_if_unsharded(self) -> None:
        if not (self._order.has_sampler or self._warned) and (size := ranks_now()[1]) > 1:
            self._warned = True
            warnings.warn(
                f"this DataLoader has no sampler, so every rank of {size} reads everything, and no "
                "trainer will shard it; give it sampler=DistributedSampler(dataset)",
                stacklevel=3,
            )
