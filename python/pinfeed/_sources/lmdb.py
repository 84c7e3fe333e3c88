"""Images in an LMDB database."""

import os
from collections.abc import Sequence

from .. import _native
from .arguments import class_names, local_path
from .base import Source


class LMDB(Source):
    """A local LMDB database, as a folder or a file, in the order of its keys.

    Its values are image files (unlabelled), Caffe's `Datum`s, or "image-000000001" beside
    "label-000000001" (text). Pickled values are refused. `classes` gives the names by id; text
    labels are looked up in them. Nothing is written or locked.
    """

    def __init__(
        self, path: str | os.PathLike[str], *, classes: Sequence[str] | None = None
    ) -> None:
        self._path = local_path("path", path)
        super().__init__(_native.lmdb(self._path, class_names(classes)))

    def __repr__(self) -> str:
        return f"LMDB({self._path!r})"
