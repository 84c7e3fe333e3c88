"""Running the dataset and the collate_fn for one batch, while their calls are recorded."""

from __future__ import annotations

import contextlib
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.utils import data

from pinfeed._recording.calls.patches import Recording
from pinfeed._recording.delivery.parcel import BatchPickler, Parcel, PlainParcel, pickle_work
from pinfeed._recording.delivery.rendering import Rendering, Settings
from pinfeed._recording.delivery.search import lazy_within
from pinfeed._recording.delivery.slabs import Filled, WorkersSlabs
from pinfeed._recording.delivery.work import Work, work_for
from pinfeed._recording.fetch import Cause, Fallback, Fetch
from pinfeed._recording.lazy.image import LazyImage, make_real
from pinfeed._recording.lazy.kept import make_small_ones_real
from pinfeed._recording.lazy.rows import Contents, Row
from pinfeed._recording.lazy.tensor import LazyTensor, as_kind
from pinfeed._recording.lazy.views import File
from pinfeed._recording.tally import Tally
from pinfeed._recording.versions import unknown


class _Samples:
    """What a batch's samples held when the dataset gave them."""

    def __init__(self, samples: Sequence[Any]) -> None:
        self.files: list[list[File]] = []
        self.tensors: list[Contents] = []
        self.has_lazy_parts = False
        for sample in samples:
            files: list[File] = []
            for lazy in lazy_within(sample):
                self.has_lazy_parts = True
                if isinstance(lazy, LazyImage):
                    files += [lazy._view.file] if "_view" in vars(lazy) else []
                elif lazy.contents is not None and lazy.contents.real is None:
                    self.tensors.append(lazy.contents)
                    files += [row.view.file for row in lazy.contents.rows if type(row) is Row]
            self.files.append(files)
            for file in files:  # the dataset may have kept it from an earlier batch
                file.is_rendered = False


class _Fetcher:
    """Wraps one of PyTorch's fetchers, and calls its collate_fn apart."""

    def __init__(self, stock: Any, for_collate: Rendering) -> None:
        self._stock, self._for_collate = stock, for_collate
        self._collate, stock.collate_fn = stock.collate_fn, lambda samples: samples
        self._rendered_files = 0  # in this fetch
        self._made_before: list[Any] = []

    def _fetch(self, index: Any) -> tuple[Any, Tally]:
        if release := unknown("PIL", "torchvision"):
            fetched = self._stock.fetch(index)
            count = len(self._each_sample(fetched, index))
            why = Counter({Fallback(Cause.VERSION, release): count})
            return self._collate(fetched), Tally(plain=count, fallbacks=why)

        make_small_ones_real(self._made_before)
        self._rendered_files = 0
        with Recording() as fetch:
            if not isinstance(self._stock.dataset, data.IterableDataset):  # whose buffers pass
                self._made_before = fetch.made
            fetched = self._stock.fetch(index)
            samples = _Samples(self._each_sample(fetched, index))
            fetch.render_now = partial(self._render_for_collate, samples)
            batch = self._collate(fetched)
            fetch.render_now = None
            if samples.has_lazy_parts or fetch.has_opened_images:
                batch = self._settle(batch)
        return batch, self._tally(fetch, samples)

    def _settle(self, batch: Any) -> Any:
        """Deals with what is still lazy in a batch."""
        raise NotImplementedError

    def _each_sample(self, fetched: Any, index: Any) -> Sequence[Any]:
        if not self._stock.auto_collation:
            return [fetched]
        if isinstance(fetched, list):
            return fetched
        return [fetched] * len(index)  # `__getitems__` has joined them itself

    def _render_for_collate(self, samples: _Samples, wanted: Contents) -> None:
        """A collate_fn that wants one image's values will want the others' too. One that wants a
        mask's may well leave the images alone."""
        alike = [each for each in samples.tensors if each.shape[-3] == wanted.shape[-3]]
        others = alike if len(wanted.shape) == 3 else []
        self._render([wanted, *map(Contents.outermost, others)], self._for_collate)

    def _work_for(self, pending: Sequence[Contents]) -> Work:
        work = work_for(pending)
        self._rendered_files += sum(len(group.files) for group in work.groups)
        return work

    def _render(self, tensors: Sequence[Contents], rendering: Rendering) -> None:
        pending = [contents for contents in dict.fromkeys(tensors) if contents.real is None]
        try:
            outputs = rendering.start(self._work_for(pending))()
        except BaseException:
            rendering.rest()
            raise
        for contents, output in zip(pending, outputs, strict=True):
            contents.set_real(output)

    def _tally(self, fetch: Fetch, samples: _Samples) -> Tally:
        count = len(samples.files)
        if any(samples.files):
            recorded = sum(any(file.is_rendered for file in files) for files in samples.files)
        else:  # the collate_fn may have read the files
            recorded = min(self._rendered_files, count)
        if count - recorded > fetch.fallbacks.total():  # not all have a reason yet
            fetch.fallbacks += fetch.one_band_fallbacks
        if not (fetch.has_opened_images or recorded or fetch.fallbacks):
            fetch.fallbacks[Fallback(Cause.NO_IMAGE, type(self._stock.dataset).__name__)] += count
        return Tally(0, recorded, count - recorded, fetch.fallbacks)


