"""Generates a labelled JPEG set, whose classes differ in pattern but not in colour."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Plane = NDArray[np.float64]

WIDTH, HEIGHT = 320, 256
IMAGES_PER_CLASS = 150

# Where the ink goes, from each pixel's phase. No crop or flip turns one class into another.
PATTERNS: dict[str, Callable[[Plane, Plane], NDArray[np.bool_]]] = {
    "checks": lambda x, y: np.sin(x) * np.sin(y) > 0,
    "columns": lambda x, y: np.sin(x) > 0,
    "dots": lambda x, y: np.sin(x) + np.sin(y) > 1.2,
    "rows": lambda x, y: np.sin(y) > 0,
}


def draw(pattern: str, rng: np.random.Generator) -> Image.Image:
    frequency = 2 * np.pi / rng.uniform(20, 36)
    tilt = rng.uniform(-0.15, 0.15)
    y, x = np.indices((HEIGHT, WIDTH)) * frequency + rng.uniform(0, 2 * np.pi, (2, 1, 1))
    inked = PATTERNS[pattern](x + tilt * y, y - tilt * x)
    ink, paper = rng.permutation([rng.uniform(0, 110, 3), rng.uniform(145, 255, 3)])
    pixels = np.where(inked[..., None], ink, paper) + rng.normal(0, 8, (HEIGHT, WIDTH, 1))
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def generate(root: Path) -> None:
    """Writes a folder for each class under `root`."""
    rng = np.random.default_rng(0)
    for pattern in PATTERNS:
        (root / pattern).mkdir(parents=True, exist_ok=True)
        for number in range(IMAGES_PER_CLASS):
            draw(pattern, rng).save(root / pattern / f"{number:03}.jpg", quality=90)
