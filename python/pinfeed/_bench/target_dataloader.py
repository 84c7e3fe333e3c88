"""PyTorch's DataLoader on the recipes beyond classification."""

import ctypes
import json
import math
import multiprocessing
import random
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import io, tv_tensors
from torchvision.transforms import v2

from pinfeed import IMAGENET_MEAN, IMAGENET_STD, Error
from pinfeed._bench import core, target_datasets, target_recipes
from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.dataloader import require_shared_memory
from pinfeed._devices import find_device


def _to_values(mean: Any = IMAGENET_MEAN, std: Any = IMAGENET_STD) -> list[Any]:
    floats = v2.ToDtype(torch.float32, scale=True)
    return [v2.ToImage(), floats, v2.Normalize(mean, std, inplace=True), v2.ToPureTensor()]


class _Samples(Dataset[Any]):
    """A recipe's dataset. `files` has the number of each sample's file."""

    sample_bytes: int

    def __init__(self, folder: Path, files: list[int], pillow: bool) -> None:
        self.folder, self.files, self.pillow = folder, files, pillow
        self.stopping = multiprocessing.RawValue(ctypes.c_bool)  # ends the workers' batches early

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> Any:
        if self.stopping.value:
            raise Error("the round is over")
        path = target_datasets.image_path(self.folder, self.files[index])
        if self.pillow:
            return self.transform(Image.open(path).convert("RGB"), self.files[index])
        pixels = io.decode_image(str(path), io.ImageReadMode.RGB)
        return self.transform(tv_tensors.Image(pixels), self.files[index])

    def transform(self, image: Any, file: int) -> Any:
        raise NotImplementedError

    def batching(self, batch_size: int) -> dict[str, Any]:
        """Arguments of the DataLoader."""
        return {"batch_size": batch_size, "shuffle": True, "drop_last": True}

    def finish(self, *batch: torch.Tensor) -> tuple[Any, ...]:
        """What is left to do once a batch is on its device."""
        return batch


class _Segmentation(_Samples):
    sample_bytes = 512 * 512 * 13

    def __init__(self, folder: Path, files: list[int], pillow: bool) -> None:
        super().__init__(folder, files, pillow)
        fill = {tv_tensors.Mask: target_recipes.MASK_FILL, "others": 0}
        self._steps = v2.Compose([*target_recipes.segmentation_steps(v2, fill=fill), *_to_values()])

    def transform(self, image: Any, file: int) -> Any:
        path = target_datasets.mask_path(self.folder, file)
        mask = Image.open(path) if self.pillow else io.decode_image(str(path))
        image, mask = self._steps(image, tv_tensors.Mask(mask))
        return image, mask[0]

    def finish(self, *batch: torch.Tensor) -> tuple[Any, ...]:
        images, masks = batch
        return images, masks.long()  # they travel as bytes


class _Detection(_Samples):
    sample_bytes = 1216 * 1216 * 12

    def __init__(self, folder: Path, files: list[int], pillow: bool) -> None:
        super().__init__(folder, files, pillow)
        self._steps = v2.Compose([*target_recipes.detection_steps(v2), *_to_values()])
        self._objects = defaultdict(list)
        coco = json.loads(target_datasets.annotations_path(folder).read_bytes())
        for each in coco["annotations"]:
            x, y, width, height = each["bbox"]
            box = x, y, x + width, y + height
            self._objects[each["image_id"]].append((box, each["category_id"] - 1))

    def transform(self, image: Any, file: int) -> Any:
        corners, labels = zip(*self._objects[file], strict=True)
        size = target_datasets.coco_size(file)
        boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=size)
        return *self._steps(image, boxes), torch.tensor(labels)

    def batching(self, batch_size: int) -> dict[str, Any]:
        return super().batching(batch_size) | {"collate_fn": _collate_padded}

    def finish(self, *batch: Any) -> tuple[Any, ...]:
        images, boxes, labels, counts = batch
        return images, boxes.split(counts), labels.split(counts)


