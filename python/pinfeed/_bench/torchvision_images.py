"""A recipe as a PyTorch dataset and its `collate_fn`, both of which run in the workers."""

import ctypes
import multiprocessing
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch.utils.data import Dataset, default_collate
from torchvision import io
from torchvision.transforms import v2

from pinfeed import IMAGENET_MEAN, IMAGENET_STD, Error
from pinfeed._bench import core, distance
from pinfeed._recipes import RECIPES


class Images(Dataset[tuple[Any, ...]]):
    """A sample is its views, from one decode, and then a stand-in for its label."""

    def __init__(
        self, dataset: core.Dataset, settings: core.Settings, recipe_name: str, pillow: bool
    ) -> None:
        recipe = RECIPES[recipe_name](v2)
        last = [v2.PILToTensor()] if pillow else []
        if settings.dtype != "uint8":
            last += [
                v2.ToDtype(torch.float32, scale=True),
                v2.Normalize(IMAGENET_MEAN, IMAGENET_STD, inplace=True),
            ]
        self._resize = v2.Compose([v2.Resize(distance.SIZE), *last])
        self._views = [
            v2.Compose([*view.levels, *last, *recipe.normalized])
            for view in recipe.views.values()
            for _ in range(view.count)
        ]
        self._classes = len(dataset._classes()) or 1
        self._mix = recipe.mix(self._classes) if recipe.mix else None
        self._pillow = pillow
        self._paths = [str(path) for path in dataset.paths()]
        self._size = len(dataset)
        self._dtype = getattr(torch, settings.dtype)
        self._planar = settings.layout == "nchw"
        # Shared with the workers, which would otherwise finish their batches before they end.
        self.stopping = multiprocessing.RawValue(ctypes.c_bool)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        if self.stopping.value:
            raise Error("the round is over")
        image = self._load(self._paths[index % len(self._paths)])
        views = [view(image) for view in self._views]
        return *(views if self._mix else map(self._formatted, views)), index % self._classes

    def collate(self, samples: list[tuple[Any, ...]]) -> Any:
        if not self._mix:
            return default_collate(samples)
        # Not default_collate, which would spend shared memory on the batch before it is mixed.
        images, labels = zip(*samples, strict=True)
        mixed, weights = self._mix(torch.stack(images), torch.tensor(labels))
        return [self._formatted(mixed).contiguous(), weights]

    def distance(self) -> tuple[float, float]:
        paths = self._paths[: distance.FILES]
        images = torch.stack([self._formatted(self._resize(self._load(path))) for path in paths])
        return distance.from_pillow(images, [Path(path) for path in paths])

    def sample_bytes(self) -> int:
        return sum(self._formatted(view).nbytes for view in self[0][:-1])

    def _load(self, path: str) -> Any:
        try:
            if not self._pillow:
                return io.decode_image(io.read_file(path), io.ImageReadMode.RGB)
            with Image.open(path) as image:
                return image.convert("RGB")
        except (OSError, RuntimeError) as error:
            raise Error(f"{path}: PyTorch cannot load it: {error}") from None

    def _formatted(self, pixels: torch.Tensor) -> torch.Tensor:
        pixels = pixels.to(self._dtype)
        return pixels if self._planar else pixels.movedim(-3, -1)
