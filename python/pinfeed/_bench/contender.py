"""What the measuring core asks of a loader: the counterpart of benchmark/feed.h."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Any

from pinfeed._devices import open_device

Batches = Generator[Any, None, None]


@dataclass(frozen=True)
class Feed:
    batches: Batches
    """Endless; each starts with its images, or a list of views. Closing it stops the feed."""
    prefetch: int
    """The most batches that it can have in stock once the first is taken."""
    burst: int = 1
    """How many batches tend to arrive together."""
    stage_seconds: Callable[[], dict[str, float]] = dict
    """The time that the delivered batches have spent in each stage."""
    finish: Callable[[], None] = lambda: None
    """Waits for any device work that the delivered batches still need."""


@dataclass(frozen=True)
class Contender:
    name: str
    device: str
    """The name of the hardware that its batches end on."""
    open: Callable[[int], Feed]
    """Starts a feed with this many threads or workers."""
    recipe: str = "basic"


def device_name(device: str) -> str:
    return open_device(device, "native").info.name
