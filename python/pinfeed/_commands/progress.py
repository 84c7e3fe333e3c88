"""A command's progress bar."""

from __future__ import annotations

import os
import sys
import time

_CELLS = 24
_CLEAR_LINE = "\r\x1b[K"


class ProgressBar:
    """One line on standard error, if that is a terminal. It is wiped at the end."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._start = time.perf_counter()
        self._visible = total > 0 and sys.stderr.isatty()

    def show(self, done: int) -> None:
        if not self._visible:
            return
        rate = done / (time.perf_counter() - self._start)
        bar = "#" * (_CELLS * done // self._total)
        line = f"[{bar:{_CELLS}}] {done:,}/{self._total:,}"
        if done:
            minutes, seconds = divmod(round((self._total - done) / rate), 60)
            line += f", {rate:,.0f}/s, {minutes}:{seconds:02} left"
        # A line that wraps cannot be wiped.
        columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
        print(_CLEAR_LINE + line[: columns - 1], end="", file=sys.stderr, flush=True)

    def __enter__(self) -> ProgressBar:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._visible:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
