"""PyTorch's own iterators, with their fetches recorded.

They draw, start workers and hand out indices just when PyTorch's do, because that code is theirs.
"""

from __future__ import annotations

import os
import sys
import weakref
from collections import deque
from typing import Any

from torch.utils.data import DataLoader, dataloader

from pinfeed._recording import tally
from pinfeed._recording.delivery.fetcher import LocalFetcher, StartWorker
from pinfeed._recording.delivery.finisher import Finisher, pinned
from pinfeed._recording.delivery.parcel import Parcel, PlainParcel
from pinfeed._recording.delivery.rendering import Rendering, Settings

_BATCHES_AHEAD = 4


class _Loan:
    """A loader's iterators take turns with its rendering, which is slow to open and has a cache."""

    def __init__(self, loader: DataLoader[Any], settings: Settings) -> None:
        if id(loader) not in _idle:
            _idle[id(loader)] = []
            weakref.finalize(loader, _idle.pop, id(loader))
        self._shelf: list[Rendering] | None = _idle[id(loader)]
        last = self._shelf.pop() if self._shelf else None
        self.rendering = last if last and last.settings == settings else Rendering(settings)
        self._process = os.getpid()

    # Kept here, because an iterator can outlive this module's globals.
    _is_exiting, _this_process = staticmethod(sys.is_finalizing), staticmethod(os.getpid)

    def is_open(self) -> bool:
        """A forked child has copies of its parent's iterators, and none of their threads."""
        is_here = self._process == self._this_process() and not self._is_exiting()
        return is_here and self._shelf is not None

    def end(self) -> None:
        if self._shelf is not None:
            self._shelf[:], self._shelf = [self.rendering], None


_idle: dict[int, list[Rendering]] = {}  # at most one for each loader, by its id


class LocalIterator(dataloader._SingleProcessDataLoaderIter):
    """It cannot work ahead, because the dataset draws from the same generators as the loop."""

    def __init__(self, loader: DataLoader[Any], settings: Settings) -> None:
        super().__init__(loader)
        self._loan = _Loan(loader, settings)
        self._fetcher = LocalFetcher(self._dataset_fetcher, self._loan.rendering)

    def _next_data(self) -> Any:
        try:
            batch, counted = self._fetcher.fetch(self._next_index())  # type: ignore[no-untyped-call]
        except StopIteration:
            self.__del__()
            raise
        tally.count(counted)
        return pinned(batch, self._loan.rendering) if self._pin_memory else batch

    def __del__(self) -> None:
        if hasattr(self, "_fetcher") and self._loan.is_open():
            self._fetcher.rest()
            self._loan.rendering.rest()
            self._loan.end()


class WorkersIterator(dataloader._MultiProcessingDataLoaderIter):
    _task_info: dict[int, Any]
    _rcvd_idx: int
    _send_idx: int

    def __init__(self, loader: DataLoader[Any], settings: Settings) -> None:
        self._loan = _Loan(loader, settings)
        self._finisher: Finisher | None = None
        self._early: deque[tuple[int, Any]] = deque()  # from the queue, before PyTorch asked
        self._due: Parcel | None = None  # taken from PyTorch, and not yet delivered
        super().__init__(loader)

    @property
    def _worker_init_fn(self) -> Any:
        return self._start_worker

    @_worker_init_fn.setter
    def _worker_init_fn(self, users: Any) -> None:
        self._start_worker = StartWorker(users)

    def _reset(self, loader: DataLoader[Any], first_iter: bool = False) -> None:
        if self._finisher is None:
            self._finisher = Finisher(self._loan.rendering, self._pin_memory)
        self._finisher.rest()
        self._early, self._due = deque(), None
        super()._reset(loader, first_iter)
        self._finisher.drop_parcels()  # of the epoch before

    def _try_get_data(self, *timeout: float) -> tuple[bool, Any]:
        return (True, self._early.popleft()) if self._early else self._receive(*timeout)

    def _receive(self, *timeout: float) -> tuple[bool, Any]:
        has_come, result = super()._try_get_data(*timeout)  # type: ignore[no-untyped-call]
        if has_come and isinstance(result[1], Parcel) and self._finisher:
            try:
                self._finisher.receive(result[1])
            except (OSError, EOFError):  # if that is because its worker died, PyTorch says so
                self._workers[self._task_info[result[0]][0]].join(1)
                self._raise_if_a_worker_died()
                raise
        return has_come, result

    def _raise_if_a_worker_died(self) -> None:
        while super()._try_get_data(0)[0]:  # type: ignore[no-untyped-call]
            pass

    def _next_data(self) -> Any:
        finisher = self._finisher
        if self._due is None and finisher is not None:
            try:
                parcel = super()._next_data()  # type: ignore[no-untyped-call]
            except StopIteration:
                if self._loan.is_open():
                    finisher.rest()
                raise
            if isinstance(parcel, PlainParcel):
                tally.count(parcel.tally)
                return parcel.batch
            self._due = parcel
        if finisher is None or self._due is None or not self._loan.is_open():
            raise StopIteration
        finisher.start(self._due)
        self._start_what_has_come(finisher)
        finisher.wait_for(self._due)
        parcel, self._due = self._due, None
        batch = finisher.deliver(parcel)
        tally.count(parcel.tally)
        return batch

    def _start_what_has_come(self, finisher: Finisher) -> None:
        """It stops at a batch that is missing, whose pixels would otherwise have to queue."""
        come = dict(self._early)
        for index in range(self._rcvd_idx, min(self._rcvd_idx + _BATCHES_AHEAD, self._send_idx)):
            held = self._task_info.get(index, ())
            while len(held) == 1 and index not in come:
                if self._data_queue.empty() or not (received := self._receive(0))[0]:
                    return
                self._early.append(received[1])
                come.update([received[1]])
            parcel = held[1] if len(held) == 2 else come.get(index)
            if isinstance(parcel, Parcel):
                finisher.start(parcel)

    def _shutdown_workers(self) -> None:
        try:
            if self._loan.is_open() and self._finisher and self._finisher.rest():
                self._loan.end()
                self._finisher, self._due, self._early = None, None, deque()
                self._task_info.clear()  # so that the slabs go now
        finally:
            super()._shutdown_workers()
