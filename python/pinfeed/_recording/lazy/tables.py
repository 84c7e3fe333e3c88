"""What each level of each channel has become in a tensor.

`ToTensor`, `Normalize`, casts and arithmetic treat each value by itself. So the real function is
run once on a tiny image of all 256 levels, and its result holds for every image, to the bit.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import torch
from PIL import Image

from pinfeed._recording.lazy.image import NotRecorded

_SIZE = (32, 8)  # no side is 1 or 3, so a value for each channel cannot broadcast along it
_MOST_SUCCESSORS = 64  # an argument may be drawn at random


class Table:
    def __init__(self, values: torch.Tensor, has_gaps: bool = False) -> None:
        self.values = values
        """[channels, 8, 32], with the dtype and the order of strides that the image would have."""
        self.has_gaps = has_gaps
        """Whether the image is a narrower crop of a tensor, on which results' strides depend."""
        self.channels, self.dtype = len(values), values.dtype
        self.is_interleaved = values.stride(0) == 1
        self._successors: dict[Hashable, tuple[Table, bool]] = {}

    def after(self, key: Hashable, change: Callable[[torch.Tensor], Any]) -> tuple[Table, bool]:
        """The table of the result, and whether that is the very tensor that `change` was given."""
        key = key, torch.get_default_dtype()
        if (known := self._successors.get(key)) is None:
            given = self._copy()
            try:
                made = change(given)
            except RuntimeError:
                raise NotRecorded from None
            is_plain = type(made) is torch.Tensor and made.is_cpu and not made.requires_grad
            if not is_plain or made.shape != given.shape:
                raise NotRecorded
            if len(self._successors) == _MOST_SUCCESSORS:
                self._successors.clear()
            table = Table(made.clone(), self.has_gaps) if made is given else Table(made)
            known = self._successors[key] = table, made is given
        return known

    def _copy(self) -> torch.Tensor:
        if not self.has_gaps:
            return self.values.clone()
        strides = self.strides(_SIZE[0] + 1, _SIZE[1])
        return torch.empty_strided(self.values.shape, strides, dtype=self.dtype).copy_(self.values)

    @functools.cached_property
    def with_gaps(self) -> Table:
        return self if self.has_gaps else Table(self.values, has_gaps=True)

    @functools.cached_property
    def contiguous(self) -> Table:
        if not (self.is_interleaved or self.has_gaps):
            return self
        return Table(self.values.flatten().view(self.values.shape))

    @functools.cached_property
    def tripled(self) -> Table:
        return Table(self.values.repeat(3, 1, 1))

    def strides(self, width: int, height: int) -> tuple[int, int, int]:
        channels = self.channels
        return (
            (1, width * channels, channels) if self.is_interleaved else (width * height, width, 1)
        )


@functools.cache
def table_of(to_tensor: Callable[[Image.Image], torch.Tensor], mode: str, default: Any) -> Table:
    """`default` is PyTorch's default dtype, on which the result may depend."""
    return Table(to_tensor(Image.frombytes("L", _SIZE, bytes(range(256))).convert(mode)))


def look_up(values: torch.Tensor, levels: torch.Tensor) -> torch.Tensor:
    """Takes uint8 [..., 3, H, W] through a table's values, with PyTorch."""
    rows = values.flatten(1).to(levels.device)
    return torch.stack([row[levels[..., i, :, :].int()] for i, row in enumerate(rows)], -3)


def frozen(argument: Any) -> Any:
    """A key for an argument that holds at most a number for each channel."""
    kind = type(argument)
    if kind is tuple or kind is list:
        return tuple([each if type(each) is float else frozen(each) for each in argument])
    if kind is torch.Tensor and argument.numel() <= 3 and not argument.requires_grad:
        return argument.dtype, argument.shape, *argument.flatten().tolist()
    if kind is np.ndarray and argument.size <= 3:
        return argument.dtype, argument.shape, argument.tobytes()
    if isinstance(argument, _PLAIN):
        return kind, argument
    raise NotRecorded


_PLAIN = (float, int, type(None), np.number, torch.dtype, torch.memory_format)
