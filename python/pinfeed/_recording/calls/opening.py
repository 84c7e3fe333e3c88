"""`Image.open`, for a fetch."""

import io
import os
from collections.abc import Callable
from typing import Any

from PIL import Image, JpegImagePlugin

from pinfeed import _native
from pinfeed._recording.fetch import Cause, note_fallback, this_thread
from pinfeed._recording.lazy.opened import LazyFile

_FORMATS = {
    "PIL.JpegImagePlugin.JpegImageFile",
    "PIL.PngImagePlugin.PngImageFile",
    "PIL.WebPImagePlugin.WebPImageFile",
}
_JPEG_START = b"\xff\xd8\xff"
_JPEG_MODES = {1: "L", 3: "RGB"}
_BASELINE, _PROGRESSIVE, _FIRST_SCAN = 0xC0, 0xC2, 0xDA
_APP0, _APP2, _APP13, _APP14 = 0xE0, 0xE2, 0xED, 0xEE


def opening(real: Callable[..., Image.Image]) -> Callable[..., Image.Image]:
    def open(fp: Any, *arguments: Any, **options: Any) -> Image.Image:
        if (fetch := this_thread.fetch) is not None:
            fetch.has_opened_images = True
        if not (arguments or options) and (jpeg := _ordinary_jpeg(fp)) is not None:
            return jpeg
        image = real(fp, *arguments, **options)
        kind = f"{type(image).__module__}.{type(image).__name__}"
        if kind in _FORMATS and not getattr(image, "is_animated", False):
            LazyFile.adopt(image)
        else:
            note_fallback(Cause.FILE, str(image.format), bands=len(image.getbands()))
        return image

    return open


def _ordinary_jpeg(given: Any) -> LazyFile | None:
    """Pillow's parsing of a JPEG's header takes a third of a recorded sample's time. So for a file
    that Pillow is sure to take, it is put off until something asks for what it finds."""
    is_path = isinstance(given, str | os.PathLike)
    try:
        if is_path:
            with open(given, "rb", buffering=0) as file:
                data = file.read() if os.pread(file.fileno(), 3, 0) == _JPEG_START else b""
        elif type(given) in (io.BufferedReader, io.BytesIO):
            given.seek(0)
            is_jpeg = given.read(3) == _JPEG_START
            given.seek(0)
            data = given.read() if is_jpeg else b""
        else:
            return None
    except OSError:  # Pillow will meet it too, or has a way around it
        return None
    size = _native.look_over(data) if data else None
    if size is None or size[0] * size[1] > (Image.MAX_IMAGE_PIXELS or float("inf")):
        return None
    if (mode := _mode_if_ordinary(data)) is None:
        return None
    fp, name = (io.BytesIO(data), os.fspath(given)) if is_path else (given, "")
    return LazyFile.unparsed(JpegImagePlugin.JpegImageFile, data, mode, size, fp, name)


def _mode_if_ordinary(jpeg: bytes) -> str | None:
    """None for metadata that is cut short, on which Pillow may fail, and for several pictures."""
    at, mode = 2, None
    while jpeg[at] == 0xFF and (marker := jpeg[at + 1]) != 0xFF:
        if marker == _FIRST_SCAN:
            return mode
        length = jpeg[at + 2] << 8 | jpeg[at + 3]
        end = at + 2 + length
        if marker in (_BASELINE, _PROGRESSIVE):
            mode = _JPEG_MODES.get(jpeg[at + 9])
        elif (
            (marker in (_APP0, _APP14) and length < 14)
            or (marker == _APP2 and (length < 16 or jpeg.startswith(b"MPF\0", at + 4)))
            or (marker == _APP13 and b"8BIM" in jpeg[end - 6 : end])
        ):
            break
        at = end
    return None
