"""Operators on levels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._arguments import integer, number
from .._native import operators as native
from .base import Operator, RangeLike, to_bounds, to_range


def _jitter(name: str, value: RangeLike | None, neutral: float) -> native.Range | None:
    if value is None:
        return None
    bounds = to_bounds(name, value, neutral, floor=0 if neutral else None)
    return None if bounds == (neutral, neutral) else native.Range(*bounds)


@dataclass(frozen=True)
class ColorJitter(Operator):
    """Draws a factor from each (low, high), and applies them in a random order.

    One number x means (max(0, 1 - x), 1 + x); for `hue`, which is in turns, (-x, x).
    """

    brightness: RangeLike | None = None
    contrast: RangeLike | None = None
    saturation: RangeLike | None = None
    hue: RangeLike | None = None

    def _arguments(self) -> tuple[Any, ...]:
        return (
            _jitter("brightness", self.brightness, 1),
            _jitter("contrast", self.contrast, 1),
            _jitter("saturation", self.saturation, 1),
            _jitter("hue", self.hue, 0),
        )


@dataclass(frozen=True)
class RandomPhotometricDistort(Operator):
    """Makes each of `ColorJitter`'s changes, and shuffles the channels, with probability `p`."""

    brightness: Sequence[float] = (0.875, 1.125)
    contrast: Sequence[float] = (0.5, 1.5)
    saturation: Sequence[float] = (0.5, 1.5)
    hue: Sequence[float] = (-0.05, 0.05)
    p: float = 0.5

    def _arguments(self) -> tuple[Any, ...]:
        names = "brightness", "contrast", "saturation", "hue"
        return *(to_range(name, getattr(self, name)) for name in names), number("p", self.p)


@dataclass(frozen=True)
class Grayscale(Operator):
    """Gives the luma, in 1 channel or in 3 equal ones."""

    num_output_channels: int = 1

    def _arguments(self) -> tuple[Any, ...]:
        return (integer("num_output_channels", self.num_output_channels),)


@dataclass(frozen=True)
class RandomGrayscale(Operator):
    """Gives the luma with probability `p`, and keeps the number of channels."""

    p: float = 0.1

    def _arguments(self) -> tuple[Any, ...]:
        return (number("p", self.p),)


@dataclass(frozen=True)
class RandomSolarize(Operator):
    """Inverts the levels from `threshold` up, which is on the 0-255 scale."""

    threshold: float
    p: float = 0.5

    def _arguments(self) -> tuple[Any, ...]:
        return number("threshold", self.threshold), number("p", self.p)


@dataclass(frozen=True)
class RandomPosterize(Operator):
    """Keeps the highest `bits` of each level."""

    bits: int
    p: float = 0.5

    def _arguments(self) -> tuple[Any, ...]:
        return integer("bits", self.bits), number("p", self.p)


@dataclass(frozen=True)
class RandomAutocontrast(Operator):
    """Stretches each channel to span 0 to 255, with probability `p`."""

    p: float = 0.5

    def _arguments(self) -> tuple[Any, ...]:
        return (number("p", self.p),)


@dataclass(frozen=True)
class RandomEqualize(Operator):
    """Flattens each channel's histogram, with probability `p`."""

    p: float = 0.5

    def _arguments(self) -> tuple[Any, ...]:
        return (number("p", self.p),)


@dataclass(frozen=True)
class RandomInvert(Operator):
    """Gives 255 - level, with probability `p`."""

    p: float = 0.5

    def _arguments(self) -> tuple[Any, ...]:
        return (number("p", self.p),)
