"""Padding a lazy tensor, by PyTorch's function and by torchvision's two.

A constant border is laid over the padded view as patches, because its value need not be one that
any level becomes: zero after `Normalize` is not.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch

from pinfeed._recording.calls.tensor_calls import of_row, only_row, pending
from pinfeed._recording.lazy import views
from pinfeed._recording.lazy.image import NotRecorded, require_modest
from pinfeed._recording.lazy.rows import Patch, Row
from pinfeed._recording.lazy.tensor import LazyTensor, on_either_class

Function = Callable[..., Any]
Pad = Callable[[torch.Tensor, list[int]], torch.Tensor]
"""A real function, given a tensor and its left, right, top and bottom sides."""

_MODES = views.PADDING_MODES | {"replicate": views.PADDING_MODES["edge"]}
_pytorchs = torch.nn.functional.pad


def pad(input: Any, pad: Any, mode: str = "constant", value: Any = None) -> LazyTensor:
    sides = [*pad, 0, 0] if len(pad) == 2 and mode == "constant" else pad
    if len(sides) == 6 and mode == "constant" and not any(sides[4:]):
        sides = sides[:4]
    return _padded(input, sides, mode, "torch", lambda t, sides: _pytorchs(t, sides, mode, value))


def as_v1(real: Function) -> Function:
    def record(img: Any, padding: Any, fill: Any = 0, padding_mode: str = "constant") -> LazyTensor:
        def run(tensor: torch.Tensor, sides: list[int]) -> Any:
            return real(tensor, [sides[i] for i in (0, 2, 1, 3)], fill, padding_mode)

        if not isinstance(padding, int | list | tuple):
            raise NotRecorded
        given = [padding] if isinstance(padding, int) else [*padding]
        left, top, right, bottom = given * (4 // max(len(given), 1))
        return _padded(img, (left, right, top, bottom), padding_mode, "v1", run)

    return lambda *arguments, **options: on_either_class(real, record, arguments, options)


def as_v2(real: Function) -> Function:
    """Its kernel for one fill. That for a fill for each channel assigns to this one's result."""

    def record(image: Any, torch_padding: Any, fill: Any, padding_mode: str) -> LazyTensor:
        def run(tensor: torch.Tensor, sides: list[int]) -> Any:
            return real(tensor, sides, fill, padding_mode)

        return _padded(image, torch_padding, padding_mode, "v2", run)

    return record


def _padded(tensor: Any, sides: Sequence[Any], mode: str, name: str, real: Pad) -> LazyTensor:
    row = only_row(pending(tensor))
    left, right, top, bottom = sides = [*map(operator.index, sides)]
    width, height = row.view.size
    size = left + width + right, top + height + bottom
    require_modest(*size)
    if min(sides) < 0 or mode not in _MODES:
        raise NotRecorded
    if mode != "constant" and (row.patches or max(sides) >= min(width, height)):
        raise NotRecorded

    # The order of the result's strides depends on the function, and on whether it adds anything.
    border = int(any(sides))
    inside = (..., slice(1, -1), slice(1, -1)) if border else ...
    table, _ = row.table.after(
        (name, mode, border), lambda values: real(values, [border] * 4)[inside].clone()
    )
    patches = [patch.moved(top, left) for patch in row.patches]
    if mode == "constant":
        fill = _fill(real, table.values)
        down, across = slice(0, size[1]), slice(0, size[0])
        patches += [Patch(rows, across, fill) for rows in _margins(top, height, bottom)]
        patches += [Patch(down, columns, fill) for columns in _margins(left, width, right)]
    view = row.view.then((views.PAD, left, top, right, bottom, _MODES[mode], 0, 0, 0), size)
    return of_row(Row(view, table, tuple(patches)))


def _fill(real: Pad, values: torch.Tensor) -> torch.Tensor:
    try:
        corner = real(values, [1, 0, 1, 0])[:, :1, :1]
    except RuntimeError:  # the dtype cannot hold it
        raise NotRecorded from None
    return corner.clone(memory_format=torch.contiguous_format)


def _margins(before: int, length: int, after: int) -> list[slice]:
    both = slice(0, before), slice(before + length, before + length + after)
    return [margin for margin in both if margin.start < margin.stop]
