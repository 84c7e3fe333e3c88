"""The fetch that a thread is in: PyTorch's call of the dataset and the collate_fn for one batch."""

from __future__ import annotations

import sys
import threading
import weakref
from collections import Counter
from collections.abc import Callable
from enum import Enum
from types import FrameType
from typing import Any, NamedTuple

_LIBRARIES = ("pinfeed", "PIL", "torch", "torchvision", "numpy", "copy", "multiprocessing")
_PASSING_ON = ("forward", "transform", "wrapper", "wrapped", "handle_torch_function")


class Cause(Enum):
    """Why Python made an image's pixels."""

    IMAGE_CALL = "image call"
    ARRAY = "array"
    TENSOR_CALL = "tensor call"
    MODE = "mode"
    FILE = "file"
    LEFT_AS_IMAGE = "left as image"
    NO_IMAGE = "no image"
    VERSION = "version"


class Fallback(NamedTuple):
    cause: Cause
    place: str
    """The file and line that asked, or else what the cause is about."""
    call: str = ""


class Fetch:
    def __init__(self) -> None:
        self.has_opened_images = False
        self.fallbacks: Counter[Fallback] = Counter()
        self.one_band_fallbacks: Counter[Fallback] = Counter()
        """Kept apart, because these images may be masks, which are best left to Pillow."""
        self.made: list[weakref.ref[Any]] = []
        """Its lazy images and tensors."""
        self.pixels: dict[Any, Any] = {}
        """What Pillow has made of a view, for the other views that start from it."""
        self.render_now: Callable[[Any], None] | None = None
        """While the collate_fn runs: makes a lazy tensor's contents natively, in this process."""


class _ThisThread(threading.local):
    fetch: Fetch | None = None


this_thread = _ThisThread()


def note_fallback(cause: Cause, call: str = "", *, bands: int) -> None:
    """Blames the user's innermost line, or the transform's if only libraries' code is running."""
    if (fetch := this_thread.fetch) is None:
        return
    frame: FrameType | None = sys._getframe(1)
    blamed, called = None, ""
    while frame is not None:
        module = frame.f_globals.get("__name__", "")
        if module.startswith("torch.utils.data") or module == "pinfeed._recording.delivery.fetcher":
            break
        if module.partition(".")[0] not in _LIBRARIES or module.startswith("pinfeed._bench"):
            blamed = frame
            break
        if module.startswith("torchvision") and (not blamed or frame.f_code.co_name == "forward"):
            blamed = frame
        name = frame.f_code.co_name
        if name == "__array_interface__" and cause is Cause.IMAGE_CALL:
            cause = Cause.ARRAY
        if not (module.startswith("pinfeed") or name[0] in "_<" or name in _PASSING_ON):
            called = name  # the outermost is the one that the user wrote
        frame = frame.f_back
    place = f"{blamed.f_code.co_filename}:{blamed.f_lineno}" if blamed else "in the batch"
    is_about_a_call = cause in (Cause.IMAGE_CALL, Cause.TENSOR_CALL)
    fallbacks = fetch.one_band_fallbacks if bands == 1 else fetch.fallbacks
    fallbacks[Fallback(cause, place, (called or call) if is_about_a_call else call)] += 1
