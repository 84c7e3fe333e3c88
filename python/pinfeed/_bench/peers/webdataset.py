"""WebDataset's resampled shards, batched inside DataLoader workers."""

from functools import partial
from importlib.metadata import version
from typing import Any

import torch
import webdataset as wds

from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.copies import write_shards
from pinfeed._bench.peers import tensors
from pinfeed._bench.peers.work import Work
from pinfeed._bench.remote import Remote

_SHUFFLED = 1000


def contenders(work: Work) -> list[Contender]:
    shards = write_shards([(path, i) for i, path in enumerate(work.paths)], work.scratch)
    return [_row("webdataset", work, [str(shard) for shard in shards])]


def remote_contenders(work: Work, served: Remote) -> list[Contender]:
    """It streams each shard through the program curl."""
    return [_row("webdataset-remote", work, served.urls)]


def _row(name: str, work: Work, shards: list[str]) -> Contender:
    note = f"{version('webdataset')}; decodes and transforms as dataloader-v2 does"
    return Contender(name, device_name("cpu"), partial(_open, work, shards), note=note)


def _open(work: Work, shards: list[str], workers: int) -> Feed:
    samples = wds.WebDataset(shards, resampled=True, shardshuffle=False)
    if work.random:
        samples = samples.shuffle(_SHUFFLED)
    samples = samples.map(partial(_load, tensors.loading(work)))
    # PyTorch's collation writes straight into shared memory, which saves a copy of the batch.
    batches = samples.batched(work.batch_size, collation_fn=torch.utils.data.default_collate)
    # As for the DataLoader: the consumer is already waiting when each worker ends its first.
    return Feed(_batches(batches, workers), prefetch=workers - 1, burst=workers)


def _batches(batches: Any, workers: int) -> Batches:
    yield from wds.WebLoader(batches, batch_size=None, num_workers=workers)


def _load(load: tensors.Load, sample: dict[str, Any]) -> tuple[torch.Tensor, int]:
    (encoded,) = (value for key, value in sample.items() if key != "cls" and key[:2] != "__")
    return load(encoded, int(sample["cls"]))
