"""Checks that turn users' arguments into what the native module takes, and name the wrong one."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

if TYPE_CHECKING:
    from ._native import Choice

ChoiceT = TypeVar("ChoiceT", bound="Choice")


def integer(name: str, value: Any, low: int = -(2**31), high: int = 2**31 - 1) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {value!r}")
    whole = operator.index(value)
    if whole < low:
        raise ValueError(f"{name} must be at least {low}, not {whole}")
    if whole > high:
        raise ValueError(f"{name} must be at most {high}, not {whole}")
    return whole


def number(name: str, value: Any) -> float:
    if not hasattr(value, "__float__"):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def choice(name: str, value: Any, among: type[ChoiceT]) -> ChoiceT:
    if not isinstance(value, str) or value not in among.__members__:
        names = ", ".join(map(repr, among.__members__))
        raise ValueError(f"{name} must be one of {names}, not {value!r}")
    return among.__members__[value]


def several(name: str, value: Any, *lengths: int) -> list[Any]:
    """A sequence's items, or a lone value as one item. Without `lengths`, any will do."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    items = list(value) if hasattr(value, "__iter__") and not isinstance(value, str) else [value]
    if lengths and len(items) not in lengths:
        counts = " or ".join(map(str, lengths))
        raise ValueError(f"{name} must have {counts} values, not {value!r}")
    return items


def names(name: str, value: Any) -> list[str]:
    """A sequence of strings. A lone string is refused, because it would pass as its letters."""
    items = list(value) if hasattr(value, "__iter__") and not isinstance(value, str) else None
    if items is None or not all(isinstance(item, str) for item in items):
        raise TypeError(f"{name} must be a list of strings, not {value!r}")
    if not items:
        raise ValueError(f"{name} must not be empty")
    return items
