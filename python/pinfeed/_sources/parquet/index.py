"""The index of a dataset's Parquet files, which is the same in the cache and when it is published.

Its first section is JSON: the options, and the names of each `ClassLabel`. Then each file has
three: its `Summary`, its blocks of images, and its other columns as an Arrow stream.
With any change to them, raise the version in sources/parquet/files.cpp.
"""

import json
import struct
import zlib
from collections.abc import Iterator
from typing import Any

from pinfeed import _native
from pinfeed._errors import SourceError, printable

from .blocks import Summary, cut_the_rest
from .file import ParquetFile
from .footer import damage_named, fetch_pieces, read_footers, refusal

_FILES_AT_ONCE = 128
_SECTIONS_OF_A_FILE = 3


def index_sections(files: _native.ParquetFiles, image: str, label: str | None) -> Iterator[bytes]:
    """Each step is taken for many files at once, so that their requests are in flight together."""
    first = None
    for start in range(0, len(files), _FILES_AT_ONCE):
        numbers = range(start, min(start + _FILES_AT_ONCE, len(files)))
        some = []
        for number, footer in zip(numbers, read_footers(files, numbers), strict=True):
            some.append(_parsed(files, number, footer, image, label))
            first = first or some[0]
            _check_agreement(some[-1], first)
        if start == 0:
            about = json.dumps({"options": [image, label], "class_labels": some[0].class_labels})
            yield about.encode() + b" " * (-len(about) % 8)  # which keeps Arrow's buffers aligned

        wanted = [(file.number, file.page_index_ranges()) for file in some]
        for file, pieces in zip(some, fetch_pieces(files, wanted), strict=True):
            with damage_named(files, file.number):
                file.use_page_indexes(pieces)
        cut_the_rest(files, [chunk for file in some for chunk in file.chunks.values()])

        wanted = [(file.number, file.column_ranges) for file in some]
        for file, pieces in zip(some, fetch_pieces(files, wanted), strict=True):
            with damage_named(files, file.number):
                sections = list(file.sections(pieces))
            yield from sections


def _parsed(
    files: _native.ParquetFiles, number: int, footer: bytes, image: str, label: str | None
) -> ParquetFile:
    try:
        with damage_named(files, number):
            return ParquetFile(files, number, footer, image, label)
    except (TypeError, ValueError) as error:
        if number == 0:  # then the arguments are at fault
            raise
        raise refusal(files, number, f"it is unlike {files.name(0)}: {error}") from None


def _check_agreement(file: ParquetFile, first: ParquetFile) -> None:
    def refuse(difference: str) -> SourceError:
        remedy = "Open them as two sources, and join those with Concat"
        unlike = f"it is unlike {file.files.name(0)}: {difference}. {remedy}"
        return refusal(file.files, file.number, unlike)

    for name in first.types | file.types:
        here, there = (each.types.get(name) for each in (file, first))
        if here is None or there is None or here != there:
            kinds = ["missing" if kind is None else kind for kind in (here, there)]
            raise refuse(f"the column {name!r} is {kinds[0]} here, and {kinds[1]} there")
        if file.class_labels.get(name) != first.class_labels.get(name):
            raise refuse(f"the column {name!r} has other class names")


def check_published(
    files: _native.ParquetFiles, index: _native.ParquetIndex, name: str, options: list[str | None]
) -> None:
    """Refuses an index that was made from other files, or with other options."""

    def stale(sign: str) -> SourceError:
        remedy = "Make it again with `pinfeed index`, or leave out index="
        return SourceError(printable(f"the index {name} is stale: {sign}. {remedy}"))

    if (made_with := _about(index)["options"]) != options:
        raise SourceError(
            printable(f"{name} was made with image={made_with[0]!r} and label={made_with[1]!r}")
            + ". Give `pinfeed index` this source's image and label"
        )
    if (count := len(index) // _SECTIONS_OF_A_FILE) != len(files):
        raise stale(f"it is for {count} file(s), not {len(files)}")
    other = "{} is not the file that it has as file {}"
    footers = []
    for number in range(count):
        was = _summary(index, number)
        if was.size != files.size(number):
            raise stale(other.format(files.name(number), number))
        footers.append((number, [(was.size - was.footer_size, was.footer_size)]))
    for (number, [footer]), file in zip(footers, fetch_pieces(files, footers), strict=True):
        if zlib.crc32(file.piece(*footer)) != _summary(index, number).footer_crc:
            raise stale(other.format(files.name(number), number))


def indexed_table(
    files: _native.ParquetFiles, index: _native.ParquetIndex
) -> tuple[Any, dict[str, list[str]]]:
    """All columns but the encoded images, and the names of each `ClassLabel`."""
    import pyarrow as pa

    numbers = range(len(files))
    if not any(_summary(index, number).rows for number in numbers):
        more = f" and {len(files) - 1} more" if len(files) > 1 else ""
        raise SourceError(printable(f"{files.name(0)}{more}: there are no samples"))
    streams = (_section(index, 3 + number * _SECTIONS_OF_A_FILE) for number in numbers)
    table = pa.concat_tables([pa.ipc.open_stream(stream).read_all() for stream in streams])
    return table, _about(index)["class_labels"]


def _section(index: _native.ParquetIndex, place: int) -> Any:
    import pyarrow as pa

    return pa.foreign_buffer(*index.address_and_size(place), base=index)


def _about(index: _native.ParquetIndex) -> Any:
    return json.loads(bytes(_section(index, 0)))


def _summary(index: _native.ParquetIndex, number: int) -> Summary:
    section = _section(index, 1 + number * _SECTIONS_OF_A_FILE)
    return Summary(*struct.unpack(f"{len(Summary._fields)}Q", section))
