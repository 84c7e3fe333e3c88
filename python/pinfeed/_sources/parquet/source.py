"""Parquet files, as the Hugging Face hub has them."""

import importlib
import json
import os
from collections.abc import Iterable, Sequence

from pinfeed import _native
from pinfeed._sources.arguments import class_names
from pinfeed._sources.arrow import image_columns, other_columns
from pinfeed._sources.shards import Shard, Sharded, index_path, shard_patterns, shown_patterns
from pinfeed._storage import Storage, native_storage, shown

from .index import check_published, index_sections, indexed_table


class Parquet(Sharded):
    """Encoded images in Parquet files, which are read in place. It needs pyarrow.

    Other columns of numbers, vectors or text are the fields "column:NAME". Files that are remote or
    compressed are read many images at a time: shuffle those with `BlockSampler`.

    Args:
        files: a file, a folder, a pattern such as "train-*.parquet", or a list of those. Any may be
            a URL.
        image: a column of bytes, of paths, or of both as `datasets.Image` stores them.
        label: a column of numbers, vectors or class names; or None.
        classes: class names by id. By default a `ClassLabel`'s own, or the column's in sorted
            order.
        storage: how to reach URLs.
        index: the path or URL of a file that `pinfeed index` made, so that opening reads only the
            files' footers.
    """

    def __init__(
        self,
        files: Shard | Iterable[Shard],
        *,
        image: str = "image",
        label: str | None = "label",
        classes: Sequence[str] | None = None,
        storage: Storage | None = None,
        index: Shard | None = None,
    ) -> None:
        try:
            importlib.import_module("pyarrow.parquet")
        except ImportError as error:
            raise ImportError("Parquet needs the package pyarrow: pip install pyarrow") from error
        for argument, name in ("image", image), ("label", "" if label is None else label):
            if not isinstance(name, str):
                raise TypeError(f"{argument} must be the name of a column, not {name!r}")
        self._patterns = shard_patterns("files", files)
        given, published = class_names(classes), index_path(index)

        settings = native_storage(storage)
        opened = _native.ParquetFiles(self._patterns, settings)
        options = json.dumps([image, label])
        if published:
            self._index = opened.published_index(published)
            check_published(opened, self._index, shown(published), [image, label])
        else:
            self._index = opened.cached_index(options, lambda: index_sections(opened, image, label))

        table, class_labels = indexed_table(opened, self._index)
        path = image_columns(table, image)[1] if image in table.column_names else None
        columns, label = other_columns(table, image, label, class_labels)
        names = [os.fsencode(name) for name in class_labels.get(label or "", [])]
        index_name = os.fsencode(shown(published))
        super().__init__(
            _native.parquet(
                opened, self._index, index_name, options, path, columns, names, given, settings
            )
        )

    def _publish_index(self, path: str) -> None:
        self._index.publish(path)

    def __repr__(self) -> str:
        return f"Parquet({shown_patterns(self._patterns)})"
