"""Pillow's calls, as steps. Each takes the real one's arguments, or raises NotRecorded."""

import functools
import math
import operator
import sys
from collections.abc import Callable
from typing import Any

from PIL import Image, ImageFilter, ImageOps

from pinfeed._recording.lazy import views
from pinfeed._recording.lazy.image import RECORDED_MODES, LazyImage, NotRecorded, require_modest
from pinfeed._recording.lazy.opened import LazyFile

_NEAREST, _BILINEAR, _BICUBIC = (
    Image.Resampling[name] for name in ("NEAREST", "BILINEAR", "BICUBIC")
)
_CONSTANT = views.PADDING_MODES["constant"]
_BLACK = (0, 0, 0)
_LARGEST_FACTOR = 1e6
_LARGEST_RADIUS = 256


def lazy(image: Any) -> LazyImage:
    if not isinstance(image, LazyImage):
        raise NotRecorded
    return image


# Methods of Image


def copy(image: LazyImage) -> LazyImage:
    return image.alike(image.recorded_view())


def convert(
    image: LazyImage,
    mode: str | None = None,
    matrix: Any = None,
    dither: Any = None,
    palette: Any = None,
    colors: int = 256,
) -> LazyImage:
    mode = mode or image.mode
    if matrix or mode not in RECORDED_MODES or image.has_transparency():
        raise NotRecorded
    if mode == "RGB" and isinstance(image, LazyFile):
        return image.alike(image.view_in_rgb(), mode)
    view = image.recorded_view()
    return image.alike(
        view.then((views.GRAY,)) if (image.mode, mode) == ("RGB", "L") else view, mode
    )


def crop(image: LazyImage, box: Any = None) -> LazyImage:
    if box is None:
        return copy(image)
    left, top, right, bottom = (int(round(edge)) for edge in box)  # noqa: RUF046 (NumPy's floats)
    width, height = image.size
    if 0 <= left < right <= width and 0 <= top < bottom <= height:
        size = right - left, bottom - top
        return image.then((views.CROP, left, top, *size), size)
    return pad(image, (-left, -top, right - width, bottom - height))


def pad(
    image: LazyImage, sides: Any, mode: int = _CONSTANT, fill: tuple[int, ...] = _BLACK
) -> LazyImage:
    """A negative side crops."""
    left, top, right, bottom = map(operator.index, sides)
    width, height = image.size
    require_modest(width + abs(left) + abs(right), height + abs(top) + abs(bottom))
    size = width + left + right, height + top + bottom
    return image.then((views.PAD, left, top, right, bottom, mode, *fill), size)


def resize(
    image: LazyImage, size: Any, resample: Any = None, box: Any = None, reducing_gap: Any = None
) -> LazyImage:
    width, height = map(operator.index, size)
    interpolation = views.FILTERS.get(_BICUBIC if resample is None else operator.index(resample))
    if interpolation is None or reducing_gap is not None or box not in (None, (0, 0, *image.size)):
        raise NotRecorded
    return image.then((views.RESIZE, width, height, interpolation), (width, height))


def transpose(image: LazyImage, method: Any) -> LazyImage:
    turn, (width, height) = Image.Transpose, image.size
    method = turn(operator.index(method))
    if method is turn.FLIP_LEFT_RIGHT:
        return image.then((views.FLIP_HORIZONTALLY,))
    if method is turn.FLIP_TOP_BOTTOM:
        return image.then((views.FLIP_VERTICALLY,))
    if method is turn.ROTATE_180:
        return image.then((views.FLIP_HORIZONTALLY, views.FLIP_VERTICALLY))
    x_from_y = (0, -1, width) if method in (turn.ROTATE_90, turn.TRANSVERSE) else (0, 1, 0)
    y_from_x = (-1, 0, height) if method in (turn.ROTATE_270, turn.TRANSVERSE) else (1, 0, 0)
    return transform(image, (height, width), Image.Transform.AFFINE, x_from_y + y_from_x)


def transform(
    image: LazyImage,
    size: Any,
    method: Any,
    data: Any = None,
    resample: Any = _NEAREST,
    fill: Any = 1,
    fillcolor: Any = None,
) -> LazyImage:
    is_affine = method == Image.Transform.AFFINE
    if not (is_affine or method == Image.Transform.PERSPECTIVE):
        raise NotRecorded
    code, count = (views.AFFINE, 6) if is_affine else (views.PERSPECTIVE, 8)
    matrix = [float(number) for number in data[:count]]
    width, height = map(operator.index, size)
    is_tame = len(matrix) == count and math.fsum(map(abs, matrix)) < 2**14
    if not is_tame or resample not in (_NEAREST, _BILINEAR, _BICUBIC):
        raise NotRecorded
    step = code, *matrix, width, height, views.FILTERS[resample], *_levels(image.mode, fillcolor)
    return image.then(step, (width, height))


