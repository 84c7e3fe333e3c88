"""The boxes, box labels and keypoints of a sequence's item, as the native source takes them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pinfeed._errors import SampleError
from pinfeed._sources.arguments import host_array


def objects_of(index: int, item: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the three that `item` has."""
    if "boxes" not in item:
        if "box_labels" in item or "keypoints" in item:
            raise TypeError(
                f"FromSequence: item {index} has box labels or keypoints, and needs 'boxes' too"
            )
        return {}
    form = getattr(getattr(item["boxes"], "format", None), "name", "XYXY")  # torchvision's
    if form != "XYXY":
        raise ValueError(
            f"FromSequence: the boxes of item {index} must be XYXY, not {form}: "
            f"use torchvision's convert_bounding_box_format"
        )
    objects: dict[str, Any] = {"boxes": _numbers(index, item, "boxes", ("n", 4))}
    if "keypoints" in item:
        objects["keypoints"] = _numbers(index, item, "keypoints", ("n", "K", 3))
    if "box_labels" in item:
        labels = _numbers(index, item, "box_labels", ("n",))
        if not np.all((labels == labels.round()) & (abs(labels) < 2**53)):
            raise ValueError(f"FromSequence: the box_labels of item {index} must be whole numbers")
        objects["box_labels"] = labels.astype(np.int64).tolist()
    for key, entries in objects.items():
        if len(entries) != len(objects["boxes"]):
            raise SampleError(f"it has {len(objects['boxes'])} boxes, and {key} for {len(entries)}")
    return objects


def _numbers(
    index: int, item: Mapping[str, Any], key: str, shape: tuple[int | str, ...]
) -> NDArray[np.float64]:
    """In `shape`, a letter stands for any length."""
    if item[key] is None:
        raise SampleError(f"its {key} are None")
    name = f"FromSequence: the {key} of item {index}"
    values = host_array(name, item[key])
    if values.shape == (0,):
        return np.empty([side if isinstance(side, int) else 0 for side in shape])
    if values.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be numbers, not {values.dtype}")
    if values.ndim != len(shape) or (values.ndim > 1 and values.shape[-1] != shape[-1]):
        wanted = ", ".join(map(str, shape))
        raise ValueError(f"{name} must have the shape [{wanted}], not {list(values.shape)}")
    return values.astype(np.float64)
