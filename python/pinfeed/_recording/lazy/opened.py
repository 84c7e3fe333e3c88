"""A lazy image that stands for a whole file."""

from __future__ import annotations

import functools
from abc import ABCMeta
from typing import TYPE_CHECKING, Any

from PIL import Image

from pinfeed import _native
from pinfeed._recording.fetch import Cause, note_fallback
from pinfeed._recording.lazy import replay
from pinfeed._recording.lazy.image import RECORDED_MODES, LazyImage, NotRecorded, make_real, turns
from pinfeed._recording.lazy.lookalike import Lookalike
from pinfeed._recording.lazy.views import File, View


class LazyFile(LazyImage):
    """What `Image.open` gives. Its `load` reads the file's bytes and checks them.

    A file that is not plainly sound is loaded by Pillow, whose errors thus come where they would.
    """

    fp: Any
    tile: list[Any]
    _exclusive_fp: bool

    _unparsed: bytes | None = None
    """A JPEG's bytes, already checked, until Pillow parses its header."""

    @staticmethod
    def unparsed(
        real: type, data: bytes, mode: str, size: tuple[int, int], fp: Any, name: Any
    ) -> LazyFile:
        made: LazyFile = object.__new__(_lazy_class(real))
        made.__dict__ = {
            "_unparsed": data,
            "_mode": mode,
            "_size": size,
            "_exclusive_fp": False,
            "fp": fp,
            "filename": name,
        }
        return made

    def _parse(self) -> None:
        if self._unparsed is not None:
            self.__dict__ = replay.open_real(self._unparsed).__dict__ | self.__dict__
            del self._unparsed

    @functools.cached_property
    def info(self) -> dict[Any, Any]:  # type: ignore[override]
        self._parse()
        return self.info

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if self._unparsed is None:
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            self._parse()
            return getattr(self, name)

    @staticmethod
    def adopt(image: Image.Image) -> None:
        real: type = type(image)
        image.__class__ = _lazy_class(real)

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
        with turns.lock:
            is_lazy = isinstance(self, LazyFile) and (self.is_loaded() or self._read())
        return LazyImage.load(self) if is_lazy else self.load()

    def _read(self) -> bool:
        """Leaves it as Pillow's `load` does. If that is for Pillow to do, it becomes real."""
        data = self._unparsed
        if data is None or self.fp is None or self.fp.closed:
            try:
                self.fp.seek(0)
                data = bytes(self.fp.read())
            except (AttributeError, OSError, ValueError):  # closed, or failing
                data = b""
            if _native.look_over(data) != self._size or self.has_transparency():
                make_real(self, Cause.FILE, str(self.format))
                return False
        self._view = View(File(data), self._size)
        if self._exclusive_fp:
            self.fp.close()
        self.fp, self.tile, self.readonly = None, [], 0
        return True

    def _become_real(self, cause: Cause, call: str) -> None:
        if cause is Cause.IMAGE_CALL and call and self._mode not in RECORDED_MODES:
            cause, call = Cause.MODE, self._mode
        note_fallback(cause, call, bands=len(self.getbands()))
        self._parse()
        if not self.is_loaded():
            return self._set_pixels(None)
        loaded = replay.decode(self._view.file.data)
        for name in ("filename", "info", "_exif"):  # the user may have changed these
            del loaded.__dict__[name]
        self.__dict__.update(loaded.__dict__)
        self._set_pixels(loaded.im)

    def _set_pixels(self, pixels: Any) -> None:
        self._parse()
        super()._set_pixels(pixels)

    # These work on the file, or on what loading it leaves behind.

    def draft(self, mode: Any, size: Any) -> Any:
        make_real(self, call="draft")
        return self.draft(mode, size)

    def verify(self) -> None:
        if self.is_loaded():
            make_real(self, call="verify")
        else:
            self._set_pixels(None)  # it is of no use afterwards, so nothing has fallen back
        self.verify()

    @property
    def text(self) -> Any:
        if not hasattr(self.real_class, "text"):
            raise AttributeError("text")
        make_real(self, call="text")
        return self.text


class _FileLookalike(Lookalike, ABCMeta):
    pass


@functools.cache
def _lazy_class(real: type[Image.Image]) -> Any:
    members = {"real_class": real, "__module__": __name__}
    return _FileLookalike(real.__name__, (LazyFile, real), members)
