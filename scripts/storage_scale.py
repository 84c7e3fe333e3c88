"""Shows what remote shards cost as they grow: the time to open them, and a loader's memory.

    python scripts/storage_scale.py index              ten million tiny samples
    python scripts/storage_scale.py memory DATA        DATA's images, at two sizes ten times apart

The shards are hard links to one file, behind the benchmark's server. Each figure is from a new
process with an empty cache folder, which opens them from a published index.
"""

import argparse
import io
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from PIL import Image

import pinfeed as pf
from pinfeed._bench import copies, core, remote
from pinfeed._bench.server import Server

BATCH_SIZE = 256


def peak_mib() -> float:
    """Of this process. getrusage() would include the peak of the parent that started it."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def measure(shards: str, index: str, batches: int) -> None:
    idle, start = peak_mib(), time.perf_counter()
    source = pf.WebDataset(shards, index=index)
    figures = {"samples": len(source), "open_s": time.perf_counter() - start}
    figures["open_mib"] = peak_mib() - idle
    with pf.Loader(
        source, [pf.RandomResizedCrop(224)], batch_size=BATCH_SIZE, shuffle=True
    ) as loader:
        for _ in itertools.islice(loader, batches):
            figures.setdefault("first_batch_s", time.perf_counter() - start)
    print(json.dumps(figures | {"peak_mib": peak_mib() - idle}))


def report(server: Server, shard: Path, count: int, batches: int) -> None:
    """One row, for `count` links to the shard."""
    folder = Path(tempfile.mkdtemp(dir=server.folder))
    for number in range(count):
        os.link(shard, folder / f"{number}.tar")
    pattern, index = f"/{{0..{count - 1}}}.tar", folder / "index"
    environment = {**os.environ, "PINFEED_CACHE": str(folder / "cache-of-the-publisher")}
    command = [sys.executable, "-m", "pinfeed", "index", f"{folder}{pattern}", "-o", str(index)]
    subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)

    environment["PINFEED_CACHE"] = str(folder / "cache")
    urls = [server.url(folder) + pattern, server.url(index)]
    command = [sys.executable, __file__, "--batches", str(batches), "measure", *urls]
    row = json.loads(subprocess.check_output(command, env=environment))
    print(
        f"{row['samples']:,} samples in {count:,} shards of {shard.stat().st_size / 1e6:.0f} MB, "
        f"index {index.stat().st_size / 1e6:.1f} MB: open in {row['open_s']:.2f} s and "
        f"{row['open_mib']:.0f} MiB, first batch at {row['first_batch_s']:.2f} s, "
        f"peak {row['peak_mib']:.0f} MiB above the imports",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--batches", type=int, default=40, help="of 256, taken from the epoch")
    jobs = parser.add_subparsers(dest="job", required=True)
    jobs.add_parser("index").add_argument("--samples", type=int, default=10_000_000)
    memory = jobs.add_parser("memory")
    memory.add_argument("data", type=Path, help="a folder of images")
    memory.add_argument("--samples", type=int, default=50_000, help="of the smaller size")
    jobs.add_parser("measure").add_argument("urls", nargs=2)
    arguments = parser.parse_args()
    if arguments.job == "measure":
        measure(arguments.urls[0], arguments.urls[1], arguments.batches)
        return

    if arguments.job == "index":
        Image.new("RGB", (8, 8)).save(tiny := io.BytesIO(), "JPEG")
        images, each, scales = [tiny.getvalue()], 10_000, [1]
    else:
        settings = core.Settings()
        settings.data, settings.files = arguments.data, 1000
        paths = core.Dataset(settings).paths()
        images, each, scales = [path.read_bytes() for path in paths], 1000, [1, 10]
    members = (
        (f"{key:09}.{extension}", content)
        for key in range(each)
        for extension, content in [
            ("cls", b"%d" % (key % 1000)),
            ("jpg", images[key % len(images)]),
        ]
    )
    with (
        tempfile.TemporaryDirectory(prefix="pinfeed-scale-") as scratch,
        closing(Server(Path(scratch), remote.LATENCY_S)) as server,
    ):
        copies.write_tar(shard := Path(scratch, "shard.tar"), members)
        for scale in scales:
            report(server, shard, scale * -(-arguments.samples // each), arguments.batches)


if __name__ == "__main__":
    main()
