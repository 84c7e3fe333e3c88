"""The loader and its iterator."""

from __future__ import annotations

import atexit
import warnings
import weakref
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._arguments import choice, flag, integer, names
from ._decode import MAX_PIXELS
from ._devices import open_device, stream_handle
from ._errors import BadSample
from ._frameworks import check_framework, converter, dtype_name
from ._graph import Transforms, build_graph, snapshot

if TYPE_CHECKING:
    from PIL.Image import Image

_live: weakref.WeakSet[Loader] = weakref.WeakSet()


@atexit.register
def _close_live_loaders() -> None:
    """Their threads must end before the interpreter and the drivers do."""
    for loader in list(_live):
        loader.close()


class Loader:
    """Turns a source into batches. Each `for` loop over it runs the next epoch.

    The same seed gives the same bytes at any thread count and on any device.

    Args:
        source: a dataset, such as `ImageFolder`.
        transforms: a list of operators, or for several views of one decode a dict of name to list
            or to `Views`.
        batch_size: samples in a batch.
        shuffle: a new permutation of the whole dataset each epoch.
        seed: keys the order and every random draw.
        last_batch: "keep" it short, "drop" it, or "pad" it with real samples.
        fields: what each step holds, in order: views by name, "label", "index", "name", "valid",
            "crop", "column:NAME". By default the views, then "label" if the source has one.
        as_dict: give each step as a dict, not a tuple.
        dtype: "uint8", "float32", "float16", "bfloat16", or a framework's own. By default float32
            after `Normalize`, else uint8. Floats without `Normalize` span 0 to 1.
        layout: "nchw", "nhwc", or "channels_last" (NCHW's shape with NHWC's strides).
        color: "rgb" or "gray".
        device: "cpu", "opencl[:N]", "cuda[:N]", a `torch.device`, or "auto" for a GPU if there is
            one. Bare "cuda" is the framework's current device.
        framework: "numpy", "torch", "jax", or "native" for `Tensor`.
        decode: where JPEGs are decoded: "host", "device", or "auto" for the host while it keeps up.
        transfer: how bytes reach the device: "auto", "copy", "map" or "svm".
        tuning: the search for kernels' work-group sizes: "auto", "off", "fast" or "wide".
        threads: decoder threads. By default, this process's share of the cores.
        readers: the most threads that are added while reads wait for storage.
        depth: ring slots.
        on_error: "raise", or "replace" a bad sample with another, warn, and list it in `errors`.
        max_errors: past this many bad samples it raises. By default 1% of them, and at least 10.
        exif_orientation: turn images upright first.
        allow_truncated: decode what there is of a file that ends early.
        max_pixels: a larger image is a bad sample.
    """

    def __init__(
        self,
        source: _native.Source,
        transforms: Transforms = (),
        *,
        batch_size: int,
        shuffle: bool = False,
        seed: int = 0,
        last_batch: str = "keep",
        fields: Sequence[str] | None = None,
        as_dict: bool = False,
        dtype: Any = None,
        layout: str = "nchw",
        color: str = "rgb",
        device: Any = "cpu",
        framework: str = "numpy",
        decode: str = "auto",
        transfer: str = "auto",
        tuning: str = "auto",
        threads: int | None = None,
        readers: int = 64,
        depth: int = 3,
        on_error: str = "raise",
        max_errors: int | None = None,
        exif_orientation: bool = True,
        allow_truncated: bool = False,
        max_pixels: int = MAX_PIXELS,
    ) -> None:
        self._settings = {
            name: value
            for name, value in locals().items()
            if name not in ("self", "source", "transforms")
        }
        if not isinstance(source, _native.Source):
            raise TypeError(f"source must be a pinfeed source such as ImageFolder, not {source!r}")
        self._transforms = snapshot(transforms)
        graph, self._groups = build_graph(self._transforms)
        dtype = dtype_name(dtype)
        options = _native.LoaderOptions()
        options.batch_size = integer("batch_size", batch_size, 1)
        options.shuffle = flag("shuffle", shuffle)
        options.seed = integer("seed", seed, 0, 2**64 - 1)
        options.last_batch = choice("last_batch", last_batch, _native.LastBatch)
        asked = [] if fields is None else names("fields", fields)
        options.fields = [output for name in asked for output in self._groups.get(name, [name])]
        options.dtype = None if dtype is None else choice("dtype", dtype, _native.DType)
        options.layout = choice("layout", layout, _native.Layout)
        options.color = choice("color", color, _native.Color)
        options.decode = choice("decode", decode, _native.Decode)
        options.transfer = choice("transfer", transfer, _native.Transfer)
        options.tuning = choice("tuning", tuning, _native.Tuning)
        options.threads = 0 if threads is None else integer("threads", threads, 1)
        options.depth = integer("depth", depth, 1)
        options.readers = integer("readers", readers, 0)
        options.on_error = choice("on_error", on_error, _native.OnError)
        if max_errors is not None:
            options.max_errors = integer("max_errors", max_errors, 0, 2**63 - 1)
        options.exif_orientation = flag("exif_orientation", exif_orientation)
        options.allow_truncated = flag("allow_truncated", allow_truncated)
        options.max_pixels = integer("max_pixels", max_pixels, 1, 2**64 - 1)
        self._as_dict = flag("as_dict", as_dict)
        check_framework(framework, dtype)
        if framework == "jax":
            options.use_int32()
        options.device = self._device = open_device(device, framework)
        self._convert = converter(framework, self._device.info)

        self._native = _native.Loader(source, graph, options)
        self._outputs = self._native.fields()
        group_of = {output: name for name, outputs in self._groups.items() for output in outputs}
        self._fields = asked or list(dict.fromkeys(group_of.get(o, o) for o in self._outputs))
        self.dataset = source
        self.batch_size = options.batch_size
        self.device = options.device.info
        if self.device.kind == "cuda":
            self.record_stream(0)  # where a batch taken on a side stream usually goes next
        _live.add(self)

    def __len__(self) -> int:
        return len(self._native)

    def __iter__(self) -> Iterator[Any]:
        return _EpochIterator(self)

    def __str__(self) -> str:
        """The stages of each view: what is fused, and where it runs."""
        return self._native.describe()

    @property
    def epoch(self) -> int:
        """The epoch that is running; once its last batch is delivered, the next one."""
        return self._native.epoch()

    def set_epoch(self, epoch: int) -> None:
        """Says which epoch the next iterator runs."""
        self._native.set_epoch(integer("epoch", epoch, 0, 2**63 - 1))

    @property
    def errors(self) -> list[BadSample]:
        """The bad samples that have been replaced so far, each once."""
        return [BadSample(*bad) for bad in self._native.errors()]

    def stats(self) -> dict[str, Any]:
        """Counts, times and memory, for the batches delivered so far."""
        return self._native.stats()

    def preview(self, count: int = 16) -> Image:
        """A contact sheet of `count` augmented samples with their labels."""
        from ._preview import preview_of

        return preview_of(self, count)

    def record_stream(self, stream: object) -> None:
        """Says that this CUDA stream reads batches too, so that none is reused too soon.

        The default stream, and the one that is current when a batch is taken, always count.
        PyTorch's own `Tensor.record_stream` has no effect on memory that is not PyTorch's.
        """
        self._native.record_use(self._device.with_stream(stream_handle(stream)))

    def close(self) -> None:
        """Stops the threads and frees the memory. Batches already delivered stay valid."""
        self._native.close()

    def __enter__(self) -> Loader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _EpochIterator:
    """A class and not a generator, so that it can go on after a batch that raised."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._epoch = loader._native.next_epoch()

    def __iter__(self) -> _EpochIterator:
        return self

    def __next__(self) -> Any:
        loader = self._loader
        try:
            fields = self._epoch.next()
        finally:
            for message in _native.take_warnings():
                warnings.warn(message, stacklevel=2)
        if fields is None:
            raise StopIteration
        made = {
            output: loader._convert(field) if isinstance(field, _native.Tensor) else field
            for output, field in zip(loader._outputs, fields, strict=True)
        }
        values = tuple(
            [made[output] for output in loader._groups[name]]
            if name in loader._groups
            else made[name]
            for name in loader._fields
        )
        return dict(zip(loader._fields, values, strict=True)) if loader._as_dict else values
