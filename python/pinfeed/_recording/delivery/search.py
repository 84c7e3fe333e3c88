"""Finding lazy images and tensors in a sample or a batch, whatever its structure."""

from types import FunctionType, ModuleType
from typing import Any

import torch
from PIL import Image

from pinfeed._recording.lazy.image import LazyImage
from pinfeed._recording.lazy.tensor import LazyTensor

_DEEPEST = 6
_SCALARS = frozenset({int, float, str, bytes, bool, type(None)})
_HOLD_NONE = (torch.Tensor, Image.Image, type, ModuleType, FunctionType, torch.utils.data.Dataset)


def lazy_within(whole: Any) -> list[LazyImage | LazyTensor]:
    """One that is hidden too well is missed, and makes its own pixels when it is used."""
    found: list[LazyImage | LazyTensor] = []
    _search(whole, _DEEPEST, found)
    return found


def _search(whole: Any, depth: int, found: list[LazyImage | LazyTensor]) -> None:
    if isinstance(whole, list | tuple):
        if len(whole) > 64 and type(whole[0]) in _SCALARS:  # such as tokens
            return
        parts: Any = whole
    elif isinstance(whole, LazyTensor | LazyImage):
        return found.append(whole)
    elif isinstance(whole, dict):
        parts = whole.values()
    elif isinstance(whole, _HOLD_NONE):
        return
    else:
        slots = getattr(type(whole), "__slots__", ())
        parts = [*getattr(whole, "__dict__", {}).values(), *(getattr(whole, s, 0) for s in slots)]
    for part in parts if depth > 0 else ():
        if type(part) not in _SCALARS:
            _search(part, depth - 1, found)
