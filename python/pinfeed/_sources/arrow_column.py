"""A pyarrow column as the buffers that sources/tables/arrow_column.h reads."""

from typing import Any, NamedTuple


class Chunk(NamedTuple):
    """Each buffer is a `pyarrow.Buffer` or None."""

    rows: int
    first_row: int
    validity: Any
    offsets: Any
    elements: Any
    first_element: int = 0
    element_validity: Any = None


class Column(NamedTuple):
    element: str
    is_list: bool
    offset_bytes: int
    width: int
    chunks: list[Chunk]


# pyarrow's name for a type, and the `struct` module's.
_NUMBERS = {
    "bool": "?",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float": "f",
    "double": "d",
}
_OFFSET_BYTES = {"binary": 4, "string": 4, "large_binary": 8, "large_string": 8}
# Rare layouts are converted, which copies them.
_CONVERTED = {"halffloat": "float", "binary_view": "large_binary", "string_view": "large_string"}


def plain(array: Any) -> Any:
    """A ChunkedArray without its extension type, its dictionary or a rare layout."""
    import pyarrow as pa

    if isinstance(array.type, pa.BaseExtensionType):
        array = pa.chunked_array([each.storage for each in array.chunks], array.type.storage_type)
    if pa.types.is_dictionary(array.type):
        # pyarrow cannot pick from a dictionary of views, so its values are converted first.
        values = plain(pa.chunked_array([], array.type.value_type)).type
        picked = [
            plain(pa.chunked_array([each.dictionary])).take(each.indices) for each in array.chunks
        ]
        return pa.chunked_array([chunk for each in picked for chunk in each.chunks], values)
    return array.cast(_CONVERTED[str(array.type)]) if str(array.type) in _CONVERTED else array


def column_of(array: Any) -> Column | None:
    """None unless the ChunkedArray holds numbers, lists of numbers, text or bytes."""
    import pyarrow as pa

    array = plain(array)
    kind = array.type
    if str(kind) in _NUMBERS:
        return Column(_NUMBERS[str(kind)], False, 0, 1, list(map(_flat, array.chunks)))
    if str(kind) in _OFFSET_BYTES:
        return Column("s", False, _OFFSET_BYTES[str(kind)], 0, list(map(_flat, array.chunks)))
    if pa.types.is_fixed_size_binary(kind):
        return Column("s", False, 0, kind.byte_width, list(map(_flat, array.chunks)))
    if pa.types.is_fixed_size_list(kind):
        offset_bytes, width = 0, kind.list_size
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind):
        offset_bytes, width = 4 if pa.types.is_list(kind) else 8, 0
    else:
        return None
    if (element := _NUMBERS.get(str(kind.value_type))) is None:
        return None
    return Column(element, True, offset_bytes, width, list(map(_nested, array.chunks)))


def _flat(chunk: Any) -> Chunk:
    validity, *offsets, elements = chunk.buffers()
    return Chunk(len(chunk), chunk.offset, validity, offsets[0] if offsets else None, elements)


def _nested(chunk: Any) -> Chunk:
    validity, *offsets, element_validity, elements = chunk.buffers()
    return Chunk(
        len(chunk),
        chunk.offset,
        validity,
        offsets[0] if offsets else None,
        elements,
        chunk.values.offset,
        element_validity,
    )
