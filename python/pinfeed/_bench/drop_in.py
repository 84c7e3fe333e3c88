"""pinfeed.torch.DataLoader, as a script written for PyTorch's uses it."""

import itertools
from functools import partial
from typing import Any

import torch
from torch.utils.data import DistributedSampler
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

from pinfeed import IMAGENET_MEAN, IMAGENET_STD
from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.loader import stage_seconds
from pinfeed._bench.recipes import RECIPES
from pinfeed._native import bench
from pinfeed.torch import DataLoader


class _Folder(ImageFolder):  # type: ignore[misc]
    """The benchmark's files, repeated to the length of its epoch."""

    def __init__(self, dataset: bench.Dataset, transform: Any) -> None:
        self._dataset = dataset
        super().__init__("", transform)

    def find_classes(self, directory: str) -> tuple[list[str], dict[str, int]]:
        return [], {}

    def make_dataset(self, *arguments: Any, **options: Any) -> list[tuple[str, int]]:
        files = [(str(path), i % 1000) for i, path in enumerate(self._dataset.paths())]
        return files * (len(self._dataset) // len(files))


def contender(dataset: bench.Dataset, settings: bench.Settings) -> Contender:
    chain = [*RECIPES["basic"](v2).views["image"].levels, v2.ToImage()]
    if settings.dtype != "uint8":
        chain += [
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(IMAGENET_MEAN, IMAGENET_STD),
            v2.ToDtype(getattr(torch, settings.dtype)),
        ]
    opens = partial(_open, _Folder(dataset, v2.Compose(chain)), settings)
    return Contender("pinfeed-torch", device_name(settings.device), opens)


def _open(folder: _Folder, settings: bench.Settings, threads: int) -> Feed:
    loader = DataLoader(
        folder,
        settings.batch_size,
        sampler=DistributedSampler(folder, num_replicas=1, rank=0),
        drop_last=True,
        device=settings.device,
    )
    # PyTorch's signature has no place for these, and the row must share them with pinfeed's.
    shared = {name: getattr(settings, name) for name in ("layout", "decode", "transfer", "depth")}
    loader._options.update(shared, threads=threads)
    prefetch = settings.depth + bench.BATCHES_PAST_RING
    return Feed(_batches(loader), prefetch, stage_seconds=lambda: stage_seconds(loader.stats()))


def _batches(loader: DataLoader) -> Batches:
    with loader:
        for epoch in itertools.count():
            loader.sampler.set_epoch(epoch)
            yield from loader
