"""The Loaders behind a DataLoader: one for each live iterator, and anew if the dataset changes."""

import json
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import torch

from pinfeed import Loader
from pinfeed._torch.dataset import Contents
from pinfeed._torch.idle import IdleWatch
from pinfeed._torch.order import Order


class _LoaderLikePillow(Loader):
    _clips_deep_gray = True


@dataclass
class Opened:
    """A loader, what it was made from, and the iterator that is in the middle of it."""

    loader: Loader
    contents: Contents
    seed: int
    table: torch.Tensor | None
    """If there is one, the loader's labels are its rows."""
    user: Any = None
    """A weak reference, because a loop that breaks off says so only by dropping its iterator."""
    idle_watch: IdleWatch = field(default_factory=IdleWatch)

    def in_use(self) -> bool:
        user = self.user
        return user is not None and user() is not None

    def rest(self) -> None:
        self.loader._late.native.rest()


class Loaders:
    """The first is made at first use: scripts seed, and trainers start their ranks, later."""

    def __init__(
        self, dataset: Any, contents: Contents, order: Order, options: Mapping[str, Any]
    ) -> None:
        self._dataset, self._contents = dataset, contents
        self._order, self._options = order, options
        self.latest: Opened | None = None  # the one that checkpoints follow
        self._all: weakref.WeakSet[Loader] = weakref.WeakSet()
        self._loaded: Mapping[str, Any] | None = None  # until an epoch begins
        self._sought = False  # the same
        self._epoch_of_draw: dict[int, int] = {}
        self.is_closed = False

    def current(self, draw: Callable[[], int]) -> Opened:
        if self.latest is None:
            self.latest = self._fresh(draw())
        return self.latest

    def resumes_within_epoch(self) -> bool:
        return self._loaded is not None and self._loaded["position"] > 0

    def set_epoch(self, epoch: int, draw: Callable[[], int]) -> None:
        self.current(draw).loader.set_epoch(epoch)
        self._sought = True

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        opened = self._fresh(0)
        opened.loader.load_state_dict(state)
        loaded = opened.loader.state_dict()
        opened.seed = int(loaded["seed"])
        self._loaded = {**loaded, "seed": str(self._order.own_seed(opened.seed))}
        opened.loader.load_state_dict(self._loaded)
        self.latest, self._sought = opened, True

    def begin(self, user: object, draw: int | None) -> Opened:
        """`draw` is what the iterator `user` took from PyTorch's generator, if anything."""
        opened = self._fresh(draw or 0)
        if draw is not None:
            # A draw comes again only if the generator was reseeded, and then so does its epoch.
            native = opened.loader._late.native
            epoch = self._epoch_of_draw.setdefault(draw, native.upcoming_epoch())
            if not self._sought:
                native.set_epoch(epoch)
        self._loaded, self._sought = None, False
        opened.user = weakref.ref(user)
        opened.idle_watch.restart(opened)
        return opened

    def close(self) -> None:
        self.is_closed = True
        if self.latest is not None:
            self.latest.idle_watch.stop()
        for loader in list(self._all):
            loader.close()

    def _fresh(self, first_seed: int) -> Opened:
        """A loader that no iterator is using, for the dataset as it is now."""
        if self.is_closed:
            raise RuntimeError("the loader is closed")
        if not (now := Contents(self._dataset)).same_as(self._contents):
            self._contents = now
        if problems := self._contents.all_problems():
            raise ValueError(
                f"the dataset can no longer be translated ({'; '.join(problems)}): "
                "make a new DataLoader"
            )
        before = self.latest
        if before and before.contents is self._contents and not before.in_use():
            return before
        opened = self._open(before.seed if before else first_seed)
        late = opened.loader._late  # past the Loader, which would also set the sampler's epoch
        if self._loaded is not None:
            late.load_state(json.dumps(self._loaded))
        if before:
            late.native.set_epoch(before.loader._late.native.upcoming_epoch())
        return opened

    def _open(self, seed: int) -> Opened:
        files, table = self._contents.samples
        if files is None:
            raise ValueError("the dataset is empty")
        loader = _LoaderLikePillow(
            files,
            seed=self._order.own_seed(seed),
            framework="torch",
            **self._order.loader_arguments(),
            **self._contents.loader_arguments(),
            **self._options,
        )
        self._all.add(loader)
        return Opened(loader, self._contents, seed, table)
