from collections.abc import Sequence
from pathlib import Path

from pinfeed._bench.contender import Contender
from pinfeed._native import Graph, Source

CROP_SIDE: int
COMPARED_FILES: int
BATCHES_PAST_RING: int

class Settings:
    @property
    def data(self) -> Path: ...
    @data.setter
    def data(self, value: Path | str) -> None: ...
    recipes: list[str]
    device: str
    threads: list[int]
    batch_size: int
    dtype: str
    layout: str
    decode: str
    transfer: str
    caches: list[str]
    train: str
    depth: int
    files: int
    seconds: float
    rounds: int
    compare: bool
    against: list[str]
    def chosen_recipes(self) -> list[str]: ...
    def compares_with(self, contender: str, /) -> bool: ...
    def device_cache_bytes(self) -> int: ...
    def check(self) -> None: ...

class Dataset(Source):
    def __init__(self, settings: Settings, source: Source = ..., /) -> None: ...
    def once(self) -> Source: ...
    def paths(self) -> list[Path]: ...

class Report:
    tables: str
    json: str

def recipe_graph(name: str, normalize: bool, /) -> Graph: ...
def run(settings: Settings, dataset: Dataset, contenders: Sequence[Contender], /) -> Report: ...
def serve_files(listener: int, folder: Path, delay_s: float, /) -> None: ...
def tfrecord_checksum(data: bytes, /) -> int: ...
