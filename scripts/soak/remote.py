"""The part that reads tar shards with masks from the failing server, into PyTorch's tensors."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import pinfeed as pf

from . import dataset, server
from .part import Settings, run_part
from .trial import Batch, Trial, take_turns

SIDE = 128


def is_like_pillow(root: Path, batch: Batch) -> bool:
    def cropped(path: Path, crop: list[int], mode: Image.Resampling) -> Image.Image:
        x, y, width, height = crop
        with Image.open(path) as image:
            return image.crop((x, y, x + width, y + height)).resize((SIDE, SIDE), mode)

    rows = zip(batch["index"].tolist(), batch["crop"].tolist(), strict=True)
    for row, (index, crop) in enumerate(rows):
        image = cropped(dataset.image_path(root, index), crop, Image.Resampling.BILINEAR)
        mask = cropped(dataset.mask_path(root, index), crop, Image.Resampling.NEAREST)
        expected = {"image": image, "mask": mask, "label": index % dataset.CLASSES}
        if not all(
            np.array_equal(batch[field][row], np.asarray(expected[field])) for field in expected
        ):
            return False
    return True


def rounds(settings: Settings, counts: Counter[str]) -> Iterator[bool]:
    root, shards = Path(settings.root), f"{{0..{dataset.SHARDS - 1}}}.tar"
    options = {"transforms": [pf.RandomResizedCrop(SIDE)], "layout": "nhwc"}
    options |= {"fields": ["image", "mask", "label", "crop"]}
    on_disk = pf.WebDataset(root / "shards" / shards, mask="mask")
    trial = Trial("remote", on_disk, options, partial(is_like_pillow, root))
    storage = pf.Storage(connections=16, timeout=server.TIMEOUT_S)
    trial.source = pf.WebDataset(f"{settings.url}/{shards}", mask="mask", storage=storage)
    yield from take_turns([trial], settings, counts, "torch")


if __name__ == "__main__":
    run_part(rounds)
