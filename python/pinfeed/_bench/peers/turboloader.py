"""TurboLoader's fused path, on one tar file: as in its quick start, and with antialiasing."""

import itertools
import threading
from contextlib import closing
from functools import partial
from importlib.metadata import version

import turboloader

from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.copies import write_tar
from pinfeed._bench.peers.work import SIDE, Work

_PREFETCH = 4  # its default
# Its epoch is the tar file, and each starts with new buffers, so a few files are repeated.
_EPOCH_SAMPLES, _EPOCH_BYTES = 8192, 1 << 30


def contenders(work: Work) -> list[Contender]:
    mean_bytes = sum(path.stat().st_size for path in work.paths) // len(work.paths)
    repeated = min(_EPOCH_SAMPLES, _EPOCH_BYTES // mean_bytes) if work.random else 0
    paths = itertools.islice(
        itertools.cycle(work.paths), max(len(work.paths), work.batch_size, repeated)
    )
    members = ((f"{key:09}.jpg", path.read_bytes()) for key, path in enumerate(paths))
    write_tar(work.scratch / "images.tar", members)
    note = f"{version('turboloader')}; uses all cores at any --threads"
    return [
        Contender(name, device_name("cpu"), partial(_open, work, antialias), note=note + more)
        for name, antialias, more in [
            ("turboloader", False, "; does not antialias"),
            ("turboloader-antialias", True, ""),
        ]
    ]


def _open(work: Work, antialias: bool, threads: int) -> Feed:
    loader = turboloader.DataLoader(
        str(work.scratch / "images.tar"),
        batch_size=work.batch_size,
        num_workers=threads,
        image_size=SIDE,
        output_format="pytorch" if work.layout == "nchw" else "numpy",
        transform=turboloader.ImageNetNormalize(),
        shuffle=work.random,
        train_aug=work.random,
        antialias=antialias,
        drop_last=True,
        prefetch_batches=_PREFETCH,
        pin_memory=True,  # with or without a GPU, this makes it reuse its buffers
    )
    return Feed(_batches(loader), prefetch=_PREFETCH + 1)


def _batches(loader: turboloader.DataLoader) -> Batches:
    others = set(threading.enumerate())
    try:
        with loader:
            for epoch in itertools.count():
                loader.set_epoch(epoch)
                with closing(iter(loader)) as batches:
                    yield next(batches)  # a failure in its thread shows only as an empty epoch
                    yield from batches
    finally:
        for producer in set(threading.enumerate()) - others:  # or it works into the next round
            producer.join()
