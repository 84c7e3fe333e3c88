"""Shuffled tar shards behind a slow server, beside the same shards in a folder."""

from dataclasses import replace

import pinfeed as pf
from pinfeed._bench import copies, core, loader
from pinfeed._bench.contender import Contender
from pinfeed._bench.server import Server
from pinfeed._recipes import transforms_of

LATENCY_S = 0.05
LOCAL, REMOTE = "pinfeed-shards-local", "pinfeed-shards-remote"

_AHEAD_BYTES = 256 << 20
"""The most that a loader fetches ahead."""
_DATASET_AHEADS = 32
"""How many times larger the dataset is. One that a loader could hold would be fetched only once."""
_MOST_SAMPLES = 1_000_000


class Remote:
    """The shards, in the server's folder."""

    def __init__(self, files: copies.Files, server: Server) -> None:
        self.server = server
        files = copies.filling_shards(files)
        self.image_bytes = sum(path.stat().st_size for path, _ in files) / len(files)
        """The mean."""
        samples = min(int(_DATASET_AHEADS * _AHEAD_BYTES / self.image_bytes), _MOST_SAMPLES)
        self._repeats = max(1, -(-samples // len(files)))
        self.samples = self._repeats * len(files)

        folder = server.folder / "shards"
        folder.mkdir()
        self.shards = copies.linked(copies.write_shards(files, folder), self._repeats)
        self.urls = [server.url(shard) for shard in self.shards]
        self.dataset_bytes = sum(shard.stat().st_size for shard in self.shards)
        with copies.cache_in(folder):
            self._local = pf.WebDataset(self.shards)
            self._local._publish_index(str(folder / "index"))
            self._served = pf.WebDataset(self.urls, index=server.url(folder / "index"))

    def contenders(self, classes: list[str], settings: core.Settings) -> list[Contender]:
        local, served = (
            loader.contenders(copies.with_classes(source, classes), [], settings, name)
            for source, name in [(self._local, LOCAL), (self._served, REMOTE)]
        )
        # Neither row's clock starts before the loader has used what it can have fetched ahead.
        ahead = min(int(_AHEAD_BYTES / self.image_bytes), self.samples) // settings.batch_size + 1
        local, served = ([_later(each, ahead) for each in rows] for rows in (local, served))
        return local + [self.counted(each) for each in served]

    def counted(self, contender: Contender) -> Contender:
        """The same, with the bytes that the server sends in its rounds."""
        return contender.with_feed(lambda feed: replace(feed, fetched_bytes=self.server.sent))

    def bytes_of_an_epoch(self, settings: core.Settings) -> int:
        """What the server sends from a new loader's start to the end of its first epoch."""
        before = self.server.sent()
        with pf.Loader(
            self._served,
            transforms_of("basic", normalize=False),
            batch_size=settings.batch_size,
            shuffle=True,
            device=settings.device,
            decode=settings.decode,
            framework="native",
            threads=max(settings.threads),
            depth=settings.depth,
            world_size=1,
        ) as batches:
            for _ in batches:
                pass
        return self.server.sent() - before


def _later(contender: Contender, batches: int) -> Contender:
    return contender.with_feed(lambda feed: replace(feed, prefetch=feed.prefetch + batches))
