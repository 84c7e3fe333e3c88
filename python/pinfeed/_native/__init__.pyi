from os import PathLike
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray
from typing_extensions import Self

from . import operators as operators

class Choice:
    __members__: ClassVar[dict[str, Self]]

class LastBatch(Choice): ...
class DType(Choice): ...
class Layout(Choice): ...
class Color(Choice): ...
class Transfer(Choice): ...

class DeviceInfo:
    """One device that a loader can use."""

    id: str
    name: str
    driver: str
    kind: str
    is_gpu: bool
    memory_bytes: int
    transfers: list[str]

class Device:
    info: DeviceInfo
    def __init__(self, id: str, /) -> None: ...

def devices() -> list[DeviceInfo]:
    """The host, then each back end's devices with GPUs first."""

class Tensor:
    """One field of a batch, where the loader put it."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str
    nbytes: int
    device: str
    cl_mem: int
    cl_context: int
    cl_queue: int
    def numpy(self) -> NDArray[Any]: ...
    def _on_host(self) -> Tensor: ...
    def __len__(self) -> int: ...
    def __array__(self, dtype: DTypeLike | None = ..., copy: bool | None = ...) -> NDArray[Any]: ...
    def __dlpack__(
        self,
        *,
        stream: int | None = ...,
        max_version: tuple[int, int] | None = ...,
        dl_device: tuple[int, int] | None = ...,
        copy: bool | None = ...,
    ) -> Any: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

class Source:
    def __init__(self, made: Source, /) -> None: ...
    def __len__(self) -> int: ...
    def _labels(self) -> list[int] | None: ...
    def _classes(self) -> list[str]: ...

def image_folder(root: str | PathLike[str], classes: list[bytes], /) -> Source: ...
def decode(
    name: bytes, data: bytes | None, exif: bool, truncated: bool, max_pixels: int, /
) -> NDArray[np.uint8]: ...

class Operator: ...

class Node:
    def then(self, op: Operator, /) -> Node: ...

class Graph:
    def input(self) -> Node: ...
    def output(self, name: str, node: Node, /) -> None: ...

class LoaderOptions:
    batch_size: int
    shuffle: bool
    seed: int
    last_batch: LastBatch
    fields: list[str]
    dtype: DType | None
    layout: Layout
    color: Color
    device: Device
    transfer: Transfer
    threads: int
    depth: int
    exif_orientation: bool
    allow_truncated: bool
    max_pixels: int

class Epoch:
    def next(self) -> list[Tensor | list[str]] | None: ...

class Loader:
    def __init__(self, source: Source, graph: Graph, options: LoaderOptions, /) -> None: ...
    def __len__(self) -> int: ...
    def fields(self) -> list[str]: ...
    def next_epoch(self) -> Epoch: ...
    def epoch(self) -> int: ...
    def set_epoch(self, epoch: int, /) -> None: ...
    def stats(self) -> dict[str, Any]: ...
    def close(self) -> None: ...
