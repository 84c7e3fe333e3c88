"""What the measuring core asks of a loader: the counterpart of benchmark/feed.h."""

import copy
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from pinfeed._devices import find_device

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
    cache_hits: Callable[[], int] = lambda: 0
    """How many of the delivered images came from a cache."""
    fetched_bytes: Callable[[], int] = lambda: 0
    """How many bytes its server has sent so far."""


@dataclass(frozen=True)
class Contender:
    name: str
    device: str
    """The name of the hardware that its batches end on."""
    open: Callable[[int], Feed]
    """Starts a feed with this many threads or workers."""
    recipe: str = "basic"
    note: str = ""
    """Where its work differs from the recipe's."""
    distance: tuple[float, float] | None = None
    """The mean and the largest difference from Pillow's pixels, in levels."""
    filling_items: int = 0
    """With a cache, the images that fill it. They are timed apart from the rest."""
    left_out: str = ""
    """Why it cannot run. It is then listed, and never opened."""
    explain_failure: Callable[[BaseException], str] | None = None
    """If set, a failure ends only its own row, for the reason that this gives."""

    def with_feed(self, change: Callable[[Feed], Feed]) -> "Contender":
        """The same, but that each feed is changed as it opens."""
        return replace(self, open=lambda threads: change(self.open(threads)))

    @classmethod
    def absent(cls, name: str, reason: str) -> "Contender":
        def refuse(threads: int) -> Feed:
            raise ValueError(reason)

        return cls(name, "", refuse, left_out=reason)


def first_images(feed: Feed) -> Any:
    """A copy, since a loader may fill the same memory again while it is being closed."""
    with closing(feed.batches):
        return copy.deepcopy(next(feed.batches)[0])


def printable(text: str) -> str:
    """Safe for a terminal and for XML."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def device_name(device: str) -> str:
    return find_device(device, "native").name
