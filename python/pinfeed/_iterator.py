"""A run over a loader."""

from __future__ import annotations

import os
import threading
import warnings
from typing import TYPE_CHECKING, Any

from . import _native
from ._exit import end_a_daemon_if_exiting

if TYPE_CHECKING:
    from ._loader import Loader


class EpochIterator:
    """A class and not a generator, so that it can go on after a batch that raised."""

    def __init__(self, loader: Loader, for_ever: bool = False) -> None:
        self._loader = loader
        self._for_ever = for_ever
        self._epoch: _native.Epoch | None = None
        self._steps = 0  # in this epoch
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
        loader = self._loader
        try:
            with self._turns.setdefault(os.getpid(), threading.RLock()):
                fields = self._next_fields()
                # What is left of a resumed epoch may be empty, but no whole one may.
                for _ in range(2):
                    if fields is None and self._for_ever:
                        loader.set_epoch(loader._native.upcoming_epoch())
                        self._epoch = None
                        fields = self._next_fields()
        except Exception:
            end_a_daemon_if_exiting()
            raise
        finally:
            for message in _native.take_warnings():
                warnings.warn(message, stacklevel=2)
        if fields is None:
            if self._for_ever:
                raise RuntimeError("repeat() would never give a batch: an epoch has none")
            raise StopIteration
        return loader._step(fields)

    def _next_fields(self) -> list[_native.Tensor | list[str]] | None:
        loader, foreign = self._loader, self._loader._foreign
        if self._epoch is None:
            loader._settle()
            if foreign:
                foreign.begin(loader._native)
            self._epoch, self._steps = loader._native.next_epoch(), 0
        elif foreign and self._steps == 1:
            foreign.look_ahead(loader._native)
        self._steps += 1
        return self._epoch.next()
