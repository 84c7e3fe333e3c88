"""Images with masks, second images or planes in other files."""

import os
from collections.abc import Mapping

from .. import _native
from .._arguments import choice, integer
from .arguments import local_path
from .base import Source


class _Companions:
    """A folder with a file for each image."""

    def __init__(
        self,
        kind: str,
        folder: str | os.PathLike[str],
        replace: tuple[str, str] | None,
        suffix: str | None,
        scale: int = 1,
    ) -> None:
        is_pair = isinstance(replace, tuple | list) and len(replace) == 2
        if replace is not None and not (is_pair and all(isinstance(t, str) for t in replace)):
            raise TypeError(f"replace must be two strings, (old, new), not {replace!r}")
        if not isinstance(suffix, str | None):
            raise TypeError(f"suffix must be a string, not {suffix!r}")
        self._folder = local_path("folder", folder)
        self._made = _native.CompanionFolder(
            choice("kind", kind, _native.CompanionKind),
            self._folder,
            None if replace is None else (os.fsencode(replace[0]), os.fsencode(replace[1])),
            os.fsencode(suffix or ""),
            integer("scale", scale, 1),
        )

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._folder!r})"


class Masks(_Companions):
    """For `Paired`: class numbers, as gray levels or palette indices. They are never blended."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        replace: tuple[str, str] | None = None,
        suffix: str = "",
    ) -> None:
        super().__init__("masks", folder, replace, suffix)


class Images(_Companions):
    """For `Paired`: pictures that get the view's geometry and colour.

    `scale` is how many times longer their sides are than the main image's.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        replace: tuple[str, str] | None = None,
        suffix: str = "",
        scale: int = 1,
    ) -> None:
        super().__init__("images", folder, replace, suffix, scale)


class Planes(_Companions):
    """For `Paired`: numbers in the file's own units, such as depths, from PNG, TIFF or .npy."""

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        replace: tuple[str, str] | None = None,
        suffix: str = "",
    ) -> None:
        super().__init__("planes", folder, replace, suffix)


class Paired(Source):
    """The images and .npy files at any depth of a folder, unlabelled and sorted, with companions.

    `companions` maps a field's name to `Masks`, `Images` or `Planes`. A companion has the image's
    relative path, with any extension. Its `replace=(old, new)` and then its `suffix` change the
    file's stem. A sample that lacks a companion is bad.
    """

    def __init__(
        self, images: str | os.PathLike[str], companions: Mapping[str, Masks | Images | Planes]
    ) -> None:
        if not isinstance(companions, Mapping) or not all(
            isinstance(name, str) and isinstance(each, _Companions)
            for name, each in companions.items()
        ):
            raise TypeError(
                f"companions must be a dict from field names to Masks, Images or Planes, as in "
                f"{{'mask': pf.Masks(folder)}}, not {companions!r}"
            )
        self._images, self._companions = local_path("images", images), dict(companions)
        made = [(name, each._made) for name, each in companions.items()]
        super().__init__(_native.paired(self._images, made))

    def __repr__(self) -> str:
        return f"Paired({self._images!r}, {self._companions!r})"
