"""From torchvision's transforms, v1 or v2, to operators."""

from dataclasses import dataclass, fields, replace
from enum import Enum
from typing import Any

import numpy as np
import torch
from torchvision import transforms as v1
from torchvision import tv_tensors
from torchvision.transforms import v2

import pinfeed as pf
from pinfeed._graph import build_graph
from pinfeed._operators.base import Operator
from pinfeed._torch.widening import Widening

_FLOATS = (torch.float32, torch.float16, torch.bfloat16)
_AFTER_NORMALIZE = ("RandomHorizontalFlip", "RandomVerticalFlip", "RandomErasing")
_MOVE_VALUES = {"RandomHorizontalFlip", "RandomVerticalFlip", "DivideLevels"}
_PLAINLY_LEVELS = 4  # a Loader refuses a larger mean or std
_FOR_TENSORS_ONLY = ("Normalize", "RandomErasing")
# These differ from torchvision's, or no test compares their translation with it.
_NAMESAKES_LEFT_ALONE = (
    "Lambda",
    "MixUp",
    "CutMix",
    "RandomIoUCrop",
    "RandomPerspective",
    "RandomPhotometricDistort",
    "RandomResize",
    "RandomShortestSize",
    "RandomZoomOut",
    "ScaleJitter",
)
_FILTERS_LEFT_ALONE = ("lanczos", "box", "hamming")
# Matched by name, because one is private and the other's package is optional.
_PRESET = "torchvision.transforms._presets.ImageClassification"
_TIMM_TO_TENSOR = "timm.data.transforms.MaybeToTensor"


@dataclass(frozen=True)
class DivideLevels(Operator):
    """Makes floats by dividing by 255, as ToTensor does, and not by multiplying."""

    def _arguments(self) -> tuple[Any, ...]:
        return ()


@dataclass(frozen=True)
class PadThenCrop(pf.RandomCrop):
    """v1's RandomCrop with `pad_if_needed`, which pads in two steps where v2's takes one."""

    def _arguments(self) -> tuple[Any, ...]:
        size, padding, _, fill, mode = super()._arguments()
        return size, padding, fill, mode


@dataclass(frozen=True)
class Translation:
    ops: list[Operator]
    dtype: torch.dtype | None
    widening: Widening | None = None
    """What is left to do in PyTorch, if the operators cannot give its values."""


@dataclass(frozen=True)
class _Form:
    """What torchvision would hold between two transforms."""

    dtype: torch.dtype | None = None  # None for a PIL image
    is_tv_image: bool = False
    divided: bool = False
    normalized: bool = False
    gray: bool = False


def translate(transform: Any, problems: list[str]) -> Translation:
    """Adds to `problems` each transform that has no counterpart."""
    walk = _Walk()
    ops = [] if transform is None else walk.visit(transform)
    if walk.form.divided:
        ops.append(DivideLevels())
    if not walk.problems and walk.form.dtype is None:
        walk.problems.append("transform: it leaves a PIL image; end it with ToTensor or ToImage")
    if not walk.problems:
        try:
            build_graph(ops)
        except ValueError as error:
            walk.problems.append(str(error))
    problems += walk.problems
    if walk.problems or not walk.uses_another_default:
        return Translation(ops, walk.form.dtype)
    names = [type(op).__name__ for op in ops]
    if "Normalize" in names and not set(names[names.index("Normalize") + 1 :]) <= _MOVE_VALUES:
        return Translation(ops, torch.float32, Widening(walk.form.dtype))
    on_levels = [op for op in ops if not isinstance(op, pf.Normalize | DivideLevels)]
    return Translation(on_levels, torch.uint8, Widening.by_table(walk.on_values, walk.form.gray))


