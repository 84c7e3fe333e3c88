"""Class folders."""

import os
from collections.abc import Iterable, Sequence

from .. import _native
from .._arguments import names
from .._storage import Storage, native_storage, shown
from .arguments import class_names, local_path
from .base import Source


class ImageFolder(Source):
    """One folder for each class, in torchvision's order and with its labels.

    Hidden files, hidden folders and link loops are skipped. A flat folder is unlabelled.

    Args:
        root: a folder, a URL that can be listed, or a folder in a zip, as "data.zip/train".
        classes: the names by id, so that splits agree. A folder that it lacks is an error.
        extensions: those of the files to take, in any case and with or without the dot.
        storage: how to reach URLs.
    """

    def __init__(
        self,
        root: str | os.PathLike[str],
        *,
        classes: Sequence[str] | None = None,
        extensions: str | Iterable[str] | None = None,
        storage: Storage | None = None,
    ) -> None:
        self.root = local_path("root", root)
        if isinstance(extensions, str):
            extensions = [extensions]
        given = [] if extensions is None else names("extensions", extensions)
        endings = [os.fsencode(extension) for extension in given]
        super().__init__(
            _native.image_folder(self.root, class_names(classes), endings, native_storage(storage))
        )

    def __repr__(self) -> str:
        return f"ImageFolder({shown(self.root)!r})"
