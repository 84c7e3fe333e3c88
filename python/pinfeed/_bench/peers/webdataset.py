"""WebDataset's resampled shards, batched inside DataLoader workers."""

from functools import partial
from importlib.metadata import version
from typing import Any

import torch
import webdataset as wds
from torchvision import io
from torchvision.transforms import v2

from pinfeed import IMAGENET_MEAN, IMAGENET_STD
from pinfeed._bench.contender import Batches, Contender, Feed, device_name
from pinfeed._bench.copies import write_shards
from pinfeed._bench.peers.work import SIDE, Work
from pinfeed._recipes import RECIPES

_SHUFFLED = 1000


def contenders(work: Work) -> list[Contender]:
    shards = write_shards([(path, i) for i, path in enumerate(work.paths)], work.scratch)
    opens = partial(_open, work, [str(shard) for shard in shards])
    note = f"{version('webdataset')}; decodes and transforms as dataloader-v2 does"
    return [Contender("webdataset", device_name("cpu"), opens, note=note)]


def _open(work: Work, shards: list[str], workers: int) -> Feed:
    chain = RECIPES["basic"](v2).views["image"].levels if work.random else [v2.Resize([SIDE] * 2)]
    if work.dtype != "uint8":
        chain += [
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(IMAGENET_MEAN, IMAGENET_STD, inplace=True),
        ]
    samples = wds.WebDataset(shards, resampled=True, shardshuffle=False)
    if work.random:
        samples = samples.shuffle(_SHUFFLED)
    samples = samples.map(partial(_load, work, v2.Compose(chain)))
    # PyTorch's collation writes straight into shared memory, which saves a copy of the batch.
    batches = samples.batched(work.batch_size, collation_fn=torch.utils.data.default_collate)
    # As for the DataLoader: the consumer is already waiting when each worker ends its first.
    return Feed(_batches(batches, workers), prefetch=workers - 1, burst=workers)


def _batches(batches: Any, workers: int) -> Batches:
    yield from wds.WebLoader(batches, batch_size=None, num_workers=workers)


def _load(work: Work, transform: Any, sample: dict[str, Any]) -> tuple[torch.Tensor, int]:
    (encoded,) = (value for key, value in sample.items() if key != "cls" and key[:2] != "__")
    data = torch.frombuffer(bytearray(encoded), dtype=torch.uint8)
    image = transform(io.decode_image(data, io.ImageReadMode.RGB)).to(getattr(torch, work.dtype))
    return image if work.layout == "nchw" else image.movedim(0, -1), int(sample["cls"])
