"""A trace of a loader's threads."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from ._arguments import integer

if TYPE_CHECKING:
    from ._loader import Loader


@contextmanager
def tracing(loader: Loader, path: str | os.PathLike[str], max_events: int) -> Iterator[None]:
    settings = os.path.abspath(path), integer("max_events", max_events, 1, 2**63 - 1)
    open(path, "ab").close()  # so that a wrong path is the usual OSError
    loader._native.start_trace(*settings)
    loader._trace = settings
    try:
        yield
    finally:
        loader._trace = None
        loader._native.stop_trace()