def filter(image: LazyImage, filter: Any) -> LazyImage:
    if filter is ImageFilter.SMOOTH:
        return image.then((views.SHARPNESS, 0.0))
    if type(filter) is not ImageFilter.GaussianBlur:
        raise NotRecorded
    radius: Any = filter.radius
    x, y = (radius, radius) if isinstance(radius, int | float) else radius
    if not (0 <= x <= _LARGEST_RADIUS and 0 <= y <= _LARGEST_RADIUS):
        raise NotRecorded
    return image.then((views.PILLOW_BLUR, float(x), float(y)))


def point(image: LazyImage, lut: Any, mode: Any = None) -> LazyImage:
    if mode not in (None, image.mode) or isinstance(lut, Image.ImagePointHandler):
        raise NotRecorded
    image.recorded_view()  # first, so that a function is not called here and then again by Pillow
    bands = 3 if image.mode == "RGB" else 1
    levels = tuple(map(lut, range(256))) * bands if callable(lut) else tuple(lut)
    if len(levels) != 256 * bands:
        raise NotRecorded
    return image.then(_look_up(levels))


@functools.lru_cache(maxsize=1024)
def _look_up(levels: tuple[Any, ...]) -> views.Step:
    whole = [operator.index(round(level)) for level in levels] * (768 // len(levels))
    if not -(2**31) < min(whole) <= max(whole) < 2**31:
        raise NotRecorded
    whole = [min(max(level, 0), 255) for level in whole]
    pixels = (whole[i] | whole[256 + i] << 8 | whole[512 + i] << 16 for i in range(256))
    return views.LOOK_UP, *pixels


@functools.lru_cache(maxsize=256, typed=True)
def _levels(mode: str, color: Any) -> Any:
    """The red, green and blue that Pillow takes `color` to mean."""
    return Image.new(mode, (1, 1), color).convert("RGB").getpixel((0, 0))


def paste(self: Any, im: Any, box: Any = None, mask: Any = None) -> None:
    """Onto a canvas of one colour, that is a pad. The canvas then becomes lazy itself."""
    if type(self) is not Image.Image or self.mode != lazy(im).mode or mask is not None:
        raise NotRecorded
    # More references to its pixels than its own and this call's would be ImageDraw's or `load`'s.
    if self.readonly or sys.getrefcount(self._im) > 2 or not (colors := self.getcolors(1)):
        raise NotRecorded
    left, top = box or (0, 0)
    sides = left, top, self.width - im.width - left, self.height - im.height - top
    padded = pad(im, sides, _CONSTANT, _levels(self.mode, colors[0][1]))
    self.__dict__ = {**vars(self), **vars(padded), "info": self.info}
    del self.__dict__["_im"]
    self.__class__ = LazyImage


# ImageOps. The others come down to the methods above.


def autocontrast(
    image: Any, cutoff: Any = 0, ignore: Any = None, mask: Any = None, preserve_tone: Any = False
) -> LazyImage:
    if cutoff or ignore is not None or mask is not None or preserve_tone:
        raise NotRecorded
    return lazy(image).then((views.AUTOCONTRAST,))


def equalize(image: Any, mask: Any = None) -> LazyImage:
    if mask is not None:
        raise NotRecorded
    return lazy(image).then((views.EQUALIZE,))


def expand(image: Any, border: Any = 0, fill: Any = 0) -> LazyImage:
    if lazy(image).has_transparency():
        raise NotRecorded
    return without_info(pad(image, ImageOps._border(border), _CONSTANT, _levels(image.mode, fill)))


def without_info(image: LazyImage) -> LazyImage:
    """For a call whose result Pillow starts as a new image."""
    image.info = {}
    return image


# ImageEnhance blends an image with a "degenerate" one, which is the enhancement at factor 0.


def enhancer(code: int) -> Callable[[Any, Any], None]:
    def initialize(self: Any, image: Any) -> None:
        self.degenerate, self.image = lazy(image).then((code, 0.0)), image
        if code in (views.BRIGHTNESS, views.CONTRAST):
            without_info(self.degenerate)
        if code == views.SATURATION:
            self.intermediate_mode = "L"

    return initialize


def blend(im1: Any, im2: Any, alpha: Any) -> LazyImage:
    degenerate, view = lazy(im1).recorded_view(), lazy(im2).recorded_view()
    code, *factor = degenerate.step
    is_enhancement = code in (views.BRIGHTNESS, views.CONTRAST, views.SATURATION, views.SHARPNESS)
    if not (is_enhancement and factor == [0] and degenerate.parent is view):
        raise NotRecorded
    if im1.mode != im2.mode or not 0 <= alpha <= _LARGEST_FACTOR:
        raise NotRecorded
    return lazy(im1).alike(view.then((code, float(alpha))))
