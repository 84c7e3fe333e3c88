"""Tells from the names at a path or a URL which source reads it."""

import os
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from pathlib import Path

import pinfeed as pf
from pinfeed import _native
from pinfeed._sources.base import Source
from pinfeed._storage import is_url, native_storage, shown

SHARD_NAMES: dict[Callable[..., Source], str] = {
    pf.WebDataset: r"\.(tar|tar\.gz|tgz)$",
    pf.Parquet: r"\.(parquet|parq|pq)$",
    pf.RecordIO: r"\.rec(\.gz)?$",
    pf.TFRecord: r"(\.tfrec\w*|\.records?|-of-[\d*]+)(\.gz)?$",
}


def source_type(data: str, storage: pf.Storage) -> Callable[..., Source]:
    """The constructor that takes `data` as its first argument."""
    if re.search(r"\.zip(/|$)", shown(data), re.IGNORECASE) and not os.path.isdir(data):
        return pf.ImageFolder
    inside = _names_in(data, storage)
    if "data.mdb" in inside or (not inside and data.lower().endswith((".lmdb", ".mdb"))):
        return pf.LMDB
    if any(is_image(name) or name.endswith("/") for name in inside):
        return pf.ImageFolder  # an archive beside images is what they came from
    names = inside or _names_matching(data, storage)
    for shards, pattern in SHARD_NAMES.items():
        if any(re.search(pattern, name, re.IGNORECASE) for name in names):
            return shards
    is_file = not inside and not data.endswith("/") if is_url(data) else os.path.isfile(data)
    return pf.FileList if is_file else pf.ImageFolder


def is_image(name: str) -> bool:
    return _native.is_image_extension(os.fsencode(name.rpartition(".")[2])) and "." in name


def _names_in(folder: str, storage: pf.Storage) -> list[str]:
    """A folder's name ends in a slash. There are none if `folder` is not one that can be listed."""
    if not is_url(folder):
        paths = Path(folder).iterdir() if os.path.isdir(folder) else []
        names = [path.name + "/" * path.is_dir() for path in paths]
    elif folder.lower().startswith("http") or re.search(r"[*{]|\.\w+$", folder.split("/", 3)[-1]):
        return []  # listing takes a right that a reader of named files may lack
    else:
        names = _native.list_url(os.fsencode(folder.rstrip("/") + "/"), native_storage(storage))
    return [name for name in names if not name.startswith(".")]


def _names_matching(pattern: str, storage: pf.Storage) -> list[str]:
    """The pattern's own last name is among them, because it often shows the extension."""
    folder, slash, name = (shown(pattern) if is_url(pattern) else pattern).rpartition("/")
    if not re.search(r"[*?[]", name):
        return [name]
    beside = _names_in(folder + slash or ".", storage)
    return [name, *(each for each in beside if fnmatchcase(each, name))]
