"""Crops, resizes, pads and flips. `antialias` has no effect: as on PIL images, it is always on."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from .._arguments import choice, flag, integer, number, several
from .._native import operators as native
from .base import (
    FillLike,
    Operator,
    SizeLike,
    to_fill,
    to_interpolation,
    to_padding,
    to_range,
    to_size,
)


@dataclass(frozen=True)
class Resize(Operator):
    """Resizes to (height, width), or scales the shorter side to one number.

    `max_size` then bounds the longer side. With `size=None`, the longer side becomes `max_size`.
    """

    size: SizeLike | None
    interpolation: str | Enum = "bilinear"
    max_size: int | None = None
    antialias: bool | None = True

    def _arguments(self) -> tuple[Any, ...]:
        size: native.Size | int | None = None
        if self.size is not None:
            sides = several("size", self.size, 1, 2)
            size = integer("size", sides[0]) if len(sides) == 1 else to_size(sides)
        max_size = None if self.max_size is None else integer("max_size", self.max_size)
        return size, to_interpolation(self.interpolation), max_size


@dataclass(frozen=True)
class CenterCrop(Operator):
    """Takes the middle. A smaller image is padded with black."""

    size: SizeLike

    def _arguments(self) -> tuple[Any, ...]:
        return (to_size(self.size),)


@dataclass(frozen=True)
class RandomCrop(Operator):
    """Pads, then crops at a uniformly random place.

    An image that is still too small is a bad sample unless `pad_if_needed` is set.
    """

    size: SizeLike
    padding: SizeLike | None = None
    pad_if_needed: bool = False
    fill: FillLike = 0
    padding_mode: str = "constant"

    def _arguments(self) -> tuple[Any, ...]:
        return (
            to_size(self.size),
            to_padding(0 if self.padding is None else self.padding),
            flag("pad_if_needed", self.pad_if_needed),
            to_fill(self.fill),
            choice("padding_mode", self.padding_mode, native.PaddingMode),
        )


@dataclass(frozen=True)
class RandomResizedCrop(Operator):
    """Crops a random share of the area, with a random width over height, then resizes."""

    size: SizeLike
    scale: Sequence[float] = (0.08, 1.0)
    ratio: Sequence[float] = (3 / 4, 4 / 3)
    interpolation: str | Enum = "bilinear"
    antialias: bool | None = True

    def _arguments(self) -> tuple[Any, ...]:
        return (
            to_size(self.size),
            to_range("scale", self.scale),
            to_range("ratio", self.ratio),
            to_interpolation(self.interpolation),
        )


@dataclass(frozen=True)
class Pad(Operator):
    """Pads all sides, (x, y), or (left, top, right, bottom). Negative padding crops."""

    padding: SizeLike
    fill: FillLike = 0
    padding_mode: str = "constant"

    def _arguments(self) -> tuple[Any, ...]:
        mode = choice("padding_mode", self.padding_mode, native.PaddingMode)
        return to_padding(self.padding), to_fill(self.fill), mode


@dataclass(frozen=True)
class RandomHorizontalFlip(Operator):
    """Swaps left and right with probability `p`."""

    p: float = 0.5

    def _arguments(self) -> tuple[Any, ...]:
        return (number("p", self.p),)


@dataclass(frozen=True)
class RandomVerticalFlip(Operator):
    """Swaps top and bottom with probability `p`."""

    p: float = 0.5

    def _arguments(self) -> tuple[Any, ...]:
        return (number("p", self.p),)


@dataclass(frozen=True)
class RandomIoUCrop(Operator):
    """SSD's crop, which overlaps some box by at least one of `sampler_options`; 1 means no crop.

    It drops the boxes whose centres it leaves out. The source must have boxes.
    """

    min_scale: float = 0.3
    max_scale: float = 1.0
    min_aspect_ratio: float = 0.5
    max_aspect_ratio: float = 2.0
    sampler_options: Sequence[float] | None = None
    trials: int = 40

    def _arguments(self) -> tuple[Any, ...]:
        limits = ("min_scale", "max_scale", "min_aspect_ratio", "max_aspect_ratio")
        options = self.sampler_options
        if options is None:
            options = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0)
        return (
            *(number(name, getattr(self, name)) for name in limits),
            [number("sampler_options", option) for option in options],
            integer("trials", self.trials),
        )
