"""Rotations and affine maps. Angles are in degrees, and one number x means (-x, x)."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

from .._arguments import flag, number, several
from .._native import operators as native
from .base import FillLike, Operator, RangeLike, to_bounds, to_fill, to_interpolation, to_range


def _pair(name: str, value: Sequence[float] | None) -> list[float] | None:
    return None if value is None else [number(name, item) for item in several(name, value, 2)]


def _shears(shear: RangeLike | None) -> tuple[native.Range | None, native.Range | None]:
    if shear is None:
        return None, None
    bounds = several("shear", shear, 1, 2, 4)
    if len(bounds) == 4:
        return to_range("shear", bounds[:2]), to_range("shear", bounds[2:])
    return native.Range(*to_bounds("shear", bounds)), None


@dataclass(frozen=True)
class RandomRotation(Operator):
    """Turns anticlockwise about `center` (x, y; by default the middle).

    With `expand` the result holds the whole image, so its size is no longer fixed.
    """

    degrees: RangeLike
    interpolation: str | Enum = "nearest"
    expand: bool = False
    center: Sequence[float] | None = None
    fill: FillLike = 0

    def _arguments(self) -> tuple[Any, ...]:
        return (
            native.Range(*to_bounds("degrees", self.degrees)),
            to_interpolation(self.interpolation),
            flag("expand", self.expand),
            _pair("center", self.center),
            to_fill(self.fill),
        )


@dataclass(frozen=True)
class RandomAffine(Operator):
    """Turns clockwise, scales and shears about `center` (x, y; by default the middle), and shifts.

    `translate` is the largest shift in x and y, as shares of the width and height. `shear` is a
    range along x, or four numbers for a range along each of x and y.
    """

    degrees: RangeLike
    translate: Sequence[float] | None = None
    scale: Sequence[float] | None = None
    shear: RangeLike | None = None
    interpolation: str | Enum = "nearest"
    fill: FillLike = 0
    center: Sequence[float] | None = None

    def _arguments(self) -> tuple[Any, ...]:
        return (
            native.Range(*to_bounds("degrees", self.degrees)),
            _pair("translate", self.translate),
            None if self.scale is None else to_range("scale", self.scale),
            *_shears(self.shear),
            to_interpolation(self.interpolation),
            to_fill(self.fill),
            _pair("center", self.center),
        )


@dataclass(frozen=True)
class RandomPerspective(Operator):
    """Moves each corner inwards, by up to `distortion_scale` of half the width and height."""

    distortion_scale: float = 0.5
    p: float = 0.5
    interpolation: str | Enum = "bilinear"
    fill: FillLike = 0

    def _arguments(self) -> tuple[Any, ...]:
        return (
            number("distortion_scale", self.distortion_scale),
            number("p", self.p),
            to_interpolation(self.interpolation),
            to_fill(self.fill),
        )
