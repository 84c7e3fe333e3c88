"""Writes a folder's files in other formats, and opens the copies."""

import io
import os
import struct
import tarfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import pinfeed as pf
from pinfeed._bench import core
from pinfeed._bench.parquet_copies import write_parquet
from pinfeed._bench.record_copies import write_lmdb, write_record_io
from pinfeed._native import Source

Files = list[tuple[Path, int]]
"""Paths and class ids."""

_SHARD_FILES = 1000
_ARROW_BATCH_ROWS = 100  # what `datasets` writes for images


def tar(files: Files, folder: Path) -> Source:
    shards = write_shards(files, folder)
    with cache_in(folder):
        return pf.WebDataset(shards)


def write_shards(files: Files, folder: Path) -> list[Path]:
    shards = []
    for start in range(0, len(files), _SHARD_FILES):
        shards.append(folder / f"{start:09}.tar")
        members = (
            (f"{key:09}{suffix}", data)
            for key, (path, label) in enumerate(files[start : start + _SHARD_FILES], start)
            for suffix, data in [(".cls", b"%d" % label), (path.suffix, path.read_bytes())]
        )
        write_tar(shards[-1], members)
    return shards


def write_tar(path: Path, members: Iterable[tuple[str, bytes]]) -> None:
    with tarfile.open(path, "w") as archive:
        for name, data in members:
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


def tfrecord(files: Files, folder: Path) -> Source:
    shards = []
    for start in range(0, len(files), _SHARD_FILES):
        shards.append(folder / f"{start:09}.tfrecord")
        with shards[-1].open("wb") as shard:
            for path, label in files[start : start + _SHARD_FILES]:
                example = _example(path.read_bytes(), label)
                for part in struct.pack("<Q", len(example)), example:
                    shard.write(part + struct.pack("<I", core.tfrecord_checksum(part)))
    with cache_in(folder):
        return pf.TFRecord(shards)


def arrow(files: Files, folder: Path) -> Source:
    """A memory-mapped stream of batches, as `datasets` keeps one."""
    import pyarrow as pa

    image = pa.struct({"bytes": pa.binary(), "path": pa.string()})
    schema = pa.schema({"image": image, "label": pa.int64()})
    copy = str(folder / "data.arrow")
    with pa.ipc.new_stream(copy, schema) as stream:
        for start in range(0, len(files), _ARROW_BATCH_ROWS):
            rows = [
                {"image": {"bytes": path.read_bytes(), "path": ascii(path.name)}, "label": label}
                for path, label in files[start : start + _ARROW_BATCH_ROWS]
            ]
            stream.write_batch(pa.RecordBatch.from_pylist(rows, schema))
    return pf.Arrow(pa.ipc.open_stream(pa.memory_map(copy)).read_all())


def stored_zip(files: Files, folder: Path) -> Source:
    """Its classes are named by their ids. Files of ascending classes keep their order."""
    with zipfile.ZipFile(folder / "data.zip", "w", strict_timestamps=False) as archive:
        for key, (path, label) in enumerate(files):
            archive.write(path, f"{label:09}/{key:09}{path.suffix}")
    with cache_in(folder):
        return pf.ImageFolder(folder / "data.zip")


def record_io(files: Files, folder: Path) -> Source:
    write_record_io(files, folder / "data.rec")
    with cache_in(folder):
        return pf.RecordIO(folder / "data.rec")


def lmdb(files: Files, folder: Path) -> Source:
    write_lmdb(files, folder / "data.lmdb")
    with cache_in(folder):
        return pf.LMDB(folder / "data.lmdb")


def parquet(files: Files, folder: Path, samples: int, *, hub_style: bool) -> Source:
    """The files are repeated to at least so many samples."""
    files = filling_shards(files)
    write_parquet(files, folder / "data.parquet", hub_style=hub_style)
    with cache_in(folder):
        return pf.Parquet(linked([folder / "data.parquet"], -(-samples // len(files))))


def filling_shards(files: Files) -> Files:
    """The files, repeated until they are enough for a shard of the usual size."""
    return files * -(-_SHARD_FILES // len(files))


def linked(paths: list[Path], repeats: int) -> list[Path]:
    """The files so many times over, under names of their own. The repeats take no room."""
    found = list(paths)
    for repeat in range(1, repeats):
        for path in paths:
            found.append(path.with_stem(f"{path.stem}-{repeat}"))
            os.link(path, found[-1])
    return found


def with_classes(source: Source, classes: list[str]) -> Source:
    """A recipe that mixes labels needs classes, which most copies lack."""
    return source if source._classes() else pf.Concat([source], classes=classes or None)


def cache_in(folder: Path) -> AbstractContextManager[None]:
    """So that a copy's index is removed with it."""
    return variables(PINFEED_CACHE=str(folder))


@contextmanager
def variables(**values: str) -> Iterator[None]:
    """Sets them in the environment, for the length of a `with` block."""
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)


def _example(encoded: bytes, label: int) -> bytes:
    """A tf.Example. Field 1 of a feature is a list of bytes, and field 3 one of integers."""
    features = {
        b"image/class/label": _field(3, _field(1, _varint(label))),
        b"image/encoded": _field(1, _field(1, encoded)),
    }
    entries = (_field(1, _field(1, key) + _field(2, value)) for key, value in features.items())
    return _field(1, b"".join(entries))


def _field(number: int, payload: bytes) -> bytes:
    return _varint(number << 3 | 2) + _varint(len(payload)) + payload


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
