"""How sources reach URLs."""

import math
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass

from . import _native
from ._arguments import integer


@dataclass(frozen=True, repr=False)
class Storage:
    """How a source reaches URLs. What is unset comes from the usual AWS_* variables and files.

    Args:
        endpoint: an S3 service other than Amazon's, such as "http://localhost:9000".
        region: the bucket's, which saves finding it out.
        headers: for every request, such as {"Authorization": "Bearer ..."}. They do not follow a
            redirect to another host or port.
        connections: the most requests in flight. By default as many as keep the loader fed.
        timeout: in seconds, for one attempt at a request.
    """

    endpoint: str | None = None
    region: str | None = None
    headers: Mapping[str, str] | None = None
    connections: int | None = None
    timeout: float = 30

    def __post_init__(self) -> None:
        # Values are left out of these messages, because they may be credentials.
        for name in ("endpoint", "region"):
            if not isinstance(getattr(self, name), str | None):
                raise TypeError(f"{name} must be a string")
        if self.headers is not None:
            if not isinstance(self.headers, Mapping) or not all(
                isinstance(text, str) for header in self.headers.items() for text in header
            ):
                raise TypeError("headers must be a dict from strings to strings")
            object.__setattr__(self, "headers", dict(self.headers))
        if self.connections is not None:
            integer("connections", self.connections, 1, 65536)
        if isinstance(self.timeout, bool) or not isinstance(self.timeout, numbers.Real):
            raise TypeError(f"timeout must be a number of seconds, not {self.timeout!r}")
        if not 0 < self.timeout < math.inf:
            raise ValueError(f"timeout must be above 0 and finite, not {self.timeout!r}")
        native_storage(self)  # which checks the rest

    def __repr__(self) -> str:
        endpoint = self.endpoint and shown(self.endpoint)
        headers = self.headers and dict.fromkeys(self.headers, "...")
        return (
            f"Storage(endpoint={endpoint!r}, region={self.region!r}, headers={headers!r}, "
            f"connections={self.connections!r}, timeout={self.timeout!r})"
        )


def native_storage(storage: Storage | None) -> _native.Storage:
    if storage is None:
        storage = Storage()
    if not isinstance(storage, Storage):
        raise TypeError(f"storage must be a pinfeed.Storage, not a {type(storage).__name__}")
    return _native.Storage(
        storage.endpoint or "",
        storage.region or "",
        dict(storage.headers or {}),
        storage.connections,
        float(storage.timeout),
    )


def is_url(path: str | bytes | os.PathLike[str]) -> bool:
    return _native.is_url(os.fsencode(path))


def shown(path: str | bytes | os.PathLike[str]) -> str:
    """A path, or a URL without what may be credentials."""
    return _native.shown_path(os.fsencode(path))
