"""Failures that come from data or hardware. A wrong argument is a ValueError or TypeError."""

from typing import NamedTuple


def printable(text: str) -> str:
    """Escapes what a terminal would obey."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Error(Exception):
    """The base of pinfeed's errors."""


class SourceError(Error):
    """A dataset cannot be opened, or its storage fails."""


class DeviceError(Error):
    """A device is missing, full or failing."""


class SampleError(Error):
    """One sample is bad. `index` is into the source, or None where there is no source."""

    def __init__(
        self, message: str, index: int | None = None, name: str = "", reason: str = ""
    ) -> None:
        super().__init__(message)
        self.index = index
        self.name = name
        self.reason = reason


class BadSample(NamedTuple):
    """An entry of `Loader.errors`."""

    index: int  # type: ignore[assignment]  # it hides tuple's method
    name: str
    reason: str


for _type in (BadSample, Error, SourceError, DeviceError, SampleError):
    _type.__module__ = "pinfeed"
