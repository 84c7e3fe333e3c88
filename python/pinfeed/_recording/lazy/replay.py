"""Carrying out recorded steps with Pillow, for an image that falls back."""

import io
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from pinfeed._recording.fetch import this_thread
from pinfeed._recording.lazy import views

_MOST_KEPT = 16  # images: the steps of a view or two, and the decode that the next one shares
_FILTERS = {code: Image.Resampling(number) for number, code in views.FILTERS.items()}
_PADDING_MODES: dict[int, Any] = {code: name for name, code in views.PADDING_MODES.items()}


def open_real(data: bytes | memoryview) -> Image.Image:
    """The real `Image.open`, within a fetch too."""
    fetch, this_thread.fetch = this_thread.fetch, None
    try:
        return Image.open(io.BytesIO(data))
    finally:
        this_thread.fetch = fetch


def decode(data: bytes | memoryview) -> Image.Image:
    """In the file's own mode."""
    image = open_real(data)
    image.load()
    return image


def pixels_of(view: views.View) -> Image.Image:
    """It is shared with other views, so it must not be changed."""
    known = this_thread.fetch.pixels if this_thread.fetch else {}
    if view in known:
        pixels: Image.Image = known.pop(view)
    elif view.parent is None:
        pixels = _in_rgb(decode(view.file.data))
    else:
        pixels = play(pixels_of(view.parent), view.step)
    known[view] = pixels  # the last is the latest used
    if len(known) > _MOST_KEPT:
        del known[next(iter(known))]
    return pixels


def play(image: Image.Image, plan: Sequence[float]) -> Image.Image:
    image = _in_rgb(image)
    while plan:
        count, step = _STEPS[int(plan[0])]
        image, plan = step(image, plan[1 : 1 + count]), plan[1 + count :]
    return image


def _in_rgb(image: Image.Image) -> Image.Image:
    return image if image.mode == "RGB" else image.convert("RGB")


def _whole(numbers: Sequence[float]) -> Any:
    return tuple(map(int, numbers))


def _crop(image: Image.Image, numbers: Sequence[float]) -> Image.Image:
    x, y, width, height = numbers
    return image.crop((x, y, x + width, y + height))


def _pad(image: Image.Image, numbers: Sequence[float]) -> Image.Image:
    left, top, right, bottom, mode, *fill = _whole(numbers)
    if _PADDING_MODES[mode] == "constant":
        return ImageOps.expand(image, (left, top, right, bottom), tuple(fill))
    sides = (top, bottom), (left, right), (0, 0)
    return Image.fromarray(np.pad(np.asarray(image), sides, _PADDING_MODES[mode]))


def _warp(image: Image.Image, numbers: Sequence[float]) -> Image.Image:
    matrix, (width, height, interpolation, *fill) = tuple(numbers[:-6]), _whole(numbers[-6:])
    method = Image.Transform.AFFINE if len(matrix) == 6 else Image.Transform.PERSPECTIVE
    resample = _FILTERS[interpolation]
    return image.transform((width, height), method, matrix, resample, fillcolor=tuple(fill))


def _look_up(image: Image.Image, pixels: Sequence[float]) -> Image.Image:
    return image.point([int(pixel) >> shift & 255 for shift in (0, 8, 16) for pixel in pixels])


def _hue(image: Image.Image, numbers: Sequence[float]) -> Any:
    from torchvision.transforms import functional  # which the user's code has called

    return functional.adjust_hue(image, numbers[0])


def _gaussian_blur(image: Image.Image, numbers: Sequence[float]) -> Any:
    from torchvision.transforms import functional

    return functional.gaussian_blur(image, _whole(numbers[:2]), list(numbers[2:]))


# How many arguments each step has, and what it does with an image and them.
_STEPS: dict[int, tuple[int, Callable[[Image.Image, Sequence[float]], Image.Image]]] = {
    views.CROP: (4, _crop),
    views.RESIZE: (3, lambda image, n: image.resize(_whole(n[:2]), _FILTERS[int(n[2])])),
    views.FLIP_HORIZONTALLY: (0, lambda image, _: ImageOps.mirror(image)),
    views.FLIP_VERTICALLY: (0, lambda image, _: ImageOps.flip(image)),
    views.PAD: (8, _pad),
    views.AFFINE: (12, _warp),
    views.PERSPECTIVE: (14, _warp),
    views.BRIGHTNESS: (1, lambda image, n: ImageEnhance.Brightness(image).enhance(n[0])),
    views.CONTRAST: (1, lambda image, n: ImageEnhance.Contrast(image).enhance(n[0])),
    views.SATURATION: (1, lambda image, n: ImageEnhance.Color(image).enhance(n[0])),
    views.SHARPNESS: (1, lambda image, n: ImageEnhance.Sharpness(image).enhance(n[0])),
    views.HUE: (1, _hue),
    views.GRAY: (0, lambda image, _: image.convert("L").convert("RGB")),
    views.AUTOCONTRAST: (0, lambda image, _: ImageOps.autocontrast(image)),
    views.EQUALIZE: (0, lambda image, _: ImageOps.equalize(image)),
    views.PERMUTE: (3, lambda image, n: Image.merge("RGB", [*map(image.getchannel, _whole(n))])),
    views.LOOK_UP: (256, _look_up),
    views.PILLOW_BLUR: (2, lambda image, n: image.filter(ImageFilter.GaussianBlur(tuple(n)))),
    views.GAUSSIAN_BLUR: (4, _gaussian_blur),
}
