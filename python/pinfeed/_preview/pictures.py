"""Pictures of what a batch holds: values, masks, boxes, instances and keypoints."""

import colorsys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from .sheet import fitted, legible

_TINT = 0.55
_POINT_RADIUS = 2.5
_GOLDEN_RATIO = 1.6180339887  # its multiples give neighbouring numbers hues that are far apart


def from_fractions(values: NDArray[Any]) -> Image.Image:
    """From HWC values that span 0 to 1."""
    levels = np.rint(values * 255).clip(0, 255).astype(np.uint8)
    return Image.fromarray(np.broadcast_to(levels, (*levels.shape[:2], 3)))


def stretched(values: NDArray[Any]) -> Image.Image:
    """The first three bands of HWC values, or else the first, from its least to its most."""
    bands = values[..., : 3 if values.shape[2] >= 3 else 1].astype(np.float64)
    known = np.ma.masked_invalid(bands)
    least, most = known.min(axis=(0, 1)), known.max(axis=(0, 1))
    return from_fractions(np.ma.filled((known - least) / (most - least), 0))


def with_mask(picture: Image.Image, mask: NDArray[Any], fill: int) -> Image.Image:
    """Each class in a colour of its own. Class 0 is darkened, and `fill` whitened."""
    values, numbers = np.unique(mask, return_inverse=True)
    special = {0: (0, 0, 0), fill: (255, 255, 255)}
    colors = np.array([special.get(value) or _color(value) for value in values.tolist()], np.uint8)
    return Image.blend(picture, Image.fromarray(colors[numbers.reshape(mask.shape)]), _TINT)


def with_objects(
    picture: Image.Image, objects: Mapping[str, NDArray[Any]], classes: Sequence[str]
) -> Image.Image:
    """Lines are drawn at the sheet's scale, so that they stay sharp."""
    boxes = objects["boxes"]
    labels = objects["box_labels"].tolist() if "box_labels" in objects else [0] * len(boxes)
    tinted = picture.copy()
    for label, instance in zip(labels, objects.get("instances", ()), strict=False):
        tinted.paste(_color(label), Image.fromarray(instance * np.uint8(255 * _TINT)))
    shown = fitted(tinted)
    zoom = np.divide(shown.size, picture.size)
    draw = ImageDraw.Draw(shown)
    for label, box in zip(labels, boxes, strict=True):
        (left, top), (right, bottom) = box.reshape(2, 2) * zoom
        corners = left, top, max(left, right - 1), max(top, bottom - 1)
        draw.rectangle(corners, outline=_color(label), width=2)
        if "box_labels" in objects:
            name, font = legible(class_name(label, classes))
            draw.text((left + 3, top + 1), name, "white", font, stroke_width=1, stroke_fill="black")
    for points in objects.get("keypoints", ()):
        for number in np.flatnonzero(points[:, 2] > 0).tolist():
            centre = points[number, :2] * zoom
            around = [*(centre - _POINT_RADIUS), *(centre + _POINT_RADIUS)]
            draw.ellipse(around, _color(number), "black")
    return shown


def class_name(label: int, classes: Sequence[str]) -> str:
    return classes[label] if 0 <= label < len(classes) else str(label)


def _color(number: int) -> tuple[int, ...]:
    return tuple(round(255 * c) for c in colorsys.hsv_to_rgb(number * _GOLDEN_RATIO % 1, 0.9, 1))
