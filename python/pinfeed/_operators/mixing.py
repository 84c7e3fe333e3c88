"""Batch operators. They come last, and mix each sample with the one before it in the batch."""

from dataclasses import dataclass
from typing import Any

from .._arguments import integer, number
from .base import Operator


@dataclass(frozen=True, kw_only=True)
class _Mixer(Operator):
    alpha: float = 1.0
    num_classes: int | None = None
    labels_getter: str = "default"
    label_smoothing: float = 0.0

    def _arguments(self) -> tuple[Any, ...]:
        if self.labels_getter != "default":
            raise ValueError("labels_getter must be 'default': the labels are the source's")
        return (
            number("alpha", self.alpha),
            None if self.num_classes is None else integer("num_classes", self.num_classes),
            number("label_smoothing", self.label_smoothing),
        )


@dataclass(frozen=True, kw_only=True)
class MixUp(_Mixer):
    """Averages pairs of samples, with a weight drawn for the batch from Beta(alpha, alpha).

    The label becomes float32 [batch, classes]. `num_classes` is by default the source's.
    """


@dataclass(frozen=True, kw_only=True)
class CutMix(_Mixer):
    """Pastes a rectangle of another sample, whose area is drawn from Beta(alpha, alpha).

    The label becomes float32 [batch, classes]. `num_classes` is by default the source's.
    """
