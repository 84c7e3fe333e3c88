"""The named recipes, as pinfeed's operators or as torchvision's.

_recipes.json defines them, for this module and for benchmark/recipes.cpp. An operator there has the
name and the keyword arguments that both libraries give it.
"""

import importlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from PIL.Image import Resampling

import pinfeed as pf

Chain = list[Any]

TIMM_OPTIONS = {"interpolation": Resampling.BICUBIC, "magnitude_max": 9.999}
"""At a magnitude of exactly 10, timm posterizes to 0 bits, which Pillow 13 refuses."""


@dataclass(frozen=True)
class View:
    levels: Chain
    """What comes before the normalisation."""
    count: int


@dataclass(frozen=True)
class Recipe:
    views: dict[str, View]
    normalized: Chain
    """What follows each view's normalisation."""
    mix: Callable[[int | None], Any] | None
    """Makes the batch's operator, for this many classes."""


def _operator(ops: ModuleType, defined: dict[str, Any], classes: int | None = None) -> Any:
    arguments = dict(defined)
    name = arguments.pop("operator")
    if name == "TimmAugment" and ops is not pf:
        timm = importlib.import_module("timm.data.auto_augment")
        return timm.rand_augment_transform(pf.TimmAugment.config, dict(TIMM_OPTIONS))
    if "transforms" in defined:
        arguments["transforms"] = [_operator(ops, each, classes) for each in defined["transforms"]]
    if "interpolation" in defined:
        arguments["interpolation"] = Resampling[defined["interpolation"].upper()]
    if name in ("MixUp", "CutMix"):
        arguments["num_classes"] = classes
    return getattr(ops, name)(**arguments)


def _recipe(defined: dict[str, Any], ops: ModuleType) -> Recipe:
    make = partial(_operator, ops)
    views = {
        view["name"]: View(list(map(make, view["operators"])), view.get("count", 1))
        for view in defined["views"]
    }
    normalized = list(map(make, defined.get("after_normalize", [])))
    return Recipe(views, normalized, partial(make, defined["mix"]) if "mix" in defined else None)


RECIPES: dict[str, Callable[[ModuleType], Recipe]] = {
    name: partial(_recipe, defined)
    for name, defined in json.loads(Path(__file__).with_suffix(".json").read_bytes()).items()
}
"""Each takes the module of operators: `pinfeed` or `torchvision.transforms.v2`."""


def transforms_of(name: str, normalize: bool = True) -> dict[str, Any]:
    """A recipe as the `transforms` of a Loader."""
    recipe = RECIPES[name](pf)
    last: Chain = [pf.Normalize(pf.IMAGENET_MEAN, pf.IMAGENET_STD)] if normalize else []
    last += [*recipe.normalized, *([recipe.mix(None)] if recipe.mix else [])]
    return {
        key: pf.Views(view.levels + last, view.count) if view.count > 1 else view.levels + last
        for key, view in recipe.views.items()
    }
