"""pinfeed.torch.DataLoader, as a script written for PyTorch's uses it."""

import itertools
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DistributedSampler
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

from pinfeed import IMAGENET_MEAN, IMAGENET_STD
from pinfeed._bench import core, distance
from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.loader import stage_seconds
from pinfeed._recipes import RECIPES, Chain
from pinfeed.torch import DataLoader


class _Folder(ImageFolder):  # type: ignore[misc]
    """The benchmark's files, repeated to the length of its epoch."""

    def __init__(self, paths: list[Path], repeats: int, transform: Any) -> None:
        self._paths, self._repeats = paths, repeats
        super().__init__("", transform)

    def find_classes(self, directory: str) -> tuple[list[str], dict[str, int]]:
        return [], {}

    def make_dataset(self, *arguments: Any, **options: Any) -> list[tuple[str, int]]:
        return [(str(path), i % 1000) for i, path in enumerate(self._paths)] * self._repeats


def contender(dataset: core.Dataset, settings: core.Settings) -> Contender:
    paths = dataset.paths()
    transform = _transform(RECIPES["basic"](v2).views["image"].levels, settings)
    folder = _Folder(paths, len(dataset) // len(paths), transform)
    opens, far = partial(_open, folder, settings), _distance(paths[: distance.FILES], settings)
    return Contender("pinfeed-torch", device_name(settings.device), opens, distance=far)


def _transform(levels: Chain, settings: core.Settings) -> Any:
    chain = [*levels, v2.ToImage()]
    if settings.dtype != "uint8":
        chain += [
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(IMAGENET_MEAN, IMAGENET_STD),
            v2.ToDtype(getattr(torch, settings.dtype)),
        ]
    return v2.Compose(chain)


def _distance(paths: list[Path], settings: core.Settings) -> tuple[float, float]:
    folder = _Folder(paths, 1, _transform([v2.Resize(distance.SIZE)], settings))
    with DataLoader(folder, len(paths), device=settings.device) as loader:
        loader._options.update(decode=settings.decode, transfer=settings.transfer)
        return distance.from_pillow(next(iter(loader))[0].cpu(), paths)


def _open(folder: _Folder, settings: core.Settings, threads: int) -> Feed:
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
    prefetch = settings.depth + core.BATCHES_PAST_RING
    return Feed(_batches(loader), prefetch, stage_seconds=lambda: stage_seconds(loader.stats()))


def _batches(loader: DataLoader) -> Batches:
    with loader:
        for epoch in itertools.count():
            loader.sampler.set_epoch(epoch)
            yield from loader
