"""Hugging Face datasets and Arrow tables."""

import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .. import _native
from .._storage import Storage, native_storage
from .arguments import class_names
from .arrow_column import Column, column_of, plain
from .base import Source


class Arrow(Source):
    """Encoded images in a `datasets.Dataset` or a `pyarrow.Table`, which is read in place.

    Other columns of numbers, vectors or text are the fields "column:NAME".

    Args:
        data: one split. Its shuffles, selections and filters count; its transform does not.
        image: a column of bytes, of paths, or of both as `datasets.Image` stores them.
        label: a column of numbers, vectors or class names; or None.
        classes: class names by id. By default a `ClassLabel`'s own, or the column's in sorted
            order.
        storage: how to reach paths that are URLs.
    """

    def __init__(
        self,
        data: Any,
        *,
        image: str = "image",
        label: str | None = "label",
        classes: Sequence[str] | None = None,
        storage: Storage | None = None,
    ) -> None:
        table, rows, class_labels = _unpack(data)
        encoded, path = image_columns(table, image)
        columns, label = other_columns(table, image, label, class_labels)
        names = [os.fsencode(name) for name in class_labels.get(label or "", [])]
        given, settings = class_names(classes), native_storage(storage)
        super().__init__(
            _native.arrow(len(data), rows, encoded, path, columns, names, given, settings)
        )

    def __repr__(self) -> str:
        return f"Arrow({len(self)} rows)"


def _unpack(data: Any) -> tuple[Any, Any, dict[str, list[str]]]:
    """The table, each sample's row (none if they are in order), and each ClassLabel's names."""
    # Whoever has such an object has imported its package.
    datasets, pyarrow = sys.modules.get("datasets"), sys.modules.get("pyarrow")
    in_order = np.empty(0, np.uint64)
    if datasets and isinstance(data, datasets.Dataset):
        # No public call gives the rows without copying the images.
        rows = in_order if data._indices is None else data._indices.column(0).to_numpy()
        return data.data.table, rows, _class_labels(data.features.to_dict())
    if pyarrow and isinstance(data, pyarrow.Table | pyarrow.RecordBatch):
        table = data if isinstance(data, pyarrow.Table) else pyarrow.Table.from_batches([data])
        return table, in_order, class_labels_of(table)
    if datasets and isinstance(data, datasets.IterableDataset | datasets.IterableDatasetDict):
        raise TypeError("data is a stream, which has no random access: load it without streaming")
    if datasets and isinstance(data, datasets.DatasetDict):
        splits = " or ".join(f"data[{str(split)!r}]" for split in data)
        raise TypeError(f"data is a DatasetDict: pass one of its splits, {splits}")
    raise TypeError(
        f"data must be a datasets.Dataset or a pyarrow.Table, not {type(data).__name__}: "
        f"datasets.load_from_disk or pyarrow.parquet.read_table opens files"
    )


def class_labels_of(table: Any) -> dict[str, list[str]]:
    """Each ClassLabel's names, from the note that `datasets` leaves in a table's schema."""
    noted = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    found = _class_labels(noted.get("info", {}).get("features") or {})
    # The note outlives a column that was dropped or renamed.
    return {key: found[key] for key in table.column_names if key in found}


def _class_labels(features: Mapping[str, Any]) -> dict[str, list[str]]:
    return {
        name: feature["names"]
        for name, feature in features.items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel" and "names" in feature
    }


def _column(argument: str, name: str, table: Any) -> Any:
    if not isinstance(name, str):
        raise TypeError(f"{argument} must be the name of a column, not {name!r}")
    if name not in table.column_names:
        found = ", ".join(map(repr, table.column_names))
        raise ValueError(f"there is no column {name!r}: pass {argument}= with one of {found}")
    return table.column(table.column_names.index(name))


def other_columns(
    table: Any, image: str, label: str | None, class_labels: Mapping[str, list[str]]
) -> tuple[dict[str, Column], str | None]:
    """The columns that a source offers, and the name of the one that is also its "label"."""
    columns = {
        name: column
        for name, array in zip(table.column_names, table.columns, strict=True)
        if name not in (image, "label") and "binary" not in str(array.type)
        if (column := column_of(array)) is not None
    }
    # A table that has classes under another name is not unlabelled.
    if label == "label" and label not in table.column_names and not class_labels:
        label = None
    if label is not None:
        array = _column("label", label, table)
        if (column := columns.get(label) or column_of(array)) is None:
            raise TypeError(
                f"label: the column {label!r} must hold numbers, lists of numbers or text, "
                f"not {array.type}; label=None does without"
            )
        columns["label"] = column
    return columns, label


def image_columns(table: Any, name: str) -> tuple[Column | None, Column | None]:
    """The encoded bytes and the paths. One may be missing."""
    import pyarrow as pa

    array = plain(_column("image", name, table))
    if pa.types.is_struct(array.type):
        # flatten() gives each member the nulls of the struct too.
        members = dict(zip((field.name for field in array.type), array.flatten(), strict=True))
    else:
        members = {"path" if "string" in str(array.type) else "bytes": array}
    found = {key: column_of(members[key]) for key in ("bytes", "path") if key in members}
    usable = {key: column for key, column in found.items() if column and column.element == "s"}
    if not usable:
        raise TypeError(
            f"image: the column {name!r} must hold encoded images or their paths, not "
            f"{array.type}. Arrays and FromSequence read pixels"
        )
    return usable.get("bytes"), usable.get("path")
