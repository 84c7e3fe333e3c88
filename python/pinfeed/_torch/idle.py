"""Giving back what a loader has prefetched, once no loop has used it for a while."""

import threading
import weakref
from typing import Protocol

_PATIENCE_S = 1.5


class Resting(Protocol):
    def in_use(self) -> bool: ...
    def rest(self) -> None: ...


class IdleWatch:
    """Its thread runs only from `restart` until the loader rests, or this is stopped or dropped."""

    def __init__(self) -> None:
        self._stopped = threading.Event()

    def restart(self, loader: Resting) -> None:
        self.stop()
        self._stopped = threading.Event()
        arguments = weakref.ref(loader), self._stopped
        threading.Thread(target=_watch, args=arguments, name="pinfeed-idle", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    __del__ = stop


def _watch(reference: "weakref.ref[Resting]", stopped: threading.Event) -> None:
    was_idle = False
    while not stopped.wait(_PATIENCE_S) and (loader := reference()) is not None:
        if was_idle:
            return loader.rest()
        was_idle = not loader.in_use()
        del loader
