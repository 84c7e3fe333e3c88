"""Operators of operators. Around MixUp or CutMix they draw once for the batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .._arguments import number, several
from .base import Operator, to_chain


@dataclass(frozen=True)
class _Container(Operator):
    transforms: Sequence[Operator]

    def __post_init__(self) -> None:
        chain = to_chain(f"{type(self).__name__}: transforms", self.transforms)
        object.__setattr__(self, "transforms", chain)
        super().__post_init__()


@dataclass(frozen=True)
class RandomApply(_Container):
    """Applies all of `transforms` with probability `p`, or else none."""

    p: float = 0.5

    def _arguments(self) -> tuple[Any, ...]:
        return [op._to_native() for op in self.transforms], number("p", self.p)


@dataclass(frozen=True)
class RandomChoice(_Container):
    """Applies one of `transforms`. `p` holds their weights; by default they are equal."""

    p: Sequence[float] | None = None

    def _arguments(self) -> tuple[Any, ...]:
        weights = [] if self.p is None else several("p", self.p, len(self.transforms))
        return [op._to_native() for op in self.transforms], [number("p", w) for w in weights]
