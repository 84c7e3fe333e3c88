"""A loader's samples as a contact sheet."""

import itertools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._arguments import integer
from .._graph import Views
from .._operators.base import Operator
from .._operators.normalize import Normalize
from .pictures import class_name, from_fractions, stretched, with_mask, with_objects
from .sheet import contact_sheet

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
    open_twin: Callable[[dict[str, Any]], Any],
    transforms: Any,
    settings: Mapping[str, Any],
    count: int,
) -> Image.Image:
    """The first samples of a loader's epoch. A twin makes them, so the loader is left alone."""
    count = integer("count", count, 1, MAX_COUNT)
    views = transforms if isinstance(transforms, Mapping) else {"image": transforms}
    # No larger batches than the loader's: with one sample in each, sizes may differ.
    changes = {"batch_size": min(count, settings["batch_size"]), **_ON_THE_HOST}
    if settings["unequal"] == "pad":
        changes |= {"unequal": "list", "pad_multiple": 1}
    with open_twin(changes) as twin:
        targets = twin.dataset._target_kinds()
        if not targets.keys() & twin._fields:  # a loader that mixes samples would refuse them
            targets = {}
    caption = "label" if "label" in twin.dataset._columns() else "name"
    classes = getattr(twin.dataset, "classes", None) or []
    painter = _Painter(views, targets, classes, settings["color"] == "raw", settings["mask_fill"])
    with open_twin(changes | {"fields": [*views, *targets, caption]}) as twin:
        rows = ((batch, row) for batch in twin for row in range(len(batch[caption])))
        samples = [
            (painter.pictures(batch, row), batch[caption][row])
            for batch, row in itertools.islice(rows, count)
        ]
    return contact_sheet(
        [list(pictures.values()) for pictures, _ in samples],
        [
            os.path.basename(label) if caption == "name" else describe_label(label, classes)
            for _, label in samples
        ],
        list(samples[0][0]),
    )


@dataclass(frozen=True)
class _Painter:
    views: Mapping[str, Iterable[Operator] | Views]
    targets: Mapping[str, str]
    """What each field of targets holds."""
    classes: Sequence[str]
    is_raw: bool
    mask_fill: int

    def pictures(self, batch: Mapping[str, Any], row: int) -> dict[str, Image.Image]:
        """A sample's views, the first with its objects drawn in, and then its companions."""
        pictures = {}
        for name, view in self.views.items():
            if isinstance(view, Views):
                for i, images in enumerate(batch[name]):
                    pictures[f"{name}[{i}]"] = self._picture(images[row], view.ops)
            else:
                pictures[name] = self._picture(batch[name][row], view)
        first, view = next(iter(pictures)), next(iter(self.views.values()))
        own = {name: batch[name][row] for name in self.targets}
        for name, kind in self.targets.items():
            if kind == "masks":
                pictures[name] = with_mask(pictures[first], own[name], self.mask_fill)
            elif kind == "planes":
                pictures[name] = stretched(np.moveaxis(own[name], 0, -1))
            elif kind == "images":
                chain = view.ops if isinstance(view, Views) else view
                pictures[name] = self._picture(own[name], chain)
        if self.targets.get("boxes") == "boxes":
            pictures[first] = with_objects(pictures[first], own, self.classes)
        return pictures

    def _picture(self, values: NDArray[Any], chain: Iterable[Operator]) -> Image.Image:
        if self.is_raw:
            return stretched(values)
        for op in chain:
            if isinstance(op, Normalize):
                values = values * np.asarray(op.std) + np.asarray(op.mean)
        return from_fractions(values)


def describe_label(label: Any, classes: Sequence[str]) -> str:
    """A caption as it is, a class by its name, and a mixture of classes by their weights."""
    if isinstance(label, str):
        return label
    values = np.atleast_1d(label)
    if np.ndim(label) == 0 and values.dtype.kind in "iu":
        return class_name(int(label), classes)
    if len(values) > 1 and values.min() >= 0 and abs(values.sum() - 1) < 1e-3:
        floor = values.min() if len(values) > 2 else 0  # what label smoothing gives every class
        if shown := [i for i in np.argsort(-values, kind="stable") if values[i] > floor]:
            return " + ".join(f"{values[i]:.2f} {class_name(int(i), classes)}" for i in shown)
    return ", ".join(f"{value:.3g}" for value in values)
