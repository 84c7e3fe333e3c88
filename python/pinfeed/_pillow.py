"""The decoder of what only Pillow reads. It runs on decoder threads and sets nothing global."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from PIL import Image, ImageMode

from ._deep_gray import is_deep, strips_of, to_levels

# Pillow reads EPS by running Ghostscript, and an IPTC record may hold an EPS.
_RUN_PROGRAMS = ("EPS", "IPTC")
_WIDTH, _HEIGHT, _PHOTOMETRIC, _ORIENTATION = 256, 257, 262, 274  # TIFF tags
_WHITE_IS_ZERO = 0
_PALETTE_MODES = ("P", "PA")
_TRUNCATED = "the file is truncated; allow_truncated decodes what there is of it"

Image.init()


class Unreadable(Exception):
    """Its message becomes a bad sample's reason."""


def read_header(data: bytes) -> tuple[Any, str, int, int, int] | None:
    """The opened image, its format, width, height and orientation. None if no plugin knows it."""
    image = _open(data)
    if image is None:
        return None
    try:
        orientation = image.getexif().get(_ORIENTATION)
    except Exception:  # as in a JPEG, damaged metadata does not spoil the pixels
        orientation = None
    orientation = int(orientation) if orientation in range(1, 9) else 1
    width, height = image.size
    if image.format == "TIFF":  # which Pillow turns upright itself, as it loads
        width, height = _stored_size(image)[:: -1 if orientation > 4 else 1]
        orientation = 1
    if not (0 < width < 2**31 and 0 < height < 2**31):
        raise Unreadable(f"the {image.format}'s header says {height} high and {width} wide")
    return image, str(image.format), width, height, orientation


def decode(
    image: Any, size: tuple[int, int], allow_truncated: bool, clip_deep_gray: bool
) -> Iterator[bytes]:
    """Some rows at a time, with four bytes a pixel. It then frees the image."""
    with _loaded(image, size, allow_truncated):
        for _, strip in strips_of(to_levels(image, clip_deep_gray) if is_deep(image) else image):
            yield (strip if strip.mode == "RGB" else strip.convert("RGB")).tobytes("raw", "RGBX")


def value_layout(image: Any) -> tuple[int, str, bool]:
    """Its bands as planes, NumPy's name for their type, and whether it can be a mask."""
    try:
        mode = ImageMode.getmode(image.mode)
    except KeyError as error:
        raise Unreadable(f"the {image.format} has the unknown mode {image.mode!r}") from error
    bands = 3 if image.mode in _PALETTE_MODES else len(mode.bands)
    return bands, "|u1" if image.mode == "1" else mode.typestr, len(mode.bands) <= 2


def decode_values(
    image: Any, size: tuple[int, int], allow_truncated: bool, as_mask: bool
) -> tuple[int, str, bytes]:
    """The bands and the type of its numbers, and then those, by pixels. It frees the image."""
    layout = value_layout(image)
    with _loaded(image, size, allow_truncated):
        if value_layout(image) != layout:
            raise Unreadable(f"the {image.format}'s pixels are not of the kind in its header")
        has_colors = image.mode in _PALETTE_MODES and not as_mask
        values = np.atleast_3d(np.asarray(image.convert("RGB") if has_colors else image))
        is_inverted = image.format == "TIFF" and image.tag_v2.get(_PHOTOMETRIC) == _WHITE_IS_ZERO
        if is_inverted and image.mode in ("1", "L") and not as_mask:
            values = ~values  # back to what is stored
        return values.shape[2], layout[1], values.astype(layout[1], copy=False).tobytes()


@contextmanager
def _loaded(image: Any, size: tuple[int, int], allow_truncated: bool) -> Iterator[None]:
    """Within it the image has its pixels, and whatever goes wrong is `Unreadable`."""
    try:
        _load(image, allow_truncated)
        if image.size != size:
            raise Unreadable(f"the {image.format}'s pixels are not of the size in its header")
        image.info.pop("transparency", None)  # no pixel depends on it, and it can cause a warning
        yield
    except Unreadable:
        raise
    except Exception as error:  # plugins raise all kinds
        raise Unreadable(f"Pillow cannot decode the {image.format}: {_cause(error)}") from error
    image.close()


def _open(data: bytes) -> Any:
    """Asks the plugins directly, because `Image.open` would apply its own limit on pixels."""
    failure = None
    for name in tuple(Image.ID):
        plugin, accepts = Image.OPEN[name]
        signed: bool | str = False
        try:
            signed = accepts is not None and accepts(data[:16])
            if isinstance(signed, str):
                failure = failure or signed
            elif name in _RUN_PROGRAMS:
                if signed:
                    failure = f"{name} is not read, because that would run an external program"
            elif signed or accepts is None:
                return plugin(io.BytesIO(data), "")
        except Exception as error:
            # For a JPEG the caller already has the better reason.
            if signed and name != "JPEG":
                failure = failure or f"Pillow cannot open it as {name}: {_cause(error)}"
    if failure:
        raise Unreadable(failure)
    return None


def _stored_size(tiff: Any) -> tuple[int, int]:
    return tiff.tag_v2[_WIDTH], tiff.tag_v2[_HEIGHT]


def _load(image: Any, allow_truncated: bool) -> None:
    limit = Image.MAX_IMAGE_PIXELS
    if image.format == "TIFF" and limit is not None and image.width * image.height > limit:
        # The plugin applies Pillow's limit only when it allocates. `max_pixels` has been applied.
        image.im = Image.new(image.mode, _stored_size(image)).im
    try:
        image.load()
    except OSError as error:
        if not str(error).startswith("image file is truncated"):
            raise
        if not allow_truncated:
            raise Unreadable(_TRUNCATED) from error
        image.tile = []  # keeps what was decoded
        image.load_end()


def _cause(error: Exception) -> str:
    return str(error) or type(error).__name__
