"""Operators that draw from a fixed set of warps and colour changes."""

from dataclasses import dataclass
from enum import Enum
from typing import Any

from .._arguments import choice, integer
from .._native import operators as native
from .base import FillLike, Operator, to_fill, to_interpolation


@dataclass(frozen=True)
class AutoAugment(Operator):
    """One of the 25 pairs of changes that were learned on "imagenet", "cifar10" or "svhn"."""

    policy: str | Enum = "imagenet"
    interpolation: str | Enum = "nearest"
    fill: FillLike = None

    def _arguments(self) -> tuple[Any, ...]:
        policy = self.policy.value if isinstance(self.policy, Enum) else self.policy
        return (
            choice("policy", policy, native.AutoAugmentPolicy),
            to_interpolation(self.interpolation),
            to_fill(self.fill),
        )


@dataclass(frozen=True)
class RandAugment(Operator):
    """`num_ops` changes, all of one magnitude."""

    num_ops: int = 2
    magnitude: int = 9
    num_magnitude_bins: int = 31
    interpolation: str | Enum = "nearest"
    fill: FillLike = None

    def _arguments(self) -> tuple[Any, ...]:
        return (
            integer("num_ops", self.num_ops),
            integer("magnitude", self.magnitude),
            integer("num_magnitude_bins", self.num_magnitude_bins),
            to_interpolation(self.interpolation),
            to_fill(self.fill),
        )


@dataclass(frozen=True)
class TrivialAugmentWide(Operator):
    """One change, of a random magnitude."""

    num_magnitude_bins: int = 31
    interpolation: str | Enum = "nearest"
    fill: FillLike = None

    def _arguments(self) -> tuple[Any, ...]:
        return (
            integer("num_magnitude_bins", self.num_magnitude_bins),
            to_interpolation(self.interpolation),
            to_fill(self.fill),
        )


@dataclass(frozen=True)
class TimmAugment(Operator):
    """timm's RandAugment, for one of its "rand-…" strings."""

    config: str = "rand-m9-mstd0.5-inc1"
    interpolation: str | Enum = "bicubic"
    fill: FillLike = 128

    def _arguments(self) -> tuple[Any, ...]:
        if not isinstance(self.config, str):
            raise TypeError(f"config must be a string, not {self.config!r}")
        return self.config, to_interpolation(self.interpolation), to_fill(self.fill)
