"""The loader."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from .. import _native
from .._arguments import flag, integer, names
from .._cache import CacheChoice
from .._decode import MAX_PIXELS
from .._devices import stream_handle
from .._errors import BadSample
from .._graph import Transforms, build_graph, snapshot
from .._samplers import epoch_length, set_sampler
from .at_exit import close_at_exit
from .foreign_sampler import ForeignSampler
from .iterator import EpochIterator
from .late_loader import LateLoader
from .options import native_options

if TYPE_CHECKING:
    from PIL.Image import Image


def _plain(value: Any) -> Any:
    """Some checkpoint libraries give numbers back as arrays."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"load_state_dict: state_dict() gives nothing like {value!r}")
    return value.tolist()


class Loader:
    """Turns a source into batches. Each `for` loop over it runs the next epoch.

    The same seed gives the same bytes at any thread count and on any device.

    Args:
        source: a dataset, such as `ImageFolder`.
        transforms: a list of operators, or for several views of one decode a dict of name to list
            or to `Views`.
        batch_size: samples in a batch, for each rank.
        shuffle: a new permutation of the whole dataset each epoch.
        seed: keys the order and every random draw.
        sampler: instead of `shuffle`: `WeightedSampler`, `RepeatedSampler`, `BlockSampler`,
            `AspectBuckets` or a list of indices, which the loader shards; or a PyTorch sampler,
            which it reads each epoch and does not.
        epoch_size: samples in an epoch, over all ranks.
        last_batch: "keep" it short, "drop" it, or "pad" it with real samples.
        fields: what each step holds, in order: views and companions by name, "label", "index",
            "name", "valid", "crop", "size", "transform", "boxes", "box_labels", "instances",
            "keypoints", "column:NAME". By default the views, then those that the source has of its
            companions, "boxes", "box_labels" and "label".
        as_dict: give each step as a dict, not a tuple.
        dtype: "uint8", "float32", "float16", "bfloat16", or a framework's own. By default float32
            after `Normalize`, else uint8. Floats without `Normalize` span 0 to 1.
        layout: "nchw", "nhwc", or "channels_last" (NCHW's shape with NHWC's strides).
        color: "rgb", "gray", or "raw" for float32 in the file's own units, with all its bands.
        device: "cpu", "opencl[:N]", "cuda[:N]", a `torch.device`, or "auto" for a GPU if there is
            one. Bare "cuda" is the framework's current device.
        framework: "numpy", "torch", "jax", or "native" for `Tensor`.
        decode: where JPEGs are decoded: "host", "device", or "auto" for the host while it keeps up.
        transfer: how bytes reach the device: "auto", "copy", "map" or "svm".
        tuning: the search for kernels' work-group sizes: "auto", "off", "fast" or "wide".
        threads: decoder threads. By default, this process's share of the cores.
        readers: the most threads that are added while reads wait for storage.
        depth: ring slots.
        rank: with `world_size`, by default from torch.distributed, JAX or torchrun at first use.
        world_size: 1 makes this process read everything.
        on_error: "raise", or "replace" a bad sample with another, warn, and list it in `errors`.
        max_errors: past this many bad samples it raises. By default 1% of them, and at least 10.
        exif_orientation: turn images upright first.
        allow_truncated: decode what there is of a file that ends early.
        max_pixels: a larger image is a bad sample.
        cache: a `Cache`, or "auto" for a quarter of the free memory.
        unequal: for images that differ in size within a batch: "raise", "pad" them with zeros
            below and to the right, or give a "list" of them.
        pad_multiple: under "pad", a batch's sides are rounded up to a multiple of this.
        mask_fill: what masks hold where the image has constant padding or a warp's border.
    """

    _clips_deep_gray = False

    def __init__(
        self,
        source: _native.Source,
        transforms: Transforms = (),
        *,
        batch_size: int,
        shuffle: bool = False,
        seed: int = 0,
        sampler: Any = None,
        epoch_size: int | None = None,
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
        rank: int | None = None,
        world_size: int | None = None,
        on_error: str = "raise",
        max_errors: int | None = None,
        exif_orientation: bool = True,
        allow_truncated: bool = False,
        max_pixels: int = MAX_PIXELS,
        cache: CacheChoice = None,
        unequal: str = "raise",
        pad_multiple: int = 1,
        mask_fill: int = 255,
    ) -> None:
        self._settings = {
            name: value
            for name, value in locals().items()
            if name not in ("self", "source", "transforms")
        }
        if not isinstance(source, _native.Source):
            kind = f"{type(source).__module__}.{type(source).__name__}"
            raise TypeError(
                f"source must be a pinfeed source such as pf.ImageFolder, not a {kind}; "
                "pinfeed.torch.DataLoader takes torchvision's datasets"
            )
        self._transforms = snapshot(transforms)
        graph, self._groups = build_graph(self._transforms)
        options = native_options(self._settings)
        options.clip_deep_gray = self._clips_deep_gray
        asked = [] if fields is None else names("fields", fields)
        options.fields = [output for name in asked for output in self._groups.get(name, [name])]
        self._as_dict = flag("as_dict", as_dict)
        self._foreign: ForeignSampler | None = None
        if not set_sampler(options, sampler):
            self._foreign = (
                sampler if isinstance(sampler, ForeignSampler) else ForeignSampler(sampler)
            )
            options.sample_externally(self._foreign.name)
        self._epoch_size = options.epoch_size
        self._late = LateLoader(source, graph, options, self._foreign, device, framework)

        self._outputs = self._late.native.fields()
        group_of = {output: name for name, outputs in self._groups.items() for output in outputs}
        self._fields = asked or list(dict.fromkeys(group_of.get(o, o) for o in self._outputs))
        self._source, self._batch_size = source, options.batch_size
        self.batch_sampler = None
        close_at_exit(self)

    def __len__(self) -> int:
        """Steps in a whole epoch. It is the same on all ranks."""
        self._late.fix_ranks_and_device()
        if self._foreign:
            return self._foreign.steps(self.batch_size, self._settings["last_batch"] == "drop")
        return len(self._late.native)

    def __bool__(self) -> bool:
        return True  # without len(), which would settle the ranks

    def __iter__(self) -> Iterator[Any]:
        return EpochIterator(self)

    def repeat(self) -> Iterator[Any]:
        """Runs one epoch after another, for ever."""
        return EpochIterator(self, for_ever=True)

    def __repr__(self) -> str:
        return f"<Loader of {self.dataset!r}, batches of {self.batch_size}, on {self.device.id}>"

    def __str__(self) -> str:
        """The stages of each view: what is fused, and where it runs."""
        return self._late.describe()

    @property
    def epoch(self) -> int:
        """The epoch that is running; once its last batch is delivered, the next one."""
        return self._late.native.epoch()

    def set_epoch(self, epoch: int) -> None:
        """Says which epoch the next iterator runs. A position just loaded within it is kept."""
        epoch = integer("epoch", epoch, 0, 2**63 - 1)
        self._late.native.set_epoch(epoch)
        if self._foreign:
            self._foreign.set_epoch(epoch)

    @property
    def dataset(self) -> _native.Source:
        return self._source

    @property
    def batch_size(self) -> int:
        return self._batch_size

    @property
    def sampler(self) -> Any:
        """The PyTorch sampler that was given, or else an object with the loader's `set_epoch`."""
        return self._foreign.sampler if self._foreign else _EpochSetter(self)

    @property
    def device(self) -> _native.DeviceInfo:
        return self._late.device_info()

    @property
    def rank(self) -> int:
        self._late.fix_ranks_and_device()
        return self._late.native.ranks()[0]

    @property
    def world_size(self) -> int:
        self._late.fix_ranks_and_device()
        return self._late.native.ranks()[1]

    def state_dict(self) -> dict[str, Any]:
        """Where the run stands after the batches delivered so far. It is the same on all ranks."""
        state: dict[str, Any] = json.loads(self._late.native.state_dict())
        if self._foreign and self._foreign.stuck_at is not None:
            state["sampler_epoch"] = self._foreign.stuck_at
        return state

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Says where the next iterator starts, and with which seed.

        Threads, device, batch size and world size may differ; the dataset and sampler may not.
        """
        if not isinstance(state, Mapping):
            raise TypeError(f"state must be the dict that state_dict() gave, not {state!r}")
        if self._foreign:
            self._foreign.require_position(
                state.get("position"), len(self._source), self.batch_size
            )
        self._late.load_state(json.dumps(dict(state), default=_plain))
        self.set_epoch(self._late.native.upcoming_epoch())
        if self._foreign and "sampler_epoch" in state:
            self._foreign.set_epoch(int(state["sampler_epoch"]))
            self._foreign.stuck_at = int(state["sampler_epoch"])

    @property
    def errors(self) -> list[BadSample]:
        """The bad samples that have been replaced so far, each once."""
        return [BadSample(*bad) for bad in self._late.native.errors()]

    def stats(self) -> dict[str, Any]:
        """Counts, times and memory, for the batches delivered so far."""
        return self._late.native.stats()

    def report(self) -> str:
        """What the loop has lately been waiting for, and which settings would help."""
        return self._late.native.report()

    def trace(
        self, path: str | os.PathLike[str], *, max_events: int = 1_000_000
    ) -> AbstractContextManager[None]:
        """Records a `with` block, and at its end writes a file that Perfetto opens.

        It keeps the latest `max_events`, of 64 bytes each. A sample makes up to three.
        """
        max_events = integer("max_events", max_events, 1, 2**63 - 1)
        return self._late.tracing(os.path.abspath(path), max_events)

    def preview(self, count: int = 16) -> Image:
        """A contact sheet of `count` augmented samples with their labels and targets."""
        from .._preview import preview_of

        return preview_of(self._twin, self._transforms, self._settings, count)

    def record_stream(self, stream: object) -> None:
        """Says that this CUDA stream reads batches too, so that none is reused too soon.

        The default stream, and the one that is current when a batch is taken, always count.
        PyTorch's own `Tensor.record_stream` has no effect on memory that is not PyTorch's.
        """
        self._late.record_stream(stream_handle(stream))

    def close(self) -> None:
        """Stops the threads and frees the memory. Batches already delivered stay valid."""
        self._late.close()

    def __enter__(self) -> Loader:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _twin(self, changes: dict[str, Any]) -> Loader:
        """Another loader with these arguments changed, at the start of this one's epoch."""
        settings: dict[str, Any] = (
            self._settings | changes | {"seed": self._late.seed(), "cache": None}
        )
        if self._foreign:  # reading it could change what it gives next
            settings |= {"sampler": None, "shuffle": True}
        twin = Loader(self.dataset, self._transforms, **settings)
        twin.set_epoch(self.epoch)
        return twin

    def _step(self, taken: _native.TakenBatch) -> Any:
        convert, lists = self._late.convert, taken.lists
        others = [output for output in self._outputs if output not in lists]
        made = {
            output: convert(field) if isinstance(field, _native.Tensor) else field
            for output, field in zip(others, taken.fields, strict=True)
        }
        made |= {output: [convert(row) for row in rows] for output, rows in lists.items()}
        values = tuple(
            [made[output] for output in self._groups[name]] if name in self._groups else made[name]
            for name in self._fields
        )
        return dict(zip(self._fields, values, strict=True)) if self._as_dict else values


class _EpochSetter:
    """What trainers find at `loader.sampler` when the loader does the sampling."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader

    def set_epoch(self, epoch: int) -> None:
        self._loader.set_epoch(epoch)

    def __bool__(self) -> bool:
        return True  # without len(), which would settle the ranks

    def __len__(self) -> int:
        """Samples in an epoch on this rank, with the padding that makes ranks equal."""
        loader = self._loader
        count = loader._epoch_size or epoch_length(loader._settings["sampler"], len(loader.dataset))
        return -(-count // loader.world_size)
