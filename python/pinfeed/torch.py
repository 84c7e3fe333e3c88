"""pinfeed for scripts that were written for PyTorch's DataLoader."""

from __future__ import annotations

import functools
import types
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import torch
from torch.utils import data

from ._arguments import integer
from ._cache import CacheChoice, native_sizes
from ._devices import find_device
from ._loader.ranks import ranks_now
from ._recording.installation import record_every_loader, uninstall
from ._recording.tally import report, stats
from ._torch.dataset import Contents
from ._torch.epoch_relay import EpochRelay
from ._torch.iterator import Pass
from ._torch.loaders import Loaders
from ._torch.order import Order
from ._torch.untranslated import StockLoader, Untranslated

__all__ = ["DataLoader", "install", "report", "stats", "uninstall"]

_SET_ONCE = ("dataset", "batch_size", "sampler", "batch_sampler", "drop_last")
# What subclasses reach for in PyTorch's loader. Not `_iterator`, which Lightning looks for in any.
_PYTORCHS_OWN = ("_DataLoader__initialized", "_get_iterator")


def install(device: Any = "cpu", cache: CacheChoice = None) -> None:
    """Has pinfeed make the images of every PyTorch DataLoader that is iterated from now on.

    The batches are those that it would have given.

    Args:
        device: where the images are made and delivered, as for `pinfeed.Loader`.
        cache: where files are kept in a form that is cheaper to decode, as for `pinfeed.Loader`.
    """
    find_device(device, "native")
    native_sizes(cache)
    record_every_loader(device, cache)


class DataLoader:
    """Takes the place of `torch.utils.data.DataLoader`, whose arguments it has.

    A torchvision `ImageFolder` with stock transforms is translated: no Python runs for a sample,
    and threads on this process's share of the cores do the work, whatever `num_workers` says. Such
    a loader is no instance of PyTorch's, which accelerate would rebuild as a stock one.

    With anything else it becomes one of PyTorch's, and works as under `install`.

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
        self._arguments = {name: value for name, value in locals().items() if name != "self"}
        find_device(device, "torch")
        native_sizes(cache)
        contents = Contents(dataset)
        problems = contents.all_problems() + _collate_problems(collate_fn)
        if batch_size is None and batch_sampler is None:
            problems.append("batch_size: it is None")
        if problems:
            return self._give_up_translating(problems)

        # PyTorch checks how the arguments combine, and makes the samplers that scripts look at.
        stock = StockLoader(
            dataset, batch_size, shuffle, sampler, batch_sampler,
            drop_last=drop_last, timeout=timeout, generator=generator,
        )  # fmt: skip
        has_sampler = sampler is not None or batch_sampler is not None
        self._order = Order(stock.batch_sampler, bool(shuffle), has_sampler)
        if problems := self._order.problems(dataset):
            return self._give_up_translating(problems)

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

        self._options: dict[str, Any] = {"device": device, "cache": cache}
        self._start_unused(contents)
        self._warned = False
        self._warn_if_unsharded()

    def __setattr__(self, name: str, value: Any) -> None:
        if not isinstance(self, Untranslated):
            if name in _PYTORCHS_OWN and "_loaders" in vars(self):
                self._give_up_translating([f"{type(self).__name__}: it sets PyTorch's {name}"])
            elif name in _SET_ONCE and name in vars(self):
                raise ValueError(f"a DataLoader's {name} cannot be changed: make a new DataLoader")
        super().__setattr__(name, value)

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in _PYTORCHS_OWN or "_loaders" not in vars(self):
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            self._give_up_translating([f"{type(self).__name__}: it uses PyTorch's {name}"])
            return getattr(self, name)

    def __class_getitem__(cls, item: Any) -> types.GenericAlias:
        return types.GenericAlias(cls, item)

    def __len__(self) -> int:
        return len(self.batch_sampler)

    def __iter__(self) -> Iterator[list[torch.Tensor]]:
        problems = Contents(self.dataset).problems + _collate_problems(self.collate_fn)
        if self.batch_sampler is not self._order.batch_sampler:
            problems.append(f"{type(self).__name__}: it has replaced its batch_sampler")
        if problems and not self._loaders.is_closed:
            self._give_up_translating(problems)
            return StockLoader.__iter__(self)  # type: ignore[arg-type]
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

    def _give_up_translating(self, problems: list[str]) -> None:
        """Makes it one of PyTorch's. What has been assigned to it since it was made stays."""
        own = vars(self)
        if loaders := own.pop("_loaders", None):
            loaders.close()
            if not self._order.has_sampler:
                del self.sampler.set_epoch
        arguments = own.pop("_arguments")
        assigned = {name: own[name] for name in arguments if name in own}
        given: type = type(self)
        self.__class__ = _untranslated_class(given)
        Untranslated.__init__(self, **arguments)  # type: ignore[arg-type]
        own.update(assigned, _problems=problems)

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


def _collate_problems(collate_fn: Any) -> list[str]:
    name = getattr(collate_fn, "__name__", type(collate_fn).__name__)
    return [] if collate_fn in (None, data.default_collate) else [f"collate_fn: it is {name}"]


@functools.cache
def _untranslated_class(given: type[DataLoader]) -> Any:
    """A subclass's own methods come first in it, then PyTorch's, and only then `DataLoader`'s."""
    is_own = given is DataLoader
    bases = (Untranslated, DataLoader) if is_own else (given, _untranslated_class(DataLoader))

    def __reduce__(self: DataLoader) -> Any:
        return _blank_untranslated, (given,), vars(self)

    members = {"__module__": given.__module__, "__reduce__": __reduce__}
    return types.new_class(given.__name__, bases, exec_body=lambda body: body.update(members))


def _blank_untranslated(given: type) -> Any:
    return object.__new__(_untranslated_class(given))
