"""The decoder of what only Pillow reads. It runs on decoder threads and sets nothing global."""

import io
from collections.abc import Iterator
from typing import Any

from PIL import Image

from ._deep_gray import is_deep, strips_of, to_levels

# Pillow reads EPS by running Ghostscript, and an IPTC record may hold an EPS.
_RUN_PROGRAMS = ("EPS", "IPTC")
_WIDTH, _HEIGHT, _ORIENTATION = 256, 257, 274  # TIFF tags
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
    try:
        _load(image, allow_truncated)
        if image.size != size:
            raise Unreadable(f"the {image.format}'s pixels are not of the size in its header")
        image.info.pop("transparency", None)  # no pixel depends on it, and it can cause a warning
        for _, strip in strips_of(to_levels(image, clip_deep_gray) if is_deep(image) else image):
            yield (strip if strip.mode == "RGB" else strip.convert("RGB")).tobytes("raw", "RGBX")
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
