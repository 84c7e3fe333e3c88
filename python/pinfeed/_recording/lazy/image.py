"""Pillow images without pixels, which become real ones in place when anything wants the pixels."""

from __future__ import annotations

import copy
import functools
import os
import threading
import weakref
from typing import Any

from PIL import Image

from pinfeed._recording.fetch import Cause, note_fallback, this_thread
from pinfeed._recording.lazy import replay
from pinfeed._recording.lazy.lookalike import Lookalike
from pinfeed._recording.lazy.views import Step, View

RECORDED_MODES = ("RGB", "L")
# Past these, steps are left to Pillow. They lie well within what a native plan can hold.
_MOST_STEPS = 100
_LONGEST_SIDE = 16_384
_MOST_PIXELS = 2**26


class NotRecorded(Exception):
    """A call cannot be noted, so the real function must run."""


# Arguments of the wrong kind raise the others. The real function then says what is wrong with them.
LEAVE_TO_REAL = (NotRecorded, TypeError, ValueError, IndexError, OverflowError)


class _Turns:
    """A dataset may hand an image to its own threads. Whoever holds the lock may make it real."""

    lock = threading.RLock()


turns = _Turns()
os.register_at_fork(after_in_child=lambda: setattr(turns, "lock", threading.RLock()))


def make_real(image: Image.Image, cause: Cause = Cause.IMAGE_CALL, call: str = "") -> None:
    with turns.lock:
        if isinstance(image, LazyImage):
            image._become_real(cause, call)


class LazyImage(Image.Image, metaclass=Lookalike):
    """An image that was made from an opened one. `patches` gives it the methods that it records.

    Every other method of Pillow's reads `_im` before it uses a pixel.
    """

    _view: View
    real_class: type[Image.Image] = Image.Image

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
            "_readonly": 0,
            "_exif": None,
        }
        if "info" in self.__dict__:
            made.info = self.info.copy()
        if (fetch := this_thread.fetch) is not None:
            fetch.made.append(weakref.ref(made))
        return made

    @functools.cached_property
    def info(self) -> dict[Any, Any]:  # type: ignore[override]
        """Only for a JPEG whose header Pillow has not parsed."""
        return replay.open_real(self._view.file.data).info

    def has_transparency(self) -> bool:
        return "transparency" in self.__dict__.get("info", ())

    def then(self, step: Step, size: tuple[int, int] | None = None) -> LazyImage:
        view = self.recorded_view()
        if size is not None:
            require_modest(*size)
        return self.alike(view.then(step, size))

    def _become_real(self, cause: Cause, call: str) -> None:
        note_fallback(cause, call, bands=len(self.getbands()))
        shared = replay.pixels_of(self._view)
        self._set_pixels((shared.getchannel(0) if self._mode == "L" else shared.copy()).im)

    def _set_pixels(self, pixels: Any) -> None:
        _ = self.info  # a real image has it as an attribute
        self.__dict__["_im"] = pixels
        self.__class__ = self.real_class  # type: ignore[assignment]
        self.__dict__.pop("_view", None)

    @property
    def _im(self) -> Any:
        make_real(self)
        return self._im

    @_im.setter
    def _im(self, pixels: Any) -> None:
        self._set_pixels(pixels)

    def load(self) -> Any:
        return _PixelsOnDemand(self)

    def putpalette(self, *arguments: Any, **options: Any) -> None:
        """Pillow's changes the mode before it reads `_im`."""
        make_real(self, call="putpalette")
        self.putpalette(*arguments, **options)

    def __eq__(self, other: object) -> bool:
        for image in (self, other):
            if isinstance(image, Image.Image):
                make_real(image, call="==")
        return self == other

    def __deepcopy__(self, memo: dict[int, Any]) -> Image.Image:
        if type(self) is not LazyImage:
            make_real(self, call="deepcopy")
            return copy.deepcopy(self, memo)
        return self.alike(self._view)

    def __reduce_ex__(self, protocol: Any) -> Any:
        make_real(self, Cause.LEFT_AS_IMAGE)
        return self.__reduce_ex__(protocol)


class _PixelsOnDemand:
    """What `load` returns. Most callers only want the file read, and never look at it."""

    def __init__(self, image: Image.Image) -> None:
        self._image = image

    @functools.cached_property
    def _pixels(self) -> Any:
        make_real(self._image)
        return self._image.load()

    def __getitem__(self, xy: tuple[int, int]) -> Any:
        return self._pixels[xy]

    def __setitem__(self, xy: tuple[int, int], color: Any) -> None:
        self._pixels[xy] = color


def require_modest(width: int, height: int) -> None:
    most = min(_MOST_PIXELS, Image.MAX_IMAGE_PIXELS or _MOST_PIXELS)
    if not (0 < width <= _LONGEST_SIDE and 0 < height <= _LONGEST_SIDE and width * height <= most):
        raise NotRecorded
