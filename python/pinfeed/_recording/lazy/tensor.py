"""Tensors without values, which make them and pass the call on when anything wants them."""

from __future__ import annotations

import functools
import operator
import weakref
from collections.abc import Callable
from typing import Any, ClassVar

import torch

from pinfeed._recording.fetch import Cause, note_fallback, this_thread
from pinfeed._recording.lazy.image import LEAVE_TO_REAL, NotRecorded
from pinfeed._recording.lazy.lookalike import Lookalike
from pinfeed._recording.lazy.rows import Contents

_HOST = torch.device("cpu")
_PROPERTIES = "shape ndim dtype device layout requires_grad is_cpu is_cuda is_nested is_sparse"
_METHODS = "size dim ndimension numel stride is_contiguous is_floating_point element_size __len__"
_NEED_NO_VALUES = {
    *(getattr(torch.Tensor, name).__get__ for name in _PROPERTIES.split()),
    *(getattr(torch.Tensor, name) for name in _METHODS.split()),
    torch.is_floating_point,
}


class _TensorLookalike(Lookalike, torch._C._TensorMeta):
    pass


class LazyTensor(torch.Tensor, metaclass=_TensorLookalike):
    recorded_calls: ClassVar[dict[Any, Callable[..., Any]]] = {}
    """What stands in for PyTorch's functions. `patches` fills it."""
    real_class: ClassVar[type[torch.Tensor]] = torch.Tensor
    contents: Contents | None = None
    """None if torchvision gave a real tensor this class, to make it like the one it came from."""

    @classmethod
    def holding(cls, contents: Contents) -> LazyTensor:
        made = torch.Tensor._make_wrapper_subclass(
            cls, contents.shape, contents.strides, dtype=contents.dtype, device=_HOST
        )
        made.contents = contents
        if (fetch := this_thread.fetch) is not None:
            fetch.made.append(weakref.ref(contents))
        return made

    def is_pending(self) -> bool:
        return self.contents is not None and self.contents.real is None

    def made_real(self, call: str = "") -> torch.Tensor:
        """Each call gives a tensor with the same memory."""
        contents = self.contents
        if contents is None:
            with torch._C.DisableTorchFunctionSubclass(), torch._C._DisableTorchDispatch():
                return torch.Tensor.as_subclass(self, self.real_class)
        fetch, whole = this_thread.fetch, contents.outermost()
        if whole.real is None and fetch is not None and fetch.render_now is not None:
            fetch.render_now(whole)
        if whole.real is None:
            note_fallback(Cause.TENSOR_CALL, call, bands=whole.shape[-3])
            whole.set_real(whole.make_with_pillow())
        assert contents.real is not None
        return as_kind(contents.real, self.real_class)

    def as_subclass(self, cls: Any) -> Any:
        """PyTorch does not offer this method to `__torch_function__`."""
        cls = getattr(cls, "real_class", cls)
        if self.contents is not None and self.is_pending() and (lazy := _lazy_class(cls)):
            return lazy.holding(self.contents)
        return self.made_real(cls.__name__).as_subclass(cls)

    def __reduce_ex__(self, protocol: Any) -> Any:
        real: object = self.made_real("pickling")
        return real.__reduce_ex__(protocol)

    @classmethod
    def __torch_function__(
        cls, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if func in _NEED_NO_VALUES and args and args[0].is_pending():
            with torch._C.DisableTorchFunctionSubclass():
                return func(*args, **kwargs)
        if (record := cls.recorded_calls.get(func)) is not None:
            try:
                return on_either_class(func, record, args, kwargs)
            except LEAVE_TO_REAL:
                pass
        return _on_real_tensors(func, args, kwargs)

    @classmethod
    def __torch_dispatch__(  # type: ignore[override]
        cls, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        """Catches calls from C++, such as TorchScript's."""
        return _on_real_tensors(func, args, kwargs or {})


def as_kind(tensor: torch.Tensor, kind: type[torch.Tensor]) -> torch.Tensor:
    return tensor if kind is torch.Tensor else tensor.as_subclass(kind)


def on_either_class(
    func: Any, record: Callable[..., Any], args: Any, kwargs: dict[str, Any]
) -> Any:
    """Records a call of `func`. On torchvision's `Image`, the result has the class that
    torchvision's rules give it."""
    if not args or type(args[0]) is LazyTensor or not isinstance(args[0], LazyTensor):
        return record(*args, **kwargs)
    from torchvision.tv_tensors import _torch_function_helpers as rules

    image, *others = args
    if not image.is_pending():
        raise NotRecorded
    plain = LazyTensor.holding(image.contents)
    made = record(plain, *others, **kwargs)
    keeps_class = rules._must_return_subclass() or func in rules._FORCE_TORCHFUNCTION_SUBCLASS
    if made is None or not keeps_class:
        return made
    return image if made is plain else made.as_subclass(image.real_class)


def _on_real_tensors(func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
    name = getattr(func, "__name__", "").partition(".")[0]

    def real(given: Any) -> Any:
        if isinstance(given, LazyTensor):
            return given.made_real(name)
        if not isinstance(given, list | tuple):
            return given
        parts = [real(part) for part in given]
        if all(map(operator.is_, parts, given)):
            return given
        return parts if isinstance(given, list) else tuple(parts)

    return func(*real(args), **{key: real(value) for key, value in kwargs.items()})


@functools.cache
def _lazy_class(real: type[torch.Tensor]) -> type[LazyTensor] | None:
    if real is torch.Tensor:
        return LazyTensor
    if (real.__module__, real.__name__) != ("torchvision.tv_tensors._image", "Image"):
        return None
    return type("LazyTensor", (LazyTensor, real), {"real_class": real, "__module__": __name__})
