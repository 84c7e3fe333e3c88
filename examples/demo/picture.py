"""Saves a batch as one picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

COLUMNS = 6
GAP = 4
CAPTION_HEIGHT = 16


def save_grid(images: NDArray[np.uint8], captions: Sequence[str], path: Path) -> None:
    """Lays out NHWC images in rows, each above its caption."""
    count, height, width, _ = images.shape
    across, down = width + GAP, height + CAPTION_HEIGHT + GAP
    rows = -(-count // COLUMNS)
    sheet = Image.new("RGB", (min(count, COLUMNS) * across + GAP, rows * down + GAP), "white")
    for number, (image, caption) in enumerate(zip(images, captions, strict=True)):
        tile = Image.new("RGB", (width, height + CAPTION_HEIGHT), "white")
        tile.paste(Image.fromarray(image))
        # Pillow's built-in font has few other letters.
        text = caption.encode("ascii", "backslashreplace").decode()
        ImageDraw.Draw(tile).text((2, height + 2), text, fill="black")
        row, column = divmod(number, COLUMNS)
        sheet.paste(tile, (GAP + column * across, GAP + row * down))
    sheet.save(path)
