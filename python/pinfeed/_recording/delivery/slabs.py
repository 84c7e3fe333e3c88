"""Shared memory in which a worker hands its batches over, and which it uses again and again.

Fresh pages cost more than all else that the main process does for a sample. A slab has no name, so
it goes with the last process that maps it. Its first byte is 1 from when the worker fills it until
the main process is done with it.
"""

from __future__ import annotations

import ctypes
import itertools
import mmap
import os
from collections.abc import Sequence
from multiprocessing import reduction
from typing import Any, NamedTuple

import numpy as np

_ALIGNMENT = 64


class Filled(NamedTuple):
    """Says which slab a worker has filled."""

    worker: int
    number: int
    descriptor: Any
    """Only for a new slab, which takes the place of any that had its number."""
    buffers: int
    """How many. Their lengths come first."""


def _starts(lengths: Sequence[int]) -> list[int]:
    """Of the list of lengths, of each buffer, and of what follows."""
    padded = [-(-length // _ALIGNMENT) * _ALIGNMENT for length in (8 * len(lengths), *lengths)]
    return list(itertools.accumulate(padded, initial=_ALIGNMENT))


def _nameless_file() -> int:
    """As `os.memfd_create`, which conda's builds of Python lack."""
    close_on_exec = 1
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(
        b"pinfeed-batch", close_on_exec
    )
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor


class WorkersSlabs:
    def __init__(self) -> None:
        self._slabs: list[mmap.mmap] = []

    def fill(self, buffers: Sequence[memoryview]) -> Filled:
        lengths = [buffer.nbytes for buffer in buffers]
        *starts, size = _starts(lengths)
        number = next((i for i, slab in enumerate(self._slabs) if slab[0] == 0), len(self._slabs))
        descriptor = None
        if number == len(self._slabs) or len(self._slabs[number]) < size:
            with open(_nameless_file(), "rb") as file:
                os.ftruncate(file.fileno(), 2 * size)  # what is never written costs nothing
                self._slabs[number : number + 1] = [mmap.mmap(file.fileno(), 0)]
                descriptor = reduction.DupFd(file.fileno())
        slab = self._slabs[number]
        for start, buffer in zip(starts, [np.array(lengths, np.int64).data, *buffers], strict=True):
            slab[start : start + buffer.nbytes] = buffer
        slab[0] = 1
        return Filled(os.getpid(), number, descriptor, len(buffers))


class Lease:
    """The main process's hold on a filled slab."""

    def __init__(self, slab: mmap.mmap, count: int) -> None:
        self._slab, self._count = slab, count

    def buffers(self) -> list[memoryview]:
        whole = memoryview(self._slab)
        lengths = whole[_ALIGNMENT : _ALIGNMENT + 8 * self._count].cast("q").tolist()
        starts = _starts(lengths)[1:]
        return [
            whole[start : start + length] for start, length in zip(starts, lengths, strict=False)
        ]

    def end(self) -> None:
        """Call it once. The worker will then write over the buffers."""
        self._slab[0] = 0


class ReceivedSlabs:
    def __init__(self) -> None:
        self._slabs: dict[tuple[int, int], mmap.mmap] = {}

    def lease(self, filled: Filled) -> Lease:
        """A new slab's descriptor comes from its worker, which must still run."""
        key = filled.worker, filled.number
        if filled.descriptor is not None:
            with open(filled.descriptor.detach(), "rb") as file:
                self._slabs[key] = mmap.mmap(file.fileno(), 0)
        return Lease(self._slabs[key], filled.buffers)
