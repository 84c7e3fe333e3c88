"""The generated samples: each an image, a mask, a class and three boxes."""

import io
import json
import tarfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

COUNT = 320
CLASSES = 10
SHARDS = 4
_SUFFIXES = ["jpg"] * 14 + ["png", "webp"]


def image_path(root: Path, index: int) -> Path:
    return root / f"images/{index:04}.{_SUFFIXES[index % len(_SUFFIXES)]}"


def mask_path(root: Path, index: int) -> Path:
    return root / f"masks/{index:04}.png"


def boxes_of(index: int, width: int, height: int) -> NDArray[np.int64]:
    """x1, y1, x2 and y2 of each. Box i has the class i, and in the mask the level i + 1."""
    half = np.array([width, height]) // 2
    corners, sides = np.random.default_rng(index).integers(8, half, (2, 3, 2))
    return np.hstack([corners, corners + sides])


def write(root: Path) -> int:
    """As files, as COCO's JSON and as tar shards. Returns the bytes of the images."""
    for folder in "images", "masks", "shards":
        (root / folder).mkdir()
    annotations = []
    for index in range(COUNT):
        for label, (x1, y1, x2, y2) in enumerate(_write_sample(root, index).tolist()):
            box = {"bbox": [x1, y1, x2 - x1, y2 - y1], "segmentation": [[x1, y1, x2, y1, x1, y2]]}
            annotations.append({"image_id": index, "category_id": label, **box})
    coco = {
        "images": [{"id": i, "file_name": image_path(root, i).name} for i in range(COUNT)],
        "categories": [{"id": label, "name": str(label)} for label in range(3)],
        "annotations": annotations,
    }
    (root / "instances.json").write_text(json.dumps(coco))
    for shard, indices in enumerate(np.array_split(range(COUNT), SHARDS)):
        _write_shard(root, root / f"shards/{shard}.tar", indices.tolist())
    return sum(image_path(root, index).stat().st_size for index in range(COUNT))


def _write_sample(root: Path, index: int) -> NDArray[np.int64]:
    rng = np.random.default_rng([index, 1])
    width, height = rng.integers(40, 400, 2).tolist()
    blobs = Image.fromarray(rng.integers(0, 256, (24, 24, 3), np.uint8))
    options = {"quality": 95, "subsampling": index % 3, "progressive": index % 11 == 10}
    blobs.resize((width, height)).save(image_path(root, index), None, **options)
    boxes, mask = boxes_of(index, width, height), np.zeros((height, width), np.uint8)
    for level, (x1, y1, x2, y2) in enumerate(boxes, 1):
        mask[y1:y2, x1:x2] = level
    Image.fromarray(mask).save(mask_path(root, index))
    return boxes


def _write_shard(root: Path, path: Path, indices: list[int]) -> None:
    with tarfile.open(path, "w", format=tarfile.USTAR_FORMAT) as shard:
        for index in indices:
            members = {
                image_path(root, index).name: image_path(root, index).read_bytes(),
                f"{index:04}.mask": mask_path(root, index).read_bytes(),
                f"{index:04}.cls": b"%d" % (index % CLASSES),
            }
            for name, content in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                shard.addfile(member, io.BytesIO(content))