class LocalFetcher(_Fetcher):
    """For a loader without workers. Its batches are finished, and are not pickled."""

    def __init__(self, stock: Any, rendering: Rendering) -> None:
        is_on_host = str(rendering.settings.device) == "cpu"
        super().__init__(stock, rendering if is_on_host else Rendering(Settings()))
        self._rendering = rendering

    def fetch(self, index: Any) -> tuple[Any, Tally]:
        return self._fetch(index)

    def rest(self) -> None:
        self._for_collate.rest()

    def _settle(self, batch: Any) -> Any:
        found = {id(lazy): lazy for lazy in lazy_within(batch)}.values()
        tensors = [lazy for lazy in found if isinstance(lazy, LazyTensor)]
        self._render([lazy.contents for lazy in tensors if lazy.contents], self._rendering)
        for lazy in found:
            if isinstance(lazy, LazyImage):
                make_real(lazy, Cause.LEFT_AS_IMAGE)
                continue
            # One that cannot be swapped, as with a weak reference to it, goes on passing calls on.
            with contextlib.suppress(RuntimeError):
                real = _apart_from(lazy)
                with torch._C.DisableTorchFunctionSubclass():
                    torch.utils.swap_tensors(lazy, real)  # type: ignore[no-untyped-call]
        return batch


def _apart_from(lazy: LazyTensor) -> torch.Tensor:
    """A real tensor with the same memory, which holds no reference to it."""
    view = lazy.made_real().as_subclass(torch.Tensor)
    return as_kind(view.detach().requires_grad_(view.requires_grad), lazy.real_class)


class _Packed(NamedTuple):
    filled: Filled
    passed: list[torch.Tensor]


class WorkerFetcher(_Fetcher):
    def __init__(self, stock: Any, for_collate: Rendering, slabs: WorkersSlabs) -> None:
        super().__init__(stock, for_collate)
        self._slabs = slabs

    def fetch(self, index: Any) -> Parcel | PlainParcel:
        batch, tally = self._fetch(index)
        return Parcel(*batch, tally) if type(batch) is _Packed else PlainParcel(batch, tally)

    def _settle(self, batch: Any) -> _Packed:
        pickler = BatchPickler(batch)
        work = pickle_work(self._work_for(list(pickler.pending)))
        return _Packed(self._slabs.fill([pickler.pickled, *work]), pickler.passed)


class StartWorker:
    """A worker_init_fn: the user's own, and then this worker records its fetches."""

    def __init__(self, users: Callable[[int], None] | None) -> None:
        self._users = users

    def __call__(self, number: int) -> None:
        if self._users is not None:
            self._users(number)
        kinds: Any = data._DatasetKind
        create, worker = kinds.create_fetcher, data.get_worker_info()
        for_collate, slabs = Rendering(Settings(), threads=1), WorkersSlabs()

        def create_fetcher(kind: int, dataset: Any, *arguments: Any) -> Any:
            made = create(kind, dataset, *arguments)
            # The dataset may use a loader of its own, and a data pipe's loader wraps this twice.
            is_ours = worker and dataset is worker.dataset and not isinstance(made, WorkerFetcher)
            return WorkerFetcher(made, for_collate, slabs) if is_ours else made

        kinds.create_fetcher = create_fetcher
