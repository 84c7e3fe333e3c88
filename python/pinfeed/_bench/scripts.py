"""Datasets as scripts write them, in PyTorch's DataLoader with and without `pinfeed run`."""

import ctypes
import multiprocessing
import random
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import torch
from PIL import Image, ImageFilter, ImageOps
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms as T

from pinfeed import IMAGENET_MEAN, IMAGENET_STD, Error
from pinfeed._bench import core
from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._recipes import TIMM_OPTIONS
from pinfeed.torch import install, uninstall

_PREFETCH_FACTOR = 2  # PyTorch's default
_TO_VALUES = [T.ToTensor(), T.Normalize(IMAGENET_MEAN, IMAGENET_STD)]

Load = Callable[[str], Any]


def _with_pillow(*recipes: Any) -> Load:
    def load(path: str) -> Any:
        image = Image.open(path).convert("RGB")
        views = [recipe(image) for recipe in recipes]
        return views if len(views) > 1 else views[0]

    return load


def _cropped(*more: Any, side: int = 224, **options: Any) -> Any:
    first = [T.RandomResizedCrop(side, **options), T.RandomHorizontalFlip()]
    return T.Compose([*first, *more, *_TO_VALUES])


def _distorted(blur: float, solarize: float = 0, **options: Any) -> Any:
    def own(image: Image.Image) -> Image.Image:
        if random.random() < blur:
            image = image.filter(ImageFilter.GaussianBlur(random.uniform(0.1, 2)))
        return ImageOps.solarize(image) if random.random() < solarize else image

    jitter = T.RandomApply([T.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8)
    return _cropped(jitter, T.RandomGrayscale(0.2), own, **options)


def _randaugment() -> Load:
    settings = {"translate_const": 100, **TIMM_OPTIONS}
    policy = import_module("timm.data").rand_augment_transform("rand-m9-mstd0.5-inc1", settings)
    return _with_pillow(_cropped(policy))


def _dino() -> Load:
    large = {"scale": (0.4, 1), "interpolation": T.InterpolationMode.BICUBIC}
    small = _distorted(0.5, side=96, **{**large, "scale": (0.05, 0.4)})
    return _with_pillow(_distorted(1, **large), _distorted(0.1, 0.2, **large), *[small] * 8)


def _opencv() -> Load:
    cv2 = import_module("cv2")
    cv2.setNumThreads(0)

    def load(path: str) -> torch.Tensor:
        pixels = cv2.cvtColor(cv2.resize(cv2.imread(path), (224, 224)), cv2.COLOR_BGR2RGB)
        return torch.from_numpy(pixels).permute(2, 0, 1).float().div(255)

    return load


_SCRIPTS: dict[str, Callable[[], Load]] = {
    "crop": lambda: _with_pillow(_cropped()),
    "randaugment": _randaugment,
    "moco": lambda: _with_pillow(_distorted(1), _distorted(0.1, 0.2)),
    "dino": _dino,
    "opencv": _opencv,
}


class _Files(Dataset[tuple[Any, int]]):
    def __init__(self, dataset: core.Dataset, load: Load) -> None:
        self._paths, self._size, self._load = list(map(str, dataset.paths())), len(dataset), load
        # Shared with the workers, which would otherwise finish their batches before they end.
        self.stopping = multiprocessing.RawValue(ctypes.c_bool)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> tuple[Any, int]:
        if self.stopping.value:
            raise Error("the round is over")
        return self._load(self._paths[index % len(self._paths)]), index % 1000


def contenders(names: list[str], dataset: core.Dataset, settings: core.Settings) -> list[Contender]:
    found = []
    for name in names:
        try:
            files = _Files(dataset, _SCRIPTS[name]())
        except ModuleNotFoundError as error:
            found.append(Contender.absent(f"script-{name}", f"it needs {error.name}"))
            continue
        for who, device in ("pinfeed-run", settings.device), ("dataloader", None):
            opens = partial(_open, files, settings.batch_size, device)
            found.append(Contender(who, device_name(device or "cpu"), opens, f"script-{name}"))
    return found


def _open(files: _Files, batch_size: int, device: str | None, workers: int) -> Feed:
    # The workers get ahead while pinfeed starts up. Without it, the consumer is always waiting.
    stock = (workers + 2) * _PREFETCH_FACTOR if device else workers - 1
    finish = torch.cuda.synchronize if str(device).startswith("cuda") else lambda: None
    return Feed(_batches(files, batch_size, device, workers), stock, workers, finish=finish)


def _batches(files: _Files, batch_size: int, device: str | None, workers: int) -> Batches:
    loader = DataLoader(
        files,
        batch_size,
        shuffle=True,
        num_workers=workers,
        drop_last=True,
        multiprocessing_context="fork",
        prefetch_factor=_PREFETCH_FACTOR,
    )
    files.stopping.value = False
    try:
        if device:
            install(device)
        while True:
            yield from loader
    finally:
        files.stopping.value = True
        uninstall()
