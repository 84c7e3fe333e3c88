"""Any Python object with `len` and indexing as a source."""

import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

import numpy as np

from pinfeed import _native
from pinfeed._errors import SampleError
from pinfeed._sources.arguments import class_names, host_array
from pinfeed._sources.base import Source

from .holdings import Holdings
from .objects import objects_of
from .pictures import image_of, mask_of

_MOST_PROBES = 100
_TARGETS = ("mask", "boxes", "box_labels", "keypoints")


class FromSequence(Source):
    """`items[i]` gives `(image, label)`, an image alone, or a dict.

    An image is a file's bytes, an HWC or HW uint8 array, or a PIL image. A label is an integer, a
    float, a vector or text; with `classes`, the names by id, text becomes its id.

    A dict has "image" and any of "label", "mask", "boxes" (x1 y1 x2 y2, in pixels), "box_labels"
    and "keypoints" (`[n, K, 3]`). All items have the same targets.

    Several threads index `items` at once. A `SampleError` that it raises marks a bad sample, and
    any other exception reaches the loop in its batch's turn. One item is read here, to see which
    parts there are.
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
        self._keys = self._first_parts()
        super().__init__(_native.from_sequence(fetch, stamp, len(items), self._keys, given))

    def __repr__(self) -> str:
        return f"FromSequence({type(self._items).__name__} of {len(self)})"

    def _first_parts(self) -> list[str]:
        """If every item tried is bad, the last one's keys or else the usual case is assumed."""
        keys = ["label"]
        for index in range(min(len(self._items), _MOST_PROBES)):
            try:
                item = self._item(index)
                keys = list(item) if isinstance(item, Mapping) else keys
                # Whether a dict's image may be deep is for the loader's `color` to say.
                return list(_converted(index, _parts(index, item), isinstance(item, Mapping)))
            except SampleError:
                continue
        return keys

    def _item(self, index: int) -> Any:
        try:
            return self._items[index]
        except StopIteration as error:  # which would end the epoch without a word
            raise RuntimeError(f"FromSequence: item {index} raised StopIteration") from error

    def _sample(self, index: int, keeps_depth: bool) -> dict[str, Any]:
        parts = _parts(index, self._item(index))
        for key in _TARGETS:
            if key in self._keys and key not in parts:
                raise SampleError(f"it has no {key!r}, unlike the first item")
            if key in parts and key not in self._keys:
                raise TypeError(
                    f"FromSequence: item {index} has {key!r}, unlike the first item. All need the "
                    f"same keys; an image with no objects has empty lists"
                )
        sample = _converted(index, parts, keeps_depth)
        if "keypoints" in sample and sample["keypoints"].shape == (0, 0, 3):
            sample["keypoints"] = np.empty((0, self._keypoints_each, 3))
        return sample

    @cached_property
    def _keypoints_each(self) -> int:
        """An empty list does not say, so the first items are asked."""
        for index in range(min(len(self._items), _MOST_PROBES)):
            with suppress(SampleError):
                points = objects_of(index, _parts(index, self._item(index))).get("keypoints")
                if points is not None and points.shape[1] != 0:
                    return int(points.shape[1])
        return 0


def _parts(index: int, item: Any) -> Mapping[str, Any]:
    if isinstance(item, Mapping):
        if "image" not in item or not set(item) <= {"image", "label", *_TARGETS}:
            raise TypeError(
                f"FromSequence: item {index} must have 'image' and any of 'label', "
                f"{', '.join(map(repr, _TARGETS))}, and its keys are {list(item)}"
            )
        return item
    parts = item if isinstance(item, tuple | list) else (item,)
    if len(parts) not in (1, 2):
        raise TypeError(
            f"FromSequence: item {index} must be (image, label), an image or a dict, "
            f"and it has {len(parts)} parts"
        )
    return dict(zip(("image", "label"), parts, strict=False))


def _converted(index: int, parts: Mapping[str, Any], keeps_depth: bool) -> dict[str, Any]:
    name = f"FromSequence: the image of item {index}"
    sample: dict[str, Any] = {"image": image_of(name, parts["image"], keeps_depth)}
    if parts.get("label") is not None:
        sample["label"] = _label(index, parts["label"])
    if "mask" in parts:
        sample["mask"] = mask_of(f"FromSequence: the mask of item {index}", parts["mask"])
    return sample | objects_of(index, parts)


def _fetch(
    reference: Callable[[], FromSequence | None], index: int, keeps_depth: bool
) -> dict[str, Any] | bytes:
    """The sample, or the reason why it is bad."""
    source = reference()
    if source is None:
        raise ReferenceError("FromSequence: its loader is gone")
    try:
        return source._sample(index, keeps_depth)
    except SampleError as error:
        return (error.reason or str(error)).encode(errors="backslashreplace")


def _stamp(reference: Callable[[], FromSequence | None], index: int) -> int | None:
    source = reference()
    return None if source is None else source._holdings.stamp(index)


def _label(index: int, label: Any) -> int | float | bytes | list[float]:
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
