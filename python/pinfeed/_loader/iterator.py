"""Iterating over a loader."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Callable
from typing import Any, Protocol

from .. import _native
from .at_exit import end_a_daemon_if_exiting
from .foreign_sampler import ForeignSampler
from .late_loader import LateLoader


class Iterated(Protocol):
    """What an iterator needs of its Loader."""

    _late: LateLoader
    _foreign: ForeignSampler | None

    def __len__(self) -> int: ...
    def set_epoch(self, epoch: int) -> None: ...
    def _step(self, taken: _native.TakenBatch) -> Any: ...


class EpochIterator:
    """A class and not a generator, so that it can go on after a batch that raised.

    It takes a batch, makes the step, and only then confirms it, so Ctrl-C loses none. `finish`
    makes the last changes to a step.
    """

    def __init__(
        self,
        loader: Iterated,
        for_ever: bool = False,
        finish: Callable[[Any], Any] = lambda step: step,
    ) -> None:
        self._loader = loader
        self._for_ever = for_ever
        self._finish = finish
        self._epoch: _native.Epoch | None = None
        self._looked_ahead = False  # at the next epoch of a PyTorch sampler
        # Threads take turns, or each could start an epoch. A forked child may find its parent's
        # lock held, so each process has its own.
        self._turns: dict[int, threading.RLock] = {}

    def __iter__(self) -> EpochIterator:
        return self

    def __len__(self) -> int:
        if self._for_ever:
            raise TypeError("repeat() has no end")
        return len(self._loader)

    def __bool__(self) -> bool:
        return True

    def __next__(self) -> Any:
        try:
            while True:
                with self._turns.setdefault(os.getpid(), threading.RLock()):
                    try:
                        taken = self._take()
                    finally:
                        for message in _native.take_warnings():
                            warnings.warn(message, stacklevel=2)
                    if taken is None:
                        break
                    step = self._finish(self._loader._step(taken))
                if taken.confirms:  # unless another thread has had it meanwhile
                    return step
        except BaseException:
            end_a_daemon_if_exiting()
            raise
        raise StopIteration

    def _take(self) -> _native.TakenBatch | None:
        # What is left of a resumed epoch may be empty, but no whole one may.
        for _ in range(3):
            taken = self._running_epoch().take()
            if taken is not None or not self._for_ever:
                return taken
            self._loader.set_epoch(self._loader._late.native.upcoming_epoch())
            self._epoch = None
        raise RuntimeError("repeat() would never give a batch: an epoch has none")

    def _running_epoch(self) -> _native.Epoch:
        late, foreign = self._loader._late, self._loader._foreign
        if self._epoch is None:
            late.fix_ranks_and_device()
            if foreign:
                foreign.begin(late.native)
            self._looked_ahead = False
            self._epoch = late.next_epoch()
        elif foreign and not self._looked_ahead and late.is_running(self._epoch):
            self._looked_ahead = True
            foreign.look_ahead(late.native)
        return self._epoch
