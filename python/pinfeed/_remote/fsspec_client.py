"""Reads the URLs that the native clients do not know, such as gs:// and hf://, through fsspec."""

import os
from collections.abc import Mapping
from typing import Any

from .._errors import SourceError
from .._storage import shown

# What file systems call the thing that changes with a file's contents, the surest first.
_VERSION_KEYS = (
    *("generation", "ETag", "etag", "blob_id", "md5Hash"),
    *("mtime", "last_modified", "LastModified", "updated", "created"),
)


class FsspecClient:
    """Many threads call it at once."""

    def __init__(self, url: str) -> None:
        self._file_systems: dict[tuple[int, str], Any] = {}
        try:
            import fsspec

            fsspec.get_filesystem_class(url.partition("://")[0])
        except (ImportError, ValueError) as error:
            scheme = url.partition("://")[0]
            raise SourceError(
                f"{shown(url)}: {scheme}:// needs fsspec, and its package for that scheme: {error}"
            ) from None

    def info(self, url: str) -> tuple[int, str] | None:
        """A file's size and version, or None if there is no such file."""
        file_system, path = self._locate(url)
        try:
            details = file_system.info(path)
        except FileNotFoundError:
            return None
        return None if details["type"] == "directory" else _size_and_version(details)

    def read(self, url: str, start: int | None, end: int | None) -> bytes | None:
        file_system, path = self._locate(url)
        try:
            return bytes(file_system.cat_file(path, start=start, end=end))
        except FileNotFoundError:
            return None

    def list(self, folder: str, at_any_depth: bool) -> list[tuple[bytes, int, str]]:
        """Each name below the folder, with its size and version. A folder's ends in a slash."""
        file_system, path = self._locate(folder)
        try:
            if at_any_depth:
                entries = file_system.find(path, detail=True).values()
            else:
                entries = file_system.ls(path, detail=True)
        except (FileNotFoundError, NotADirectoryError):
            return []
        prefix = path.strip("/") + "/"
        listed = []
        for entry in entries:
            name = entry["name"].strip("/")
            if name.startswith(prefix):
                name = name.removeprefix(prefix) + "/" * (entry["type"] == "directory")
                listed.append((os.fsencode(name), *_size_and_version(entry)))
        return listed

    def _locate(self, url: str) -> tuple[Any, str]:
        """The file system of a URL, and its path there."""
        import fsspec

        # A file system does not survive a fork, and a shared one remembers old listings.
        key = os.getpid(), url.split("/")[2]
        if key not in self._file_systems:
            self._file_systems[key] = fsspec.url_to_fs(url, skip_instance_cache=True)[0]
        return self._file_systems[key], self._file_systems[key]._strip_protocol(url)


def _size_and_version(details: Mapping[str, Any]) -> tuple[int, str]:
    version = next((details[key] for key in _VERSION_KEYS if details.get(key)), "")
    return details["size"] or 0, str(version)
