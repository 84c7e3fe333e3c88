"""One Parquet file while it is indexed: which columns it has, and its sections of the index."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from pinfeed import _native
from pinfeed._sources.arrow import class_labels_of, image_columns, other_columns
from pinfeed._sources.arrow_column import plain

from .blocks import ImageChunk, Summary, checked_blocks, cut_by_index, image_chunk
from .footer import Range, SparseFile, range_of


class ParquetFile:
    """What its footer says. A leaf is a column as Parquet counts them: a struct has several."""

    def __init__(
        self, files: _native.ParquetFiles, number: int, footer: bytes, image: str, label: str | None
    ) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        self.files, self.number, self._footer, self._image = files, number, footer, image
        parsed = pq.ParquetFile(pa.BufferReader(b"PAR1" + footer))
        self._metadata, schema = parsed.metadata, parsed.schema_arrow
        every_group = map(self._metadata.row_group, range(self._metadata.num_row_groups))
        self._groups = {place: group for place, group in enumerate(every_group) if group.num_rows}

        # An empty table meets the rules and errors of `Arrow`.
        empty = schema.empty_table()
        self.class_labels = class_labels_of(empty)
        leaves = _first_leaves(schema, 0)
        self._image_leaf, path_leaf = _image_leaves(image, empty, leaves)
        columns, label = other_columns(empty, image, label, self.class_labels)
        names = [name for name in columns if name != "label" or label == "label"]
        if label is not None and label != image:
            names.append(label)
        self._leaves = {name: leaves[name] for name in names}
        self._label_leaf = self._leaves.get(label or "")

        self.types = {name: plain(_last_named(name, empty)).type for name in self._leaves}
        """Of the columns that are read, by which files are compared."""
        self.types[image] = _without_layout(_last_named(image, empty).type)
        if path_leaf is not None:
            self._leaves[image] = path_leaf

        self.column_ranges = [
            range_of(group.column(leaf))
            for group in self._groups.values()
            for leaf in self._leaves.values()
        ]
        """Of all that is read but the images."""

        self.chunks: dict[int, ImageChunk] = {}
        self._page_indexes: list[Range] = []
        if self._image_leaf is not None:
            for place, group in self._groups.items():
                self.chunks[place] = image_chunk(files, number, group, self._image_leaf)
            self._page_indexes = _native.parquet_page_indexes(footer, self._image_leaf)

    def page_index_ranges(self) -> list[Range]:
        return [self._page_indexes[at] for at, c in self.chunks.items() if not c.has_dictionary]

    def use_page_indexes(self, file: SparseFile) -> None:
        for place, chunk in self.chunks.items():
            if self._page_indexes[place][1] and not chunk.has_dictionary:
                cut_by_index(chunk, file.piece(*self._page_indexes[place]))

    def sections(self, file: SparseFile) -> Iterator[bytes]:
        rows = sum(group.num_rows for group in self._groups.values())
        leaf = self._image_leaf
        summary = Summary(
            self.files.size(self.number),
            len(self._footer),
            zlib.crc32(self._footer),
            rows,
            rows if leaf is None else sum(chunk.nulls for chunk in self.chunks.values()),
            0 if leaf is None else self._metadata.schema.column(leaf).max_definition_level,
        )
        yield np.array(summary, np.uint64).tobytes()
        yield np.array(list(self._blocks(file)), np.uint64).tobytes()
        yield self._columns(file, rows)

    def _blocks(self, file: SparseFile) -> Iterator[tuple[int, ...]]:
        """Each is a ParquetBlock of sources/parquet/layout.h."""
        first_row = 0
        for place, chunk in self.chunks.items():
            labels = 0, 0, 0
            if self._label_leaf is not None:
                where = range_of(self._groups[place].column(self._label_leaf))
                labels = *where, zlib.crc32(file.piece(*where))
            for pages in checked_blocks(self.files, chunk):
                yield first_row, *pages, chunk.codec, *labels
                first_row += pages.rows

    def _columns(self, file: SparseFile, rows: int) -> bytes:
        """An Arrow stream. The images' paths, if there are any, have the name of their column."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        arrays = {}
        reader = pq.ParquetFile(file, metadata=self._metadata, pre_buffer=False).reader
        for name, leaf in self._leaves.items():
            read = reader.read_row_groups(list(self._groups), [leaf], use_threads=False)
            array = plain(read.column(0))
            arrays[name] = plain(array.flatten()[0]) if pa.types.is_struct(array.type) else array
            if len(array) != rows:
                raise RuntimeError(f"the column {name!r} has {len(array)} rows, not {rows}")
        table = pa.table(dict(sorted(arrays.items()))).combine_chunks()
        stream = pa.BufferOutputStream()
        with pa.ipc.new_stream(stream, table.schema) as writer:
            writer.write_table(table)
        return bytes(stream.getvalue())


def _image_leaves(name: str, empty: Any, leaves: dict[str, int]) -> tuple[int | None, int | None]:
    """Those of the encoded bytes and of the paths. One may be missing."""
    import pyarrow as pa

    kind = plain(_last_named(name, empty)).type if name in empty.column_names else pa.null()
    if "list<" in str(kind) and "binary" in str(kind):
        raise TypeError(
            f"image: the column {name!r} holds a list of images in each row, and a sample is one "
            f"image. Rewrite the files with a row for each"
        )
    encoded, path = image_columns(empty, name)
    first = leaves[name]
    members = _first_leaves(kind, first) if pa.types.is_struct(kind) else {}
    return (
        None if encoded is None else members.get("bytes", first),
        None if path is None else members.get("path", first),
    )


def _first_leaves(fields: Any, first: int) -> dict[str, int]:
    """The first leaf of each field of a schema or a struct."""
    leaves = {}
    for field in fields:
        leaves[field.name] = first
        first += _leaf_count(field.type)
    return leaves


def _leaf_count(kind: Any) -> int:
    kind = getattr(kind, "storage_type", kind)
    return sum(_leaf_count(kind.field(i).type) for i in range(kind.num_fields)) or 1


def _last_named(name: str, table: Any) -> Any:
    return table.column(table.schema.get_all_field_indices(name)[-1])


def _without_layout(kind: Any) -> Any:
    """Whether a field may be null is a matter of its own file."""
    import pyarrow as pa

    return (
        pa.struct({field.name: field.type for field in kind}) if pa.types.is_struct(kind) else kind
    )
