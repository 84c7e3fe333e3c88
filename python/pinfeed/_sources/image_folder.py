"""Class folders."""

import os
from collections.abc import Sequence

from .. import _native
from .arguments import class_names, local_path
from .base import Source


class ImageFolder(Source):
    """One folder for each class, in torchvision's order and with its labels.

    Hidden files, hidden folders and link loops are skipped. A flat folder is unlabelled. `classes`
    gives the names by id, so that splits agree; a folder that it lacks is an error.
    """

    def __init__(
        self, root: str | os.PathLike[str], *, classes: Sequence[str] | None = None
    ) -> None:
        self.root = local_path("root", root)
        super().__init__(_native.image_folder(self.root, class_names(classes)))

    def __repr__(self) -> str:
        return f"ImageFolder({self.root!r})"
