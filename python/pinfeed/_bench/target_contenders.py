"""Sets pinfeed beside the DataLoader on a recipe beyond classification."""

from functools import partial
from pathlib import Path

import numpy as np

import pinfeed as pf
from pinfeed._bench import core, loader
from pinfeed._bench.contender import Contender, Feed, device_name
from pinfeed._bench.copies import cache_in
from pinfeed._bench.target_recipes import BUCKETS, TARGET_RECIPES, TargetRecipe
from pinfeed._native import Source


def contenders(
    name: str, paths: list[Path], settings: core.Settings, scratch: Path
) -> list[Contender]:
    """pinfeed, and then the DataLoader. Writes into `scratch`, which must outlive the rounds."""
    from pinfeed._bench import target_dataloader

    recipe, folder = TARGET_RECIPES[name], scratch / name
    try:
        recipe.write(paths, folder)
    except OSError as error:
        raise pf.Error(f"the dataset for {name} cannot be made in {scratch}: {error}") from error
    epoch = max(recipe.epoch, len(paths), settings.batch_size * len(BUCKETS))
    files = np.arange(epoch) % len(paths)
    with cache_in(scratch):
        source = pf.Subset(recipe.open(folder), files)
    opens = partial(_open, recipe, source, settings, scratch)
    own = Contender("pinfeed", device_name(settings.device), opens, name)
    return [own, *target_dataloader.contenders(name, folder, files.tolist(), settings)]


def _open(
    recipe: TargetRecipe, source: Source, settings: core.Settings, scratch: Path, threads: int
) -> Feed:
    with cache_in(scratch):  # for the index of sizes
        return loader.open_feed(source, recipe.transforms, settings, threads, **recipe.options)
