"""Training a torchvision model from each loader, and from one batch that stays on the GPU."""

import itertools
from collections.abc import Generator, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torchvision import models

from pinfeed._bench import core
from pinfeed._bench.contender import Batches, Contender, Feed, device_name


class Trainer:
    """Eager steps in bfloat16 autocast and channels-last, with SGD. No step waits for the GPU."""

    def __init__(self, model: str, settings: core.Settings) -> None:
        if not (settings.device.startswith("cuda") and torch.cuda.is_available()):
            raise ValueError("--train needs --device cuda and a CUDA build of PyTorch")
        if settings.dtype == "uint8" or settings.layout == "nhwc":
            raise ValueError("--train needs a float --dtype, and --layout nchw or channels_last")
        self._settings = settings
        self._device = torch.device(settings.device)
        self._model = models.get_model(model).to(self._device, memory_format=torch.channels_last)
        self._optimizer = torch.optim.SGD(self._model.parameters(), lr=0.01, momentum=0.9)
        for batch in itertools.islice(self._resident_batches(), 5):  # cuDNN picks its kernels
            self._step(*batch)

    def fed_by(self, loader: Contender) -> Contender:
        def open_feed(threads: int) -> Feed:
            feed = loader.open(threads)
            finish = partial(torch.cuda.synchronize, self._device)
            return replace(feed, batches=self._train(feed.batches), finish=finish)

        return replace(loader, device=device_name(self._settings.device), open=open_feed)

    def resident(self) -> Contender:
        return self.fed_by(Contender("resident", "", lambda _: Feed(self._resident_batches(), 5)))

    def _resident_batches(self) -> Batches:
        settings = self._settings
        shape = (settings.batch_size, 3, core.CROP_SIDE, core.CROP_SIDE)
        images = torch.randn(shape, device=self._device, dtype=getattr(torch, settings.dtype))
        if settings.layout == "channels_last":
            images = images.contiguous(memory_format=torch.channels_last)
        labels = torch.randint(1000, shape[:1], device=self._device)
        while True:
            yield images, labels

    def _train(self, batches: Iterable[Any]) -> Generator[Any, None, None]:
        for batch in batches:
            images, labels = (each.to(self._device, non_blocking=True) for each in batch)
            self._step(images, labels % 1000)
            yield batch

    def _step(self, images: torch.Tensor, labels: torch.Tensor) -> None:
        with torch.autocast("cuda", torch.bfloat16):
            loss = torch.nn.functional.cross_entropy(self._model(images), labels)
        self._optimizer.zero_grad()
        torch.autograd.backward(loss)
        self._optimizer.step()
