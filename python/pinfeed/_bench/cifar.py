"""32-pixel images in an array: pf.Arrays, and the DataLoader on torchvision's CIFAR10 class."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch.utils.data import DataLoader
from torchvision import datasets, transforms

import pinfeed as pf
from pinfeed._bench import core, loader
from pinfeed._bench.contender import Batches, Contender, Feed, device_name

_SHAPE = (50_000, 32, 32, 3)
_MEAN, _STD = (0.4914, 0.4822, 0.4465), (0.2470, 0.2435, 0.2616)


class _Cifar(datasets.CIFAR10):  # type: ignore[misc]
    """Its own indexing, on the given arrays instead of its files, repeated to `size`."""

    def __init__(
        self, images: NDArray[np.uint8], labels: list[int], size: int, transform: Any
    ) -> None:
        datasets.VisionDataset.__init__(self, "", transform=transform)
        self.data, self.targets, self._size = images, labels, size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> Any:
        return super().__getitem__(index % len(self.data))


def contenders(settings: core.Settings, epoch: int) -> list[Contender]:
    """The pixels are noise: nothing here costs more or less for what an image shows."""
    rng = np.random.default_rng(0)
    images = rng.integers(0, 256, _SHAPE, np.uint8)
    labels = rng.integers(0, 10, len(images))
    ours, theirs = (
        [ops.RandomCrop(32, padding=4), ops.RandomHorizontalFlip()] for ops in (pf, transforms)
    )
    if settings.dtype == "uint8":
        theirs.append(transforms.PILToTensor())
    else:
        ours.append(pf.Normalize(_MEAN, _STD))
        theirs += [transforms.ToTensor(), transforms.Normalize(_MEAN, _STD, inplace=True)]
    source = pf.Subset(pf.Arrays(images, labels), np.arange(epoch) % len(images))
    dataset = _Cifar(images, labels.tolist(), epoch, transforms.Compose(theirs))
    opens = partial(loader.open_feed, source, ours, settings)
    return [
        Contender("pinfeed-arrays", device_name(settings.device), opens, "cifar"),
        Contender(
            "dataloader-pillow", device_name("cpu"), partial(_open, dataset, settings), "cifar"
        ),
    ]


def _open(dataset: _Cifar, settings: core.Settings, workers: int) -> Feed:
    return Feed(_batches(dataset, settings, workers), prefetch=2 * workers, burst=workers)


def _batches(dataset: _Cifar, settings: core.Settings, workers: int) -> Batches:
    batches: DataLoader[Any] = DataLoader(
        dataset,
        settings.batch_size,
        shuffle=True,
        num_workers=workers,
        drop_last=True,
        persistent_workers=True,
    )
    while True:
        yield from batches
