"""Images with boxes, in COCO's and YOLO's files."""

import os
from collections.abc import Sequence

from .. import _native
from .arguments import class_names, local_path
from .base import Source


class Coco(Source):
    """The images of a COCO JSON file, in order of id, with their boxes, instances and keypoints.

    Images without annotations stay, and crowd annotations are left out. `classes` has the
    categories in order of id, the field "box_labels" indexes them, and `category_ids` maps back.
    The field "column:image_id" has the images' ids.
    """

    def __init__(self, images: str | os.PathLike[str], annotations: str | os.PathLike[str]) -> None:
        self._paths = local_path("images", images), local_path("annotations", annotations)
        made, category_ids = _native.coco(*self._paths)
        self.category_ids: list[int] = category_ids
        super().__init__(made)

    def __repr__(self) -> str:
        return f"Coco{self._paths!r}"


class Yolo(Source):
    """The images at any depth of a folder, sorted, with the boxes of YOLO's text files.

    `labels` is their folder; by default "labels" stands for the last "images" in an image's path.
    An image without a file has no boxes, and a polygon gives the box around it. `classes` gives the
    names by id. A malformed line, or a class outside `classes`, makes a bad sample.
    """

    def __init__(
        self,
        images: str | os.PathLike[str],
        labels: str | os.PathLike[str] | None = None,
        *,
        classes: Sequence[str] | None = None,
    ) -> None:
        self._images = local_path("images", images)
        folder = None if labels is None else local_path("labels", labels)
        super().__init__(_native.yolo(self._images, folder, class_names(classes)))

    def __repr__(self) -> str:
        return f"Yolo({self._images!r})"
