"""From a batch's work to its tensors, through as few native loaders as will do."""

from __future__ import annotations

import os
from array import array
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch

from pinfeed import _native
from pinfeed._cache import CacheChoice
from pinfeed._devices import find_device, stream_handle
from pinfeed._loader.ranks import share_the_machine
from pinfeed._recording.delivery.renderer import Form, Renderer
from pinfeed._recording.delivery.work import Group, Work, plans_of
from pinfeed._recording.lazy import replay
from pinfeed._recording.lazy.tables import look_up

# Each has threads and, on a GPU, hundreds of megabytes. One more renders all the other forms.
_MOST_FORMS = 4

Tensors = list[torch.Tensor]


class Settings(NamedTuple):
    device: Any = "cpu"
    cache: CacheChoice = None


class Rendering:
    """Nothing is opened until the first work comes: trainers choose their GPU late."""

    def __init__(self, settings: Settings, threads: int | None = None) -> None:
        self.settings, self._threads = settings, threads
        self._begin()

    def _begin(self) -> None:
        self._process = os.getpid()
        self._device: _native.DeviceInfo | None = None
        self._renderers: dict[Form, Renderer] = {}
        self.cuda: torch.device | None = None
        """Where the tensors are, unless that is the host."""

    def start(self, work: Work) -> Callable[[], Tensors]:
        """Gives a function that waits for the outputs. Those are called in the order of this."""
        self._leave_the_parents_alone()
        rows = sum(len(group.files) for group in work.groups)
        if self._device is None and work.groups:
            share_the_machine()
            self._device = find_device(self.settings.device, "torch")
            if self._device.kind == "cuda" and torch.cuda.is_available():
                self.cuda = torch.device(self._device.id)
        # A new renderer is sized for the group that it meets first.
        order = sorted(range(len(work.groups)), key=lambda i: -len(work.groups[i].files))
        takers = {i: self._start_group(work.groups[i], rows) for i in order}

        def finish() -> Tensors:
            made = {i: take() for i, take in takers.items()}
            rendered = [made[i] or self._with_pillow(group) for i, group in enumerate(work.groups)]
            return [output.put_together(rendered) for output in work.outputs]

        return finish

    def record_stream(self, stream: object) -> None:
        """Says that this CUDA stream reads the outputs too."""
        for renderer in self._renderers.values():
            renderer.record_stream(stream_handle(stream))

    def rest(self) -> None:
        """Ends all threads, and drops the work that is unfinished. A cache stays."""
        self._leave_the_parents_alone()
        self._renderers = {form: each for form, each in self._renderers.items() if each.rest()}

    def _leave_the_parents_alone(self) -> None:
        """A forked child has none of its parent's threads, and cannot use its GPU."""
        if self._process != os.getpid():
            if self._device is not None:
                self.settings = self.settings._replace(device="cpu")
            self._begin()

    def _start_group(self, group: Group, rows: int) -> Callable[[], Tensors | None]:
        exact = Form.of(group.tables)
        form = exact or Form.of_levels(len(group.sizes))
        if form in self._renderers or len(self._renderers) < _MOST_FORMS:
            renderer = self._renderer(form, group, rows)
            renderer.start(group.files, group.plans)
            return renderer.take if exact else partial(_through_tables, group, [renderer.take])

        renderer = self._renderer(Form.of_levels(1), group._replace(sizes=group.sizes[:1]), rows)
        for plans in zip(*plans_of(group), strict=True):
            renderer.start(group.files, array("d", [n for p in plans for n in (len(p), *p)]))
        return partial(_through_tables, group, [renderer.take] * len(group.sizes))

    def _renderer(self, form: Form, usual: Group, rows: int) -> Renderer:
        if form not in self._renderers:
            assert self._device is not None
            threads = self._threads or _native.default_threads()
            cache = self.settings.cache
            self._renderers[form] = Renderer(form, usual, rows, self._device, cache, threads)
        return self._renderers[form]

    def _with_pillow(self, group: Group) -> Tensors:
        """For a file with damage that only decoding shows. Pillow reads past it, or raises."""
        files = []
        for data, plans in zip(group.files, plans_of(group), strict=True):
            image = replay.decode(memoryview(data))
            files.append([np.asarray(replay.play(image, plan)) for plan in plans])
        views = [torch.from_numpy(np.stack(view)) for view in zip(*files, strict=True)]
        return [
            look_up(table, levels.to(self.cuda or "cpu").permute(0, 3, 1, 2)).contiguous()
            for table, levels in zip(group.tables, views, strict=True)
        ]


def _through_tables(group: Group, takers: list[Callable[[], Tensors | None]]) -> Tensors | None:
    taken = [take() for take in takers]
    levels = [view for views in taken for view in views or ()]
    return None if None in taken else list(map(look_up, group.tables, levels))
