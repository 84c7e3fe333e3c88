"""Operators that choose how large the picture is, and keep its shape."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from .._arguments import flag, integer, number, several
from .._native import operators as native
from .base import FillLike, Operator, SizeLike, to_fill, to_interpolation, to_range, to_size


@dataclass(frozen=True)
class RandomResize(Operator):
    """Scales the shorter side to a length from `min_size` up to, but never, `max_size`."""

    min_size: int
    max_size: int
    interpolation: str | Enum = "bilinear"
    antialias: bool | None = True

    def _arguments(self) -> tuple[Any, ...]:
        sizes = integer("min_size", self.min_size), integer("max_size", self.max_size)
        return *sizes, to_interpolation(self.interpolation)


@dataclass(frozen=True)
class RandomShortestSize(Operator):
    """Scales the shorter side to one of `min_size`, or less if the longer would pass `max_size`."""

    min_size: int | Sequence[int]
    max_size: int | None = None
    interpolation: str | Enum = "bilinear"
    antialias: bool | None = True

    def _arguments(self) -> tuple[Any, ...]:
        choices = self.min_size if isinstance(self.min_size, Iterable) else [self.min_size]
        return (
            [integer("min_size", side) for side in choices],
            None if self.max_size is None else integer("max_size", self.max_size),
            to_interpolation(self.interpolation),
        )


@dataclass(frozen=True)
class ScaleJitter(Operator):
    """Scales by the factor at which the image would just fit `target_size`, times a drawn one.

    As in torchvision, and unlike every other size, `target_size` is (width, height).
    """

    target_size: Sequence[int]
    scale_range: Sequence[float] = (0.1, 2.0)
    interpolation: str | Enum = "bilinear"
    antialias: bool | None = True

    def _arguments(self) -> tuple[Any, ...]:
        sides = several("target_size", self.target_size, 2)
        width, height = (integer("target_size", side) for side in sides)
        scales = to_range("scale_range", self.scale_range)
        return native.Size(height, width), scales, to_interpolation(self.interpolation)


@dataclass(frozen=True)
class RandomZoomOut(Operator):
    """Puts the image at a random place on a canvas whose sides are a drawn multiple of its own."""

    fill: FillLike = 0
    side_range: Sequence[float] = (1.0, 4.0)
    p: float = 0.5

    def _arguments(self) -> tuple[Any, ...]:
        return to_fill(self.fill), to_range("side_range", self.side_range), number("p", self.p)


@dataclass(frozen=True)
class LetterBox(Operator):
    """The largest bilinear resize that fits `size`, centred as `CenterCrop` pads."""

    size: SizeLike
    fill: FillLike = 114

    def _arguments(self) -> tuple[Any, ...]:
        return to_size(self.size), to_fill(self.fill)


@dataclass(frozen=True)
class FitBucket(Operator):
    """The smallest resize that covers the batch's bucket, then a random or centred crop to it.

    It needs `sampler=AspectBuckets(...)`.
    """

    interpolation: str | Enum = "bilinear"
    random: bool = True

    def _arguments(self) -> tuple[Any, ...]:
        return to_interpolation(self.interpolation), flag("random", self.random)
