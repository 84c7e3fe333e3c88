"""Decoding one image, outside a loader."""

import os

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import flag, integer

MAX_PIXELS = 250_000_000


def decode(
    path_or_bytes: str | os.PathLike[str] | bytes | bytearray | memoryview,
    *,
    exif_orientation: bool = True,
    allow_truncated: bool = False,
    max_pixels: int = MAX_PIXELS,
) -> NDArray[np.uint8]:
    """Returns an upright RGB array, height by width by 3. A bad image is a SampleError."""
    if isinstance(path_or_bytes, bytes | bytearray | memoryview):
        name, data = b"<bytes>", bytes(path_or_bytes)
    elif isinstance(path_or_bytes, str | os.PathLike):
        name, data = os.fsencode(path_or_bytes), None
    else:
        raise TypeError(
            f"decode takes a path or a file's bytes, not {type(path_or_bytes).__name__}; "
            "for an open file, pass file.read()"
        )
    return _native.decode(
        name,
        data,
        flag("exif_orientation", exif_orientation),
        flag("allow_truncated", allow_truncated),
        integer("max_pixels", max_pixels, 1, 2**64 - 1),
    )
