"""The part that takes files, some of them broken, through many recipes; and COCO's boxes."""

import random
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import pinfeed as pf

from . import dataset
from .part import Settings, run_part
from .trial import Batch, Trial, take_turns

FILES = 150
SIDE = 64


def photos(settings: Settings) -> list[Path]:
    folder = Path(settings.photos or f"{settings.root}/images").resolve()
    suffixes = (".jpg", ".jpeg", ".png", ".webp", ".bmp")
    found = sorted(path for path in folder.rglob("*") if path.suffix.lower() in suffixes)
    if not found:
        sys.exit(f"{folder} has no images")
    return random.Random(settings.seed).sample(found, min(FILES, len(found)))


def odd_files(folder: Path) -> list[Path]:
    """Three bad samples, a damaged scan that a device hands back, and a file for Pillow."""
    whole = dataset.image_path(folder, 0)
    data = whole.read_bytes()
    half = data[: len(data) // 2]
    contents = {"empty.jpg": b"", "cut.jpg": half, "holed.jpg": half + data[-100:]}
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    Image.open(whole).save(folder / "plain.bmp")
    return [folder / name for name in [*contents, "missing.jpg", "plain.bmp"]]


def recipes() -> dict[str, dict[str, Any]]:
    def speckle(array: Any, rng: np.random.Generator) -> None:
        array[::8, ::8] = rng.integers(256)

    normalize = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
    crop, flip = pf.RandomResizedCrop(SIDE), pf.RandomHorizontalFlip()
    center = [pf.Resize(72), pf.CenterCrop(SIDE)]
    mix = pf.RandomChoice([kind(num_classes=dataset.CLASSES) for kind in (pf.MixUp, pf.CutMix)])
    jitter = [pf.RandomResizedCrop(32), pf.ColorJitter(0.4, 0.4, 0.4, 0.1), pf.GaussianBlur(5)]
    views = {"image": [crop, flip], "small": jitter}
    return {
        "train": {"transforms": [pf.RandomResizedCrop(224), flip, normalize], "dtype": "float16"},
        "evaluate": {"transforms": center, "shuffle": False, "last_batch": "pad"},
        "mix": {"transforms": [crop, pf.RandAugment(), normalize, pf.RandomErasing(), mix]},
        "views": {"transforms": views, "fields": [*views, "label"], "layout": "nhwc"},
        "lambda": {"transforms": [crop, pf.Lambda(speckle)], "last_batch": "drop"},
    }


def boxes_follow_the_crop(root: Path, batch: Batch) -> bool:
    rows = zip(batch["index"], batch["crop"], batch["boxes"], batch["box_labels"], strict=True)
    for index, (x, y, width, height), boxes, labels in rows:
        with Image.open(dataset.image_path(root, index)) as image:
            written = dataset.boxes_of(index, *image.size)
        moved = ((written - [x, y] * 2) * SIDE / ([width, height] * 2)).clip(0, SIDE)
        kept = np.flatnonzero((moved[:, 2:] - moved[:, :2]).min(axis=1) >= 1)
        if not (np.array_equal(labels, kept) and np.allclose(boxes, moved[kept], atol=1e-3)):
            return False
    return True


def rounds(settings: Settings, counts: Counter[str]) -> Iterator[bool]:
    warnings.filterwarnings("ignore", ".*it is replaced")
    root = Path(settings.root)
    paths = photos(settings) + odd_files(root)
    files = pf.FileList(paths, [i % dataset.CLASSES for i in range(len(paths))])
    trials = [
        Trial(name, files, {"fields": ["image", "label"], "on_error": "replace", **recipe})
        for name, recipe in recipes().items()
    ]
    coco = pf.Coco(root / "images", root / "instances.json")
    fields = ["image", "crop", "boxes", "box_labels", "instances"]
    detection = {"transforms": [pf.RandomResizedCrop(SIDE)], "fields": fields}
    trials.append(Trial("boxes", coco, detection, partial(boxes_follow_the_crop, root)))
    yield from take_turns(trials, settings, counts, "numpy")


if __name__ == "__main__":
    run_part(rounds)
