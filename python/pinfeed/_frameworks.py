"""Handing tensors to NumPy and PyTorch. A framework is imported only when it is asked for."""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from ._native import Tensor


def _require(module: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ValueError(f"{purpose} needs the package {module}: {error}") from error


def numpy_bfloat16() -> Any:
    return _require("ml_dtypes", "dtype bfloat16 in NumPy").bfloat16


def dtype_name(dtype: Any) -> Any:
    """The name of a NumPy, PyTorch or JAX dtype. Anything else comes back as it is."""
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else dtype


def converter(framework: str, dtype: Any) -> Callable[[Tensor], Any]:
    """How a batch's tensors reach `framework`. What it cannot address is read back to the host."""
    if framework == "native":
        return lambda tensor: tensor
    if framework == "numpy":
        if dtype == "bfloat16":
            numpy_bfloat16()
        return Tensor.numpy
    if framework == "torch":
        torch = _require("torch", "framework='torch'")
        return lambda tensor: torch.from_dlpack(tensor._on_host())
    raise ValueError(f"framework must be 'numpy', 'torch' or 'native', not {framework!r}")
