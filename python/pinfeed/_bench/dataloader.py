"""PyTorch's DataLoader on the same files and recipes. Its batches stay on the host."""

import shutil
from functools import partial
from importlib.util import find_spec

from torch.utils.data import DataLoader

from pinfeed import Error
from pinfeed._bench import core
from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.torchvision_images import Images

_PREFETCH_FACTOR = 2  # PyTorch's default


def contenders(dataset: core.Dataset, settings: core.Settings) -> list[Contender]:
    found = []
    for recipe in settings.chosen_recipes():
        for name in filter(settings.compares_with, ["dataloader-pillow", "dataloader-v2"]):
            if recipe == "timm" and (name == "dataloader-v2" or not find_spec("timm")):
                found.append(Contender.absent(f"{name}-timm", "it needs timm and PIL images"))
                continue
            images = Images(dataset, settings, recipe, pillow=name == "dataloader-pillow")
            require_shared_memory(recipe, images.sample_bytes(), settings)
            opens = partial(_open, images, settings)
            far = images.distance() if recipe == "basic" else None
            found.append(Contender(name, device_name("cpu"), opens, recipe, distance=far))
    return found


def require_shared_memory(recipe: str, sample_bytes: int, settings: core.Settings) -> None:
    """A worker that runs out of it dies, or loses its batch and leaves the consumer waiting."""
    batch = settings.batch_size * sample_bytes
    # The workers' batches arrive together, and the consumer still holds one.
    needed, free = (max(settings.threads) + 1) * batch, shutil.disk_usage("/dev/shm").free
    if needed > free:
        raise Error(
            f"the DataLoader needs at least {needed >> 20} MiB of /dev/shm for {recipe}, and "
            f"{free >> 20} MiB are free: enlarge it, or lower --batch-size or --threads"
        )


def _open(images: Images, settings: core.Settings, workers: int) -> Feed:
    # Only a consumer that trains lets the workers build up a stock. One that drops its batches is
    # already waiting when each worker ends its first, and a slow recipe's takes many seconds.
    stock = workers * _PREFETCH_FACTOR if settings.train else workers - 1
    return Feed(_batches(images, settings, workers), prefetch=stock, burst=workers)


def _batches(images: Images, settings: core.Settings, workers: int) -> Batches:
    # The workers live as long as this loader, which goes when the generator is closed.
    loader = DataLoader(
        images,
        settings.batch_size,
        pin_memory=bool(settings.train),
        shuffle=True,
        num_workers=workers,
        collate_fn=images.collate,
        drop_last=True,
        prefetch_factor=_PREFETCH_FACTOR,
        persistent_workers=True,
    )
    images.stopping.value = False
    try:
        while True:
            for *views, labels in loader:
                if settings.layout == "channels_last":  # a view of an NHWC batch
                    views = [view.permute(0, 3, 1, 2) for view in views]
                yield *views, labels
    finally:
        images.stopping.value = True
