"""A batch on its way from a worker to the main process."""

from __future__ import annotations

import io
import pickle
from collections.abc import Callable, Sequence
from multiprocessing.reduction import ForkingPickler
from typing import Any

import torch
from torch.utils.data._utils.pin_memory import pin_memory

from pinfeed._recording.delivery.slabs import Filled, Lease
from pinfeed._recording.delivery.work import Work
from pinfeed._recording.lazy.rows import Contents
from pinfeed._recording.lazy.tensor import LazyTensor, as_kind
from pinfeed._recording.tally import Tally

# PyTorch gives each tensor shared memory of its own, and the two processes confer over each.
_LARGEST_COPIED = 1 << 20


class PlainParcel:
    """For a batch in which nothing was lazy. It travels as PyTorch has it."""

    def __init__(self, batch: Any, tally: Tally) -> None:
        self.batch, self.tally = batch, tally

    def pin_memory(self) -> PlainParcel:
        """PyTorch's pinning thread calls it."""
        return PlainParcel(pin_memory(self.batch), self.tally)  # type: ignore[no-untyped-call]


class Parcel:
    """The slab holds the pickled batch, the pickled work, and then the work's buffers."""

    lease: Lease
    """From when it has arrived."""

    def __init__(self, filled: Filled, passed: list[torch.Tensor], tally: Tally) -> None:
        self.filled, self.tally = filled, tally
        self.passed = passed
        """The batch's large or unusual tensors, which travel as PyTorch has it."""

    def open(self) -> tuple[Work, Callable[[Sequence[torch.Tensor]], Any]]:
        """Gives the work, which lies in the slab, and what makes the batch from its outputs."""
        batch, work, *buffers = self.lease.buffers()
        return (
            pickle.loads(work, buffers=buffers),
            lambda outputs: _BatchUnpickler(batch, outputs, self.passed).load(),
        )


class BatchPickler(ForkingPickler):
    """Pickles a batch of any structure, with numbers in the places of its lazy tensors."""

    def __init__(self, batch: Any) -> None:
        self.pending: dict[Contents, int] = {}
        self.passed: list[torch.Tensor] = []
        file = io.BytesIO()
        super().__init__(file, 4)  # with 5, a read-only array would arrive read-only
        self.dump(batch)
        self.clear_memo()
        self.pickled = file.getbuffer()

    def reducer_override(self, obj: Any) -> Any:
        if not isinstance(obj, torch.Tensor):
            return NotImplemented
        if isinstance(obj, LazyTensor):
            if obj.contents is not None and obj.is_pending():
                number = self.pending.setdefault(obj.contents, len(self.pending))
                return _output, (number, obj.real_class)
            obj = obj.made_real()
        if _is_ordinary(obj) and obj.nbytes <= _LARGEST_COPIED:
            return _reduce(obj, bytearray)
        self.passed.append(obj)
        return _passed, (len(self.passed) - 1,)


def _output(number: int, kind: type[torch.Tensor]) -> None:
    """A name, for which `_BatchUnpickler` puts its own method."""


def _passed(number: int) -> None:
    """The same."""


class _BatchUnpickler(pickle.Unpickler):
    def __init__(
        self, pickled: memoryview, outputs: Sequence[torch.Tensor], passed: Sequence[torch.Tensor]
    ) -> None:
        super().__init__(io.BytesIO(pickled))
        self._own = {
            "_output": lambda number, kind: as_kind(outputs[number], kind),
            "_passed": passed.__getitem__,
            "_tensor": lambda *arguments: _tensor(*arguments).clone(),
        }

    def find_class(self, module: str, name: str) -> Any:
        return self._own[name] if module == __name__ else super().find_class(module, name)


class _WorkPickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        return (
            _reduce(obj, pickle.PickleBuffer) if isinstance(obj, torch.Tensor) else NotImplemented
        )


def pickle_work(work: Work) -> list[memoryview]:
    """The pickle, and then the files, plans and tensors that it refers to."""
    file = io.BytesIO()
    buffers: list[pickle.PickleBuffer] = []
    _WorkPickler(file, 5, buffer_callback=buffers.append).dump(work)
    return [file.getbuffer(), *(buffer.raw() for buffer in buffers)]


def _is_ordinary(tensor: torch.Tensor) -> bool:
    if type(tensor) is not torch.Tensor or tensor.layout != torch.strided or not tensor.is_cpu:
        return False
    is_special = tensor.is_nested or tensor.is_quantized or tensor.is_conj() or tensor.is_neg()
    return (
        not (is_special or tensor.requires_grad) and tensor.is_contiguous() and tensor.numel() > 0
    )


def _reduce(tensor: torch.Tensor, wrap: Callable[[memoryview], Any]) -> Any:
    """For a tensor whose values fill a stretch of memory, in any order."""
    memory = tensor.as_strided([tensor.numel()], [1]).view(torch.uint8).numpy().data
    return _tensor, (
        wrap(memory),
        tensor.dtype,
        tuple(tensor.shape),
        tensor.stride(),
    )


def _tensor(
    memory: Any, dtype: torch.dtype, shape: tuple[int, ...], strides: tuple[int, ...]
) -> torch.Tensor:
    return torch.frombuffer(memory, dtype=dtype).as_strided(shape, strides)
