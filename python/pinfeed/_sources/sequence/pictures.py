"""A sequence's images and masks as the native source takes them.

Each becomes a uint8 array: a file's bytes with one axis, or pixels with three.
"""

import io
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pinfeed._deep_gray import is_deep, to_levels
from pinfeed._errors import SampleError
from pinfeed._sources.arguments import check_pixels, host_array


def image_of(name: str, image: Any, keeps_depth: bool) -> NDArray[np.uint8]:
    """With `keeps_depth`, values of any type and number of bands stay as they are."""
    if image is None:
        raise SampleError("its image is None")
    is_pillow = isinstance(image, Image.Image)
    pixels = _pillow_pixels(image, keeps_depth) if is_pillow else _array(name, image)
    if _is_file(pixels):
        return pixels
    if pixels.ndim not in (2, 3):
        raise ValueError(f"{name} must be HWC or HW, and the shape is {pixels.shape}")
    if keeps_depth and pixels.dtype.kind in "iuf":
        return _as_npy(pixels)
    pixels = pixels[..., None] if pixels.ndim == 2 else pixels
    check_pixels(name, pixels)
    return pixels


def mask_of(name: str, mask: Any) -> NDArray[np.uint8]:
    if mask is None:
        raise SampleError("its mask is None")
    if isinstance(mask, Image.Image):
        _load(mask)
        mask = np.asarray(mask.getchannel(0) if mask.mode in ("LA", "PA") else mask)
    values = _array(name, mask)
    if _is_file(values):
        return values
    if values.ndim == 3 and 1 in (values.shape[0], values.shape[2]):
        values = values[..., 0] if values.shape[2] == 1 else values[0]
    if values.ndim == 3 and {3, 4} & {values.shape[0], values.shape[2]}:
        raise SampleError(
            f"its mask is in colour, with the shape {values.shape}; "
            f"a mask has one class number for each pixel"
        )
    if values.ndim != 2:
        raise ValueError(f"{name} must be HW, and the shape is {values.shape}")
    if values.dtype.kind not in "biu":
        raise TypeError(f"{name} must hold integers, not {values.dtype}")
    if values.dtype in (np.bool_, np.uint8):
        return values.astype(np.uint8, copy=False)[..., None]
    return _as_npy(values)


def _is_file(values: NDArray[Any]) -> bool:
    return bool(values.ndim == 1 and values.dtype == np.uint8)


def _array(name: str, picture: Any) -> NDArray[Any]:
    if isinstance(picture, bytes | bytearray):
        return np.frombuffer(picture, np.uint8)
    if isinstance(picture, memoryview) or hasattr(picture, "__array__"):
        return host_array(name, picture)
    hint = ". FileList reads paths, and so does Paired" * isinstance(picture, str | os.PathLike)
    raise TypeError(
        f"{name} must be bytes, an array or a PIL image, not {type(picture).__name__}{hint}"
    )


def _as_npy(values: NDArray[Any]) -> NDArray[np.uint8]:
    file = io.BytesIO()
    np.save(file, np.ascontiguousarray(values, values.dtype.newbyteorder("=")))
    return np.frombuffer(file.getbuffer(), np.uint8)


def _load(image: Image.Image) -> None:
    try:
        image.load()  # Image.open has read only the header
    except (OSError, SyntaxError) as error:
        if getattr(error, "errno", None) is not None:  # the storage's fault, not the image's
            raise
        raise SampleError(f"Pillow cannot decode it: {error}") from None


def _pillow_pixels(image: Image.Image, keeps_depth: bool) -> NDArray[Any]:
    _load(image)
    if is_deep(image):
        return np.asarray(image if keeps_depth else to_levels(image))
    stays = image.mode in ("L", "RGB") or (keeps_depth and image.mode in ("LA", "RGBA"))
    return np.asarray(image if stays else image.convert("RGB"))