class _Walk:
    def __init__(self) -> None:
        self.form = _Form()
        self.problems: list[str] = []
        self.on_values: list[Any] = []  # the transforms that map each level to a value
        self.uses_another_default = False  # than float32, for ToTensor

    def visit(self, transform: Any) -> list[Operator]:
        try:
            return self._translate(transform)
        except (TypeError, ValueError) as error:
            name = getattr(transform, "__name__", type(transform).__name__)
            self.problems.append(f"{name}: {str(error).removeprefix(f'{name}: ')}")
            return []

    def _chain(self, transforms: Any) -> list[Operator]:
        return [op for transform in transforms for op in self.visit(transform)]

    def _translate(self, transform: Any) -> list[Operator]:
        kind = type(transform)
        name, path = kind.__name__, f"{kind.__module__}.{kind.__name__}"
        if kind is torch.nn.Sequential:
            return self._chain(transform)
        if kind is torch.nn.Identity:
            return []
        if path == _PRESET:
            return self._chain(_steps_of_preset(transform))
        if path == _TIMM_TO_TENSOR:
            name = "ToTensor"
        elif kind not in (getattr(v1, name, None), getattr(v2, name, None)):
            raise TypeError("it is not one of torchvision's own transforms")

        if name == "Compose":
            return self._chain(transform.transforms)
        if name == "RandomApply":
            ops = self._by_chance(transform.transforms)
            return [pf.RandomApply(ops, transform.p)] if ops else []
        if name == "RandomChoice":
            branches = [self._by_chance([each]) for each in transform.transforms]
            return [pf.RandomChoice([_as_one(ops) for ops in branches], transform.p)]
        if name == "RGB":
            return self._visit_operator(v2.Grayscale(3), "Grayscale") if self.form.gray else []
        if (form := _converted(self.form, transform, name)) is not None:
            self.uses_another_default |= (
                name == "ToTensor" and not self.form.dtype and form.dtype != torch.float32
            )
            self.form = form
            self.on_values.append(transform)
            return []
        return self._visit_operator(transform, name)

    def _by_chance(self, transforms: Any) -> list[Operator]:
        before = self.form
        ops = self._chain(transforms)
        after, self.form = self.form, before
        if after != before:
            raise ValueError("only some samples would change their type, scale or channels")
        return ops

    def _visit_operator(self, transform: Any, name: str) -> list[Operator]:
        form = self.form
        made: Any = getattr(pf, name, None)
        if made is None or name in _NAMESAKES_LEFT_ALONE:
            raise TypeError("it has no counterpart here")
        if form.normalized and name not in _AFTER_NORMALIZE:
            raise ValueError("only flips and RandomErasing can follow Normalize")
        if name in _FOR_TENSORS_ONLY and form.dtype is None and not self.problems:
            raise TypeError("it needs a tensor, so ToTensor or ToImage must come first")
        arguments = {field.name: getattr(transform, field.name) for field in fields(made)}
        arguments = {key: _plain(value) for key, value in arguments.items()}
        if arguments.get("interpolation") in _FILTERS_LEFT_ALONE:
            raise ValueError(f"interpolation {arguments['interpolation']!r} is not translated")
        if name == "Normalize":
            self.form = replace(form, normalized=True)
            self.on_values.append(transform)
            for values in np.ravel(arguments["mean"]), np.ravel(arguments["std"]):
                if len(values) not in (1, 3) or np.abs(values).max() > _PLAINLY_LEVELS:
                    raise ValueError("only 1 or 3 values on the 0-1 scale are translated")
            if form.dtype == torch.uint8 and not self.problems:
                raise TypeError("it needs floats: put ToDtype(torch.float32, scale=True) first")
        elif name == "RandomErasing" and transform.value is None:  # how v2 keeps it
            arguments["value"] = "random"
        elif type(transform) is v2.RandomCrop and transform.padding:
            left, right, top, bottom = transform.padding  # how v2 keeps it
            arguments["padding"] = [left, top, right, bottom]
        elif type(transform) is v1.RandomCrop and transform.padding and transform.pad_if_needed:
            made = PadThenCrop
        elif name == "Grayscale":
            self.form = replace(form, gray=transform.num_output_channels == 1)
        if form.dtype is not None and "antialias" in arguments:
            _require_pillows_filter(arguments)
        if form.dtype not in (None, torch.uint8) and not form.normalized:
            for key in arguments.keys() & {"fill", "threshold", "value"}:
                arguments[key] = _to_levels(key, arguments[key])
        return [made(**arguments)]


def _converted(form: _Form, transform: Any, name: str) -> _Form | None:
    """The form after a transform that changes no pixel, or None if this is another kind."""
    if name in ("ToImage", "PILToTensor"):
        is_tv_image = form.is_tv_image or name == "ToImage"
        return replace(form, dtype=form.dtype or torch.uint8, is_tv_image=is_tv_image)
    if name == "ToTensor":
        return form if form.dtype else replace(form, dtype=torch.get_default_dtype(), divided=True)
    if name == "ToPureTensor":
        return replace(form, is_tv_image=False)
    if name not in ("ToDtype", "ConvertImageDtype"):
        return form if name == "Identity" else None
    dtype = transform.dtype
    if isinstance(dtype, dict):
        dtype = dtype.get(
            tv_tensors.Image if form.is_tv_image else torch.Tensor, dtype.get("others")
        )
    if form.dtype is None or dtype in (None, form.dtype):  # v2 passes a PIL image through
        return form
    if dtype not in _FLOATS:
        raise ValueError(f"it cannot go from {form.dtype} to {dtype}")
    if form.dtype != torch.uint8:
        return replace(form, dtype=dtype)
    if not getattr(transform, "scale", True):
        raise ValueError("scale=False would give floats from 0 to 255, and pinfeed's span 0 to 1")
    return replace(form, dtype=dtype, divided=type(transform) is v1.ConvertImageDtype)


def _steps_of_preset(preset: Any) -> list[Any]:
    return [
        v1.Resize(preset.resize_size, preset.interpolation, antialias=preset.antialias),
        v1.CenterCrop(preset.crop_size),
        v1.PILToTensor(),
        v1.ConvertImageDtype(torch.float32),
        v1.Normalize(preset.mean, preset.std),
    ]


def _as_one(ops: list[Operator]) -> Operator:
    if not ops:
        return pf.RandomHorizontalFlip(0)  # does nothing
    return ops[0] if len(ops) == 1 else pf.RandomApply(ops, 1)


def _plain(value: Any) -> Any:
    """A copy that `==` can compare."""
    if isinstance(value, torch.Tensor | np.ndarray):
        return value.flatten().tolist()
    if isinstance(value, list):
        return list(value)
    return value.value if isinstance(value, Enum) else value


def _require_pillows_filter(arguments: dict[str, Any]) -> None:
    if arguments["interpolation"] == "nearest":
        raise ValueError("on tensors 'nearest' picks other pixels than Pillow; use 'nearest-exact'")
    if not arguments["antialias"] and arguments["interpolation"] != "nearest-exact":
        raise ValueError(f"antialias={arguments['antialias']} on a tensor; pinfeed always filters")


def _to_levels(key: str, value: Any) -> Any:
    """An argument that torchvision would apply to floats from 0 to 1."""
    if value is None or isinstance(value, dict):
        return value
    if isinstance(value, str):
        raise ValueError("value='random' on floats must come after Normalize")
    levels = np.asarray(value, np.float64) * 255
    if levels.min() < 0 or levels.max() > 255:
        raise ValueError(f"{key}={value!r} is applied to floats, and is outside 0 to 1")
    return (np.ceil(levels.round(3)) if key == "threshold" else levels.round()).tolist()
