"""Datasets in a few large files, which are indexed once and then read in any order."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal

from .. import _native
from .._arguments import choice, integer
from .._storage import Storage, native_storage, shown
from .arguments import class_names, local_path
from .base import Source

Shard = str | os.PathLike[str]


class Sharded(Source):
    """The base of the sources whose index `pinfeed index` can publish."""

    def _publish_index(self, path: str) -> None:
        _native.publish_index(self, path)


class WebDataset(Sharded):
    """Tar shards, in which neighbours whose names agree up to the first dot are one sample.

    `shards` is a file, a folder, a pattern such as "train-{000..146}.tar" or "*.tar", or a list of
    those. `image` is the image's extension, or several as in "jpg;png"; by default, any image's.
    `label="txt"` gives captions and `None` no label; shards with no `cls` at all are unlabelled.
    `classes` gives the names by id. `label_type` says whether labels made of digits are "class"
    names or each an "id". `mask` is the extension of the member that is the field "mask". Other
    members are fields, such as "column:json". With `label_from="shard"` the class is the shard's
    stem, as "cat" is of "cat.tar".

    Shards may be URLs, which `storage` says how to reach. `index` is the path or URL of a file that
    `pinfeed index` made, so that opening need not read the shards.
    """

    def __init__(
        self,
        shards: Shard | Iterable[Shard],
        *,
        image: str | None = None,
        label: str | None = "cls",
        classes: Sequence[str] | None = None,
        label_type: Literal["auto", "class", "id"] = "auto",
        mask: str | None = None,
        label_from: Literal["shard"] | None = None,
        storage: Storage | None = None,
        index: Shard | None = None,
    ) -> None:
        if label_from not in (None, "shard"):
            raise ValueError(f'label_from must be "shard" or None, not {label_from!r}')
        self._patterns = shard_patterns("shards", shards)
        super().__init__(
            _native.web_dataset(
                self._patterns,
                b"" if image is None else _key("image", image),
                b"" if label is None else _key("label", label),
                class_names(classes),
                choice("label_type", label_type, _native.ShardLabelType),
                b"" if mask is None else _key("mask", mask),
                label_from is not None,
                native_storage(storage),
                index_path(index),
            )
        )

    def __repr__(self) -> str:
        return f"WebDataset({shown_patterns(self._patterns)})"


class TFRecord(Sharded):
    """Files of tf.Example records. Every read verifies the record's checksums.

    `files` is a file, a folder, a pattern such as "train-*", or a list of those. `image` and
    `label` name features; `label=None` gives no label. `label_offset` is added to every label: -1
    for classic ImageNet records, which count from 1. `classes` gives the names by id. Other
    features are fields, such as "column:image/filename". `storage` and `index` are as in
    `WebDataset`.
    """

    def __init__(
        self,
        files: Shard | Iterable[Shard],
        *,
        image: str = "image/encoded",
        label: str | None = "image/class/label",
        label_offset: int = 0,
        classes: Sequence[str] | None = None,
        storage: Storage | None = None,
        index: Shard | None = None,
    ) -> None:
        self._patterns = shard_patterns("files", files)
        super().__init__(
            _native.tf_record(
                self._patterns,
                _key("image", image),
                b"" if label is None else _key("label", label),
                integer("label_offset", label_offset),
                class_names(classes),
                native_storage(storage),
                index_path(index),
            )
        )

    def __repr__(self) -> str:
        return f"TFRecord({shown_patterns(self._patterns)})"


class RecordIO(Sharded):
    """MXNet's `.rec` files of images, in file order, with or without their `.idx`.

    `path` is a file, a folder, a pattern such as "train-*.rec", or a list of those. Labels are
    int64 if all are whole numbers, and otherwise float32. In a face dataset the label is the first
    value, and the header and identity records are no samples. `classes` gives the names by id.
    `storage` and `index` are as in `WebDataset`.
    """

    def __init__(
        self,
        path: Shard | Iterable[Shard],
        *,
        classes: Sequence[str] | None = None,
        storage: Storage | None = None,
        index: Shard | None = None,
    ) -> None:
        self._patterns = shard_patterns("path", path)
        super().__init__(
            _native.record_io(
                self._patterns, class_names(classes), native_storage(storage), index_path(index)
            )
        )

    def __repr__(self) -> str:
        return f"RecordIO({shown_patterns(self._patterns)})"


def shard_patterns(name: str, value: Shard | Iterable[Shard]) -> list[bytes]:
    if isinstance(value, set | frozenset):
        raise TypeError(f"{name} must be in order, or ranks would disagree: use sorted({name})")
    is_many = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    items = list(value) if is_many and isinstance(value, Iterable) else [value]
    paths = [item for item in items if isinstance(item, str | bytes | os.PathLike)]
    if len(paths) != len(items):
        raise TypeError(f"{name} must be a path, a pattern or a list of them, not {value!r}")
    return [os.path.expanduser(os.fsencode(path)) for path in paths]


def index_path(index: Shard | None) -> bytes:
    return b"" if index is None else os.fsencode(local_path("index", index))


def _key(name: str, value: object) -> bytes:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {value!r}")
    if not value:
        raise ValueError(f"{name} must not be empty")
    return os.fsencode(value)


def shown_patterns(patterns: list[bytes]) -> str:
    first = repr(shown(patterns[0]))
    return first if len(patterns) == 1 else f"[{first}, and {len(patterns) - 1} more]"
