"""The files that users keep: indexes in the cache, published indexes, and kept samples.

Each release's folder has some that it wrote. Add cases; never change one.
"""

import contextlib
import gzip
import io
import itertools
import os
import shutil
import struct

from PIL import Image

import pinfeed as pf
from compatibility import newer, seeded
from generated.shard_files import crc32c, example, write_records
from pinfeed._cli import main

FEW = 3
MAGIC = b"pinfeed-index 1\n"


def write_tf_record(path, count):
    rows = [{"image/encoded": seeded.IMAGES[i], "image/class/label": i} for i in range(count)]
    return write_records(path, map(example, rows))


SHARDS = {
    "tar": (newer.write_masked_tar, pf.WebDataset),
    "tfrec": (write_tf_record, pf.TFRecord),
    "rec": (newer.write_record_io, pf.RecordIO),
    "parquet": (newer.write_parquet, pf.Parquet),
}
"""A writer and a source, by extension."""


def first_steps(source, ops=None, **options):
    options = {"batch_size": 3, "shuffle": "sampler" not in options, **options}
    with pf.Loader(source, ops or [pf.RandomResizedCrop(12)], **options) as loader:
        return seeded.hash_of(itertools.islice(loader, 3))


def read_published(extension, folder):
    shard = folder / f"shard.{extension}"
    return first_steps(SHARDS[extension][1](shard, index=f"{shard}.index"))


def write_published(extension, folder):
    shard = SHARDS[extension][0](folder / f"shard.{extension}", FEW)
    with contextlib.redirect_stdout(None):
        assert main(["index", str(shard), "-o", f"{shard}.index"]) == 0
    return read_published(extension, folder)


def indexed_shard(extension):
    def prepare(root, release):
        shard = shutil.copy(release / f"shard.{extension}", root)
        return lambda: first_steps(SHARDS[extension][1](shard))

    return prepare


def large_folder(open_source):
    def prepare(root, release):
        (root / "cat").mkdir()
        (root / "cat/0.png").write_bytes(seeded.IMAGES[0])
        for i in range(1, 10_000):
            os.link(root / "cat/0.png", root / f"cat/{i}.png")
        return lambda: first_steps(open_source(root), fields=["image", "index"])

    return prepare


def large_coco(root, release):
    paths = newer.write_coco(root, padding=1 << 20)
    return lambda: first_steps(pf.Coco(*paths), fields=["boxes", "instances", "keypoints"])


def image_sizes(root, release):
    source = seeded.folder(root)
    return lambda: first_steps(source, [pf.FitBucket()], sampler=pf.AspectBuckets(newer.BUCKETS))


INDEXED = {
    **{extension: indexed_shard(extension) for extension in SHARDS},
    "classes": large_folder(pf.ImageFolder),
    "files": large_folder(lambda root: pf.Paired(root, {})),
    "coco": large_coco,
    "sizes": image_sizes,
}
"""Each writes a dataset, and gives a function that reads it through one index in the cache."""


def sections_of(index):
    assert index.startswith(MAGIC)
    sections, at = [], len(MAGIC)
    while at < len(index) - 8:
        [size] = struct.unpack_from("<Q", index, at)
        sections.append(index[at + 8 : (at := at + 8 + size)])
    assert index[at:] == struct.pack("<Q", crc32c(index[:at]))
    return sections


def moved(index, here):
    """The first two sections tell where and when the dataset was written. They become `here`."""
    sections = [*here, *sections_of(index)[2:]]
    body = MAGIC + b"".join(struct.pack("<Q", len(section)) + section for section in sections)
    return body + struct.pack("<Q", crc32c(body))


def write_cached_index(kind, folder, root):
    os.environ["PINFEED_CACHE"] = str(root / "cache")
    (root / "data").mkdir()
    steps = INDEXED[kind](root / "data", folder)()
    [entry] = root.glob("cache/indexes/*/data")
    packed = gzip.compress(moved(entry.read_bytes(), [b"", b""]), mtime=0)
    (folder / f"cached-{kind}.index.gz").write_bytes(packed)
    return steps


ENCODINGS = {
    "baseline.jpg": {},
    "progressive.jpg": {"progressive": True},
    "restarts.jpg": {"restart_marker_blocks": 1},
    "pixels.png": {},
}


def read_kept(folder, cache_folder, **where):
    """The hash of the first epoch, and how many of its samples came from the cache.

    Samples in a sequence are known by their bytes, so their entries hold on any machine.
    """
    images = [(folder / name).read_bytes() for name in ENCODINGS]
    targets = {"mask": newer.levels(1), "boxes": newer.boxes(1), "box_labels": [2, 1]}
    source = pf.FromSequence([{"image": x, "label": i, **targets} for i, x in enumerate(images)])
    cache = pf.Cache(disk="1MB", folder=cache_folder)
    options = {"batch_size": len(images), "cache": cache, "depth": 1, **where}
    with pf.Loader(source, [pf.RandomResizedCrop(12)], **options) as loader:
        return seeded.hash_of(loader), loader.stats()["cache_hits"]


def write_kept(folder):
    for name, options in ENCODINGS.items():
        Image.open(io.BytesIO(seeded.IMAGES[1])).save(folder / name, **options)
    return read_kept(folder, folder)[0]
