"""Starts the server and the parts, measures them between stretches of work, and judges the run."""

import argparse
import contextlib
import os
import select
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path

import numpy as np

import pinfeed as pf

from . import __doc__ as description
from . import dataset, server, usage
from .part import Part, Settings

STRETCHES = 6


def parse_flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python -m scripts.soak",
        description=description,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seconds", type=float, default=60, help="a warm-up comes before them")
    parser.add_argument("--threads", type=int, default=3, help="for each pf.Loader")
    parser.add_argument("--seed", type=int, default=0, help="for breaks, resumes and faults")
    parser.add_argument("--photos", help="a folder of real images for the local part's recipes")
    return parser.parse_args()


def find_device(name: str) -> pf.DeviceInfo:
    one_pixel = pf.Arrays(np.zeros((1, 1, 1, 3), np.uint8))
    with pf.Loader(one_pixel, batch_size=1, device=name) as loader:
        return loader.device


def work(parts: list[Part], seconds: float) -> None:
    for part in parts:
        part.start_work(seconds)
    working = set(parts)
    while working:
        for part in select.select(working, [], [])[0]:
            part.read_answer()
            working.remove(part)


def faults_of_the_run(counts: dict[str, Counter[str]], served: Counter[str]) -> list[str]:
    """A run proves little unless all that it was meant to try has happened."""
    remote, local = counts["remote"], counts["local"]
    expectations = {
        "the server injected no fault": any(served[fault] for fault in server.FAULTS),
        "a read failed for good outside an outage": served["outage"] or not remote["failed reads"],
        "the remote part's cache had no hit": remote["cache hits"],
        "the local part's cache had no hit": local["cache hits"],
        "the network was hardly used": served["requests"] > remote["samples"] / 10,
    }
    return [fault for fault, holds in expectations.items() if not holds]


def soak(flags: argparse.Namespace, root: Path, stack: contextlib.ExitStack) -> list[str]:
    """Returns what went wrong."""
    os.environ.setdefault("PINFEED_CACHE", str(root / "cache"))
    os.environ["no_proxy"] = "127.0.0.1"
    device = find_device(flags.device)
    print(f"device    {device.id}: {device.name}", flush=True)

    size = dataset.write(root)
    shards = stack.enter_context(server.FailingServer(root / "shards", flags.seed))
    threading.Thread(target=shards.serve_forever, daemon=True).start()
    stack.callback(shards.shutdown)
    settings = Settings(
        str(root), shards.url, device.id, size // 8, flags.threads, flags.seed, flags.photos
    )
    print(f"data      {dataset.COUNT} samples in {size / usage.MIB:.1f} MiB; each tier takes 1/8")

    cache = ",".join(f"{name}={value}" for name, value in settings.cache().items())
    launchers = {"training": ["-m", "pinfeed", "run", "--device", device.id, "--cache", cache]}
    parts = [
        stack.enter_context(Part(name, launchers.get(name, []), settings))
        for name in ("remote", "local", "training")
    ]
    watch = usage.Watch({part.name: part.process.pid for part in parts}, device)
    work(parts, flags.seconds / STRETCHES)  # the warm-up
    for stretch in range(STRETCHES):
        if stretch == STRETCHES // 2:
            shards.begin_outage()
        work(parts, flags.seconds / STRETCHES)
        watch.measure()
        print(f"{stretch + 1} of {STRETCHES}    {watch.latest()}", flush=True)
    for part in parts:
        part.finish()

    counts = {part.name: part.counts for part in parts}
    for name, counted in {**counts, "server": shards.counts}.items():
        print(f"{name:10}" + ", ".join(f"{what} {number:,}" for what, number in counted.items()))
    print(f"growth    {watch.summary()}")
    return faults_of_the_run(counts, shards.counts) + watch.faults()


def main() -> None:
    flags = parse_flags()
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as stack:
        faults = soak(flags, Path(scratch), stack)
    if faults:
        sys.exit("FAULT: " + "; ".join(faults))
    print("ok: each epoch had each sample once, with the right bytes and targets")


if __name__ == "__main__":
    main()
