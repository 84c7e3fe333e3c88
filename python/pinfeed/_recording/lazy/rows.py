"""What a lazy tensor holds: one image, or a stack of them."""

from __future__ import annotations

import weakref
from typing import Any, NamedTuple

import numpy as np
import torch

from pinfeed._recording.lazy import replay
from pinfeed._recording.lazy.tables import Table, look_up
from pinfeed._recording.lazy.views import View


class Patch(NamedTuple):
    """Values that were assigned to a rectangle, as erasing and padding do."""

    rows: slice
    columns: slice
    values: torch.Tensor
    """[C, 1, 1] for one colour, or else of the rectangle's size."""

    def moved(self, down: int, across: int) -> Patch:
        return Patch(_moved(self.rows, down), _moved(self.columns, across), self.values)

    def flipped(self, axis: int, length: int) -> Patch:
        """With an image of that length along axis -1 or -2."""
        span = self.columns if axis == -1 else self.rows
        shift = length - span.stop - span.start
        moved = self.moved(0, shift) if axis == -1 else self.moved(shift, 0)
        return moved._replace(values=self.values.flip(axis))

    def cropped(self, rows: slice, columns: slice) -> Patch | None:
        """What shows of it in that crop of the image."""
        down, across = _overlap(self.rows, rows), _overlap(self.columns, columns)
        if down.start >= down.stop or across.start >= across.stop:
            return None
        values = self.values
        if values.shape[1:] != (1, 1):
            part = values[:, _moved(down, -self.rows.start), _moved(across, -self.columns.start)]
            values = part.clone(memory_format=torch.contiguous_format)
        return Patch(down, across, values).moved(-rows.start, -columns.start)


def _moved(span: slice, by: int) -> slice:
    return slice(span.start + by, span.stop + by)


def _overlap(first: slice, second: slice) -> slice:
    return slice(max(first.start, second.start), min(first.stop, second.stop))


class Row(NamedTuple):
    view: View
    table: Table
    patches: tuple[Patch, ...] = ()


class Contents:
    """Tensors that would share their memory share one of these."""

    __slots__ = ("__weakref__", "_parts", "dtype", "real", "rows", "shape", "strides", "whole")

    def __init__(
        self,
        rows: list[Row | torch.Tensor],
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        dtype: torch.dtype,
    ) -> None:
        self.rows = rows
        """Each is [C, H, W], and one that fell back is a tensor already."""
        self.shape, self.strides, self.dtype = shape, strides, dtype
        self.real: torch.Tensor | None = None
        """Once the pixels are made, the rows no longer count."""
        self.whole: Contents | None = None
        """If these are a slice: what they share their memory with."""
        self._parts: list[tuple[weakref.ref[Contents], Any]] = []

    def add_part(self, part: Contents, index: Any) -> None:
        part.whole = self
        self._parts.append((weakref.ref(part), index))

    def is_shared(self) -> bool:
        """Whether a change in place would show in other contents too."""
        return self.whole is not None or any(part() is not None for part, _ in self._parts)

    def set_real(self, real: torch.Tensor) -> None:
        self.real, self.rows, self.whole = real, [], None
        for reference, index in self._parts:
            if (part := reference()) is not None:
                part.set_real(real[index])

    def outermost(self) -> Contents:
        return self if self.whole is None else self.whole.outermost()

    def make_with_pillow(self) -> torch.Tensor:
        rows = [_with_pillow(row) if isinstance(row, Row) else row for row in self.rows]
        return with_strides(torch.stack(rows), self.shape, self.strides)


def _with_pillow(row: Row) -> torch.Tensor:
    levels = torch.from_numpy(np.array(replay.pixels_of(row.view))).permute(2, 0, 1)
    made = look_up(row.table.values, levels)
    for patch in row.patches:
        made[:, patch.rows, patch.columns] = patch.values
    return made


def with_strides(
    rows: torch.Tensor, shape: tuple[int, ...], strides: tuple[int, ...]
) -> torch.Tensor:
    rows = rows.view(shape)
    if rows.stride() == strides:
        return rows
    return torch.empty_strided(shape, strides, dtype=rows.dtype, device=rows.device).copy_(rows)
