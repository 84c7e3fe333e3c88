"""Any Python object with `len` and indexing as a source."""

import os
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .. import _native
from .._deep_gray import is_deep, to_levels
from .._errors import SampleError
from .arguments import check_pixels, class_names, host_array
from .base import Source
from .holdings import Holdings

_MOST_PROBES = 100

_Label = int | float | bytes | list[float] | None


class FromSequence(Source):
    """`items[i]` gives `(image, label)`, or an image alone.

    An image is a file's bytes, an HWC or HW uint8 array, or a PIL image. A label is an integer, a
    float, a vector or text; with `classes`, the names by id, text becomes its id.

    Several threads index `items` at once. A `SampleError` that it raises marks a bad sample, and
    any other exception reaches the loop in its batch's turn. One item is read here, to see whether
    there are labels.
    """

    def __init__(self, items: Any, *, classes: Sequence[str] | None = None) -> None:
        indexable = hasattr(items, "__len__") and hasattr(items, "__getitem__")
        if not indexable or isinstance(items, str | bytes):
            raise TypeError(
                f"items must be a sequence of samples, with len and indexing, "
                f"not {type(items).__name__}"
            )
        self._items = items
        self._holdings = Holdings(items)
        # A strong reference from C++ would hide from the garbage collector a cycle through
        # `items`, such as a dataset that holds its loader.
        fetch, stamp = partial(_fetch, weakref.ref(self)), partial(_stamp, weakref.ref(self))
        given = class_names(classes)
        super().__init__(_native.from_sequence(fetch, stamp, len(items), self._has_labels(), given))

    def __repr__(self) -> str:
        return f"FromSequence({type(self._items).__name__} of {len(self)})"

    def _has_labels(self) -> bool:
        """If every item tried is bad, the usual case is assumed."""
        for index in range(min(len(self._items), _MOST_PROBES)):
            try:
                return self._sample(index)[1] is not None
            except SampleError:
                continue
        return True

    def _sample(self, index: int) -> tuple[NDArray[np.uint8], _Label]:
        try:
            item = self._items[index]
        except StopIteration as error:  # which would end the epoch without a word
            raise RuntimeError(f"FromSequence: item {index} raised StopIteration") from error
        parts = item if isinstance(item, tuple | list) else (item,)
        if len(parts) not in (1, 2):
            raise TypeError(
                f"FromSequence: item {index} must be (image, label) or an image, "
                f"and it has {len(parts)} parts"
            )
        image = _image(f"FromSequence: the image of item {index}", parts[0])
        return image, _label(index, parts[1]) if len(parts) == 2 else None


def _fetch(
    reference: Callable[[], FromSequence | None], index: int
) -> tuple[NDArray[np.uint8], _Label] | bytes:
    """The sample, or the reason why it is bad."""
    source = reference()
    if source is None:
        raise ReferenceError("FromSequence: its loader is gone")
    try:
        return source._sample(index)
    except SampleError as error:
        return (error.reason or str(error)).encode(errors="backslashreplace")


def _stamp(reference: Callable[[], FromSequence | None], index: int) -> int | None:
    source = reference()
    return None if source is None else source._holdings.stamp(index)


def _image(name: str, image: Any) -> NDArray[np.uint8]:
    """Encoded bytes with one axis, or pixels with three."""
    if image is None:
        raise SampleError("its image is None")
    if isinstance(image, bytes | bytearray):
        return np.frombuffer(image, np.uint8)
    if isinstance(image, Image.Image):
        pixels = _pillow_pixels(image)
    elif isinstance(image, memoryview) or hasattr(image, "__array__"):
        pixels = host_array(name, image)
    else:
        hint = ". FileList reads paths" * isinstance(image, str | os.PathLike)
        raise TypeError(
            f"{name} must be bytes, an array or a PIL image, not {type(image).__name__}{hint}"
        )
    if pixels.ndim == 1 and pixels.dtype == np.uint8:
        return pixels
    if pixels.ndim not in (2, 3):
        raise ValueError(f"{name} must be HWC or HW, and the shape is {pixels.shape}")
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    check_pixels(name, pixels)
    return pixels


def _pillow_pixels(image: Image.Image) -> NDArray[Any]:
    try:
        image.load()  # Image.open has read only the header
    except (OSError, SyntaxError) as error:
        if getattr(error, "errno", None) is not None:  # the storage's fault, not the image's
            raise
        raise SampleError(f"Pillow cannot decode it: {error}") from None
    if is_deep(image):
        return np.asarray(to_levels(image))
    return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))


def _label(index: int, label: Any) -> _Label:
    if label is None:
        return None
    if isinstance(label, str | bytes):
        return os.fsencode(label)
    values = host_array(f"FromSequence: the label of item {index}", label)
    if values.ndim > 1 or values.dtype.kind not in "biuf":
        raise TypeError(
            f"FromSequence: the label of item {index} must be an int64, a float, a vector or "
            f"text, not {label!r}"
        )
    if values.ndim == 1:
        return [float(value) for value in values.tolist()]
    if values.dtype.kind == "f":
        return float(values)
    if int(values) >= 2**63:
        raise ValueError(f"FromSequence: the label of item {index} does not fit int64: {label}")
    return int(values)
