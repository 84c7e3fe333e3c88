"""A native loader that is handed groups of files with their plans, one for each of its epochs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from pinfeed import _native
from pinfeed._cache import CacheChoice, native_sizes
from pinfeed._errors import SampleError
from pinfeed._frameworks import converter, dtype_name
from pinfeed._loader.at_exit import close_at_exit
from pinfeed._recording.delivery.work import Group

_MOST_ROWS = 4096
_MOST_PIXELS = 2**27  # in a native batch; a larger group is split


class Form(NamedTuple):
    """What a native loader is made for. Sizes are not part of it."""

    dtype: torch.dtype
    is_interleaved: bool
    values: tuple[bytes, ...]
    """For each view, its table in float32. Empty for the levels themselves."""

    @staticmethod
    def of_levels(views: int) -> Form:
        return Form(torch.uint8, False, (b"",) * views)

    @staticmethod
    def of(tables: Sequence[torch.Tensor]) -> Form | None:
        """None if the native loader cannot write these values."""
        dtype = tables[0].dtype
        for table in tables:
            if table.dtype is not dtype or dtype_name(dtype) not in _native.DType.__members__:
                return None
            if dtype is torch.uint8 and not table.flatten(1).eq(torch.arange(256)).all():
                return None
        values = tuple(table.float().numpy().tobytes() for table in tables)
        return Form(dtype, all(table.stride(0) == 1 for table in tables), values)


class Renderer:
    """Groups are taken in the order in which they were started. One thread may do each."""

    def __init__(
        self,
        form: Form,
        usual: Group,
        rows: int,
        device: _native.DeviceInfo,
        cache: CacheChoice,
        threads: int,
    ) -> None:
        """Memory is set aside for `rows` files like those of `usual`."""
        graph = _native.Graph()
        for view, (size, values) in enumerate(zip(usual.sizes, form.values, strict=True)):
            table = list(memoryview(values).cast("f")) or list(map(float, range(256))) * 3
            graph.output(str(view), graph.input().then(_native.recorded_view(*size, table)))
        pixels = sum(width * height for width, height in usual.sizes)
        self._rows = max(min(rows, _MOST_ROWS, _MOST_PIXELS // pixels), 1)
        self._device = _native.Device(device.id)

        options = _native.LoaderOptions()
        options.batch_size, options.threads, options.readers = self._rows, threads, 0
        options.rank, options.world_size, options.device = 0, 1, self._device
        options.dtype = _native.DType.__members__[dtype_name(form.dtype)]
        options.layout = _native.Layout.__members__[
            "channels_last" if form.is_interleaved else "nchw"
        ]
        if device.kind == "cpu":  # enough batches to keep the threads busy, if each has few rows
            options.depth = min(max(2 * threads // len(usual.files), options.depth), 64)
        # Pillow has applied its own limit, and it turns no image unless it is told to.
        options.exif_orientation, options.clip_deep_gray, options.max_pixels = False, True, 2**63
        options.use_cache(*native_sizes(cache))
        options.sample_externally("recorded")

        file_bytes = sum(memoryview(file).nbytes for file in usual.files) // len(usual.files)
        self._source = _native.RecordedSource(len(usual.sizes), file_bytes, cache is not None)
        self._loader = _native.Loader(self._source, graph, options)
        self._convert = converter("torch", device)
        self._streams: set[int] = set()
        self._started = self._taken = 0
        if device.kind == "cuda":
            self.record_stream(0)
        close_at_exit(self)

    def start(self, files: Sequence[Any], plans: Any) -> None:
        whole, rest = divmod(len(files), self._rows)
        batches = [self._rows] * whole + [rest] * (rest > 0)
        self._started += 1  # first, so that an interrupted call is forgotten too
        self._source.add_epoch(self._loader, self._started - 1, tuple(files), plans, batches)

    def take(self) -> list[torch.Tensor] | None:
        """A tensor for each view; or None if a decoder has refused one of the files."""
        epoch, batches, is_whole = self._loader.next_epoch(), [], True
        while True:
            try:
                taken = epoch.take()
            except SampleError:
                is_whole = False
                continue
            if taken is None:
                break
            batches.append([self._convert(field) for field in taken.fields])  # type: ignore[arg-type]
            _ = taken.confirms
        _native.take_warnings()  # Pillow says nothing of the damage that it reads past
        self._source.forget(self._taken)
        self._taken += 1
        if not is_whole:
            return None
        return batches[0] if len(batches) == 1 else list(map(torch.cat, zip(*batches, strict=True)))

    def record_stream(self, handle: int) -> None:
        if handle not in self._streams:
            self._loader.record_use(self._device.with_stream(handle))
            self._streams.add(handle)

    def rest(self) -> bool:
        """Ends its threads, and drops what has not been taken. If False, it is of no more use."""
        if not self._loader.rest():
            return False
        for epoch in range(self._taken, self._started):
            self._source.forget(epoch)
        self._taken = self._started
        self._loader.set_epoch(self._started)
        return True

    def close(self) -> None:
        self._loader.close()
