"""The one table of all that is recorded, and the span of a fetch, for which it holds."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable
from operator import attrgetter
from typing import Any

import torch

from pinfeed._recording.calls import (
    draws,
    pillow_calls,
    tensor_calls,
    tensor_padding,
    torchvision_calls,
)
from pinfeed._recording.calls.opening import opening
from pinfeed._recording.calls.stand_in import Function, StandIn
from pinfeed._recording.calls.tensor_calls import on_each_value
from pinfeed._recording.fetch import Fetch, this_thread
from pinfeed._recording.lazy import views
from pinfeed._recording.lazy.image import LEAVE_TO_REAL, LazyImage, make_real, turns
from pinfeed._recording.lazy.tensor import LazyTensor
from pinfeed._recording.versions import unknown


def _by(record: Function) -> Callable[[Function], Function]:
    return lambda real: record


_V1 = "torchvision.transforms"
_V2 = "torchvision.transforms.v2.functional"

# By module and name: what makes the stand-in from the real function.
FUNCTIONS: dict[str, dict[str, Callable[[Function], Function]]] = {
    "PIL.Image": {
        "open": opening,
        "blend": _by(pillow_calls.blend),
        "Image.paste": _by(pillow_calls.paste),
    },
    "PIL.ImageOps": {
        "autocontrast": _by(pillow_calls.autocontrast),
        "equalize": _by(pillow_calls.equalize),
        "expand": _by(pillow_calls.expand),
    },
    "PIL.ImageEnhance": {
        "Brightness.__init__": _by(pillow_calls.enhancer(views.BRIGHTNESS)),
        "Color.__init__": _by(pillow_calls.enhancer(views.SATURATION)),
        "Contrast.__init__": _by(pillow_calls.enhancer(views.CONTRAST)),
        "Sharpness.__init__": _by(pillow_calls.enhancer(views.SHARPNESS)),
    },
    f"{_V1}.functional": {
        "convert_image_dtype": on_each_value,
        "gaussian_blur": _by(torchvision_calls.gaussian_blur),
        "normalize": on_each_value,
        "pil_to_tensor": torchvision_calls.to_tensor,
        "resized_crop": _by(torchvision_calls.resized_crop),
        "to_tensor": torchvision_calls.to_tensor,
    },
    f"{_V1}._functional_pil": {
        "adjust_hue": _by(torchvision_calls.adjust_hue),
        "pad": _by(torchvision_calls.pad),
        "to_grayscale": _by(torchvision_calls.to_grayscale),
    },
    f"{_V1}._functional_tensor": {"pad": tensor_padding.as_v1},
    f"{_V1}.transforms": {
        "ColorJitter.forward": _by(draws.color_jitter),
        "RandomGrayscale.forward": _by(draws.random_grayscale),
        "RandomHorizontalFlip.forward": _by(draws.horizontal_flip),
        "RandomResizedCrop.get_params": _by(draws.resized_crop_box),
    },
    "torchvision.utils": {"_log_api_usage_once": _by(draws.log_nothing)},
    f"{_V2}._color": {"_permute_channels_image_pil": _by(torchvision_calls.permute_channels)},
    f"{_V2}._geometry": {"_pad_with_scalar_fill": tensor_padding.as_v2},
    f"{_V2}._misc": {
        "_gaussian_blur_image_pil": _by(torchvision_calls.gaussian_blur),
        "normalize_image": on_each_value,
        "to_dtype_image": on_each_value,
    },
    "torch.utils.data._utils.collate": {"collate_tensor_fn": _by(tensor_calls.collate_tensors)},
    "timm.data.loader": {"fast_collate": tensor_calls.fast_collate},
}

IMAGE_METHODS: list[Function] = [
    pillow_calls.convert,
    pillow_calls.copy,
    pillow_calls.crop,
    pillow_calls.filter,
    pillow_calls.point,
    pillow_calls.resize,
    pillow_calls.transform,
    pillow_calls.transpose,
]

_ARITHMETIC = ["add", "sub", "mul", "div", "clamp"]
_ON_EACH_VALUE = [
    *_ARITHMETIC,
    *(f"{name}_" for name in _ARITHMETIC),
    *("__rsub__", "bfloat16", "byte", "clone", "contiguous", "double", "float", "half", "to"),
]
TENSOR_CALLS: dict[Any, Function] = {
    **{getattr(torch.Tensor, n): on_each_value(getattr(torch.Tensor, n)) for n in _ON_EACH_VALUE},
    **{getattr(torch, name): on_each_value(getattr(torch, name)) for name in _ARITHMETIC},
    torch.Tensor.__getitem__: tensor_calls.part_of,
    torch.Tensor.__setitem__: tensor_calls.assign,
    torch.Tensor.detach: tensor_calls.detach,
    torch.Tensor.flip: tensor_calls.flip,
    torch.Tensor.repeat: tensor_calls.repeat,
    torch.Tensor.requires_grad_: tensor_calls.requires_grad_,
    torch.Tensor.unsqueeze: tensor_calls.unsqueeze,
    torch.cat: tensor_calls.cat,
    torch.flip: tensor_calls.flip,
    torch.nn.functional.pad: tensor_padding.pad,
    torch.stack: tensor_calls.stack,
}


def _or_with_pillow(record: Function) -> Function:
    name = record.__name__

    def method(image: Any, /, *arguments: Any, **options: Any) -> Any:
        with turns.lock:
            try:
                if isinstance(image, LazyImage):
                    return record(image, *arguments, **options)
            except LEAVE_TO_REAL:
                pass
        make_real(image, call=f"this form of {name}")
        return getattr(image, name)(*arguments, **options)

    return method


for _record in IMAGE_METHODS:
    setattr(LazyImage, _record.__name__, _or_with_pillow(_record))
LazyTensor.recorded_calls.update(TENSOR_CALLS)


class _Patches:
    """In place while any thread is in a fetch. They pass other threads' calls straight on."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        # These are under the lock.
        self._fetches = 0
        self._by_module: dict[str, list[StandIn]] = {}

    def begin(self) -> None:
        with self.lock:
            self._fetches += 1
            for module in FUNCTIONS.keys() - self._by_module.keys():
                self._prepare(module)
            for stand_ins in self._by_module.values():
                for stand_in in stand_ins:
                    stand_in.step_in()

    def end(self) -> None:
        with self.lock:
            self._fetches -= 1
            for stand_ins in self._by_module.values() if self._fetches == 0 else ():
                for stand_in in stand_ins:
                    stand_in.step_out()

    def _prepare(self, name: str) -> None:
        """Nothing is imported for this. A function that someone else has replaced is left alone."""
        module = sys.modules.get(name)
        if module is None or getattr(module.__spec__, "_initializing", False):
            return
        is_known = not unknown(name.partition(".")[0])
        found = [(attrgetter(n)(module), make) for n, make in FUNCTIONS[name].items() if is_known]
        self._by_module[name] = [
            StandIn(function, make)
            for function, make in found
            if getattr(function, "__globals__", None) is vars(module)
        ]


_patches = _Patches()
os.register_at_fork(after_in_child=lambda: setattr(_patches, "lock", threading.Lock()))


class Recording:
    """The `with` block of one fetch."""

    def __enter__(self) -> Fetch:
        _patches.begin()
        fetch = Fetch()
        self._outer, this_thread.fetch = this_thread.fetch, fetch
        return fetch

    def __exit__(self, *exception: object) -> None:
        this_thread.fetch = self._outer
        _patches.end()