def _collate_padded(samples: list[Any]) -> tuple[Any, ...]:
    """Targets are joined, because each tensor that leaves a worker costs a file descriptor."""
    images, boxes, labels = zip(*samples, strict=True)
    step = target_recipes.PAD_MULTIPLE
    sides = [math.ceil(max(image.shape[axis] for image in images) / step) * step for axis in (1, 2)]
    shape = len(images), 3, *sides
    # Straight into shared memory, as default_collate does. It starts as zeros.
    storage = torch.UntypedStorage._new_shared(4 * math.prod(shape))  # type: ignore[no-untyped-call]
    batch = torch.empty(0).set_(storage).view(shape)
    for row, image in zip(batch, images, strict=True):
        row[:, : image.shape[1], : image.shape[2]] = image
    return batch, torch.cat(boxes), torch.cat(labels), list(map(len, boxes))


class _Diffusion(_Samples):
    sample_bytes = 1024 * 1024 * 12

    def __init__(self, folder: Path, files: list[int], pillow: bool) -> None:
        super().__init__(folder, files, pillow)
        self._steps = v2.Compose([v2.RandomHorizontalFlip(), *_to_values([0.5] * 3, [0.5] * 3)])
        self._buckets = {file: _nearest(*target_datasets.large_size(file)) for file in set(files)}

    def transform(self, image: Any, file: int) -> Any:
        height, width = self._buckets[file]
        scale = max(height / image.height, width / image.width)
        cover = round(image.width * scale), round(image.height * scale)
        left, top = random.randint(0, cover[0] - width), random.randint(0, cover[1] - height)
        image = image.resize(cover, Image.Resampling.LANCZOS)
        return (self._steps(image.crop((left, top, left + width, top + height))),)

    def batching(self, batch_size: int) -> dict[str, Any]:
        members = defaultdict(list)
        for index in random.sample(range(len(self)), len(self)):
            members[self._buckets[self.files[index]]].append(index)
        batches = [
            indices[end - batch_size : end]
            for indices in members.values()
            for end in range(batch_size, len(indices) + 1, batch_size)
        ]
        return {"batch_sampler": random.sample(batches, len(batches))}


def _nearest(height: int, width: int) -> tuple[int, int]:
    return min(target_recipes.BUCKETS, key=lambda b: abs(math.log(width / height * b[0] / b[1])))


SAMPLES = {"segmentation": _Segmentation, "detection": _Detection, "diffusion": _Diffusion}


def contenders(
    recipe: str, folder: Path, files: list[int], settings: core.Settings
) -> list[Contender]:
    info = find_device(settings.device, "native")
    device = info.id if info.kind == "cuda" else "cpu"
    if device != "cpu" and not torch.cuda.is_available():
        raise Error(f"--recipe {recipe} on {device} needs a build of PyTorch with CUDA")
    require_shared_memory(recipe, SAMPLES[recipe].sample_bytes, settings)
    found = []
    for name, pillow in ("dataloader-pillow", True), ("dataloader-v2", False):
        # Only Pillow has Lanczos.
        if name in (settings.against or [name]) and (pillow or recipe != "diffusion"):
            samples = SAMPLES[recipe](folder, files, pillow)
            opens = partial(_open, samples, settings.batch_size, device)
            found.append(Contender(name, device_name(device), opens, recipe))
    return found


def _open(samples: _Samples, batch_size: int, device: str, workers: int) -> Feed:
    def finish() -> None:
        if device != "cpu":
            torch.cuda.synchronize(device)

    finish()  # starts CUDA now, or the workers would build up a stock meanwhile
    return Feed(_batches(samples, batch_size, device, workers), workers - 1, workers, finish=finish)


def _batches(samples: _Samples, batch_size: int, device: str, workers: int) -> Batches:
    options: dict[str, Any] = {
        "num_workers": workers,
        "pin_memory": device != "cpu",
        "persistent_workers": True,
    }
    options |= {"multiprocessing_context": "fork", **samples.batching(batch_size)}
    loader = DataLoader(samples, **options)
    samples.stopping.value = False
    try:
        while True:
            for batch in loader:
                yield samples.finish(*(_moved(each, device) for each in batch))
    finally:
        samples.stopping.value = True


def _moved(value: Any, device: str) -> Any:
    return value.to(device, non_blocking=True) if isinstance(value, torch.Tensor) else value
