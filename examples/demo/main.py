"""Trains a small classifier on batches from the OpenCL ring, times the loader, saves a batch."""

import argparse
import sys
import time
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

import patterns
import pinfeed as pf
from classifier import Classifier
from picture import save_grid

# "opencl" is the first GPU, or else a CPU's driver such as PoCL.
DEVICE = "opencl" if any(device.kind == "opencl" for device in pf.devices()) else "cpu"
NORMALIZE = pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)
STEPS = 100
HELD_OUT_EVERY = 5
REQUIRED_ACCURACY = 0.9


def shuffled(source: pf.ImageFolder, transforms: list[Any], **options: Any) -> pf.Loader:
    return pf.Loader(source, transforms, shuffle=True, device=DEVICE, **options)


def save_batch(source: pf.ImageFolder, path: Path) -> None:
    transforms = [pf.RandomResizedCrop(160), pf.RandomHorizontalFlip()]
    fields = ["image", "name"]
    with shuffled(source, transforms, batch_size=24, layout="nhwc", fields=fields) as loader:
        images, names = next(iter(loader))
    save_grid(images, ["/".join(Path(name).parts[-2:]) for name in names], path)
    print(f"Saved a batch as {path}")


def print_throughput(source: pf.ImageFolder) -> None:
    transforms = [pf.RandomResizedCrop(224), pf.RandomHorizontalFlip(), NORMALIZE]
    depth = 3
    with shuffled(source, transforms, batch_size=64, depth=depth, fields=["image"]) as loader:
        batches = loader.repeat()
        # What was prefetched while the kernels compiled must not count.
        for _ in range(2 * depth + 1):
            next(batches)
        count, start = 0, time.perf_counter()
        while (seconds := time.perf_counter() - start) < 3:
            count += len(next(batches)[0])
    print(f"Throughput: {count / seconds:,.0f} images/s")
    print("  (decode, random resized crop to 224, flip, normalise to float32, copy back to NumPy)")


def train(source: pf.ImageFolder, classes: int) -> float:
    """Returns the accuracy on images that training never used."""
    model = Classifier(classes)
    options = {"batch_size": 64, "layout": "nhwc", "fields": ["image", "label", "index"]}

    transforms = [pf.RandomResizedCrop(48, scale=(0.4, 1.0)), pf.RandomHorizontalFlip(), NORMALIZE]
    with shuffled(source, transforms, **options) as loader:
        for step, (images, labels, index) in enumerate(islice(loader.repeat(), STEPS)):
            used = index % HELD_OUT_EVERY != 0
            if used.any():
                loss = model.learn(images[used], labels[used])
                if step % 20 == 0 or step == STEPS - 1:
                    print(f"  step {step:3}: loss {loss:.3f}", flush=True)

    right = total = 0
    with shuffled(source, [pf.Resize(56), pf.CenterCrop(48), NORMALIZE], **options) as loader:
        for images, labels, index in islice(loader, STEPS):
            held_out = index % HELD_OUT_EVERY == 0
            right += int(np.count_nonzero((model.predict(images) == labels) & held_out))
            total += int(np.count_nonzero(held_out))
    print(f"Right on {right} of {total} held-out images ({right / total:.1%}).")
    return right / total


def run(data: Path | None, output: Path) -> None:
    if DEVICE == "cpu":
        print("No usable OpenCL device. For one, install your GPU's driver, or a recent PoCL.")
    device = next(d for d in pf.devices() if d.kind == DEVICE)
    print(f"Device: {device.name} ({device.id})")

    output.mkdir(parents=True, exist_ok=True)
    root = data.expanduser() if data else output / "images"
    if data is None:
        print("Generating images", flush=True)
        patterns.generate(root)
    source = pf.ImageFolder(root)
    classes = len(source.classes or ())
    print(f"Images: {len(source):,} in {root}; classes: {classes or 'none'}", flush=True)

    save_batch(source, output / "batch.png")
    print_throughput(source)
    if classes < 2:
        print("Nothing to train on: that takes two or more class folders.")
        return

    print(f"Training, with every {HELD_OUT_EVERY}th image held out", flush=True)
    accuracy = train(source, classes)
    if data is not None:
        print("The classifier is a toy, made for simple patterns: expect little on photographs.")
    elif accuracy >= REQUIRED_ACCURACY:
        print(f"It learned the classes: a guess is right {1 / classes:.0%} of the time.")
    else:
        sys.exit(f"It did not learn the classes: a sound run reaches {REQUIRED_ACCURACY:.0%}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder of images (default: generate some)")
    parser.add_argument("--output", type=Path, default=Path("build/demo"), help="where files go")
    arguments = parser.parse_args()
    try:
        run(arguments.data, arguments.output)
    except (pf.Error, OSError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
