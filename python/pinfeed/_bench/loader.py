"""pinfeed's own Loader, as a training script uses it."""

from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pinfeed as pf
from pinfeed._bench import core, distance
from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._graph import Transforms
from pinfeed._native import Source
from pinfeed._recipes import transforms_of

WINDOW = 10_000
"""BlockSampler's default."""


def contenders(
    source: Source, paths: list[Path], settings: core.Settings, name: str = "pinfeed", **more: Any
) -> list[Contender]:
    """`paths` are the files of the source's first samples, if known. `more` is for the Loader."""
    found = []
    for recipe in settings.chosen_recipes():
        transforms = transforms_of(recipe, normalize=settings.dtype != "uint8")
        opens = partial(open_feed, source, transforms, settings, **more)
        compared = paths and settings.compare and recipe == "basic"
        far = _distance(source, paths[: distance.FILES], settings) if compared else None
        found.append(Contender(name, device_name(settings.device), opens, recipe, distance=far))
    return found


def block_contenders(source: Source, settings: core.Settings, name: str) -> list[Contender]:
    """The clock runs for whole windows, since most of a window's reading is at its start."""
    rows = contenders(source, [], settings, name, sampler=pf.BlockSampler(WINDOW))
    burst = max(1, round(WINDOW / settings.batch_size))
    return [each.with_feed(partial(replace, burst=burst)) for each in rows]


def cached_contenders(
    once: Source, epoch_size: int, settings: core.Settings, name: str = "pinfeed"
) -> list[Contender]:
    """`once` has each file once, so that its first pass fills the cache."""
    found = []
    for recipe, tier in product(settings.chosen_recipes(), settings.caches):
        transforms = transforms_of(recipe, normalize=settings.dtype != "uint8")
        cache = "auto" if tier == "memory" else pf.Cache(device=settings.device_cache_bytes())
        opens = partial(open_feed, once, transforms, settings, cache=cache, epoch_size=epoch_size)
        device = device_name(settings.device)
        found.append(
            Contender(f"{name}-cached-{tier}", device, opens, recipe, filling_items=len(once))
        )
    return found


def _distance(source: Source, paths: list[Path], settings: core.Settings) -> tuple[float, float]:
    floats = settings.dtype != "uint8"
    with pf.Loader(
        pf.Subset(source, range(len(paths))),
        [pf.Resize(distance.SIZE), *[pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)] * floats],
        batch_size=len(paths),
        device=settings.device,
        decode=settings.decode,
        transfer=settings.transfer,
        world_size=1,
        exif_orientation=False,  # as in Pillow
    ) as loader:
        return distance.from_pillow(next(iter(loader))[0], paths)


def open_feed(
    source: Source, transforms: Transforms, settings: core.Settings, threads: int, **more: Any
) -> Feed:
    loader = pf.Loader(
        source,
        transforms,
        batch_size=settings.batch_size,
        shuffle="sampler" not in more,
        last_batch="drop",
        dtype=settings.dtype,
        layout=settings.layout,
        device=settings.device,
        # A framework would read OpenCL batches back to the host.
        framework="torch" if settings.train else "native",
        decode=settings.decode,
        transfer=settings.transfer,
        threads=threads,
        depth=settings.depth,
        **more,
    )
    prefetch = settings.depth + core.BATCHES_PAST_RING
    return Feed(
        _batches(loader),
        prefetch,
        stage_seconds=lambda: stage_seconds(loader.stats()),
        cache_hits=lambda: loader.stats()["cache_hits"],
    )


def _batches(loader: pf.Loader) -> Batches:
    with loader:
        while True:
            yield from loader


def stage_seconds(stats: dict[str, Any]) -> dict[str, float]:
    on_device = {f"device_{stage}": spent for stage, spent in stats["device_stage_s"].items()}
    return {**stats["host_stage_s"], **on_device}
