"""The work on one sample, for the peers that leave it to torchvision."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torchvision import io
from torchvision.transforms import v2

from pinfeed import IMAGENET_MEAN, IMAGENET_STD
from pinfeed._bench.peers.work import SIDE, Work
from pinfeed._recipes import RECIPES

Load = Callable[[bytes, int], tuple[torch.Tensor, int]]


def loading(work: Work) -> Load:
    """A function of a file's bytes and its label."""
    chain = RECIPES["basic"](v2).views["image"].levels if work.random else [v2.Resize([SIDE] * 2)]
    if work.dtype != "uint8":
        chain += [
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(IMAGENET_MEAN, IMAGENET_STD, inplace=True),
        ]
    return partial(_load, work, v2.Compose(chain))


def _load(work: Work, transform: Any, encoded: bytes, label: int) -> tuple[torch.Tensor, int]:
    data = torch.frombuffer(bytearray(encoded), dtype=torch.uint8)
    image = transform(io.decode_image(data, io.ImageReadMode.RGB)).to(getattr(torch, work.dtype))
    return image if work.layout == "nchw" else image.movedim(0, -1), label
