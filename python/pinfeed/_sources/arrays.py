"""Pixels that are already in an array."""

import os
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from .. import _native
from .arguments import check_pixels, class_names, host_array
from .base import Source


class Arrays(Source):
    """uint8 images in one NHWC or NHW array, which is read in place.

    Args:
        images: a NumPy array, memory-mapped or not and with any strides, or a tensor on the CPU.
        labels: for each image an integer, a float, a vector or a class name. An array of numbers
            is read in place too.
        classes: class names by id. By default, those among `labels` in sorted order.
    """

    def __init__(
        self, images: Any, labels: Any = None, *, classes: Sequence[str] | None = None
    ) -> None:
        # NumPy would read anything else, such as an HDF5 dataset, whole into memory.
        if not hasattr(images, "__dlpack__"):
            raise TypeError(
                f"images must be an array or a tensor, not {type(images).__name__}: "
                f"np.asarray(images) makes one, and FromSequence reads images one by one"
            )
        pixels = host_array("images", images)
        if pixels.ndim not in (3, 4):
            raise ValueError(
                f"images must be NHWC or NHW, and the shape is {pixels.shape}: reshape them to "
                f"(images, height, width, channels)"
            )
        self._shape = pixels.shape
        # Always a view of its own, whose shape the caller cannot change.
        pixels = pixels[..., None] if pixels.ndim == 3 else pixels[...]
        check_pixels("images", pixels)
        super().__init__(_native.arrays(pixels, _checked_labels(labels), class_names(classes)))

    def __repr__(self) -> str:
        return f"Arrays(shape={self._shape})"


def _checked_labels(labels: Any) -> list[bytes] | NDArray[Any] | None:
    if labels is None:
        return None
    values = host_array("labels", labels)
    if values.dtype.kind in "OST" and values.ndim == 1:
        labels = values.tolist()
        values = host_array("labels", labels)
    if values.ndim not in (1, 2):
        raise ValueError(
            f"labels must be a value or a vector for each image, and the shape is {values.shape}"
        )
    if values.dtype.kind not in "biuf":
        if not all(isinstance(label, str | bytes) for label in labels):
            found = " and ".join(sorted({type(label).__name__ for label in labels}))
            raise TypeError(f"labels must be all numbers or all names, not {found}")
        return [os.fsencode(label) for label in labels]
    if values.dtype.kind == "u" and values.size and int(values.max()) >= 2**63:
        raise ValueError(f"labels must fit int64, and {values.max()} does not")
    if values.dtype.kind in "iu" and values.shape[1:] == (1,):  # class ids, as Keras stores them
        return values[:, 0]
    return values[...]  # a view of its own, as for the images
