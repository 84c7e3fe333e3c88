"""PyTorch's DataLoader on the same files and recipe. Its batches stay on the host."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import io, transforms
from torchvision.transforms import v2

from pinfeed import IMAGENET_MEAN, IMAGENET_STD, Error
from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._native import bench

_PREFETCH_FACTOR = 2  # PyTorch's default

_Load = Callable[[str], torch.Tensor]


def contenders(dataset: bench.Dataset, settings: bench.Settings) -> list[Contender]:
    paths = [str(path) for path in dataset.paths()]
    normalize = settings.dtype != "uint8"
    loads = {"dataloader-pillow": _with_pillow(normalize), "dataloader-v2": _with_v2(normalize)}
    dtype = getattr(torch, settings.dtype)
    return [
        Contender(
            name,
            device_name("cpu"),
            partial(_open, _Images(paths, len(dataset), load, dtype, settings.layout), settings),
        )
        for name, load in loads.items()
    ]


def _open_rgb(path: str) -> Image.Image:
    with Image.open(path) as image:
        return image.convert("RGB")


def _with_pillow(normalize: bool) -> _Load:
    steps = [
        _open_rgb,
        transforms.RandomResizedCrop(bench.CROP_SIDE),
        transforms.RandomHorizontalFlip(),
    ]
    if normalize:
        steps += [transforms.ToTensor(), transforms.Normalize(IMAGENET_MEAN, IMAGENET_STD)]
    else:
        steps += [transforms.PILToTensor()]
    load: _Load = transforms.Compose(steps)
    return load


def _decode_rgb(path: str) -> torch.Tensor:
    image: torch.Tensor = io.decode_image(io.read_file(path), io.ImageReadMode.RGB)
    return image


def _with_v2(normalize: bool) -> _Load:
    steps = [
        _decode_rgb,
        v2.RandomResizedCrop(bench.CROP_SIDE, antialias=True),
        v2.RandomHorizontalFlip(),
    ]
    if normalize:
        steps += [v2.ToDtype(torch.float32, scale=True), v2.Normalize(IMAGENET_MEAN, IMAGENET_STD)]
    load: _Load = v2.Compose(steps)
    return load


@dataclass
class _Images(Dataset[tuple[torch.Tensor, int]]):
    paths: list[str]
    size: int
    load: _Load
    dtype: torch.dtype
    layout: str

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        path = self.paths[index % len(self.paths)]
        try:
            image = self.load(path).to(self.dtype)
        except (OSError, RuntimeError) as error:
            raise Error(f"{path}: PyTorch cannot load it: {error}") from None
        # A channels-last batch is a view of an NHWC one. The index stands in for a label.
        return (image if self.layout == "nchw" else image.permute(1, 2, 0)), index


def _open(images: _Images, settings: bench.Settings, workers: int) -> Feed:
    return Feed(
        _batches(images, settings, workers), prefetch=workers * _PREFETCH_FACTOR, burst=workers
    )


def _batches(images: _Images, settings: bench.Settings, workers: int) -> Batches:
    # The workers live as long as this loader, which goes when the generator is closed.
    loader = DataLoader(
        images,
        settings.batch_size,
        pin_memory=bool(settings.train),
        shuffle=True,
        num_workers=workers,
        drop_last=True,
        prefetch_factor=_PREFETCH_FACTOR,
        persistent_workers=True,
    )
    while True:
        for batch, labels in loader:
            yield batch.permute(0, 3, 1, 2) if settings.layout == "channels_last" else batch, labels
