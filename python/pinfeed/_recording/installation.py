"""Giving every DataLoader the iterators that record."""

from __future__ import annotations

from collections import Counter
from typing import Any

from torch.utils import data

from pinfeed._cache import CacheChoice
from pinfeed._recording import tally
from pinfeed._recording.fetch import Cause, Fallback, this_thread
from pinfeed._recording.versions import unknown

_STOCK = data.dataloader.DataLoader
_stock_get_iterator = _STOCK._get_iterator


def recording_iterator(loader: data.DataLoader[Any], device: Any, cache: CacheChoice) -> Any:
    if release := unknown("torch"):
        tally.count(tally.Tally(fallbacks=Counter([Fallback(Cause.VERSION, release)])))
    # A loader within another's dataset is part of that one's fetch.
    if release or this_thread.fetch is not None or data.get_worker_info() is not None:
        return _stock_get_iterator(loader)

    # Only now, because these build on PyTorch's private classes.
    from pinfeed._recording.delivery.iterators import LocalIterator, WorkersIterator
    from pinfeed._recording.delivery.rendering import Settings

    if loader.num_workers == 0:
        return LocalIterator(loader, Settings(device, cache))
    loader.check_worker_number_rationality()
    return WorkersIterator(loader, Settings(device, cache))


def record_every_loader(device: Any, cache: CacheChoice) -> None:
    def _get_iterator(loader: data.DataLoader[Any]) -> Any:
        return recording_iterator(loader, device, cache)

    _STOCK._get_iterator = _get_iterator  # type: ignore[method-assign, assignment]


def uninstall() -> None:
    """Undoes `install`. Iterators that are under way, and persistent workers, go on recording."""
    _STOCK._get_iterator = _stock_get_iterator  # type: ignore[method-assign]
