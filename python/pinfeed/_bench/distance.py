"""How far a loader's pixels are from Pillow's, on whole files resized to the recipe's square."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from pinfeed import IMAGENET_MEAN, IMAGENET_STD, Error
from pinfeed._bench import core

FILES = 128
"""How many of the first files are compared."""
SIZE = (core.CROP_SIDE, core.CROP_SIDE)


def from_pillow(images: Any, paths: list[Path]) -> tuple[float, float]:
    """The mean and the largest difference. `images` is uint8, or normalised floats."""
    if hasattr(images, "is_floating_point"):  # NumPy cannot take PyTorch's bfloat16
        images = images.float() if images.is_floating_point() else images
    means, largest = [], 0.0
    for image, path in zip(np.asarray(images), paths, strict=True):
        levels = image if image.shape[-1] == 3 else np.moveaxis(image, 0, -1)
        if levels.dtype != np.uint8:  # whole levels hide the rounding of a short float
            levels = np.rint((levels * np.array(IMAGENET_STD) + IMAGENET_MEAN) * 255)
        difference = np.abs(levels - np.asarray(_resized(path), np.float32))
        means.append(float(difference.mean()))
        largest = max(largest, float(difference.max()))
    return float(np.mean(means)), largest


def _resized(path: Path) -> Image.Image:
    try:
        with Image.open(path) as image:
            return image.convert("RGB").resize(SIZE, Image.Resampling.BILINEAR)
    except OSError as error:
        raise Error(f"{path}: Pillow cannot load it, to compare pixels with: {error}") from error
