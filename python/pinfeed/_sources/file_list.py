"""Images named by a list or by a listing file."""

import codecs
import os
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, Literal

import numpy as np

from .. import _native
from .._arguments import choice, integer
from .._storage import Storage, native_storage, shown
from .arguments import class_names
from .base import Source

Path = str | os.PathLike[str]

# Python's names for encodings that iconv spells otherwise.
_ICONV_NAMES = {
    "utf-8-sig": "utf-8",
    "utf-16-le": "utf-16le",
    "utf-16-be": "utf-16be",
    "mac-roman": "macintosh",
    "euc_jp": "euc-jp",
    "euc_kr": "euc-kr",
}


class FileList(Source):
    """Images named by a list of paths, or by a text, CSV, TSV or JSON Lines file.

    What is not given is told from the file. Where that is ambiguous, a SourceError names the line
    and the argument that settles it. A file's columns are the fields "column:NAME". The file,
    the root and the paths may be URLs, and may lead into zip archives.

    Args:
        listing: the paths, or the file that lists them.
        labels: one for each path: integers, floats, class names or vectors.
        root: where relative paths start. By default the file's folder, or the working folder.
        path_column: a name, or a position from 0.
        label_column: the same; several make a vector, and `[]` means no label.
        path_template: completes bare ids, as in "train/{}.jpg".
        classes: class names by id, so that splits agree.
        label_type: "class" for names, "text" for captions, "float" for regression.
        header: whether the file has one.
        delimiter: one character. A space stands for any run of spaces and tabs.
        decimal: "." or ",".
        encoding: for a file that is not Unicode or Windows-1252.
        label_from: "folder" makes the name of each file's folder its class.
        storage: how to reach URLs.
    """

    def __init__(
        self,
        listing: Path | Iterable[Path],
        labels: Iterable[Any] | None = None,
        *,
        root: Path | None = None,
        path_column: str | int | None = None,
        label_column: str | int | Iterable[str | int] | None = None,
        path_template: str | None = None,
        classes: Sequence[str] | None = None,
        label_type: Literal["auto", "class", "text", "float"] = "auto",
        header: bool | None = None,
        delimiter: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        label_from: Literal["folder"] | None = None,
        storage: Storage | None = None,
    ) -> None:
        options = _native.FileListOptions()
        options.label_type = choice("label_type", label_type, _native.LabelType)
        if labels is not None:
            options.labels = _labels(labels)
        if root is not None:
            options.root = os.path.expanduser(_path("root", root))
        if path_column is not None:
            options.path_column = _column("path_column", path_column)
        if label_column is not None:
            several = isinstance(label_column, Iterable) and not isinstance(label_column, str)
            columns = _items("label_column", label_column) if several else [label_column]
            options.label_columns = [_column("label_column", column) for column in columns]
        if path_template is not None:
            options.path_template = _path("path_template", path_template)
        options.classes = class_names(classes)
        if header is not None:
            if not isinstance(header, bool):  # pandas's header=0 means the opposite of False
                raise TypeError(f"header must be True or False, not {header!r}")
            options.header = header
        options.delimiter = _character("delimiter", delimiter)
        options.decimal = _character("decimal", decimal)
        if encoding is not None:
            options.encoding = _iconv_name(encoding)
        if label_from is not None:
            options.label_from = choice("label_from", label_from, _native.LabelFrom)
        options.storage = native_storage(storage)

        if isinstance(listing, str | bytes | os.PathLike):
            self._shown = repr(shown(listing))
            super().__init__(_native.read_file_list(os.path.expanduser(listing), options))
        else:
            paths = _items("listing", listing)
            if path_template is not None:
                paths = [str(path) if isinstance(path, int) else path for path in paths]
            self._shown = f"<{len(paths)} paths>"
            encoded = [_path("each item of listing", path) for path in paths]
            super().__init__(_native.file_list(encoded, options))

    def __repr__(self) -> str:
        return f"FileList({self._shown})"


def _path(name: str, value: Any) -> bytes:
    try:
        return os.fsencode(value)
    except TypeError:
        raise TypeError(f"{name} must be a path, not {value!r}") from None


def _column(name: str, value: Any) -> str | int:
    return value if isinstance(value, str) else integer(name, value, low=0)


def _character(name: str, value: str | None) -> str | None:
    if value is not None and not (isinstance(value, str) and len(value) == 1 and value.isascii()):
        raise ValueError(f"{name} must be one ASCII character, not {value!r}")
    return value


def _iconv_name(encoding: str) -> str:
    try:
        name = codecs.lookup(encoding).name
    except LookupError:
        return encoding
    return _ICONV_NAMES.get(name, name)


def _items(name: str, value: Any) -> list[Any]:
    """By position, whatever a pandas index says. A set has no order that ranks would share."""
    if isinstance(value, str | bytes | Mapping | Set) or not isinstance(value, Iterable):
        raise TypeError(f"{name} must be a sequence, not a {type(value).__name__}")
    if hasattr(value, "to_numpy"):
        value = value.to_numpy()
    return list(value.tolist() if hasattr(value, "tolist") else value)


def _labels(labels: Iterable[Any]) -> list[Any]:
    items = _items("labels", labels)
    if all(isinstance(row, list) and len(row) == 1 and isinstance(row[0], str) for row in items):
        items = [row[0] for row in items]  # a table of one column
    if items and isinstance(items[0], str | bytes):
        for index, item in enumerate(items):
            if not isinstance(item, str | bytes):
                raise TypeError(f"labels[{index}] is {item!r}, but labels[0] is a string")
        return [os.fsencode(item) for item in items]
    try:
        numbers = np.array(items)
    except ValueError:
        raise ValueError("labels that are vectors must have one length") from None
    if numbers.dtype.kind not in "bif" or numbers.ndim > 2:
        raise TypeError("labels must all be int64, floats, strings, or vectors of numbers")
    if np.isnan(numbers).any():
        raise ValueError(f"labels[{np.argwhere(np.isnan(numbers))[0, 0]}] is missing (NaN)")
    if numbers.dtype.kind == "i" and numbers.shape[1:] == (1,):  # class ids, as in Arrays
        numbers = numbers[:, 0]
    whole = numbers.dtype.kind != "f" and numbers.ndim == 1
    return list(numbers.astype(np.int64 if whole else np.float64).tolist())
