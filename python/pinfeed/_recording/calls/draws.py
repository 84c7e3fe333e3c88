"""torchvision's costliest random draws, made with fewer tensor calls and to the same values."""

import functools
import math
from typing import Any

import torch

from pinfeed._recording.calls.pillow_calls import lazy
from pinfeed._recording.calls.torchvision_calls import to_grayscale
from pinfeed._recording.lazy import views
from pinfeed._recording.lazy.image import NotRecorded

_CROP_ATTEMPTS = 10
_JITTERS = ("adjust_brightness", "adjust_contrast", "adjust_saturation", "adjust_hue")


@functools.lru_cache(maxsize=64)
def _logarithms(ratios: tuple[float, ...], default_dtype: torch.dtype) -> list[float]:
    """In PyTorch's precision, and not in Python's."""
    return torch.tensor(ratios).log().tolist()


def resized_crop_box(img: Any, scale: Any, ratio: Any) -> tuple[int, int, int, int]:
    """The top, left, height and width that v1's RandomResizedCrop would draw."""
    width, height = lazy(img).size
    # All that can raise comes before the first draw, so that the real function starts afresh.
    least, most = map(float, scale)
    narrowest, widest = _logarithms(tuple(ratio), torch.get_default_dtype())
    if not (0 <= least <= most and -math.inf < narrowest <= widest):
        raise NotRecorded
    drawn = torch.empty(1)
    for _ in range(_CROP_ATTEMPTS):
        area = height * width * drawn.uniform_(least, most).item()
        aspect = drawn.uniform_(narrowest, widest).exp_().item()
        across, down = round(math.sqrt(area * aspect)), round(math.sqrt(area / aspect))
        if 0 < across <= width and 0 < down <= height:
            place = torch.empty(1, dtype=torch.int64)
            top = int(place.random_(0, height - down + 1))
            return top, int(place.random_(0, width - across + 1)), down, across
    # The largest centred box whose shape is allowed.
    across = round(height * max(ratio)) if width / height > max(ratio) else width
    down = round(width / min(ratio)) if width / height < min(ratio) else height
    return (height - down) // 2, (width - across) // 2, down, across


@functools.lru_cache(maxsize=64)
def _rounded(chance: float, default_dtype: torch.dtype) -> float:
    return torch.tensor(float(chance)).item()


def _happens(chance: float) -> bool:
    """Comparing a tensor with a number costs more than the draw."""
    limit = _rounded(chance, torch.get_default_dtype())
    return torch.rand(1).item() < limit


def horizontal_flip(self: Any, img: Any) -> Any:
    flipped = lazy(img).then((views.FLIP_HORIZONTALLY,))
    return flipped if _happens(self.p) else img


def random_grayscale(self: Any, img: Any) -> Any:
    if lazy(img).mode != "RGB" or img.has_transparency():
        raise NotRecorded
    img.recorded_view()
    return to_grayscale(img, 3) if _happens(self.p) else img


def color_jitter(self: Any, img: Any) -> Any:
    """v1's ColorJitter, which spends most of its time on comparing tensors with 0, 1, 2 and 3."""
    from torchvision.transforms import functional

    lazy(img).recorded_view()
    order, *factors = self.get_params(self.brightness, self.contrast, self.saturation, self.hue)
    for which in order.tolist() if isinstance(order, torch.Tensor) else order:
        if factors[which] is not None:
            img = getattr(functional, _JITTERS[which])(img, factors[which])
    return img


def log_nothing(obj: Any) -> None:
    """torchvision reports its use to a hook of PyTorch's, several times for each transform."""
