"""The footers of Parquet files, and the reading of other small parts of many files at once."""

import bisect
import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pinfeed import _native
from pinfeed._errors import SourceError, printable

Range = tuple[int, int]
"""An offset and a size."""

_END_BYTES = 8  # the footer's length, and the magic word
_LARGEST_FOOTER = 1 << 30
_LARGEST_GAP = 1024  # ranges that lie this close are fetched as one
_BYTES_AT_ONCE = 64 << 20


class SparseFile(io.RawIOBase):
    """A file for pyarrow. It holds some pieces by their offsets, and reads the rest if asked."""

    def __init__(self, files: _native.ParquetFiles, number: int, pieces: dict[int, bytes]) -> None:
        self._files, self._number, self._pieces = files, number, pieces
        self._starts = sorted(pieces)
        self._at = 0

    def piece(self, offset: int, size: int) -> bytes:
        if before := bisect.bisect_right(self._starts, offset):
            start = self._starts[before - 1]
            if offset + size <= start + len(self._pieces[start]):
                return self._pieces[start][offset - start : offset - start + size]
        return self._files.read([(self._number, offset, size)])[0]

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1, /) -> bytes:
        left = max(self._files.size(self._number) - self._at, 0)
        data = self.piece(self._at, left if size < 0 else min(size, left))
        self._at += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        self._at = offset + (0, self._at, self._files.size(self._number))[whence]
        return self._at


def fetch_pieces(
    files: _native.ParquetFiles, wanted: Iterable[tuple[int, list[Range]]]
) -> Iterator[SparseFile]:
    """For each file's number and ranges, the file with those in memory."""
    waiting: list[tuple[int, list[Range]]] = []

    def fetch_waiting() -> Iterator[SparseFile]:
        pieces = files.read([(number, *each) for number, ranges in waiting for each in ranges])
        pieces.reverse()
        for number, ranges in waiting:
            yield SparseFile(files, number, {offset: pieces.pop() for offset, _ in ranges})
        waiting.clear()

    waiting_bytes = 0
    for number, ranges in wanted:
        waiting.append((number, _joined(ranges)))
        waiting_bytes += sum(size for _, size in ranges)
        if waiting_bytes >= _BYTES_AT_ONCE:
            yield from fetch_waiting()
            waiting_bytes = 0
    yield from fetch_waiting()


def _joined(ranges: list[Range]) -> list[Range]:
    joined: list[Range] = []
    for offset, size in sorted(each for each in ranges if each[1] > 0):
        if joined and offset <= sum(joined[-1]) + _LARGEST_GAP:
            start, length = joined[-1]
            joined[-1] = start, max(length, offset + size - start)
        else:
            joined.append((offset, size))
    return joined


def read_footers(files: _native.ParquetFiles, numbers: Sequence[int]) -> list[bytes]:
    """Each includes its file's last eight bytes."""
    sizes = [files.size(number) for number in numbers]
    pairs = list(zip(numbers, sizes, strict=True))
    ends = files.read([(n, max(size - _END_BYTES, 0), min(size, _END_BYTES)) for n, size in pairs])
    ranges = []
    for (number, size), end in zip(pairs, ends, strict=True):
        if end[4:] == b"PARE":
            raise refusal(files, number, "it is encrypted; decrypt it first")
        if end[4:] != b"PAR1":
            raise refusal(
                files,
                number,
                "it does not end as a Parquet file does. It may be cut short, or be a Git LFS "
                "pointer or a web page: download it again",
            )
        length = int.from_bytes(end[:4], "little") + _END_BYTES
        if length > min(size, _LARGEST_FOOTER):
            raise refusal(files, number, f"it is damaged: its footer claims {length} bytes")
        ranges.append((number, size - length, length))
    return files.read(ranges)


def range_of(chunk: Any) -> Range:
    """Where the pages lie of one column in one row group, from its `ColumnChunkMetaData`."""
    # Some writers give 0 for a page that is not there.
    starts = [start for start in (chunk.dictionary_page_offset, chunk.data_page_offset) if start]
    start, size = min(starts, default=0), chunk.total_compressed_size
    if start < 0 or size < 0:
        raise RuntimeError("its footer has a negative offset or size")
    return start, size


def refusal(files: _native.ParquetFiles, number: int, reason: str) -> SourceError:
    return SourceError(printable(f"{files.name(number)}: {reason}"))


@contextmanager
def damage_named(files: _native.ParquetFiles, number: int) -> Iterator[None]:
    """Turns what the parsers raise into a SourceError. Our own raise RuntimeError."""
    import pyarrow as pa

    try:
        yield
    except (pa.ArrowException, OSError, RuntimeError, UnicodeDecodeError) as error:
        raise refusal(files, number, f"it is damaged: {str(error).strip()}") from None
