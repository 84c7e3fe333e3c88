"""The recipes beyond classification, each on a dataset that is written for it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import pinfeed as pf
from pinfeed._bench import target_datasets
from pinfeed._native import Source

BATCH_SIZE = 16
FILES = 256
PAD_MULTIPLE = 32
MASK_FILL = 255
BUCKETS = [
    (1024, 1024),
    *[(896, 1152), (832, 1216), (768, 1344), (640, 1536)],
    *[(1152, 896), (1216, 832), (1344, 768), (1536, 640)],
]
"""Those of SDXL."""


def segmentation_steps(ops: ModuleType, **crop: Any) -> list[Any]:
    return [
        ops.RandomResize(256, 1024),
        ops.RandomCrop(512, pad_if_needed=True, **crop),
        ops.RandomHorizontalFlip(),
        ops.ColorJitter(0.4, 0.4, 0.4, 0.1),
    ]


def detection_steps(ops: ModuleType) -> list[Any]:
    return [ops.RandomShortestSize(list(range(480, 801, 32)), 1333), ops.RandomHorizontalFlip()]


@dataclass(frozen=True)
class TargetRecipe:
    write: Callable[[list[Path], Path], None]
    open: Callable[[Path], Source]
    transforms: list[Any]
    options: dict[str, Any] = field(default_factory=dict)
    epoch: int = 131_072
    """The files are repeated to at least this many samples."""


_NORMALIZE = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)

TARGET_RECIPES = {
    "segmentation": TargetRecipe(
        target_datasets.write_segmentation,
        lambda folder: pf.Paired(folder / "images", {"mask": pf.Masks(folder / "masks")}),
        [*segmentation_steps(pf), _NORMALIZE],
        {"mask_fill": MASK_FILL},
    ),
    "detection": TargetRecipe(
        target_datasets.write_detection,
        lambda folder: pf.Coco(folder / "images", target_datasets.annotations_path(folder)),
        [*detection_steps(pf), _NORMALIZE],
        {"unequal": "pad", "pad_multiple": PAD_MULTIPLE},
    ),
    "diffusion": TargetRecipe(
        target_datasets.write_diffusion,
        lambda folder: pf.ImageFolder(folder / "images"),
        [pf.FitBucket("lanczos"), pf.RandomHorizontalFlip(), pf.Normalize([0.5] * 3, [0.5] * 3)],
        {"sampler": pf.AspectBuckets(BUCKETS)},
        epoch=8192,  # every repeat is read for its size
    ),
}
