"""What every operator shares: its checking, and the conversion of torchvision's arguments."""

from collections.abc import Iterable, Sequence
from enum import Enum
from typing import Any

from .. import _native
from .._arguments import choice, integer, number, several
from .._native import operators as native

SizeLike = int | Sequence[int]
RangeLike = float | Sequence[float]
FillLike = float | Sequence[float] | None

_PILLOWS_FILTERS = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")


class Operator:
    """The base of pinfeed's operators. A wrong argument is refused when one is made."""

    def __post_init__(self) -> None:
        self._to_native()

    def _arguments(self) -> tuple[Any, ...]:
        """The fields of the C++ struct of the same name."""
        raise NotImplementedError

    def _to_native(self) -> _native.Operator:
        name = next(c.__name__ for c in type(self).__mro__ if c.__module__.startswith("pinfeed."))
        try:
            arguments = self._arguments()
        except (TypeError, ValueError) as error:
            raise type(error)(f"{name}: {error}") from None
        made: _native.Operator = getattr(native, name)(*arguments)
        return made


def to_chain(name: str, ops: Iterable[Operator]) -> tuple[Operator, ...]:
    if not isinstance(ops, Iterable):
        raise TypeError(f"{name} must be a list of pinfeed operators, not {ops!r}")
    chain = tuple(ops)
    for op in chain:
        if not isinstance(op, Operator):
            raise TypeError(
                f"{name}: {op!r} is not a pinfeed operator. Use pinfeed's of the same name, "
                "pf.Lambda for a function, or pinfeed.torch.DataLoader for torchvision's transforms"
            )
    return chain


def to_size(size: SizeLike) -> native.Size:
    given = several("size", size, 1, 2)  # torchvision takes 224.0 too
    sides = [integer("size", int(s) if isinstance(s, float) and s % 1 == 0 else s) for s in given]
    return native.Size(sides[0], sides[-1])


def to_range(name: str, bounds: Sequence[float]) -> native.Range:
    low, high = (number(name, bound) for bound in several(name, bounds, 2))
    return native.Range(low, high)


def to_bounds(
    name: str, value: RangeLike, middle: float = 0, floor: float | None = None
) -> tuple[float, float]:
    """Takes (low, high), or one number for how far they are from `middle`."""
    bounds = [number(name, bound) for bound in several(name, value, 1, 2)]
    if len(bounds) == 2:
        return bounds[0], bounds[1]
    if not bounds[0] >= 0:
        raise ValueError(f"{name} must be at least 0 if it is one number, not {value!r}")
    low, high = middle - bounds[0], middle + bounds[0]
    return low if floor is None else max(low, floor), high


def to_padding(padding: SizeLike) -> native.Padding:
    sides = [integer("padding", side) for side in several("padding", padding, 1, 2, 4)]
    return native.Padding(*sides * (4 // len(sides)))


def to_fill(fill: FillLike) -> native.Fill:
    if isinstance(fill, dict):
        raise TypeError(f"fill must be one level or three, not a dict by type: {fill!r}")
    levels = [number("fill", level) for level in several("fill", 0 if fill is None else fill, 1, 3)]
    if not all(level == 0 or 1 <= level <= 255 for level in levels):
        raise ValueError(f"fill is on the 0-255 scale, and {fill!r} is not")
    return native.Fill(*[int(level) for level in levels] * (3 // len(levels)))


def to_interpolation(mode: str | Enum) -> native.Interpolation:
    """Takes a name, torchvision's InterpolationMode, or Pillow's constant."""
    key = mode.value if isinstance(mode, Enum) else mode
    if isinstance(key, int):
        key = dict(enumerate(_PILLOWS_FILTERS)).get(key, key)
    # On PIL images torchvision's two nearest modes are the same.
    return choice(
        "interpolation", "nearest" if key == "nearest-exact" else key, native.Interpolation
    )
