"""The part for `pinfeed run`: PyTorch's own loaders, over a dataset with masks and boxes.

A sample's draws depend on its key alone. So the dataset, called outside any loader, says what
Pillow and torchvision make of it.
"""

import itertools
import random
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import tv_tensors
from torchvision.transforms import v2

import pinfeed.torch

from . import dataset
from .digests import digest
from .part import Settings, run_part

VARIANTS = 2  # of each sample. Key k is a variant of sample k % COUNT
BATCH = 16


class Scenes(Dataset[Any]):
    def __init__(self, root: Path) -> None:
        self.root = root
        self.transform = v2.Compose(
            [
                v2.RandomResizedCrop(96),
                v2.RandomHorizontalFlip(),
                v2.ColorJitter(0.4, 0.4, 0.4),
                v2.ToImage(),
                v2.ToDtype(torch.float32, scale=True),
                v2.Normalize([0.4, 0.5, 0.6], [0.2, 0.3, 0.4]),
            ]
        )

    def __len__(self) -> int:
        return VARIANTS * dataset.COUNT

    def __getitem__(self, key: int) -> tuple[Any, ...]:
        index = key % dataset.COUNT
        image = Image.open(dataset.image_path(self.root, index)).convert("RGB")
        mask = tv_tensors.Mask(Image.open(dataset.mask_path(self.root, index)))
        corners = torch.from_numpy(dataset.boxes_of(index, *image.size)).float()
        boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=image.size[::-1])
        torch.default_generator.manual_seed(key)
        return key, *self.transform(image, mask, boxes)


def rounds(settings: Settings, counts: Counter[str]) -> Iterator[bool]:
    torch.set_num_threads(1)
    scenes, rng = Scenes(Path(settings.root)), random.Random(settings.seed)
    expected = [digest(scenes[key][1:]) for key in range(len(scenes))]
    where = settings.device if settings.device.startswith("cuda") else "cpu"
    order: list[int] = []
    loaders = [
        DataLoader(scenes, BATCH, sampler=order, num_workers=2, persistent_workers=stay)
        for stay in (True, False)
    ]

    def check(loader: DataLoader[Any], keys: list[int], steps: int | None) -> list[int]:
        """Runs one loop over these keys, which breaks after `steps`. Returns those that came."""
        order[:], came = keys, []
        for batch_keys, *fields in itertools.islice(loader, steps):
            if str(fields[0].device) != where:
                sys.exit(f"FAULT: training: images are on {fields[0].device}, and not on {where}")
            fields = [field.cpu() for field in fields]
            for row, key in enumerate(batch_keys.tolist()):
                if digest([field[row] for field in fields]) != expected[key]:
                    sys.exit(f"FAULT: training: sample {key} differs from torchvision's")
                came.append(key)
        return came

    while True:
        # Each round ends with the same loader, so that the part always rests in the same state.
        for first, second in loaders, loaders[::-1]:
            keys = [rng.randrange(VARIANTS) * dataset.COUNT + i for i in range(dataset.COUNT)]
            rng.shuffle(keys)
            came = check(first, keys, rng.randrange(1, len(keys) // BATCH))
            came += check(second, keys[len(came) :], None)
            if came != keys:
                sys.exit("FAULT: training: an epoch loses, repeats or reorders samples")
            counts.update({"samples": len(came), "epochs": 1, "resumes": 1})
        counts["recorded"] = pinfeed.torch.stats()["recorded"]
        if counts["recorded"] != counts["samples"]:
            sys.exit(f"FAULT: training: not all was recorded\n{pinfeed.torch.report()}")
        yield True


if __name__ == "__main__":
    run_part(rounds)
