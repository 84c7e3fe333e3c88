"""Opening the device that the user names, and finding what CUDA needs."""

import contextlib
import ctypes
import functools
import sys
from pathlib import Path
from typing import Any

from . import _native
from ._arguments import integer
from ._frameworks import current_cuda_device

# A tensor may be released, and record an event on its streams, at any time until the process ends.
_streams_in_use: dict[int, object] = {}


@functools.cache
def load_nvrtc_from_wheels() -> None:
    """PyTorch's and JAX's wheels bring NVRTC, in a folder where the dynamic linker does not look.

    Once it is in the process, the native library finds it by name.
    """
    for folder in sys.path:
        for name in ("libnvrtc-builtins.so.*", "libnvrtc.so.*"):
            for library in Path(folder).glob(f"nvidia/*/lib/{name}"):
                with contextlib.suppress(OSError):
                    ctypes.CDLL(str(library))


def find_device(device: Any, framework: str) -> _native.DeviceInfo:
    """What `device` means at this moment. No context is made on it."""
    if not isinstance(device, str) and type(device).__module__ != "torch":
        raise TypeError(f"device must be a string or a torch.device, not {device!r}")
    name = "cpu" if str(device) == "cpu:0" else str(device)
    if name == "auto" or name.startswith("cuda"):
        load_nvrtc_from_wheels()
    if name in ("auto", "cuda"):
        index = current_cuda_device(framework)
        if index is not None and (name == "cuda" or _native.nvrtc_version(index)):
            name = f"cuda:{index}"
    return _native.find_device(name)


def may_move(device: Any, found: _native.DeviceInfo) -> bool:
    """Whether `device` could come to mean another GPU, once this process has its rank."""
    return str(device) in ("auto", "cuda") and _native.count_like(found) > 1


def stream_handle(stream: Any) -> int:
    """Takes PyTorch's stream, CuPy's, or the handle itself."""
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    address = integer("stream", handle, 0, 2**64 - 1)
    _streams_in_use.setdefault(address, stream)
    return address
