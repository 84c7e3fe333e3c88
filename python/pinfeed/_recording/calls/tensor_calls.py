"""PyTorch's calls on lazy tensors. Each takes the real one's arguments, or raises NotRecorded."""

import math
import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch

from pinfeed._recording.lazy import views
from pinfeed._recording.lazy.image import NotRecorded
from pinfeed._recording.lazy.rows import Contents, Patch, Row
from pinfeed._recording.lazy.tables import Table, frozen
from pinfeed._recording.lazy.tensor import LazyTensor

_FLIPS = {-1: views.FLIP_HORIZONTALLY, -2: views.FLIP_VERTICALLY}


def of_row(row: Row) -> LazyTensor:
    table, (width, height) = row.table, row.view.size
    shape = table.channels, height, width
    return LazyTensor.holding(Contents([row], shape, table.strides(width, height), table.dtype))


def pending(tensor: Any) -> Contents:
    """Only of a plain tensor: `on_either_class` takes torchvision's class off, and puts it back."""
    if type(tensor) is not LazyTensor or tensor.contents is None or not tensor.is_pending():
        raise NotRecorded
    return tensor.contents


def only_row(contents: Contents) -> Row:
    row = contents.rows[0]
    if len(contents.shape) != 3 or not isinstance(row, Row):
        raise NotRecorded
    return row


def on_each_value(real: Callable[..., Any]) -> Callable[..., LazyTensor]:
    """For a function whose result for a value depends only on that value and its channel."""

    def record(tensor: Any, /, *arguments: Any, **options: Any) -> LazyTensor:
        contents = pending(tensor)
        key = real, frozen(arguments), *options, frozen(tuple(options.values()))
        return _changed(tensor, contents, key, lambda values: real(values, *arguments, **options))

    return record


def _changed(
    tensor: LazyTensor, contents: Contents, key: Hashable, change: Callable[[Any], Any]
) -> LazyTensor:
    rows: list[Row | torch.Tensor] = []
    table: Table
    for row in contents.rows:
        if isinstance(row, Row):
            table, gives_itself = row.table.after(key, change)
            patches = [each._replace(values=change(each.values.clone())) for each in row.patches]
            rows.append(Row(row.view, table, tuple(patches)))
        else:
            rows.append(change(row.clone()))
    if gives_itself:
        if contents.is_shared():
            raise NotRecorded
        contents.rows = rows
        return tensor
    if len(contents.shape) == 3:
        return of_row(rows[0])  # type: ignore[arg-type]
    return LazyTensor.holding(Contents(rows, contents.shape, contents.strides, table.dtype))


def detach(tensor: Any) -> LazyTensor:
    return LazyTensor.holding(pending(tensor))


def requires_grad_(tensor: LazyTensor, requires_grad: bool = True) -> LazyTensor:
    if requires_grad or not tensor.is_pending():
        raise NotRecorded
    return tensor


def flip(tensor: Any, dims: Any) -> LazyTensor:
    row = only_row(pending(tensor))
    (dim,) = [dims] if isinstance(dims, int) else dims
    axis = dim - 3 if dim > 0 else dim
    if axis not in _FLIPS:
        raise NotRecorded
    patches = tuple(patch.flipped(axis, tensor.shape[axis]) for patch in row.patches)
    table, _ = row.table.after("flip", torch.clone)
    return of_row(Row(row.view.then((_FLIPS[axis],)), table, patches))


def _box(contents: Contents, index: Any) -> tuple[slice, slice]:
    """The rows and columns that `[:, top:bottom, left:right]` picks from one image."""
    if type(index) is not tuple:
        raise NotRecorded
    channels, rows, columns = index
    is_whole = channels is ... or (type(channels) is slice and channels == slice(None))
    if not (is_whole and isinstance(rows, slice) and isinstance(columns, slice)):
        raise NotRecorded
    down, across = range(contents.shape[1])[rows], range(contents.shape[2])[columns]
    if (down.step, across.step) != (1, 1) or not down or not across:
        raise NotRecorded
    return slice(down.start, down.stop), slice(across.start, across.stop)


def part_of(tensor: Any, index: Any) -> LazyTensor:
    """`tensor[:, top:bottom, left:right]`, or `tensor[None]`."""
    if index is None:
        return unsqueeze(tensor, 0)
    whole = pending(tensor)
    row = only_row(whole)
    rows, columns = _box(whole, index)
    size = columns.stop - columns.start, rows.stop - rows.start
    if 1 in size:
        raise NotRecorded
    view = row.view.then((views.CROP, columns.start, rows.start, *size), size)
    patches = [patch.cropped(rows, columns) for patch in row.patches]
    table = row.table.with_gaps if size[0] < whole.shape[2] else row.table
    cropped = Row(view, table, tuple(filter(None, patches)))
    part = Contents([cropped], (whole.shape[0], *size[::-1]), whole.strides, whole.dtype)
    whole.add_part(part, (..., rows, columns))
    return LazyTensor.holding(part)


