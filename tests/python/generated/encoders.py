"""Files that Pillow reads but cannot write, and Pillow's reading of any file."""

import io
import struct
import zlib

import numpy as np
from PIL import Image, ImageOps

# (colour type, depth)
PNG_CODINGS = [(0, d) for d in (1, 2, 4, 8, 16)] + [(3, d) for d in (1, 2, 4, 8)]
PNG_CODINGS += [(kind, depth) for kind in (2, 4, 6) for depth in (8, 16)]
# x, y, step across, step down
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2)]
ADAM7 += [(0, 1, 1, 2)]


def reference(data):
    """Pillow's upright RGB with 16-bit gray scaled, or None if it refuses the file."""
    if data.startswith(b"\xff\xd8") and data.endswith(b"\xff"):
        data += b"\xd9"  # Only half of the end marker is missing, and none of the pixels.
    try:
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
        if image.mode.startswith("I"):
            image = Image.fromarray((np.asarray(image) // 256).astype(np.uint8))
        image.info.pop("transparency", None)
        return np.asarray(image.convert("RGB"))
    except (OSError, SyntaxError, ValueError, EOFError, Image.DecompressionBombError):
        return None


def noise(mode="RGB", width=37, height=23):
    levels = np.random.default_rng([width, height]).bytes(width * height * 4)
    return Image.frombytes("RGBA", (width, height), levels).convert(mode)


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[0x0112] = orientation
    return tags.tobytes()


def chunk(kind, body=b""):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def png(kind=2, depth=8, width=19, height=13, interlaced=False, before=b"", after=b""):
    """Noise under random filters, in several data chunks. A palette lacks its last colour."""
    rng = np.random.default_rng([kind, depth, width, height])
    bits = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}[kind] * depth
    rows = b""
    for x, y, across, down in ADAM7 if interlaced else [(0, 0, 1, 1)]:
        if columns := len(range(x, width, across)):
            for _ in range(y, height, down):
                rows += bytes([rng.integers(5)]) + rng.bytes((columns * bits + 7) // 8)
    data = zlib.compress(rows)
    return b"".join(
        [
            b"\x89PNG\r\n\x1a\n",
            chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, kind, 0, 0, interlaced)),
            chunk(b"PLTE", rng.bytes(3 * (2**depth - 1))) if kind == 3 else b"",
            before,
            *(chunk(b"IDAT", data[at : at + 200]) for at in range(0, len(data), 200)),
            after,
            chunk(b"IEND"),
        ]
    )


def lossless_jpeg(gray):
    """Each sample is predicted from its left neighbour. Category n has the four-bit code n."""
    levels = gray.astype(int)
    differences = np.diff(levels, axis=1, prepend=np.r_[128, levels[:-1, 0]][:, None])
    bits = ""
    for value in differences.ravel().tolist():
        size = abs(value).bit_length()
        bits += f"{size:04b}" + (f"{(value - (value < 0)) % 2**size:0{size}b}" if size else "")
    bits += "1" * (-len(bits) % 8)
    segments = {
        0xC3: struct.pack(">BHHBBBB", 8, *gray.shape, 1, 1, 0x11, 0),
        0xC4: bytes([0, 0, 0, 0, 9, *[0] * 12, *range(9)]),
        0xDA: bytes([1, 1, 0, 1, 0, 0]),
    }
    header = b"".join(struct.pack(">BBH", 255, k, len(v) + 2) + v for k, v in segments.items())
    scan = int(bits, 2).to_bytes(len(bits) // 8, "big").replace(b"\xff", b"\xff\0")
    return b"\xff\xd8" + header + scan + b"\xff\xd9"
