#!/usr/bin/env python3
"""Runs loaders for a long time, with breaks, seeks, checkpoints and broken files.

Every batch must have the hash that one host thread gave it. The exit status is not 0 if one
differs, is lost or comes twice, if a loader hangs, or if threads, descriptors or memory grow.
"""

import argparse
import ctypes
import faulthandler
import gc
import hashlib
import itertools
import os
import random
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

import pinfeed as pf

EPOCHS = 3
PATIENCE_S = 300
MIB = 1 << 20
# Allocators keep a little. A loader's pools also depend on how far it has ever run ahead.
SLACK_CLOSED, SLACK_OPEN = 16 * MIB, 64 * MIB


class Usage(NamedTuple):
    threads: int
    descriptors: int
    memory: int

    def __str__(self) -> str:
        return (
            f"{self.threads} threads, {self.descriptors} descriptors, {self.memory / MIB:.1f} MiB"
        )


def steady_malloc() -> None:
    """By default glibc keeps freed megabytes for each thread, which would look like growth."""
    m_mmap_threshold = -3
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(m_mmap_threshold, 128 << 10)


def usage() -> Usage:
    gc.collect()
    time.sleep(0.2)  # a joined thread leaves /proc a moment later
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    threads, descriptors = (len(os.listdir(f"/proc/self/{name}")) for name in ("task", "fd"))
    return Usage(threads, descriptors, pages * os.sysconf("SC_PAGE_SIZE"))


def generate(folder: Path, count: int) -> list[Path]:
    """Mostly baseline JPEGs, and a few files for each other decoder."""
    rng = np.random.default_rng(0)
    suffixes = ["jpg"] * 13 + ["png", "webp", "bmp"]
    paths = [folder / f"{i}.{suffixes[i % len(suffixes)]}" for i in range(count)]
    for i, path in enumerate(paths):
        blobs = Image.fromarray(rng.integers(0, 256, (24, 24, 3), np.uint8))
        image = blobs.resize((int(rng.integers(40, 400)), int(rng.integers(40, 400))))
        image.save(path, subsampling=i % 3, progressive=i % 11 == 10)
    return paths


