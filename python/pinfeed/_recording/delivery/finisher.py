"""Turning the parcels that have arrived into batches, ahead of the loop."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

import torch
from torch.utils._pytree import tree_map_only
from torch.utils.data._utils.pin_memory import pin_memory

from pinfeed._recording.delivery.job_thread import JobThread
from pinfeed._recording.delivery.parcel import Parcel
from pinfeed._recording.delivery.rendering import Rendering, Tensors
from pinfeed._recording.delivery.slabs import ReceivedSlabs


def pinned(batch: Any, rendering: Rendering) -> Any:
    if rendering.cuda is None:
        return pin_memory(batch)  # type: ignore[no-untyped-call]
    return tree_map_only(torch.Tensor, lambda t: t.pin_memory() if t.is_cpu else t, batch)


class Finisher:
    """Its methods are for the loop's thread. One more thread waits for each batch's pixels in turn,
    and puts the batch together."""

    def __init__(self, rendering: Rendering, pins: bool) -> None:
        self._rendering, self._pins = rendering, pins
        self._slabs = ReceivedSlabs()
        self._thread: JobThread | None = None
        # Each parcel that has arrived and is not delivered, with its batch once that is started.
        self._batches: dict[Parcel, Future[tuple[Any, Tensors]] | None] = {}

    def receive(self, parcel: Parcel) -> None:
        parcel.lease = self._slabs.lease(parcel.filled)
        self._batches[parcel] = None

    def start(self, parcel: Parcel) -> Future[tuple[Any, Tensors]]:
        if (batch := self._batches[parcel]) is not None:
            return batch
        try:
            work, unpickle = parcel.open()
            finish = self._rendering.start(work)
            uses_gpu = self._pins or self._rendering.cuda is not None
            gpu = torch.accelerator.current_device_index() if uses_gpu else None
            self._thread = self._thread or JobThread("pinfeed-finish")
            batch = self._thread.submit(partial(self._finish, finish, unpickle, gpu))
            self._batches[parcel] = batch
        except BaseException:
            self.rest()  # the renderers may hold work that nobody would take
            raise
        return batch

    def wait_for(self, parcel: Parcel) -> None:
        """If it is interrupted, nothing is lost."""
        self.start(parcel).exception()

    def deliver(self, parcel: Parcel) -> Any:
        finished = self.start(parcel)
        if finished.exception() is not None:
            self.rest()  # the next batch would take what this one has left in the renderers
        del self._batches[parcel]
        parcel.lease.end()
        batch, outputs = finished.result()
        if (gpu := self._rendering.cuda) is not None:
            stream, default = torch.cuda.current_stream(gpu), torch.cuda.default_stream(gpu)
            if stream != default:  # on which the other thread has worked
                stream.wait_stream(default)
                self._rendering.record_stream(stream)
                for output in outputs:
                    output.record_stream(stream)
        return batch

    def rest(self) -> bool:
        """Ends all threads. A batch that is asked for later starts again."""
        if self._thread is not None and not self._thread.close():
            return False
        self._thread, self._batches = None, dict.fromkeys(self._batches)
        self._rendering.rest()
        return True

    def drop_parcels(self) -> None:
        """After `rest`."""
        for parcel in self._batches:
            parcel.lease.end()
        self._batches = {}

    def _finish(
        self,
        finish: Callable[[], Tensors],
        unpickle: Callable[[Sequence[torch.Tensor]], Any],
        gpu: int | None,
    ) -> tuple[Any, Tensors]:
        if gpu is not None:
            torch.accelerator.set_device_index(gpu)
        outputs = finish()
        batch = unpickle(outputs)
        return pinned(batch, self._rendering) if self._pins else batch, outputs
