"""Iterating over a loader."""

from __future__ import annotations

import os
import threading
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import _native
from ._exit import end_a_daemon_if_exiting
from ._run import Run

if TYPE_CHECKING:
    from ._loader import Loader


class EpochIterator:
    """A class and not a generator, so that it can go on after a batch that raised.

    `finish` makes the last changes to a step, before it counts as delivered.
    """

    def __init__(
        self,
        loader: Loader,
        for_ever: bool = False,
        finish: Callable[[Any], Any] = lambda step: step,
    ) -> None:
        self._loader = loader
        self._for_ever = for_ever
        self._finish = finish
        self._run: Run | None = None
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
        fields = None
        try:
            with self._turns.setdefault(os.getpid(), threading.RLock()):
                try:
                    run = self._hold_a_batch()
                finally:
                    for message in _native.take_warnings():
                        warnings.warn(message, stacklevel=2)
                if run.held:
                    step = self._finish(self._loader._step(run.held[0]))
                    span = run.span(run.held[0])
                    # Python runs signal handlers at calls and loops. From here on the only one
                    # is the lock's release, which the `except` covers.
                    fields = run.held[0]
                    del run.held[0]
        except BaseException:
            if fields is not None:
                run.held.append(fields)
            end_a_daemon_if_exiting()
            raise
        if fields is None:
            raise StopIteration
        run.position += span
        return step

    def _hold_a_batch(self) -> Run:
        """At the end, the run holds none."""
        # What is left of a resumed epoch may be empty, but no whole one may.
        for _ in range(3):
            run = self._advance()
            if run.held or not self._for_ever:
                return run
            self._loader.set_epoch(self._loader._late.native.upcoming_epoch())
            self._run = None
        raise RuntimeError("repeat() would never give a batch: an epoch has none")

    def _advance(self) -> Run:
        loader, run = self._loader, self._run
        late, foreign = loader._late, loader._foreign
        if run is None:
            late.fix_ranks_and_device()
            if foreign:
                foreign.begin(late.native)
            run = self._run = loader._run = Run(late)
        elif run is not loader._run or late.closed or run.process != os.getpid():
            run.held.clear()  # the native loader says why it cannot go on
        elif foreign and not run.looked_ahead:
            run.looked_ahead = True
            foreign.look_ahead(late.native)
        if not run.held:
            run.native.next_into(run.held)
        return run
