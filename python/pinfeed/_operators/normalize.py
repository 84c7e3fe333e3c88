"""From 8-bit levels to what a model takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._arguments import number, several
from .base import Operator

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Normalize(Operator):
    """Gives (level / 255 - mean) / std, with one value for all channels or one for each.

    Under `color="raw"` it gives (value - mean) / std, in the file's own units.
    """

    mean: float | Sequence[float]
    std: float | Sequence[float]
    inplace: bool = False

    def _arguments(self) -> tuple[Any, ...]:
        return tuple(
            [number(name, value) for value in several(name, values)]
            for name, values in (("mean", self.mean), ("std", self.std))
        )
