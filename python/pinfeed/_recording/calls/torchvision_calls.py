"""torchvision's calls that take a PIL image through NumPy or a tensor, as steps."""

import operator
from collections.abc import Callable
from typing import Any

import torch
from PIL import Image

from pinfeed._recording.calls import pillow_calls
from pinfeed._recording.calls.pillow_calls import lazy, without_info
from pinfeed._recording.calls.tensor_calls import of_row
from pinfeed._recording.lazy import views
from pinfeed._recording.lazy.image import LazyImage, NotRecorded
from pinfeed._recording.lazy.rows import Row
from pinfeed._recording.lazy.tables import table_of
from pinfeed._recording.lazy.tensor import LazyTensor

_LARGEST_KERNEL = 1023
_FILTERS = {each.name.lower(): each for each in Image.Resampling}


def to_tensor(real: Callable[..., Any]) -> Callable[[Any], LazyTensor]:
    def record(pic: Any) -> LazyTensor:
        view = lazy(pic).recorded_view()
        if 1 in view.size:  # PyTorch gives a side of 1 a stride that follows no rule
            raise NotRecorded
        return of_row(Row(view, table_of(real, pic.mode, torch.get_default_dtype())))

    return record


def resized_crop(
    img: Any,
    top: Any,
    left: Any,
    height: Any,
    width: Any,
    size: Any,
    interpolation: Any = None,
    antialias: Any = True,
) -> LazyImage:
    """The real one comes to the same two calls, through many that check and pass on."""
    resample = _FILTERS.get(getattr(interpolation, "value", ""))
    if resample is None or antialias is not True or type(size) not in (list, tuple):
        raise NotRecorded
    cropped = pillow_calls.crop(lazy(img), (left, top, left + width, top + height))
    return pillow_calls.resize(cropped, size[::-1], resample)


def adjust_hue(img: Any, hue_factor: Any) -> LazyImage:
    if lazy(img).mode != "RGB" or not -0.5 <= hue_factor <= 0.5:
        raise NotRecorded
    # Only whole 255ths of a turn count, and the product is rounded in the factor's own precision.
    steps = int(hue_factor * 255)
    turns = (steps + (0.25 if steps >= 0 else -0.25)) / 255
    return without_info(img.then((views.HUE, turns)))


def to_grayscale(img: Any, num_output_channels: Any) -> LazyImage:
    if num_output_channels != 3:
        raise NotRecorded  # the real function only converts, which is recorded
    return without_info(pillow_calls.convert(pillow_calls.convert(lazy(img), "L"), "RGB"))


def permute_channels(image: Any, permutation: Any) -> LazyImage:
    order = [operator.index(channel) for channel in permutation]
    if lazy(image).mode != "RGB" or sorted(order) != [0, 1, 2]:
        raise NotRecorded
    return without_info(image.then((views.PERMUTE, *order)))


def pad(img: Any, padding: Any, fill: Any = 0, padding_mode: Any = "constant") -> LazyImage:
    if padding_mode not in ("edge", "reflect", "symmetric"):
        raise NotRecorded  # the real function calls ImageOps.expand, which is recorded
    sides = [padding] if isinstance(padding, int) else list(padding)
    sides *= 4 // max(len(sides), 1)
    if not 0 <= min(sides) <= max(sides) < min(lazy(img).size):
        raise NotRecorded
    return without_info(pillow_calls.pad(img, sides, views.PADDING_MODES[padding_mode]))


def gaussian_blur(img: Any, kernel_size: Any, sigma: Any = None) -> LazyImage:
    width, height = lazy(img).size
    sides = [kernel_size] * 2 if isinstance(kernel_size, int) else kernel_size
    across, down = map(operator.index, sides)
    if sigma is None:
        sigma = [side * 0.15 + 0.35 for side in sides]
    deviations = [sigma] if isinstance(sigma, int | float) else list(sigma)
    x, y = map(float, deviations * 2 if len(deviations) == 1 else deviations)
    for side, length, deviation in (across, width, x), (down, height, y):
        if not (
            side % 2 == 1 and 0 < side <= min(_LARGEST_KERNEL, 2 * length - 1) and deviation > 0
        ):
            raise NotRecorded
    return without_info(img.then((views.GAUSSIAN_BLUR, across, down, x, y)))
