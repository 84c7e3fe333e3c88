"""A DataLoader for scripts that were written for PyTorch's."""

from __future__ import annotations

import copy
import itertools
import json
import os
import types
import warnings
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import torch
from torch.utils import data

from ._arguments import integer
from ._devices import open_device
from ._foreign_sampler import ForeignSampler
from ._loader import Loader
from ._ranks import process_group
from ._torch.dataset import Contents
from ._torch.iterator import Opened, Pass

__all__ = ["DataLoader"]


class DataLoader:
    """Takes the place of `torch.utils.data.DataLoader` over a torchvision `ImageFolder`.

    The arguments are PyTorch's. The dataset's transforms are translated, not called, and one error
    names all that cannot be. Threads on this process's share of the cores do the work, whatever
    `num_workers` and the other arguments about worker processes say.

    It is no subclass of PyTorch's, which accelerate would rebuild as a stock one.

    Args:
        device: where the batches are made and delivered, as for `pinfeed.Loader`.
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
    ) -> None:
        self._contents = Contents(dataset)
        problems = []
        if collate_fn not in (None, data.default_collate):
            name = getattr(collate_fn, "__name__", type(collate_fn).__name__)
            problems.append(f"collate_fn: {name} cannot run; apply it to each batch in the loop")
        if batch_size is None and batch_sampler is None:
            problems.append("batch_size=None: samples come only in batches")
        _require_honoured(self._contents, problems)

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

        self._shuffle = bool(shuffle)
        self._has_sampler = sampler is not None or batch_sampler is not None
        if self._has_sampler:
            self._foreign_sampler()  # refuses one that cannot be read each epoch
        open_device(device, "torch")
        self._options: dict[str, Any] = {"device": device}
        # The loader is made at first use: scripts seed, and trainers start their ranks, later.
        self._opened: Opened | None = None
        self._loaders: weakref.WeakSet[Loader] = weakref.WeakSet()
        self._loaded: Mapping[str, Any] | None = None  # until an epoch begins
        self._sought = False  # the same
        self._epoch_of_draw: dict[int, int] = {}
        self._closed = self._warned = False
        self._warn_if_unsharded()

    def __class_getitem__(cls, item: Any) -> types.GenericAlias:
        return types.GenericAlias(cls, item)

    def __len__(self) -> int:
        return len(self.batch_sampler)

    def __iter__(self) -> Iterator[list[torch.Tensor]]:
        self._warn_if_unsharded()
        if len(self.dataset) == 0:
            return iter(())
        # Within an epoch an unbroken run draws nothing, so a resumed one must not either.
        resumes = self._loaded is not None and self._loaded["position"] > 0
        return Pass(self, None if resumes else self._draw())

    def set_epoch(self, epoch: int) -> None:
        """Says which epoch the next iterator runs, and tells the sampler."""
        self._current().loader.set_epoch(epoch)
        self._sought = True

    def state_dict(self) -> dict[str, Any]:
        """Where the run stands after the batches delivered so far."""
        opened = self._current()
        return {**opened.loader.state_dict(), "seed": str(opened.seed)}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Says where the next iterator starts, and with which seed."""
        opened = self._fresh(0)
        opened.loader.load_state_dict(state)
        loaded = opened.loader.state_dict()
        opened.seed = int(loaded["seed"])
        self._loaded = {**loaded, "seed": str(self._own_seed(opened.seed))}
        opened.loader.load_state_dict(self._loaded)
        self._opened, self._sought = opened, True

    def stats(self) -> dict[str, Any]:
        """Counts, times and memory, as `Loader.stats` gives them."""
        return self._current().loader.stats()

    def report(self) -> str:
        """What training waits for, as `Loader.report` gives it."""
        return self._current().loader.report()

    def close(self) -> None:
        """Stops the threads and frees the memory. Batches already delivered stay valid."""
        self._closed = True
        for loader in list(self._loaders):
            loader.close()

    def __enter__(self) -> DataLoader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy, such as a spawned rank gets, starts as an unused one does."""
        unused: dict[str, Any] = {
            "_opened": None,
            "_loaded": None,
            "_sought": False,
            "_epoch_of_draw": {},
        }
        return {**vars(self), **unused, "_loaders": None, "_contents": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _loaders=weakref.WeakSet(), _contents=Contents(state["dataset"]))

    def _draw(self) -> int:
        return int(torch.empty((), dtype=torch.int64).random_(generator=self.generator))

    def _own_seed(self, seed: int) -> int:
        """With a sampler, ranks already draw apart: each has its own positions in the epoch."""
        return seed if self._has_sampler else (seed + _ranks()[0] * 0x9E3779B97F4A7C15) % 2**64

    def _current(self) -> Opened:
        if self._opened is None:
            self._opened = self._fresh(self._draw())
        return self._opened

    def _begin(self, user: Pass, draw: int | None) -> Opened:
        opened = self._fresh(draw or 0)
        if draw is not None:
            # A draw comes again only if the generator was reseeded, and then so does its epoch.
            native = opened.loader._native
            epoch = self._epoch_of_draw.setdefault(draw, native.upcoming_epoch())
            if not self._sought:
                native.set_epoch(epoch)
        self._loaded, self._sought = None, False
        opened.user = weakref.ref(user)
        return opened

    def _fresh(self, first_seed: int) -> Opened:
        """A loader that no iterator is using, for the dataset as it is now."""
        if self._closed:
            raise RuntimeError("the loader is closed")
        if not (now := Contents(self.dataset)).same_as(self._contents):
            self._contents = now
        _require_honoured(self._contents, [])
        before = self._opened
        if before and before.contents is self._contents and not before.in_use():
            return before
        opened = self._open(before.seed if before else first_seed)
        if self._loaded is not None:
            opened.loader._native.load_state_dict(json.dumps(self._loaded))
        if before:
            opened.loader._native.set_epoch(before.loader._native.upcoming_epoch())
        return opened

    def _open(self, seed: int) -> Opened:
        files, table = self._contents.samples
        if files is None:
            raise ValueError("the dataset is empty")
        batches = self.batch_sampler
        # Without a sampler every rank reads everything, as it would in PyTorch.
        order: dict[str, Any] = {"shuffle": self._shuffle, "world_size": 1}
        if self._has_sampler:
            order = {"sampler": self._foreign_sampler()}
        is_plain = type(batches) is data.BatchSampler
        loader = Loader(
            files,
            batch_size=batches.batch_size if is_plain else _largest_batch(batches),
            last_batch="drop" if is_plain and batches.drop_last else "keep",
            seed=self._own_seed(seed),
            framework="torch",
            **order,
            **self._contents.loader_arguments(),
            **self._options,
        )
        self._loaders.add(loader)
        return Opened(loader, self._contents, seed, table)

    def _foreign_sampler(self) -> ForeignSampler:
        if type(self.batch_sampler) is data.BatchSampler:
            return ForeignSampler(self.batch_sampler.sampler)
        return ForeignSampler(self.batch_sampler, batches=True)

    def _warn_if_unsharded(self) -> None:
        if not (self._has_sampler or self._warned) and (size := _ranks()[1]) > 1:
            self._warned = True
            warnings.warn(
                f"this DataLoader has no sampler, so every rank of {size} reads everything, and no "
                "trainer will shard it; give it sampler=DistributedSampler(dataset)",
                stacklevel=3,
            )


def _ranks() -> tuple[int, int]:
    return process_group() or (int(os.getenv("RANK") or 0), int(os.getenv("WORLD_SIZE") or 1))


def _largest_batch(batches: Any) -> int:
    """`batch_size` alone will not do: in some samplers it counts classes, or all ranks."""
    stated = getattr(batches, "batch_size", None)
    with torch.random.fork_rng(devices=[]):  # a trial must not use up the first epoch's order
        largest = max(map(len, itertools.islice(copy.copy(batches), 2**20)), default=1)
    return max(largest, stated if isinstance(stated, int) else 1)


def _require_honoured(contents: Contents, others: list[str]) -> None:
    _ = contents.samples  # finds the labels' problems
    if problems := dict.fromkeys(contents.problems + others):
        listed = "".join(f"\n  {problem}" for problem in problems)
        raise ValueError(
            f"pinfeed.torch.DataLoader cannot honour:{listed}\n"
            "pinfeed.Loader takes other datasets (FromSequence) and your own functions (Lambda)."
        )
