"""Hiding a part of the image."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._arguments import number, several
from .base import Operator, to_range


@dataclass(frozen=True)
class RandomErasing(Operator):
    """Fills a rectangle with a random share of the area and a random height over width.

    `value` is one number, one for each channel, or "random". Before `Normalize` those are levels,
    and the noise is uniform; after it they are normalised values, and the noise is standard normal.
    """

    p: float = 0.5
    scale: Sequence[float] = (0.02, 0.33)
    ratio: Sequence[float] = (0.3, 3.3)
    value: float | Sequence[float] | str = 0.0
    inplace: bool = False

    def _arguments(self) -> tuple[Any, ...]:
        if not isinstance(self.value, str):
            value = [number("value", item) for item in several("value", self.value, 1, 3)]
        elif self.value == "random":
            value = []
        else:
            raise ValueError(f"value must be numbers or 'random', not {self.value!r}")
        scale, ratio = to_range("scale", self.scale), to_range("ratio", self.ratio)
        return number("p", self.p), scale, ratio, value
