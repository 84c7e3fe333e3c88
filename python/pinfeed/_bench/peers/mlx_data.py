"""An mlx-data stream, whose last `prefetch` runs all of it on several threads."""

import itertools
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any

import mlx.data as dx

from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.peers.work import AREA, ASPECT, SIDE, Work


def contenders(work: Work) -> list[Contender]:
    note = f"{version('mlx-data')}; draws crop sizes its own way; normalises with NumPy"
    return [Contender("mlx-data", device_name("cpu"), partial(_open, work), note=note)]


def _open(work: Work, threads: int) -> Feed:
    return Feed(_batches(work, threads), prefetch=threads, burst=threads)


def _batches(work: Work, threads: int) -> Batches:
    names = [os.fsencode(path) for path in work.paths]
    over = threading.Event()

    def samples() -> Iterator[dict[str, Any]]:
        places = itertools.takewhile(lambda _: not over.is_set(), work.order())
        return ({"image": names[place], "label": place} for place in places)

    stream = dx.stream_python_iterable(samples).load_image("image")
    if work.random:
        stream = stream.image_random_area_crop("image", AREA, ASPECT)
    stream = stream.image_resize("image", SIDE, SIDE)
    if work.random:
        stream = stream.image_random_h_flip("image", 0.5)
    stream = stream.batch(work.batch_size)
    if work.dtype != "uint8":
        stream = stream.key_transform("image", work.normalized)
    stream = stream.prefetch(threads, threads)
    try:
        for batch in stream:
            yield batch["image"], batch["label"]
    finally:
        # Its destructor holds the GIL while it waits for threads that need it.
        over.set()
        for _ in range(threads + 1):
            with suppress(Exception):
                next(stream)
