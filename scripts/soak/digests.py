"""One hash for the same values, whichever framework and device hold them."""

import hashlib
from typing import Any

import numpy as np


def digest(value: Any) -> bytes:
    """Of an array or a tensor, or of lists and dicts of them."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return hashlib.sha256(b"".join(map(digest, value))).digest()
    array = np.asarray(value.cpu().numpy() if hasattr(value, "cpu") else value)
    return hashlib.sha256(f"{array.dtype} {array.shape}".encode() + array.tobytes()).digest()
