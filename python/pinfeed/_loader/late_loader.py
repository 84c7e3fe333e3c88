"""Settling ranks and device at first use, because trainers start their processes late."""

import copy
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from .. import _native
from .._devices import find_device, may_move
from .._frameworks import converter
from .foreign_sampler import ForeignSampler
from .ranks import require_agreement, resolve, share_the_machine

_TORCHRUN_VARIABLES = ("RANK", "WORLD_SIZE")


class LateLoader:
    """Opens a native loader at once, and another at first use if the circumstances have changed.

    What the second must be told too goes through the methods here. If the GPU is not yet certain,
    the first is on the host: a context that is made on the wrong GPU stays there for good.
    """

    def __init__(
        self,
        source: _native.Source,
        graph: _native.Graph,
        options: _native.LoaderOptions,
        foreign: ForeignSampler | None,
        device: Any,
        framework: str,
    ) -> None:
        self._source, self._graph, self._options = source, graph, options
        self._foreign, self._given_device, self._framework = foreign, device, framework
        self._given_ranks = options.rank, options.world_size
        self._settled = self.closed = False
        self._loaded: str | None = None
        self._newest: tuple[_native.Epoch, int] | None = None  # with its process
        self._trace: tuple[str, int] | None = None
        self._streams: set[int] = set()
        self._where = copy.copy(options.decode), copy.copy(options.transfer)
        self._found = self._device_now()
        stands_in = may_move(device, self._found)
        self._open(self._ranks_now(), _native.find_device("cpu") if stands_in else self._found)

    def __getstate__(self) -> NoReturn:
        raise TypeError(
            "a Loader cannot be pickled: make one in each process, and save its state_dict()"
        )

    def fix_ranks_and_device(self) -> None:
        if self._settled or self.closed:
            if self._given_ranks == (None, None) and not self._foreign:
                require_agreement(self.native.ranks())
            return
        self._open_again_if_need_be()
        self._settled = True

    def device_info(self) -> _native.DeviceInfo:
        return self._device_now() if self._stands_in() and not self.closed else self._found

    def describe(self) -> str:
        self._leave_the_host()
        return self.native.describe()

    def load_state(self, text: str) -> None:
        self.native.load_state_dict(text)
        self._loaded = text

    def seed(self) -> int:
        return self._options.seed if self._loaded is None else int(json.loads(self._loaded)["seed"])

    def next_epoch(self) -> _native.Epoch:
        epoch = self.native.next_epoch()
        self._newest = epoch, os.getpid()
        return epoch

    def is_running(self, epoch: _native.Epoch) -> bool:
        """False if the native loader would refuse to go on with it."""
        return not self.closed and self._newest == (epoch, os.getpid())

    def record_stream(self, handle: int) -> None:
        self._leave_the_host()
        self.native.record_use(self.device.with_stream(handle))
        self._streams.add(handle)

    @contextmanager
    def tracing(self, path: str, max_events: int) -> Iterator[None]:
        open(path, "ab").close()  # so that a wrong path is the usual OSError
        self.native.start_trace(path, max_events)
        self._trace = path, max_events
        try:
            yield
        finally:
            self._trace = None
            self.native.stop_trace()

    def close(self) -> None:
        self.closed = True
        self.native.close()

    def _ranks_now(self) -> tuple[int | None, int | None]:
        return (self._foreign and self._foreign.ranks()) or resolve(*self._given_ranks)

    def _device_now(self) -> _native.DeviceInfo:
        share_the_machine()
        return find_device(self._given_device, self._framework)

    def _stands_in(self) -> bool:
        return self.device.info.id != self._found.id

    def _leave_the_host(self) -> None:
        if self._stands_in() and not self.closed:
            self._open_again_if_need_be()

    def _open_again_if_need_be(self) -> None:
        epoch = self.native.upcoming_epoch()  # first: in a forked child it raises
        ranks, self._found = self._ranks_now(), self._device_now()
        if _circumstances(ranks, self._found) == self._opened_in:
            return
        before = self.native
        self._open(ranks, self._found)
        if self._loaded is not None:
            self.native.load_state_dict(self._loaded)
        self.native.set_epoch(epoch)
        for stream in list(self._streams):
            self.record_stream(stream)
        if self._trace:
            self.native.start_trace(*self._trace)
        before.close()

    def _open(self, ranks: tuple[int | None, int | None], info: _native.DeviceInfo) -> None:
        options, device = self._options, _native.Device(info.id)
        options.rank, options.world_size = ranks
        options.device = device
        anywhere = _native.Decode.__members__["auto"], _native.Transfer.__members__["auto"]
        options.decode, options.transfer = self._where if info.id == self._found.id else anywhere
        self.native = _native.Loader(self._source, self._graph, options)
        self.device, self._opened_in = device, _circumstances(ranks, info)
        self.convert = converter(self._framework, device.info)
        if device.info.kind == "cuda":
            self.record_stream(0)  # where a batch taken on a side stream usually goes next


def _circumstances(ranks: object, device: _native.DeviceInfo) -> object:
    variables = [os.environ.get(name) for name in _TORCHRUN_VARIABLES]
    return ranks, device.id, variables, _native.default_threads()
