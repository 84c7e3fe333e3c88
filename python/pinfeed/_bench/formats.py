"""The same images, saved again in the other formats that datasets come in."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import pinfeed as pf
from pinfeed._bench import core, loader
from pinfeed._bench.contender import Contender

_SAVED_AS: dict[str, dict[str, Any]] = {
    "progressive": {"format": "JPEG", "quality": 90, "progressive": True},
    "png": {"format": "PNG"},
    "webp": {"format": "WEBP", "quality": 85},
}
_WEB_MIX = ["original"] * 13 + ["progressive"] * 5 + ["png", "webp"]
"""Of every twenty files. The originals are taken to be baseline JPEGs."""


def write_copies(paths: list[Path], folder: Path) -> dict[str, list[Path]]:
    """Returns the files of each format and of the web mix, in the order of `paths`."""
    copies = {name: [folder / f"{i}.{name}" for i in range(len(paths))] for name in _SAVED_AS}

    def write(i: int) -> None:
        image = Image.fromarray(pf.decode(paths[i]))
        for name, options in _SAVED_AS.items():
            image.save(copies[name][i], **options)

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, range(len(paths))))
    choices = {"original": paths, **copies}
    mix = [choices[_WEB_MIX[i % len(_WEB_MIX)]][i] for i in range(len(paths))]
    return {**copies, "web-mix": mix}


def contenders(dataset: core.Dataset, settings: core.Settings, scratch: Path) -> list[Contender]:
    """Writes the copies into `scratch`, which must outlive the rounds."""
    try:
        copies = write_copies(dataset.paths(), scratch)
    except OSError as error:
        raise pf.Error(f"the copies cannot be made in {scratch}: {error}") from error
    found = []
    for name, paths in copies.items():
        # The labels do not matter, but a recipe that mixes them needs classes.
        source = pf.FileList(paths, labels=[0] * len(paths), classes=dataset._classes() or ["all"])
        repeated = pf.Subset(source, np.arange(len(dataset)) % len(paths))
        found += loader.contenders(repeated, paths, settings, f"pinfeed-{name}")
        found += loader.cached_contenders(source, len(dataset), settings, f"pinfeed-{name}")
    return found
