"""What a peer is asked to do."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pinfeed import IMAGENET_MEAN, IMAGENET_STD
from pinfeed._bench import core

SIDE = core.CROP_SIDE
AREA = (0.08, 1.0)
ASPECT = (3 / 4, 4 / 3)
MEAN_LEVELS = 255 * np.array(IMAGENET_MEAN)
STD_LEVELS = 255 * np.array(IMAGENET_STD)

# A whole row of pixels, since NumPy is slow to broadcast over an axis of three.
_SCALE = np.tile(1 / STD_LEVELS, (SIDE, 1)).astype(np.float32)
_SHIFT = np.tile(-MEAN_LEVELS / STD_LEVELS, (SIDE, 1)).astype(np.float32)


@dataclass(frozen=True)
class Work:
    paths: list[Path]
    """A file's place here stands in for its label."""
    epoch: int
    batch_size: int
    dtype: str
    layout: str
    device: str
    scratch: Path
    """A folder of its own, for a converted dataset."""
    trains: bool = False
    """Whether a PyTorch model takes the batches."""
    cache_bytes: int = 0
    """How much of the device's memory a row with a cache may fill, or 0 for no such row."""
    random: bool = True
    """If not, the files come in order, each resized whole and not flipped."""

    @classmethod
    def of(cls, dataset: core.Dataset, settings: core.Settings, scratch: Path) -> "Work":
        batches = settings.batch_size, settings.dtype, settings.layout, settings.device
        cache_bytes = settings.device_cache_bytes() if "device" in settings.caches else 0
        trains = bool(settings.train)
        return cls(dataset.paths(), len(dataset), *batches, scratch, trains, cache_bytes)

    def order(self) -> Iterator[int]:
        """Endless places in `paths`."""
        places = list(range(len(self.paths)))
        while True:
            if self.random:
                random.shuffle(places)
            yield from places

    def normalized(self, images: NDArray[np.uint8]) -> NDArray[Any]:
        """An NHWC batch as float32, for a peer that has no such operator. It frees the GIL."""
        if self.dtype == "uint8":
            return images
        floats = np.empty(images.shape, np.float32)
        for image, out in zip(images, floats, strict=True):  # one at a time stays in the cache
            out[...] = image
            out *= _SCALE
            out += _SHIFT
        return floats
