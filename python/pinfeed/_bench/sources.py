"""The same files through each kind of source."""

import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import pinfeed as pf
from pinfeed import _native
from pinfeed._bench import copies, loader
from pinfeed._bench.contender import Contender
from pinfeed._native import bench

_LATENCY_S = 0.005


class _Files:
    """What a user would write around a client for remote storage."""

    def __init__(self, files: copies.Files, latency_s: float) -> None:
        self._files = files
        self._latency_s = latency_s

    def __len__(self) -> int:
        return len(self._files)

    def __getitem__(self, index: int) -> tuple[bytes, int]:
        if self._latency_s:
            time.sleep(self._latency_s)
        path, label = self._files[index]
        return path.read_bytes(), label


def contenders(dataset: bench.Dataset, settings: bench.Settings, scratch: Path) -> list[Contender]:
    """Writes the copies into `scratch`, which must outlive the rounds."""
    paths = dataset.paths()
    classes = dataset._classes()
    ids = {name: id_ for id_, name in enumerate(classes)}
    files = [(path, ids.get(path.relative_to(settings.data).parts[0], 0)) for path in paths]
    makers: dict[str, Callable[[], _native.Source]] = {
        "tar": lambda: copies.tar(files, scratch),
        "tfrecord": lambda: copies.tfrecord(files, scratch),
        "arrow": lambda: copies.arrow(files, scratch),
        "sequence": lambda: pf.FromSequence(_Files(files, 0)),
        "sequence-5ms": lambda: pf.FromSequence(_Files(files, _LATENCY_S)),
    }
    found = []
    for name, make in makers.items():
        try:
            source = make()
        except ModuleNotFoundError as error:
            found.append(Contender.absent(f"pinfeed-{name}", f"{error.name} is not installed"))
            continue
        except OSError as error:
            raise pf.Error(f"the {name} copy cannot be made in {scratch}: {error}") from error
        # Concat gives the copy the folder's classes, which a recipe that mixes labels needs.
        named = pf.Concat([source], classes=classes or None)
        repeated = pf.Subset(named, np.arange(len(dataset)) % len(files))
        found += loader.contenders(repeated, paths, settings, f"pinfeed-{name}")
    try:
        from pinfeed._bench import cifar
    except ModuleNotFoundError as error:
        return [*found, Contender.absent("pinfeed-arrays", f"{error.name} is not installed")]
    return found + cifar.contenders(settings, len(dataset))
