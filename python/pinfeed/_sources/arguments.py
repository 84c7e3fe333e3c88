"""Arguments that several sources share."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arguments import names


def class_names(classes: Sequence[str] | None) -> list[bytes]:
    # A set's order differs between ranks, and a dict's need not be that of its ids.
    if isinstance(classes, set | frozenset | Mapping):
        raise TypeError(
            f"classes must list the names by id, which a {type(classes).__name__} does not: pass "
            f"sorted(names), or sorted(ids, key=ids.get) for a dict from names to ids"
        )
    return [] if classes is None else [os.fsencode(name) for name in names("classes", classes)]


def local_path(name: str, value: str | os.PathLike[str]) -> str:
    if not isinstance(value, str | bytes | os.PathLike):
        raise TypeError(f"{name} must be a path, not {value!r}")
    return os.path.expanduser(value)


def host_array(name: str, value: Any) -> NDArray[Any]:
    """As `np.asarray`. A PyTorch tensor is shared, not copied."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor):
        if value.device.type != "cpu":
            raise ValueError(f"{name} must be on the CPU, not on {value.device}: pass its .cpu()")
        value = value.detach().numpy()
    try:
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must have rows of one length: {error}") from None


def check_pixels(name: str, pixels: NDArray[Any]) -> None:
    """The last three axes must be rows, columns and channels of uint8."""
    if pixels.dtype != np.uint8:
        scaled = "; values from 0 to 1 need (x * 255).round() first" * (pixels.dtype.kind == "f")
        raise TypeError(
            f"{name} must be uint8 from 0 to 255, not {pixels.dtype}: convert with "
            f".astype('uint8'){scaled}. The loader's `dtype` and Normalize make the floats"
        )
    if not 1 <= pixels.shape[-1] <= 4:
        order, axes = ("NCHW", (0, 2, 3, 1)) if pixels.ndim == 4 else ("CHW", (1, 2, 0))
        raise ValueError(
            f"{name} must have 1 to 4 channels on the last axis, and the shape is {pixels.shape}. "
            f"For {order}, pass .transpose{axes} of an array or .permute{axes} of a tensor, "
            f"which copies nothing"
        )
