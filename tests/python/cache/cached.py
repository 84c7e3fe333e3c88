"""What the sample cache's tests share."""

import hashlib

import numpy as np
from PIL import Image

import pinfeed as pf

PLENTY = "64MiB"


def write_photos(root, count, kinds=("jpg",), size=(160, 120)):
    """Smooth pictures with some grain. Image i is in class i % 3."""
    paths = []
    for i in range(count):
        rng = np.random.default_rng(i)
        blobs = Image.fromarray(rng.integers(20, 230, (9, 9, 3), np.uint8))
        pixels = np.asarray(blobs.resize((size[0] + i % 7, size[1] + i % 5), Image.BICUBIC))
        image = Image.fromarray(pixels + rng.integers(0, 20, pixels.shape, np.uint8))
        kind = kinds[i % len(kinds)]
        paths.append(root / f"class{i % 3}" / f"{i:03}.{kind.split('-')[-1]}")
        paths[-1].parent.mkdir(parents=True, exist_ok=True)
        options = {"quality": 90, "progressive": kind == "progressive-jpg"}
        (image.convert("L") if kind.startswith("gray") else image).save(paths[-1], **options)
    return paths


def make(source, device="cpu", transforms=None, **options):
    usual = {"batch_size": 4, "shuffle": True, "threads": 2, "world_size": 1}
    usual |= {"fields": ["image", "label", "index"], "framework": "numpy"}
    usual["decode"] = "auto" if device == "cpu" else "device"
    transforms = transforms or [pf.RandomResizedCrop(24)]
    return pf.Loader(source, transforms, device=device, **usual | options)


def digests(batches):
    return [
        hashlib.sha256(b"".join(np.ascontiguousarray(each).tobytes() for each in batch)).hexdigest()
        for batch in batches
    ]


def epochs(loader, count):
    return [digests(loader) for _ in range(count)]


def uncached(source, count, **options):
    with make(source, **options) as loader:
        return epochs(loader, count)
