"""The sample cache's settings."""

import os
import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from ._arguments import integer

_UNITS = {"": 1, "b": 1} | {
    letter + ending: base ** (power + 1)
    for power, letter in enumerate("kmgt")
    for ending, base in (("b", 1000), ("ib", 1024))
}


def _bytes(name: str, size: Any) -> int:
    if isinstance(size, str):
        found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*([a-z]*)\s*", size.lower(), re.ASCII)
        if not found or found[2] not in _UNITS:
            raise ValueError(f'{name} must be a size such as "16GiB" or "500MB", not {size!r}')
        size = int(Fraction(found[1]) * _UNITS[found[2]])
    elif isinstance(size, float) and size.is_integer():
        size = int(size)
    return integer(name, size, 0, 2**62)


@dataclass(frozen=True, init=False)
class Cache:
    """Where a loader may keep samples, so that later epochs do not read them and decode less.

    Batches stay the same to the byte. Sizes are bytes, or text such as "16GiB" or "500MB".

    Args:
        memory: for the whole machine. The ranks that read one dataset share it.
        device: of the loader's GPU.
        disk: for this dataset. It outlives the process.
        folder: for `disk`. By default, the user's cache folder.
    """

    memory: int
    device: int
    disk: int
    folder: str | None

    def __init__(
        self,
        memory: int | str = 0,
        device: int | str = 0,
        disk: int | str = 0,
        folder: str | os.PathLike[str] | None = None,
    ) -> None:
        for name, size in (("memory", memory), ("device", device), ("disk", disk)):
            object.__setattr__(self, name, _bytes(name, size))
        if folder is not None and self.disk == 0:
            raise ValueError(
                'folder is for the disk tier: give it a size too, such as disk="100GB"'
            )
        object.__setattr__(self, "folder", None if folder is None else os.path.abspath(folder))


CacheChoice = Cache | Literal["auto"] | None


def native_sizes(cache: CacheChoice) -> tuple[int | None, int, int, str]:
    """Memory, device, disk and folder. None is a modest share of the memory."""
    if isinstance(cache, Cache):
        return cache.memory, cache.device, cache.disk, cache.folder or ""
    if cache is None or (isinstance(cache, str) and cache == "auto"):
        return 0 if cache is None else None, 0, 0, ""
    kind = ValueError if isinstance(cache, str) else TypeError
    raise kind(
        f'cache must be None, "auto" or a pf.Cache such as Cache(memory="16GiB"), not {cache!r}'
    )
