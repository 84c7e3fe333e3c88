"""Writes datasets with masks, boxes or large images, from the pixels of a folder's files."""

import json
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

import pinfeed as pf

Size = tuple[int, int]
"""Height and width."""

_COCO_SIZES = [(480, 640), (427, 640), (640, 480), (480, 640), (426, 640), (640, 427), (612, 612)]
_LARGE_PIXELS = 2_000_000
_LARGE_ASPECTS = [3 / 2, 4 / 3, 2 / 3, 1, 16 / 9, 3 / 4, 3 / 2, 9 / 16, 5 / 4]
_CLASSES = 20


def image_path(folder: Path, index: int) -> Path:
    return folder / "images" / f"{index:09}.jpg"


def mask_path(folder: Path, index: int) -> Path:
    return folder / "masks" / f"{index:09}.png"


def annotations_path(folder: Path) -> Path:
    return folder / "instances.json"


def coco_size(index: int) -> Size:
    return _COCO_SIZES[index % len(_COCO_SIZES)]


def large_size(index: int) -> Size:
    aspect = _LARGE_ASPECTS[index % len(_LARGE_ASPECTS)]
    return round((_LARGE_PIXELS / aspect) ** 0.5), round((_LARGE_PIXELS * aspect) ** 0.5)


def write_segmentation(paths: list[Path], folder: Path) -> None:
    _write_images(paths, folder, coco_size)
    mask_path(folder, 0).parent.mkdir()
    for index in range(len(paths)):
        mask = Image.new("L", coco_size(index)[::-1])
        for label, outline in _blobs(index):
            ImageDraw.Draw(mask).polygon(outline.ravel().tolist(), label)
        mask.save(mask_path(folder, index))


def write_detection(paths: list[Path], folder: Path) -> None:
    _write_images(paths, folder, coco_size)
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for index in range(len(paths)):
        height, width = coco_size(index)
        name = image_path(folder, index).name
        images.append({"id": index, "file_name": name, "height": height, "width": width})
        for label, outline in _blobs(index):
            corner, sides = outline.min(0), np.ptp(outline, axis=0)
            annotations.append(
                {
                    "id": len(annotations),
                    "image_id": index,
                    "category_id": label,
                    "bbox": [*corner.tolist(), *sides.round(2).tolist()],
                    "segmentation": [outline.ravel().tolist()],
                    "iscrowd": 0,
                }
            )
    categories = [{"id": label, "name": f"class {label}"} for label in range(1, _CLASSES + 1)]
    coco = {"images": images, "annotations": annotations, "categories": categories}
    annotations_path(folder).write_text(json.dumps(coco), encoding="utf-8")


def write_diffusion(paths: list[Path], folder: Path) -> None:
    _write_images(paths, folder, large_size)


def _write_images(paths: list[Path], folder: Path, size_of: Callable[[int], Size]) -> None:
    """Mosaics, since an enlarged image has too little detail, and so would decode too quickly."""

    def write(index: int) -> None:
        height, width = size_of(index)
        canvas = Image.new("RGB", (width, height))
        turn, top = index, 0
        while top < height:
            left, bottom = 0, height
            while left < width:
                tile = Image.fromarray(pf.decode(paths[turn % len(paths)]))
                canvas.paste(tile, (left, top))
                turn, left, bottom = turn + 1, left + tile.width, min(bottom, top + tile.height)
            top = bottom
        canvas.save(image_path(folder, index), quality=90)

    image_path(folder, 0).parent.mkdir(parents=True)
    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(len(paths))))


def _blobs(index: int) -> list[tuple[int, NDArray[np.float64]]]:
    """An image's objects, seven on average: each a class and the x and y of its outline."""
    rng = np.random.default_rng(index)
    sides = np.array(coco_size(index)[::-1])
    angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    circle = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    blobs = []
    for _ in range(rng.integers(3, 12)):
        reach = rng.uniform(0.04, 0.3, 2) * rng.uniform(0.7, 1, (len(circle), 1))
        outline = (rng.uniform(0.1, 0.9, 2) + circle * reach).clip(0, 1) * sides
        blobs.append((int(rng.integers(1, _CLASSES + 1)), outline.round(2)))
    return blobs
