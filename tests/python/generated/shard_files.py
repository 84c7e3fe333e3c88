"""Writers of small shards, which share no code with the library's readers."""

import functools
import io
import struct
import tarfile

import numpy as np
from PIL import Image

import pinfeed as pf


def jpeg(seed, side=8):
    levels = np.random.default_rng(seed).integers(0, 256, (side, side, 3), np.uint8)
    Image.fromarray(levels).save(out := io.BytesIO(), "JPEG")
    return out.getvalue()


def pixels(encoded):
    return np.asarray(Image.open(io.BytesIO(encoded)).convert("RGB")).tolist()


def read(source, *fields, **options):
    """One tuple of plain values for each sample."""
    with pf.Loader(source, batch_size=1, fields=fields, layout="nhwc", **options) as loader:
        return [tuple(np.asarray(field, object).tolist()[0] for field in step) for step in loader]


def write_tar(path, members, mode="w", **options):
    with tarfile.open(path, mode, **options) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return path


def labelled(keys):
    """Members for samples whose image and class are both made from their key."""
    return {f"{i}.{e}": v for i in keys for e, v in [("cls", b"%d" % i), ("jpg", jpeg(i))]}


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def delimited(field, payload):
    return varint(field << 3 | 2) + varint(len(payload)) + payload


def feature(values, packed):
    values = values if isinstance(values, list) else [values]
    if isinstance(values[0], bytes):
        return delimited(1, b"".join(delimited(1, value) for value in values))
    real = isinstance(values[0], float)
    items = [struct.pack("<f", value) if real else varint(value) for value in values]
    tag = b"\x0d" if real else b"\x08"
    body = delimited(1, b"".join(items)) if packed else b"".join(tag + item for item in items)
    return delimited(2 if real else 3, body)


def example(features, packed=True):
    entries = [
        delimited(1, delimited(1, name.encode()) + delimited(2, feature(values, packed)))
        for name, values in features.items()
    ]
    return delimited(1, b"".join(entries))


@functools.cache
def eight_shifts(crc):
    for _ in range(8):
        crc = crc >> 1 ^ (crc & 1) * 0x82F63B78
    return crc


def crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = crc >> 8 ^ eight_shifts(crc & 0xFF ^ byte)
    return crc ^ 0xFFFFFFFF


def with_checksum(data):
    crc = crc32c(data)
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def write_records(path, records):
    frames = [with_checksum(struct.pack("<Q", len(data))) + with_checksum(data) for data in records]
    path.write_bytes(b"".join(frames))
    return path
