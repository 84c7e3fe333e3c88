"""Pillow images without pixels, which become real ones in place when anything wants the pixels."""

from __future__ import annotations

import functools
from typing import Any

from PIL import Image

from pinfeed import _native
from pinfeed._recording import replay
from pinfeed._recording.fetch import Cause, note_fallback
from pinfeed._recording.views import File, Step, View

RECORDED_MODES = ("RGB", "L")
# Past these, steps are left to Pillow. They lie well within what a native plan can hold.
_MOST_STEPS = 100
_LONGEST_SIDE = 16_384
_MOST_PIXELS = 2**26


class NotRecorded(Exception):
    """A call cannot be noted, so the real function must run."""


# Arguments of the wrong kind raise the others. The real function then says what is wrong with them.
LEAVE_TO_REAL = (NotRecorded, TypeError, ValueError, IndexError, OverflowError)


class LazyImage(Image.Image):
    """An image that was made from an opened one. `patches` gives it the methods that it records.

    Every other method of Pillow's reads `_im` before it uses a pixel.
    """

    _view: View
    _real_class: type[Image.Image] = Image.Image

    def recorded_view(self) -> View:
        """Raises NotRecorded unless steps can follow."""
        if self._view.depth >= _MOST_STEPS:
            raise NotRecorded
        return self._view

    def alike(self, view: View, mode: str | None = None) -> LazyImage:
        made = object.__new__(LazyImage)
        made.__dict__ = {
            "_view": view,
            "_mode": mode or self._mode,
            "_size": view.size,
            "palette": None,
            "info": self.info.copy(),
            "_readonly": 0,
            "_exif": None,
        }
        return made

    def then(self, step: Step, size: tuple[int, int] | None = None) -> LazyImage:
        view = self.recorded_view()
        if size is not None:
            require_modest(*size)
        return self.alike(view.then(step, size))

    def become_real(self, cause: Cause = Cause.IMAGE_CALL, call: str = "") -> None:
        note_fallback(cause, call)
        shared = replay.pixels_of(self._view)
        self._set_pixels((shared.getchannel(0) if self._mode == "L" else shared.copy()).im)

    def _set_pixels(self, pixels: Any) -> None:
        self.__class__ = self._real_class  # type: ignore[assignment]
        self.__dict__.pop("_view", None)
        self._im = pixels

    @property
    def _im(self) -> Any:
        self.become_real()
        return self._im

    @_im.setter
    def _im(self, pixels: Any) -> None:
        self._set_pixels(pixels)

    def load(self) -> Any:
        return _PixelsOnDemand(self)

    def __eq__(self, other: object) -> bool:
        for image in (self, other):
            if isinstance(image, LazyImage):
                image.become_real(call="==")
        return self == other

    def __reduce_ex__(self, protocol: Any) -> Any:
        self.become_real(Cause.LEFT_AS_IMAGE)
        return self.__reduce_ex__(protocol)


class LazyFile(LazyImage):
    """What `Image.open` gives. Pillow has parsed its header, and `load` reads and checks its bytes.

    A file that is not plainly sound is loaded by Pillow, whose errors thus come where they would.
    """

    fp: Any
    tile: list[Any]
    _exclusive_fp: bool

    @staticmethod
    def adopt(image: Image.Image) -> None:
        image.__class__ = _lazy_class(type(image))

    def is_loaded(self) -> bool:
        return "_view" in self.__dict__

    def view_in_rgb(self) -> View:
        """Whatever the file's own mode is."""
        if not self.is_loaded() and not self._read():
            raise NotRecorded
        return self._view

    def recorded_view(self) -> View:
        if self._mode not in RECORDED_MODES:
            raise NotRecorded
        return self.view_in_rgb()

    def load(self) -> Any:
        return _PixelsOnDemand(self) if self.is_loaded() or self._read() else self.load()

    def _read(self) -> bool:
        """Leaves it as Pillow's `load` does. If that is for Pillow to do, it becomes real."""
        try:
            self.fp.seek(0)
            data = self.fp.read()
        except (AttributeError, OSError, ValueError):  # closed, or failing
            data = b""
        if _native.look_over(data) != self._size or "transparency" in self.info:
            self.become_real(Cause.FILE, str(self.format))
            return False
        self._view = View(File(data), self._size)
        if self._exclusive_fp:
            self.fp.close()
        self.fp, self.tile, self.readonly = None, [], 0
        return True

    def become_real(self, cause: Cause = Cause.IMAGE_CALL, call: str = "") -> None:
        if cause is Cause.IMAGE_CALL and call and self._mode not in RECORDED_MODES:
            cause, call = Cause.MODE, self._mode
        note_fallback(cause, call)
        if not self.is_loaded():
            return self._set_pixels(None)
        loaded = replay.decode(self._view.file.data)
        for name in ("filename", "info", "_exif"):  # the user may have changed these
            del loaded.__dict__[name]
        self.__dict__.update(loaded.__dict__)
        self._set_pixels(loaded.im)

    # These work on the file, or on what loading it leaves behind.

    def draft(self, mode: Any, size: Any) -> Any:
        self.become_real(call="draft")
        return self.draft(mode, size)

    def verify(self) -> None:
        if self.is_loaded():
            self.become_real(call="verify")
        else:
            self._set_pixels(None)  # it is of no use afterwards, so nothing has fallen back
        self.verify()

    @property
    def text(self) -> Any:
        if not hasattr(self._real_class, "text"):
            raise AttributeError("text")
        self.become_real(call="text")
        return self.text


@functools.cache
def _lazy_class(real: type[Image.Image]) -> type[LazyFile]:
    return type(real.__name__, (LazyFile, real), {"_real_class": real, "__module__": __name__})


class _PixelsOnDemand:
    """What `load` returns. Most callers only want the file read, and never look at it."""

    def __init__(self, image: Image.Image) -> None:
        self._image = image

    @functools.cached_property
    def _pixels(self) -> Any:
        if isinstance(self._image, LazyImage):
            self._image.become_real()
        return self._image.load()

    def __getitem__(self, xy: tuple[int, int]) -> Any:
        return self._pixels[xy]

    def __setitem__(self, xy: tuple[int, int], color: Any) -> None:
        self._pixels[xy] = color


def require_modest(width: int, height: int) -> None:
    most = min(_MOST_PIXELS, Image.MAX_IMAGE_PIXELS or _MOST_PIXELS)
    if not (0 < width <= _LONGEST_SIDE and 0 < height <= _LONGEST_SIDE and width * height <= most):
        raise NotRecorded
