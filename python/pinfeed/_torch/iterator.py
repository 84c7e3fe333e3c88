"""One pass over a DataLoader."""

from __future__ import annotations

import threading
from collections.abc import Sized
from functools import partial

import torch

from pinfeed._loader.iterator import EpochIterator
from pinfeed._recording import tally
from pinfeed._torch.loaders import Loaders, Opened


class Pass:
    """Like a Loader's iterator, it starts at its first `next()` and can go on after an error."""

    def __init__(self, owner: Sized, loaders: Loaders, pin_memory: bool, draw: int | None) -> None:
        self._owner = owner
        self._loaders = loaders
        self._pin_memory = pin_memory
        self._draw = draw
        self._started: tuple[Opened, EpochIterator] | None = None
        self._ended = False
        self._starting = threading.RLock()  # threads that share it must start one epoch

    def __iter__(self) -> Pass:
        return self

    def __len__(self) -> int:
        return len(self._owner)

    def __next__(self) -> list[torch.Tensor]:
        loaders = self._loaders
        with self._starting:
            if self._ended:
                raise StopIteration
            if self._started is None:
                opened = loaders.begin(self, self._draw)
                finish = partial(_as_pytorch_gives_it, opened, self._pin_memory)
                self._started = opened, EpochIterator(opened.loader, finish=finish)
            opened, steps = self._started
            loaders.latest = opened
        try:
            # After the builtin next(), a signal's handler could run and lose the step.
            step: list[torch.Tensor] = steps.__next__()
        except StopIteration:
            with self._starting:
                self._ended = True
                opened.user = self._started = None
            raise
        return step


def _as_pytorch_gives_it(
    opened: Opened, pin_memory: bool, step: tuple[torch.Tensor, torch.Tensor]
) -> list[torch.Tensor]:
    images, labels = step
    tally.count(tally.Tally(translated=len(images)))
    if widen := opened.contents.widening:
        images = widen(images)
    if opened.table is not None:
        opened.table = opened.table.to(labels.device)
        labels = opened.table[labels]
    if pin_memory and images.is_cpu and torch.cuda.is_available():
        # PyTorch's allocator knows when a non-blocking copy has left its pinned memory.
        return [images.pin_memory(), labels.pin_memory()]
    return [images, labels]
