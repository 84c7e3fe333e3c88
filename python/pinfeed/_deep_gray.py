"""From Pillow's gray images of more than 8 bits, or with a sign, to levels from 0 to 255."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from . import _native

_BITS, _PHOTOMETRIC, _SAMPLE_FORMAT = 258, 262, 339  # TIFF tags
_WHITE_IS_ZERO, _SIGNED = 0, (2,)
_REMEDY = "; scale such images to 8 bits first"


def is_deep(image: Image.Image) -> bool:
    return image.mode[0] in "IF" or (image.mode == "L" and _tag(image, _SAMPLE_FORMAT) == _SIGNED)


def to_levels(image: Image.Image, as_pillow: bool = False) -> Image.Image:
    """Unsigned samples give their highest 8 bits. Others are cut off at 0 and 255, as in Pillow.

    With `as_pillow` all are, and none is inverted. It warns where that loses the picture.
    """
    is_unsigned = image.mode.startswith("I;16") or (
        image.mode == "I" and image.format in ("PPM", "PNG")
    )
    shift = _tag(image, _BITS, (16,))[0] - 8 if is_unsigned and not as_pillow else 0
    is_negative = _tag(image, _PHOTOMETRIC) == _WHITE_IS_ZERO and image.mode != "L"
    levels = np.empty(image.size[::-1], np.uint8)
    low, high = np.inf, -np.inf
    for top, strip in strips_of(image):
        samples: NDArray[Any] = np.nan_to_num(np.asarray(strip))
        signed = samples.view(np.int8) if image.mode == "L" else samples
        low, high = min(low, signed.min()), max(high, signed.max())
        levels[top : top + strip.height] = samples >> shift if shift else samples.clip(0, 255)

    if not shift and (low < 0 or high > 255):
        _native.warn(f"it has values outside 0 to 255, which are lost as in Pillow{_REMEDY}")
    elif low < high and (levels.min() == levels.max() or (image.mode == "F" and high <= 1)):
        _native.warn(f"its values hardly differ as 8-bit levels, so it comes out blank{_REMEDY}")
    if is_negative and as_pillow:
        _native.warn("0 stands for white in it, which Pillow ignores, so it comes out inverted")
    elif is_negative:
        np.invert(levels, out=levels)
    return Image.fromarray(levels)


def strips_of(image: Image.Image) -> Iterator[tuple[int, Image.Image]]:
    """Each with its first row. Converting one at a time takes no second copy of the whole."""
    rows = max(1, 2**18 // image.width)
    for top in range(0, image.height, rows):
        yield top, image.crop((0, top, image.width, min(top + rows, image.height)))


def _tag(image: Image.Image, number: int, default: Any = None) -> Any:
    return getattr(image, "tag_v2", {}).get(number, default)
