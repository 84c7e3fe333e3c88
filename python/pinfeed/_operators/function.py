"""The user's own function as an operator."""

import inspect
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .base import Operator

Levels = NDArray[np.uint8]


@dataclass(frozen=True)
class Lambda(Operator):
    """Calls `fn(array, rng)` on decoder threads, with an HWC uint8 image and a seeded generator.

    `fn` returns an array or a PIL image of the same shape, or None if it changed `array` in place.
    What it raises reaches the loop, in its batch's turn.
    """

    fn: Callable[[Levels, np.random.Generator], Any]

    def _arguments(self) -> tuple[Any, ...]:
        if not callable(self.fn):
            raise TypeError(f"fn must be callable, not {self.fn!r}")
        if not _takes_two(self.fn):
            raise TypeError("fn must take two arguments, as in `lambda array, rng: ...`")
        # The loader keeps its operators alive. A strong reference from C++ would hide from the
        # garbage collector a cycle through `fn`, such as a method of the loader's owner.
        return (partial(_call, weakref.ref(self)),)


def _takes_two(fn: Callable[..., Any]) -> bool:
    try:
        inspect.signature(fn, follow_wrapped=False).bind(None, None)
    except ValueError:  # many compiled functions do not say
        return True
    except TypeError:
        return False
    return True


def _call(reference: Callable[[], Lambda | None], array: Levels, seed: int) -> Levels:
    op = reference()
    if op is None:
        raise ReferenceError("Lambda: its loader is gone")
    shape = array.shape
    try:
        returned = op.fn(array, np.random.Generator(np.random.PCG64(seed)))
    except StopIteration as error:  # which would end the epoch without a word
        raise RuntimeError("Lambda: fn raised StopIteration") from error
    result = array if returned is None else np.asarray(returned)
    if result.dtype != np.uint8:
        raise TypeError(
            f"Lambda: fn must return uint8 pixels or None, "
            f"not {type(returned).__name__} of dtype {result.dtype}"
        )
    # A gray image may come back without its channel axis, as Pillow's and OpenCV's do.
    if shape not in (result.shape, (*result.shape, 1)):
        raise ValueError(f"Lambda: fn must keep the shape {shape}, but gave {result.shape}")
    return result