def unsqueeze(tensor: Any, dim: Any) -> LazyTensor:
    whole = pending(tensor)
    row = only_row(whole)
    if dim != 0 or row.table.is_interleaved or whole.whole is not None:
        raise NotRecorded
    made: Any = _contiguous([row], (1, *whole.shape), whole.dtype)
    whole.add_part(made.contents, None)
    return made  # type: ignore[no-any-return]


def repeat(tensor: Any, *counts: Any) -> LazyTensor:
    """From one gray channel to three."""
    row = only_row(pending(tensor))
    if counts not in ((3, 1, 1), ((3, 1, 1),), ([3, 1, 1],)) or row.table.channels != 1:
        raise NotRecorded
    patches = tuple(each._replace(values=each.values.repeat(3, 1, 1)) for each in row.patches)
    return of_row(Row(row.view, row.table.tripled, patches))


def assign(tensor: Any, index: Any, value: Any) -> None:
    """`tensor[:, top:bottom, left:right] = value`."""
    contents = pending(tensor)
    row = only_row(contents)
    rows, columns = _box(contents, index)
    is_tensor = type(value) is torch.Tensor and not value.requires_grad
    if contents.is_shared() or not (is_tensor or isinstance(value, int | float)):
        raise NotRecorded
    is_flat = not is_tensor or math.prod(value.shape[-2:]) == 1
    size = (1, 1) if is_flat else (rows.stop - rows.start, columns.stop - columns.start)
    values = torch.empty((contents.shape[0], *size), dtype=contents.dtype)
    try:
        values[...] = value
    except RuntimeError:
        raise NotRecorded from None
    contents.rows = [row._replace(patches=(*row.patches, Patch(rows, columns, values)))]


def stack(tensors: Sequence[Any], dim: int = 0, *, out: None = None) -> LazyTensor:
    rows, shapes, dtype = _rows_of(tensors)
    if dim != 0 or out is not None or len(set(shapes)) != 1:
        raise NotRecorded
    return _contiguous(rows, (len(shapes), *shapes[0]), dtype)


def cat(tensors: Sequence[Any], dim: int = 0, *, out: None = None) -> LazyTensor:
    rows, shapes, dtype = _rows_of(tensors)
    if dim != 0 or out is not None or len(shapes[0]) < 4 or len({s[1:] for s in shapes}) != 1:
        raise NotRecorded
    return _contiguous(rows, (sum(shape[0] for shape in shapes), *shapes[0][1:]), dtype)


def _rows_of(tensors: Sequence[Any]) -> tuple[list[Any], list[tuple[int, ...]], torch.dtype]:
    """All their rows, their shapes, and the dtype that they have in common."""
    if not any(isinstance(each, LazyTensor) and each.is_pending() for each in tensors):
        raise NotRecorded
    rows: list[Row | torch.Tensor] = []
    shapes, dtypes = [], set()
    for tensor in tensors:
        if type(tensor) is not LazyTensor and not _joins_as_plain_tensor(tensor):
            raise NotRecorded
        if isinstance(tensor, LazyTensor) and tensor.is_pending():
            whole: Any = tensor.contents
            rows += [
                Row(row.view, row.table.contiguous, row.patches) if isinstance(row, Row) else row
                for row in whole.rows
            ]
        else:
            whole = tensor.as_subclass(torch.Tensor)
            if whole.ndim < 3 or whole.requires_grad or not whole.is_cpu:
                raise NotRecorded
            copied = whole.clone(memory_format=torch.contiguous_format)
            rows += copied.view(-1, *whole.shape[-3:]).unbind()
        shapes.append(tuple(whole.shape))
        dtypes.add(whole.dtype)
    (dtype,) = dtypes
    return rows, shapes, dtype


def _joins_as_plain_tensor(tensor: Any) -> bool:
    kind = getattr(tensor, "real_class", type(tensor))
    if kind is torch.Tensor:
        return True
    tv_tensors = sys.modules.get("torchvision.tv_tensors")
    if tv_tensors is None or kind is not tv_tensors.Image:
        return False
    return not tv_tensors._torch_function_helpers._must_return_subclass()


def _contiguous(rows: list[Any], shape: tuple[int, ...], dtype: torch.dtype) -> LazyTensor:
    strides = tuple(math.prod(shape[i + 1 :]) for i in range(len(shape)))
    return LazyTensor.holding(Contents(rows, shape, strides, dtype))


def collate_tensors(batch: Sequence[Any], *, collate_fn_map: Any = None) -> LazyTensor:
    """PyTorch's own would first set shared memory aside for the values."""
    return stack(batch)


def fast_collate(real: Callable[..., Any]) -> Callable[[Any], Any]:
    """timm's, which copies uint8 images into a batch one by one. It is left only the labels."""

    def record(batch: Sequence[Any]) -> tuple[LazyTensor, Any]:
        if type(batch[0]) is not tuple:
            raise NotRecorded
        images = stack([sample[0] for sample in batch])
        if images.dtype is not torch.uint8:
            raise NotRecorded
        nothing = torch.empty(0, dtype=torch.uint8)
        return images, real([(nothing, *sample[1:]) for sample in batch])[1]

    return record
