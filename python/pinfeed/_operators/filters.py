"""Blur and sharpness."""

from dataclasses import dataclass
from typing import Any

from .._arguments import integer, number, several
from .._native import operators as native
from .base import Operator, RangeLike, SizeLike


def _range_or_one_value(name: str, value: RangeLike) -> native.Range:
    bounds = [number(name, bound) for bound in several(name, value, 1, 2)]
    return native.Range(bounds[0], bounds[-1])


@dataclass(frozen=True)
class GaussianBlur(Operator):
    """Blurs with a deviation drawn from `sigma`. `kernel_size` is odd, and is (width, height).

    Edges are reflected, so the image must be larger than half of the kernel.
    """

    kernel_size: SizeLike
    sigma: RangeLike = (0.1, 2.0)

    def _arguments(self) -> tuple[Any, ...]:
        sides = [integer("kernel_size", s) for s in several("kernel_size", self.kernel_size, 1, 2)]
        return native.Size(sides[-1], sides[0]), _range_or_one_value("sigma", self.sigma)


@dataclass(frozen=True)
class PillowBlur(Operator):
    """Pillow's `ImageFilter.GaussianBlur`, with a radius drawn uniformly from `radius`."""

    radius: RangeLike = (0.1, 2.0)

    def _arguments(self) -> tuple[Any, ...]:
        return (_range_or_one_value("radius", self.radius),)


@dataclass(frozen=True)
class RandomAdjustSharpness(Operator):
    """A factor of 0 blurs, 1 changes nothing, and 2 sharpens."""

    sharpness_factor: float
    p: float = 0.5

    def _arguments(self) -> tuple[Any, ...]:
        return number("sharpness_factor", self.sharpness_factor), number("p", self.p)
