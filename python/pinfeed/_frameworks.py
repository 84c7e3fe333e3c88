"""Handing tensors to NumPy, PyTorch and JAX. A framework is imported only when it is asked for."""

import importlib
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from ._native import DeviceInfo, Tensor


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


def check_framework(framework: str, dtype: Any, layout: str) -> None:
    if framework in ("torch", "jax"):
        _require(framework, f"framework={framework!r}")
    elif framework not in ("numpy", "native"):
        raise ValueError(
            f"framework must be 'numpy', 'torch', 'jax' or 'native', not {framework!r}"
        )
    if framework == "numpy" and dtype == "bfloat16":
        numpy_bfloat16()
    jax_is_old = framework == "jax" and importlib.import_module("jax").__version_info__ < (0, 8)
    if jax_is_old and layout == "channels_last":
        raise ValueError(
            "JAX before 0.8 misreads layout='channels_last': use 'nhwc' or 'nchw', or a newer JAX"
        )


def current_cuda_device(framework: str) -> int | None:
    """The framework's current CUDA device, or None if it cannot address any."""
    if framework == "torch":
        torch = importlib.import_module("torch")
        return int(torch.cuda.current_device()) if torch.cuda.is_available() else None
    if framework == "jax":
        jax = importlib.import_module("jax")
        device = jax.config.jax_default_device
        if not hasattr(device, "platform"):
            device = jax.local_devices(backend=device)[0]
        return int(device.local_hardware_id) if device.platform == "gpu" else None
    return None


def converter(framework: str, device: DeviceInfo) -> Callable[[Tensor], Any]:
    """How a batch's tensors reach `framework`. What it cannot address is read back to the host."""
    if framework == "native":
        return lambda tensor: tensor
    if framework == "numpy":
        return Tensor.numpy
    module = "torch" if framework == "torch" else "jax.dlpack"
    from_dlpack: Callable[[Tensor], Any] = importlib.import_module(module).from_dlpack
    if device.kind == "cuda" and current_cuda_device(framework) is not None:
        return from_dlpack
    return lambda tensor: from_dlpack(tensor._on_host())
