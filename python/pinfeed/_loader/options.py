"""From a Loader's keyword arguments to the native options."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .. import _native
from .._arguments import choice, flag, integer
from .._cache import native_sizes
from .._frameworks import check_framework, dtype_name

_FLAGS = ("shuffle", "exif_orientation", "allow_truncated")
_CHOICES: dict[str, type[_native.Choice]] = {
    "last_batch": _native.LastBatch,
    "layout": _native.Layout,
    "color": _native.Color,
    "unequal": _native.Unequal,
    "decode": _native.Decode,
    "transfer": _native.Transfer,
    "tuning": _native.Tuning,
    "on_error": _native.OnError,
}
_INTEGERS = {
    "batch_size": (1,),
    "seed": (0, 2**64 - 1),
    "depth": (1,),
    "pad_multiple": (1, 4096),
    "mask_fill": (-(2**31), 2**31 - 1),
    "readers": (0,),
    "max_pixels": (1, 2**64 - 1),
}
_INTEGERS_OR_NONE = {
    "threads": (1,),
    "rank": (0,),
    "world_size": (1,),
    "epoch_size": (1, 2**52),
    "max_errors": (0, 2**63 - 1),
}


def native_options(given: Mapping[str, Any]) -> _native.LoaderOptions:
    """Checks and sets all but the fields, the sampler and the device."""
    options = _native.LoaderOptions()
    for name in _FLAGS:
        setattr(options, name, flag(name, given[name]))
    for name, among in _CHOICES.items():
        setattr(options, name, choice(name, given[name], among))
    for name, bounds in (_INTEGERS | _INTEGERS_OR_NONE).items():
        if name in _INTEGERS or given[name] is not None:
            setattr(options, name, integer(name, given[name], *bounds))
    dtype = dtype_name(given["dtype"])
    options.dtype = None if dtype is None else choice("dtype", dtype, _native.DType)
    check_framework(given["framework"], dtype, given["layout"])
    options.use_cache(*native_sizes(given["cache"]))
    if given["framework"] == "jax":
        options.use_int32()
    return options
