"""Telling whether an item of a sequence has changed, without asking the sequence for it."""

import functools
import inspect
import os
import sys
import types
import zlib
from enum import Enum
from numbers import Number
from typing import Any

import numpy as np
from PIL import Image

_MOST_LOOKS = 500


class _OutOfSight(Exception):
    """The item may depend on something that cannot be looked at, or only at great cost."""


class _OnlyAttributes:
    """An instance has the size of any object whose whole state is its `__dict__`."""


class Holdings:
    """What a sequence holds for each index.

    Asking for an item again would cost as much as not having read it early. So this goes through
    the sequence's attributes and the variables that its `__getitem__` names. Of a list or array
    with an entry for each item it takes that item's, and of a file's name the file's times.
    """

    def __init__(self, items: Any) -> None:
        self._items, self._size = items, len(items)
        # What starts empty is taken for the sequence's own notes or cache, which reads fill.
        self._notes: dict[int, Any] = {}
        self._stamp(0, self._notes)

    def stamp(self, index: int) -> int | None:
        """Changes when what is held for `index` does. None if that cannot be told."""
        return self._stamp(index, None)

    def _stamp(self, index: int, notes: dict[int, Any] | None) -> int | None:
        seen: dict[int, Any] = {}  # which keeps each alive, so that no id is used twice

        def look(value: Any, is_entry: bool) -> Any:
            if (plain := _as_plain_value(value)) is not _OutOfSight:
                return plain
            if id(value) in seen or id(value) in self._notes:
                return None
            seen[id(value)] = value
            if len(seen) > _MOST_LOOKS:
                raise _OutOfSight
            value = _as_array(value)
            if not is_entry and _length(value) == self._size:
                return look(value[index], True)
            is_empty = isinstance(value, list | dict | set) and not value
            if is_empty and not is_entry and notes is not None:
                notes[id(value)] = value
            if isinstance(value, np.ndarray) and value.dtype != object:
                return _checksum(value, is_entry)
            return tuple(look(part, is_entry) for part in _parts_of(value))

        try:
            return hash(look(self._items, False))
        except Exception:  # another thread may be changing it, and its parts may run any code
            return None


def _as_plain_value(value: Any) -> Any:
    """Something hashable for a value that holds no others. `_OutOfSight` for one that does."""
    if isinstance(value, str | os.PathLike):
        return os.fspath(value), _file_times(os.fspath(value))
    if isinstance(value, Number | np.generic | Enum):
        return repr(value)  # hash() is the same for -1 and -2
    if value is None or isinstance(value, bytes | range):
        return value
    is_inert = isinstance(value, type | types.ModuleType | types.BuiltinFunctionType | np.ufunc)
    if is_inert or type(value).__module__ in ("_thread", "threading", "torch"):
        return _OutOfSight if hasattr(value, "__dlpack__") and not is_inert else id(value)
    return _OutOfSight


def _file_times(name: str | bytes) -> tuple[int, ...] | None:
    if "://" in os.fsdecode(name) or os.path.isdir(name):
        raise _OutOfSight  # items are probably fetched from below it
    try:
        status = os.stat(name)
    except (OSError, ValueError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _as_array(value: Any) -> Any:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor):
        return value.detach().numpy()
    return np.frombuffer(value, np.uint8) if isinstance(value, bytearray) else value


def _length(value: Any) -> int | None:
    is_array = isinstance(value, np.ndarray) and value.ndim > 0
    return len(value) if is_array or isinstance(value, list | tuple) else None


def _checksum(array: np.ndarray[Any, Any], is_entry: bool) -> Any:
    if not is_entry and array.nbytes > 2**20:
        raise _OutOfSight
    return array.shape, zlib.crc32(array.tobytes())


def _parts_of(value: Any) -> list[Any]:
    if isinstance(value, dict | list | tuple | set | frozenset | np.ndarray):
        if len(value) > _MOST_LOOKS:
            raise _OutOfSight
        return [*value, *value.values()] if isinstance(value, dict) else list(value)
    if isinstance(value, Image.Image):
        return [value.mode, value.size, value.tobytes()]
    if isinstance(value, types.FunctionType):
        return _variables_of(value)
    if isinstance(value, types.MethodType):
        return [value.__self__, value.__func__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    # A larger object, such as an open file, keeps state that its attributes do not show.
    if type(value).__basicsize__ > _OnlyAttributes.__basicsize__:
        raise _OutOfSight
    parts = list(vars(value).values())
    for kind in type(value).__mro__[:-1]:
        for name, member in vars(kind).items():
            is_data = not (callable(member) or hasattr(member, "__get__") or name.startswith("_"))
            if is_data or name == "__getitem__":
                parts.append(member)
    return parts


def _variables_of(function: types.FunctionType) -> list[Any]:
    """The global and enclosing variables that it names. Other functions count as unchanging."""
    named = [function.__globals__.get(name) for name in function.__code__.co_names]
    enclosing = [cell.cell_contents for cell in function.__closure__ or ()]
    return [id(each) if inspect.isfunction(each) else each for each in named + enclosing]
