"""Having a stand-in answer for a library's function, under whatever name it was imported.

Users and torchvision itself keep references to functions, so it is the function's code that is
swapped, and not the module's attribute.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any

from pinfeed._recording.fetch import this_thread
from pinfeed._recording.lazy.image import LEAVE_TO_REAL

Function = Callable[..., Any]


def _forward(*arguments: Any, **options: Any) -> Any:
    # This code runs with the library's globals, so its target has to be one of its constants.
    target: Any = "the target"
    return target.call(arguments, options)


class StandIn:
    """`make` is given a copy of the real function, and returns the one that records."""

    def __init__(self, function: FunctionType, make: Callable[[Function], Function]) -> None:
        self._function = function
        self._real = FunctionType(function.__code__, function.__globals__, function.__name__)
        self._real.__defaults__ = function.__defaults__
        self._real.__kwdefaults__ = function.__kwdefaults__
        self._record = make(self._real)
        constants = [self if each == "the target" else each for each in _forward.__code__.co_consts]
        self._code = _forward.__code__.replace(co_consts=tuple(constants))

    def step_in(self) -> None:
        self._function.__code__ = self._code

    def step_out(self) -> None:
        self._function.__code__ = self._real.__code__

    def call(self, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
        if this_thread.fetch is not None:
            try:
                return self._record(*arguments, **options)
            except LEAVE_TO_REAL:
                pass
        return self._real(*arguments, **options)
