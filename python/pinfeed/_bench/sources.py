"""The same files through each kind of source."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

import pinfeed as pf
from pinfeed import _native
from pinfeed._bench import copies, core, loader, peers, remote, shares
from pinfeed._bench.contender import Contender
from pinfeed._bench.server import Server

_LATENCY_S = 0.005
_PARQUET_WINDOWS = 8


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


_COPIES: dict[str, Callable[[copies.Files, Path], _native.Source]] = {
    "tar": copies.tar,
    "tfrecord": copies.tfrecord,
    "arrow": copies.arrow,
    "zip": copies.stored_zip,
    "recordio": copies.record_io,
    "lmdb": copies.lmdb,
    "sequence": lambda files, _: pf.FromSequence(_Files(files, 0)),
    "sequence-5ms": lambda files, _: pf.FromSequence(_Files(files, _LATENCY_S)),
}
NAMES = (*_COPIES, "parquet-hub", "parquet-snappy", "remote", "arrays")


class Sources:
    """Writes the copies into `scratch`. The server runs until `stack` is closed."""

    def __init__(
        self,
        names: Sequence[str],
        dataset: core.Dataset,
        settings: core.Settings,
        scratch: Path,
        stack: ExitStack,
    ) -> None:
        self._dataset, self._settings, self._scratch, self._stack = (
            dataset,
            settings,
            scratch,
            stack,
        )
        self._classes = dataset._classes()
        ids = {name: id_ for id_, name in enumerate(self._classes)}
        self._files = [
            (path, ids.get(path.relative_to(settings.data).parts[0], 0)) for path in dataset.paths()
        ]
        self._remote: remote.Remote | None = None
        self.contenders: list[Contender] = []
        for name in filter(names.__contains__, NAMES):
            try:
                self.contenders += self._contenders_of(name)
            except ModuleNotFoundError as error:
                reason = f"{error.name} is not installed"
                self.contenders.append(Contender.absent(f"pinfeed-{name}", reason))
            except OSError as error:
                raise pf.Error(f"the {name} copy cannot be made in {scratch}: {error}") from error

    def completed(self, report: core.Report) -> tuple[str, str]:
        """The report's tables and JSON, with the shares. It runs an epoch of the served shards."""
        found, served = json.loads(report.json), self._remote
        names = {each.name for each in self.contenders}
        image_bytes = served.image_bytes if served else None
        found["shares"] = shares.entries_of(found["results"], names, image_bytes)
        tables = report.tables + ("\n" + shares.table(found["shares"])) * bool(found["shares"])
        if served:
            fetched = served.bytes_of_an_epoch(self._settings)
            found["remote"] = {
                "latency_s": remote.LATENCY_S,
                "samples": served.samples,
                "dataset_bytes": served.dataset_bytes,
                "epoch_bytes": fetched,
            }
            tables += (
                f"\nThe shards are {served.dataset_bytes / 2**30:.1f} GiB, behind "
                f"{remote.LATENCY_S * 1e3:.0f} ms of latency. "
                f"An epoch fetched {fetched / served.dataset_bytes:.3f} times their size.\n"
            )
        return tables, json.dumps(found, indent=2) + "\n"

    def _contenders_of(self, name: str) -> list[Contender]:
        dataset, settings = self._dataset, self._settings
        if name == "arrays":
            from pinfeed._bench import cifar

            return cifar.contenders(settings, len(dataset))
        folder = self._scratch / name
        folder.mkdir()
        if name == "remote":
            return self._served(folder)
        if name.startswith("parquet"):
            return self._parquet(name, folder)
        source = copies.with_classes(_COPIES[name](self._files, folder), self._classes)
        repeated = pf.Subset(source, np.arange(len(dataset)) % len(self._files))
        return loader.contenders(repeated, dataset.paths(), settings, f"pinfeed-{name}")

    def _served(self, folder: Path) -> list[Contender]:
        server = self._stack.enter_context(closing(Server(folder, remote.LATENCY_S)))
        self._remote = served = remote.Remote(self._files, server)
        ours = served.contenders(self._classes, self._settings)
        return ours + peers.remote_contenders(self._dataset, self._settings, served)

    def _parquet(self, name: str, folder: Path) -> list[Contender]:
        """Its files are many windows long, or a reader would keep all that it has unpacked."""
        samples = max(_PARQUET_WINDOWS * loader.WINDOW, self._settings.batch_size)
        source = copies.parquet(self._files, folder, samples, hub_style=name == "parquet-hub")
        source = copies.with_classes(source, self._classes)
        return loader.block_contenders(source, self._settings, f"pinfeed-{name}")
