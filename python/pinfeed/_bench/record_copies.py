"""Writes images as RecordIO and LMDB, in the way of MXNet's and Caffe's own tools."""

import struct
from collections.abc import Sequence
from pathlib import Path

_MAGIC = struct.pack("<I", 0xCED7230A)


def write_record_io(files: Sequence[tuple[Path, int]], path: Path) -> None:
    """Writes the `.rec` file `path`, and its `.idx` beside it."""
    with path.open("wb") as records, path.with_suffix(".idx").open("w") as index:
        for key, (file, label) in enumerate(files):
            index.write(f"{key}\t{records.tell()}\n")
            records.write(framed(image_payload(file.read_bytes(), label, key)))


def image_payload(image: bytes, label: float | Sequence[float], key: int) -> bytes:
    if isinstance(label, Sequence):
        return struct.pack(f"<IfQQ{len(label)}f", len(label), 0, key, 0, *label) + image
    return struct.pack("<IfQQ", 0, label, key, 0) + image


def framed(payload: bytes) -> bytes:
    """One record. It is cut into parts wherever the payload has an aligned magic number."""
    parts, start = [], 0
    found = payload.find(_MAGIC)
    while found >= 0:
        if found % 4 == 0:
            parts.append(payload[start:found])
            start = found + 4
        found = payload.find(_MAGIC, found + 1)
    parts.append(payload[start:])
    flags = [0] if len(parts) == 1 else [1, *[2] * (len(parts) - 2), 3]
    return b"".join(
        _MAGIC + struct.pack("<I", flag << 29 | len(part)) + part + bytes(-len(part) % 4)
        for flag, part in zip(flags, parts, strict=True)
    )


def write_lmdb(files: Sequence[tuple[Path, int]], path: Path) -> None:
    """Writes the folder `path`, with each file in an encoded Datum. It needs the package lmdb."""
    import lmdb

    room = sum(file.stat().st_size + 2**14 for file, _ in files) * 2 + 2**20
    with lmdb.open(str(path), map_size=room, lock=False, sync=False) as database:
        for first in range(0, len(files), 1000):  # a transaction is held in memory
            with database.begin(write=True) as transaction:
                for key, (file, label) in enumerate(files[first : first + 1000], first):
                    transaction.put(b"%010d" % key, _encoded_datum(file.read_bytes(), label))


def _encoded_datum(image: bytes, label: int) -> bytes:
    return b"\x22" + _varint(len(image)) + image + b"\x28" + _varint(label % 2**64) + b"\x38\x01"


def _varint(number: int) -> bytes:
    spelled = bytearray()
    while number >= 0x80:
        spelled.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*spelled, number])
