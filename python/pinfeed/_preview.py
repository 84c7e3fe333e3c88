"""A loader's samples as a contact sheet."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ._arguments import integer
from ._graph import Views
from ._operators.base import Operator
from ._operators.normalize import Normalize
from ._sheet import contact_sheet

MAX_COUNT = 1024

# A seed gives the same pixels anywhere, so the host shows what any device would deliver.
_ON_THE_HOST: dict[str, Any] = {
    "device": "cpu",
    "decode": "auto",
    "transfer": "auto",
    "depth": 1,
    "rank": 0,
    "world_size": 1,
    "framework": "numpy",
    "dtype": "float32",
    "layout": "nhwc",
    "last_batch": "keep",
    "as_dict": True,
}


def preview_of(
    open_twin: Callable[[dict[str, Any]], Any], transforms: Any, batch_size: int, count: int
) -> Image.Image:
    """The first samples of a loader's epoch. A twin makes them, so the loader is left alone."""
    count = integer("count", count, 1, MAX_COUNT)
    views = transforms if isinstance(transforms, Mapping) else {"image": transforms}
    # No larger batches than the loader's: with one sample in each, sizes may differ.
    changes = {"batch_size": min(count, batch_size), **_ON_THE_HOST}
    with open_twin(changes | {"fields": None}) as twin:
        caption = "label" if "label" in twin._fields else "name"
    with open_twin(changes | {"fields": [*views, caption]}) as twin:
        samples = list(itertools.islice(_samples(twin, views, caption), count))
    classes = getattr(twin.dataset, "classes", None) or []
    return contact_sheet(
        [list(pictures.values()) for pictures, _ in samples],
        [describe_label(label, classes) for _, label in samples],
        list(samples[0][0]),
    )


def _samples(
    twin: Iterable[Any], views: Mapping[str, Iterable[Operator] | Views], caption: str
) -> Iterator[tuple[dict[str, Image.Image], Any]]:
    for batch in twin:
        for row, label in enumerate(batch[caption]):
            pictures = {}
            for name, view in views.items():
                if isinstance(view, Views):
                    for i, images in enumerate(batch[name]):
                        pictures[f"{name}[{i}]"] = _picture(images[row], view.ops)
                else:
                    pictures[name] = _picture(batch[name][row], view)
            yield pictures, os.path.basename(label) if caption == "name" else label


def _picture(values: NDArray[Any], chain: Iterable[Operator]) -> Image.Image:
    for op in chain:
        if isinstance(op, Normalize):
            values = values * np.asarray(op.std) + np.asarray(op.mean)
    levels = np.rint(values * 255).clip(0, 255).astype(np.uint8)
    return Image.fromarray(np.broadcast_to(levels, (*levels.shape[:2], 3)))


def describe_label(label: Any, classes: Sequence[str]) -> str:
    """A caption as it is, a class by its name, and a mixture of classes by their weights."""

    def name(number: int) -> str:
        return classes[number] if 0 <= number < len(classes) else str(number)

    if isinstance(label, str):
        return label
    values = np.atleast_1d(label)
    if np.ndim(label) == 0 and values.dtype.kind in "iu":
        return name(int(label))
    if len(values) > 1 and values.min() >= 0 and abs(values.sum() - 1) < 1e-3:
        floor = values.min() if len(values) > 2 else 0  # what label smoothing gives every class
        if shown := [i for i in np.argsort(-values, kind="stable") if values[i] > floor]:
            return " + ".join(f"{values[i]:.2f} {name(int(i))}" for i in shown)
    return ", ".join(f"{value:.3g}" for value in values)