def break_some(folder: Path, paths: list[Path]) -> list[Path]:
    """Three bad samples, and one whose damaged scan a device hands back to the host."""
    whole = next((path for path in paths if path.suffix.lower() in (".jpg", ".jpeg")), paths[0])
    data = whole.read_bytes()
    half = data[: len(data) // 2]
    contents = {"empty": b"", "cut": half, "holed": half + data[-100:]}
    for name, content in contents.items():
        (folder / f"{name}.jpg").write_bytes(content)
    return [folder / f"{name}.jpg" for name in [*contents, "missing"]]


def recipes() -> dict[str, dict[str, Any]]:
    def speckle(array: Any, rng: np.random.Generator) -> None:
        array[::8, ::8] = rng.integers(256)

    normalize = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
    crop, flip = pf.RandomResizedCrop(64), pf.RandomHorizontalFlip()
    mix = pf.RandomChoice([pf.MixUp(num_classes=10), pf.CutMix(num_classes=10)])
    jitter = [pf.RandomResizedCrop(32), pf.ColorJitter(0.4, 0.4, 0.4, 0.1), pf.GaussianBlur(5)]
    return {
        "train": {"transforms": [pf.RandomResizedCrop(224), flip, normalize], "dtype": "float16"},
        "evaluate": {"transforms": [pf.Resize(72), pf.CenterCrop(64)], "last_batch": "pad"},
        "mix": {"transforms": [crop, pf.RandAugment(), normalize, pf.RandomErasing(), mix]},
        "views": {"transforms": {"image": [crop, flip], "small": jitter}, "layout": "nhwc"},
        "lambda": {"transforms": [crop, pf.Lambda(speckle)], "last_batch": "drop"},
    }


def digest(batch: tuple[Any, ...]) -> bytes:
    hashed = hashlib.sha256()
    for field in batch:
        hashed.update(np.ascontiguousarray(field).data)
    return hashed.digest()


class Trial:
    """One recipe, and the hashes of its epochs."""

    def __init__(self, name: str, source: Any, recipe: dict[str, Any]) -> None:
        views = list(recipe["transforms"]) if isinstance(recipe["transforms"], dict) else ["image"]
        self.name, self.source, self.images = name, source, 0
        self.options = {
            "batch_size": min(16, len(source)),
            "shuffle": name != "evaluate",
            "fields": ["index", "valid", "label", *views],
            "on_error": "replace",
            "world_size": 1,
            **recipe,
        }
        with self.open(threads=1, readers=0) as loader:
            self.hashes = [self._reference_epoch(loader) for _ in range(EPOCHS)]

    def open(self, **options: Any) -> pf.Loader:
        return pf.Loader(self.source, **self.options, **options)

    def _reference_epoch(self, loader: pf.Loader) -> list[bytes]:
        hashes, seen = [], []
        for batch in loader:
            hashes.append(digest(batch))
            seen += batch[0][batch[1]].tolist()
        lost = set(range(len(self.source))) - set(seen) - {bad.index for bad in loader.errors}
        drops = self.options.get("last_batch") == "drop"
        if len(set(seen)) < len(seen) or len(lost) >= (loader.batch_size if drops else 1):
            sys.exit(f"FAULT: {self.name}: the reference loses or repeats samples")
        return hashes

    def check(self, loader: pf.Loader, epoch: int, start: int = 0, stop: int | None = None) -> None:
        """Runs one loop, which must give these batches. With a `stop`, it breaks there."""
        faulthandler.dump_traceback_later(PATIENCE_S, exit=True)
        batches = itertools.islice(loader, None if stop is None else stop - start)
        pairs = itertools.zip_longest(batches, self.hashes[epoch][start:stop])
        for step, (batch, expected) in enumerate(pairs, start):
            if batch is None or digest(batch) != expected:
                what = "is lost" if batch is None else "differs" if expected else "is one too many"
                sys.exit(f"FAULT: {self.name}: batch {step} of epoch {epoch} {what}\n{loader}")
            self.images += len(batch[0])

    def exercise(self, loader: pf.Loader, rng: random.Random, other: dict[str, Any]) -> None:
        """A seek, a break, the rest of that epoch in another loader, and the next epoch in this."""
        epoch, steps = rng.randrange(EPOCHS - 1), len(self.hashes[0])
        stop = rng.randint(1, steps)
        loader.set_epoch(epoch)
        self.check(loader, epoch, stop=stop)
        with self.open(**other) as resumed:
            resumed.load_state_dict(loader.state_dict())
            self.check(resumed, *((epoch, stop) if stop < steps else (epoch + 1, 0)))
        self.check(loader, epoch + 1)


def soak(trials: list[Trial], seconds: float, flags: argparse.Namespace) -> tuple[Usage, Usage]:
    """Returns the usage before and after its long-lived loaders close."""
    rng = random.Random(f"{flags.seed} {seconds}")
    where = {"device": flags.device, "threads": flags.threads, "cache": flags.cache}
    decodes = ["auto"] if flags.device == "cpu" else ["device", "host", "auto"]
    loaders = [trial.open(**where, decode=decodes[0]) for trial in trials]
    end = time.monotonic() + seconds
    for turn in itertools.count():
        # Each recipe meets each way of decoding, so that all kernels are built in the warm-up.
        other = {**where, "decode": decodes[turn % len(decodes)]}
        for trial, loader in zip(trials, loaders, strict=True):
            trial.exercise(loader, rng, {**other, "depth": rng.randint(1, 4)})
        if turn + 1 >= len(decodes) and time.monotonic() >= end:
            break
    while_open = usage()
    for loader in loaders:
        loader.close()
    return while_open, usage()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="a folder (default: generated images)")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seconds", type=float, default=60, help="a fifth of them are a warm-up")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--images", type=int, default=150, help="how many files to use")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", metavar="SIZE", help="a sample cache, this large in each tier")
    flags = parser.parse_args()
    warnings.filterwarnings("ignore", ".*it is replaced")
    steady_malloc()

    with tempfile.TemporaryDirectory() as scratch:
        if size := flags.cache:
            flags.cache = pf.Cache(size, 0 if flags.device == "cpu" else size, size, scratch)
        if flags.data:
            suffixes = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
            found = sorted(
                p for p in flags.data.resolve().rglob("*") if p.suffix.lower() in suffixes
            )
            paths = random.Random(flags.seed).sample(found, min(flags.images, len(found)))
        else:
            paths = generate(Path(scratch), flags.images)
        if not paths:
            parser.error(f"{flags.data} has no images")
        paths += break_some(Path(scratch), paths)
        source = pf.FileList(list(map(str, paths)), [i % 10 for i in range(len(paths))])
        with pf.Loader(source, [pf.CenterCrop(8)], batch_size=1, device=flags.device) as probe:
            print(f"device   {probe.device.id}: {probe.device.name}", flush=True)
        trials = [Trial(name, source, recipe) for name, recipe in recipes().items()]
        open_before, before = soak(trials, flags.seconds / 5, flags)
        print(f"start    {before}; with loaders open, {open_before}", flush=True)
        open_after, after = soak(trials, flags.seconds * 4 / 5, flags)
        print(f"end      {after}; with loaders open, {open_after}")
    print(f"checked  {sum(trial.images for trial in trials):,} images")
    grew = {
        "threads": after.threads > before.threads,
        "descriptors": after.descriptors > before.descriptors,
        "memory": after.memory > before.memory + SLACK_CLOSED,
        "memory with loaders open": open_after.memory > open_before.memory + SLACK_OPEN,
    }
    if any(grew.values()):
        sys.exit("FAULT: growth in " + ", ".join(name for name in grew if grew[name]))


if __name__ == "__main__":
    main()
