"""Trainers tell the epoch to a DataLoader's sampler, and never to the DataLoader."""

import weakref
from typing import Any


class EpochRelay:
    """The `set_epoch` of a sampler that the DataLoader made, and does not itself read."""

    def __init__(self, loader: Any = None) -> None:
        # A cycle would keep a dropped loader's threads until the next collection.
        self._loader = None if loader is None else weakref.ref(loader)

    def __call__(self, epoch: int) -> None:
        if self._loader is not None and (loader := self._loader()) is not None:
            loader.set_epoch(epoch)

    def __reduce__(self) -> tuple[Any, ...]:
        return EpochRelay, ()
