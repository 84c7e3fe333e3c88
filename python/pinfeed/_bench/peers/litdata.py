"""LitData's chunks, which hold the files' own bytes, read by its StreamingDataLoader."""

import json
import os
import tempfile
import time
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

os.environ["LITDATA_DISABLE_VERSION_CHECK"] = "1"  # It is read on import.

from litdata import StreamingDataLoader, StreamingDataset
from litdata.streaming import downloader
from litdata.streaming.writer import BinaryWriter

from pinfeed._bench import copies
from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.peers import tensors
from pinfeed._bench.peers.work import Work
from pinfeed._bench.remote import Remote

_CHUNK_BYTES = "64MB"  # its default
_CACHE_BYTES = 6 * 10**9


def contenders(work: Work) -> list[Contender]:
    folder = _write(work, work.scratch / "chunks", work.epoch // 16 if work.random else 0)
    return _rows("litdata{}", partial(_open, work, str(folder), None))


def remote_contenders(work: Work, served: Remote) -> list[Contender]:
    # Its S3 client refuses a server without TLS, and no argument or variable changes that.
    downloader._OBSTORE_CLIENT_OPTIONS["allow_http"] = True
    folder = _write(work, work.scratch / "chunks", served.samples)
    return _rows("litdata{}-remote", partial(_open, work, served.server.s3_url(folder), served))


def _rows(name: str, opens: Any) -> list[Contender]:
    note = f"{version('litdata')}; decodes and transforms as dataloader-v2 does"
    return [
        Contender(name.format(ending), device_name("cpu"), partial(opens, backend), note=note)
        for ending, backend in [("", "process"), ("-threads", "thread")]
    ]


def _write(work: Work, folder: Path, samples: int) -> Path:
    """The chunks are linked under further names until there are so many samples."""
    folder.mkdir()
    files = [(path, place) for place, path in enumerate(work.paths)]
    files = copies.filling_shards(files) if samples else files
    writer = BinaryWriter(str(folder), chunk_bytes=_CHUNK_BYTES)
    for key, (path, label) in enumerate(files):
        writer.add_item(key, (path.read_bytes(), label))
    writer.done()
    writer.merge()

    index = json.loads((folder / "index.json").read_text())
    chunks, repeats = index["chunks"], max(1, -(-samples // len(files)))
    links = copies.linked([folder / chunk["filename"] for chunk in chunks], repeats)
    index["chunks"] = [
        {**chunk, "filename": link.name}
        for chunk, link in zip(chunks * repeats, links, strict=True)
    ]
    (folder / "index.json").write_text(json.dumps(index))
    return folder


def _open(work: Work, location: str, served: Remote | None, backend: str, workers: int) -> Feed:
    batches = _batches(work, location, served, backend, workers)
    return Feed(batches, prefetch=2 * workers, burst=workers)


def _batches(
    work: Work, location: str, served: Remote | None, backend: str, workers: int
) -> Batches:
    load = tensors.loading(work)
    with tempfile.TemporaryDirectory(dir=work.scratch) as cache:  # Each round starts empty.
        options = {}
        if served:
            keys = {"aws_access_key_id": "none", "aws_secret_access_key": "none"}
            s3 = {"endpoint_url": served.server.endpoint, "region_name": "us-east-1", **keys}
            options = {"cache_dir": cache, "max_cache_size": _CACHE_BYTES, "storage_options": s3}
        samples = StreamingDataset(
            location, shuffle=work.random, transform=lambda sample: load(*sample), **options
        )
        loader = StreamingDataLoader(
            samples, batch_size=work.batch_size, num_workers=workers, backend=backend
        )
        while True:
            for number, batch in enumerate(loader):
                if served and number == 0:
                    _wait_for_downloads(served)
                yield batch


def _wait_for_downloads(served: Remote) -> None:
    """It starts by downloading gigabytes, which a long run pays for only once."""
    before = -1
    while before != (before := served.server.sent()):
        time.sleep(0.5)
