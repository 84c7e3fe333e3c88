"""Closing loaders at exit: their threads must end before the interpreter and the drivers do."""

import atexit
import threading
import weakref
from typing import Any

_live: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
_exiting = False


def close_at_exit(loader: Any) -> None:
    _live[id(loader)] = loader
    end_a_daemon_if_exiting()


def end_a_daemon_if_exiting() -> None:
    """A daemon thread that printed a traceback while Python shuts down could abort the process.

    SystemExit ends it without one.
    """
    if _exiting and threading.current_thread().daemon:
        raise SystemExit from None


@atexit.register
def _close_live_loaders() -> None:
    global _exiting
    _exiting = True
    for reference in _live.valuerefs():  # a copy, because other threads may still add to it
        if (loader := reference()) is not None:
            loader.close()
