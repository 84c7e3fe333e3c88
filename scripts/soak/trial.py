"""Running loaders through breaks, seeks and checkpoints, and checking every batch that they give.

One host thread first reads a few epochs from local files, with no cache. Those must have each
sample once. From then on every batch, with its indices and targets, must have the same hash.
"""

import itertools
import json
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import pinfeed as pf

from .digests import digest
from .part import Settings

EPOCHS = 3
_MOST_FAILED_READS = 8  # in a row

Batch = dict[str, Any]


class Trial:
    """One dataset and recipe. `is_right` compares a batch with a reference outside pinfeed."""

    def __init__(
        self,
        name: str,
        source: pf.Source,
        options: dict[str, Any],
        is_right: Callable[[Batch], bool] = lambda batch: True,
    ) -> None:
        self.name, self.source = name, source
        self.options = {"batch_size": 16, "shuffle": True, "as_dict": True, **options}
        self.options["fields"] = ["index", "valid", *options["fields"]]
        with self.open(threads=1, readers=0) as loader:
            self.hashes = [self._reference_epoch(loader, is_right) for _ in range(EPOCHS)]

    def open(self, **options: Any) -> pf.Loader:
        return pf.Loader(self.source, world_size=1, **self.options, **options)

    def _reference_epoch(self, loader: pf.Loader, is_right: Callable[[Batch], bool]) -> list[bytes]:
        hashes, seen = [], []
        for batch in loader:
            if not is_right(batch):
                sys.exit(f"FAULT: {self.name}: one of the samples {batch['index']} is wrong")
            hashes.append(digest(batch))
            seen += batch["index"][batch["valid"]].tolist()
        lost = set(range(len(self.source))) - set(seen) - {bad.index for bad in loader.errors}
        drops = self.options.get("last_batch") == "drop"
        if len(set(seen)) < len(seen) or len(lost) >= (loader.batch_size if drops else 1):
            sys.exit(f"FAULT: {self.name}: the reference loses or repeats samples")
        return hashes

    def exercise(
        self, loader: pf.Loader, other: dict[str, Any], rng: random.Random, counts: Counter[str]
    ) -> None:
        """A seek, a break, the rest of that epoch in another loader, and the next epoch in this."""
        epoch, steps = rng.randrange(EPOCHS - 1), len(self.hashes[0])
        stop = rng.randint(1, steps)
        loader.set_epoch(epoch)
        self._check(loader, counts, epoch, stop=stop)
        with self.open(**other) as resumed:
            resumed.load_state_dict(json.loads(json.dumps(loader.state_dict())))
            self._check(resumed, counts, *((epoch, stop) if stop < steps else (epoch + 1, 0)))
        self._check(loader, counts, epoch + 1)
        counts.update({"epochs": 2 if stop < steps else 3, "resumes": 1})

    def _check(
        self,
        loader: pf.Loader,
        counts: Counter[str],
        epoch: int,
        start: int = 0,
        stop: int | None = None,
    ) -> None:
        """Runs one loop, which must give these batches. With a `stop`, it breaks there."""
        hits_before = loader.stats()["cache_hits"]
        batches = itertools.islice(_retried(loader, counts), None if stop is None else stop - start)
        pairs = itertools.zip_longest(batches, self.hashes[epoch][start:stop])
        for step, (batch, expected) in enumerate(pairs, start):
            if batch is None or digest(batch) != expected:
                what = "is lost" if batch is None else "differs" if expected else "is one too many"
                sys.exit(f"FAULT: {self.name}: batch {step} of epoch {epoch} {what}\n{loader}")
            counts["samples"] += len(batch["index"])
        counts["cache hits"] += loader.stats()["cache_hits"] - hits_before


def _retried(loader: pf.Loader, counts: Counter[str]) -> Iterator[Batch]:
    """An epoch. After a SourceError the same iterator must give the batch that failed."""
    batches, failures = iter(loader), 0
    while True:
        try:
            batch = next(batches, None)
        except pf.SourceError:
            counts["failed reads"] += 1
            if (failures := failures + 1) > _MOST_FAILED_READS:
                raise
            continue
        if batch is None:
            return
        failures = 0
        yield batch


def take_turns(
    trials: list[Trial], settings: Settings, counts: Counter[str], framework: str
) -> Iterator[bool]:
    """A part's rounds. Each trial has one loader for the whole run, and a new one in each round."""
    rng = random.Random(settings.seed)
    where = {"device": settings.device, "threads": settings.threads, "readers": 1}
    where |= {"cache": pf.Cache(**settings.cache()), "framework": framework}
    decodes = ["auto"] if settings.device == "cpu" else ["device", "host", "auto"]
    loaders = [trial.open(**where, decode=decodes[0]) for trial in trials]
    for turn, decode in enumerate(itertools.cycle(decodes)):
        for trial, loader in zip(trials, loaders, strict=True):
            other = {**where, "decode": decode, "depth": rng.randint(1, 4)}
            trial.exercise(loader, other, rng, counts)
            # All kernels are built once each recipe has met each way of decoding.
            yield turn >= len(decodes)
