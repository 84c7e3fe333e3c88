"""One pass over a DataLoader."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch

if TYPE_CHECKING:
    from pinfeed import Loader
    from pinfeed._torch.dataset import Contents
    from pinfeed.torch import DataLoader


@dataclass
class Opened:
    """A loader, what it was made from, and the iterator that is in the middle of it."""

    loader: Loader
    contents: Contents
    seed: int
    table: torch.Tensor | None
    """If there is one, the loader's labels are its rows."""
    user: Any = None
    """A weak reference, because a loop that breaks off says so only by dropping its iterator."""

    def in_use(self) -> bool:
        return self.user is not None and self.user() is not None


class Pass:
    """Like a Loader's iterator, it starts at its first `next()` and can go on after an error."""

    def __init__(self, owner: DataLoader, draw: int | None) -> None:
        self._owner = owner
        self._draw = draw
        self._opened: Opened | None = None
        self._steps: Iterator[Any] | None = None
        self._ended = False
        self._starting = threading.RLock()  # threads that share it must start one epoch

    def __iter__(self) -> Pass:
        return self

    def __len__(self) -> int:
        return len(self._owner)

    def __next__(self) -> list[torch.Tensor]:
        owner = self._owner
        with self._starting:
            if self._ended:
                raise StopIteration
            if self._opened is None or self._steps is None:
                self._opened = owner._begin(self, self._draw)
                self._steps = iter(self._opened.loader)
            opened = owner._opened = self._opened  # checkpoints follow the last batch delivered
            steps = self._steps
        try:
            images, labels = next(steps)
        except StopIteration:
            with self._starting:
                self._ended = True
                opened.user = self._opened = self._steps = None
            raise
        if opened.table is not None:
            opened.table = opened.table.to(labels.device)
            labels = opened.table[labels]
        if owner.pin_memory and images.is_cpu and torch.cuda.is_available():
            # PyTorch's allocator knows when a non-blocking copy has left its pinned memory.
            return [images.pin_memory(), labels.pin_memory()]
        return [images, labels]
