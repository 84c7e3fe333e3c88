"""Recognises the usual layouts of datasets with masks or boxes."""

import re
from pathlib import Path
from typing import Any

import pinfeed as pf
from pinfeed._sources.base import Source

_COCO_FILE = re.compile(r"annotations|instances|keypoints|coco", re.IGNORECASE)


def open_by_layout(data: Path, naming: dict[str, Any]) -> Source | None:
    """None if `data` has no such layout. `naming` is for `Masks`."""
    if data.suffix == ".json" and data.is_file() and _has_coco_name(data):
        return pf.Coco(_images_of(data), data)
    images = data / "images"
    if not images.is_dir():
        return None
    candidates = [data / "masks", data / "labels", *data.glob("*.json")]
    candidates += data.glob("annotations/*.json")
    found = [(flag, path) for path in sorted(candidates) if (flag := _flag_for(path))]
    if not found:
        return None
    if len(found) > 1:
        choices = " or ".join(f"{flag} {path}" for flag, path in found)
        raise ValueError(f"{data} has several kinds of targets: give {images} with {choices}")
    flag, path = found[0]
    if flag == "--masks":
        return pf.Paired(images, {"mask": pf.Masks(path, **naming)})
    return pf.Yolo(images, path) if flag == "--labels" else pf.Coco(_images_of(path), path)


def unread_targets(data: Path) -> Path | None:
    """Something in or beside a folder that looks like targets, in a layout that is not opened."""
    before, images, after = f"{data.absolute()}/".rpartition("/images/")
    nearby = [Path(before, "labels", after)] if images else []
    for pattern in "annotations/*.json", "*/labels", "*/masks", "SegmentationClass":
        nearby += sorted(data.glob(pattern))
    nearby += filter(_has_coco_name, sorted(data.glob("*.json")))
    return next((path for path in nearby if path.exists()), None)


def _flag_for(path: Path) -> str | None:
    if not path.is_dir():
        return "--annotations" if path.is_file() and _has_coco_name(path) else None
    return "--labels" if path.name == "labels" and any(path.rglob("*.txt")) else "--masks"


def _has_coco_name(path: Path) -> bool:
    return bool(_COCO_FILE.search(path.name)) or path.parent.name == "annotations"


def _images_of(annotations: Path) -> Path:
    """COCO's own annotations/instances_val2017.json goes with val2017 or images/val2017."""
    folder = annotations.absolute().parent
    root = folder.parent if folder.name == "annotations" else folder
    split = annotations.stem.rpartition("_")[2]
    for images in root / split, root / "images" / split, root / "images":
        if images.is_dir() and images != folder:
            return images
    if root != folder:
        raise ValueError(f"where are the images? Give their folder and --annotations {annotations}")
    return folder
