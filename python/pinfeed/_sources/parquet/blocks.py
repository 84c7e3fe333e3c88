"""Cuts a Parquet file's column of images into the blocks that sources/parquet/ reads."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pinfeed import _native

from .footer import damage_named, range_of, refusal

# These must agree with sources/parquet/codecs.h and pages.h.
_CODECS = {"UNCOMPRESSED": 0, "SNAPPY": 1, "GZIP": 2, "ZSTD": 6}
_ENCODINGS = {"PLAIN", "PLAIN_DICTIONARY", "RLE_DICTIONARY", "RLE", "BIT_PACKED"}
_MOST_BLOCK_BYTES = 1 << 30
_MOST_BLOCK_ROWS = 1 << 24

_SMALL_CHUNK_BYTES = 16 << 20
"""Finding pages without an index takes a read for each. Up to this size, it is not worth it."""

_REWRITE = (
    'Rewrite it with pyarrow.parquet.write_table(table, path, compression="none", '
    "use_dictionary=False, write_batch_size=1, write_page_index=True)"
)


class Summary(NamedTuple):
    """ParquetFileSummary of sources/parquet/layout.h."""

    size: int
    footer_size: int
    footer_crc: int
    rows: int
    null_images: int
    full_level: int


class Pages(NamedTuple):
    """Neighbouring pages. With a first row before it, it starts a ParquetBlock of layout.h."""

    rows: int
    offset: int
    size: int
    unpacked_size: int


@dataclass
class ImageChunk:
    """The images of one row group."""

    file: int
    whole: Pages
    codec: int
    nulls: int
    has_dictionary: bool
    blocks: list[Pages] = field(default_factory=list)


def image_chunk(files: _native.ParquetFiles, file: int, group: Any, leaf: int) -> ImageChunk:
    """`group` is a `RowGroupMetaData`. The blocks are still to be found."""
    chunk = group.column(leaf)
    if chunk.file_path:
        raise refusal(files, file, "it only describes other Parquet files: name those instead")
    if chunk.physical_type != "BYTE_ARRAY":
        unread = f"the type {chunk.physical_type}, and only BYTE_ARRAY can be read"
        raise refusal(files, file, f"its images have {unread}. Cast the column to binary")
    if chunk.compression not in _CODECS:
        unread = f"{chunk.compression}, and only Snappy, Zstandard and gzip can be read"
        raise refusal(files, file, f"its images are compressed with {unread}. {_REWRITE}")
    if others := sorted(set(chunk.encodings) - _ENCODINGS):
        unread = f"{others[0]}, and only PLAIN and dictionaries can be read"
        raise refusal(files, file, f"its images have the encoding {unread}. {_REWRITE}")
    whole = Pages(group.num_rows, *range_of(chunk), chunk.total_uncompressed_size)
    if min(whole) < 0 or whole.offset + whole.size > files.size(file):
        raise refusal(files, file, "it is damaged: its footer points past its end")
    statistics = chunk.statistics
    nulls = statistics.null_count if statistics and statistics.has_null_count else 0
    has_dictionary = chunk.has_dictionary_page or "DICTIONARY" in "".join(chunk.encodings)
    return ImageChunk(file, whole, _CODECS[chunk.compression], max(nulls, 0), has_dictionary)


def cut_by_index(chunk: ImageChunk, page_index: bytes) -> None:
    """Makes each page a block, which is right only for a chunk without a dictionary."""
    pages, whole = _native.parquet_listed_pages(page_index), chunk.whole
    ends = [first_row for _, _, first_row in pages[1:]] + [whole.rows]
    for (offset, size, first_row), end in zip(pages, ends, strict=False):
        if end < first_row or not whole.offset <= offset < offset + size <= _end_of(whole):
            raise RuntimeError("its page index does not fit its footer")
        unpacked_size = size * whole.unpacked_size // whole.size
        chunk.blocks.append(Pages(end - first_row, offset, size, unpacked_size))


def cut_the_rest(files: _native.ParquetFiles, chunks: list[ImageChunk]) -> None:
    """Finds the blocks of the chunks that have none, by stepping through their pages together."""
    walks = []  # a chunk, where its next header starts, and how much to read there
    for chunk in (each for each in chunks if not each.blocks):
        if chunk.whole.unpacked_size <= _SMALL_CHUNK_BYTES:
            chunk.blocks.append(chunk.whole)
        else:
            walks.append((chunk, chunk.whole.offset, 256))
    while walks := [(chunk, at, size) for chunk, at, size in walks if at < _end_of(chunk.whole)]:
        heads = files.read(
            [(chunk.file, at, min(size, _end_of(chunk.whole) - at)) for chunk, at, size in walks]
        )
        for i, ((chunk, at, size), head) in enumerate(zip(walks, heads, strict=True)):
            with damage_named(files, chunk.file):
                if header := _native.parquet_page_header(head):
                    stored_size, unpacked_size, rows, needs_dictionary = header
                    _add_page(chunk, Pages(rows, at, stored_size, unpacked_size), needs_dictionary)
                    walks[i] = chunk, at + stored_size, size
                elif len(head) == size and size < _SMALL_CHUNK_BYTES:
                    walks[i] = chunk, at, size * 16
                else:
                    raise RuntimeError(f"the page header at byte {at} does not end")


def _add_page(chunk: ImageChunk, page: Pages, needs_dictionary: bool) -> None:
    if needs_dictionary:  # which is the chunk's first page
        rows, _, size, unpacked_size = map(sum, zip(*chunk.blocks, page, strict=True))
        chunk.blocks = [Pages(rows, chunk.whole.offset, size, unpacked_size)]
    else:
        chunk.blocks.append(page)


def checked_blocks(files: _native.ParquetFiles, chunk: ImageChunk) -> list[Pages]:
    """Those that have rows."""
    if sum(block.rows for block in chunk.blocks) != chunk.whole.rows:
        raise refusal(files, chunk.file, "it is damaged: its pages and its footer differ in rows")
    for block in chunk.blocks:
        size = max(block.size, block.unpacked_size)
        if size > _MOST_BLOCK_BYTES or block.rows > _MOST_BLOCK_ROWS:
            raise refusal(
                files,
                chunk.file,
                f"{block.rows} of its images, {size >> 20} MiB, can only be read together; the "
                f"limits are {_MOST_BLOCK_ROWS} and {_MOST_BLOCK_BYTES >> 20} MiB. {_REWRITE}",
            )
    return [block for block in chunk.blocks if block.rows]


def _end_of(pages: Pages) -> int:
    return pages.offset + pages.size
