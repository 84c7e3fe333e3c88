"""The named recipes, each written once for pinfeed's operators and torchvision's.

benchmark/recipes.cpp has the same ones for `pinfeed-bench`.
"""

import importlib
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from PIL.Image import Resampling

import pinfeed as pf

Chain = list[Any]


@dataclass(frozen=True)
class View:
    levels: Chain
    """What comes before the normalisation."""
    count: int = 1


@dataclass(frozen=True)
class Recipe:
    views: dict[str, View]
    normalized: tuple[Any, ...] = ()
    """What follows each view's normalisation."""
    mix: Callable[[int | None], Any] | None = None
    """Makes the batch's operator, for this many classes."""


def _basic(ops: ModuleType) -> Recipe:
    crop = ops.RandomResizedCrop(224)
    return Recipe({"image": View([crop, ops.RandomHorizontalFlip()])})


def _eval(ops: ModuleType) -> Recipe:
    return Recipe({"image": View([ops.Resize(256), ops.CenterCrop(224)])})


def _torchvision(ops: ModuleType) -> Recipe:
    levels = [
        ops.RandomResizedCrop(176),
        ops.RandomHorizontalFlip(),
        ops.TrivialAugmentWide(interpolation=Resampling.BILINEAR),
    ]
    return Recipe(
        {"image": View(levels)},
        (ops.RandomErasing(0.1),),
        lambda n: ops.RandomChoice(
            [ops.MixUp(alpha=0.2, num_classes=n), ops.CutMix(alpha=1.0, num_classes=n)]
        ),
    )


def _distorted(ops: ModuleType, side: int, jitter: Any, blur: float, **crop: Any) -> Chain:
    return [
        ops.RandomResizedCrop(side, **crop),
        ops.RandomHorizontalFlip(),
        ops.RandomApply([jitter], 0.8),
        ops.RandomGrayscale(0.2),
        ops.RandomApply([ops.GaussianBlur(side // 10 | 1)], blur),
    ]


def _simclr(ops: ModuleType) -> Recipe:
    return Recipe({"view": View(_distorted(ops, 224, ops.ColorJitter(0.8, 0.8, 0.8, 0.2), 0.5), 2)})


def _dino(ops: ModuleType) -> Recipe:
    def view(side: int, scale: tuple[float, float], blur: float) -> Chain:
        jitter = ops.ColorJitter(0.4, 0.4, 0.2, 0.1)
        return _distorted(ops, side, jitter, blur, scale=scale, interpolation=Resampling.BICUBIC)

    return Recipe(
        {
            "global1": View(view(224, (0.4, 1.0), 1.0)),
            "global2": View([*view(224, (0.4, 1.0), 0.1), ops.RandomSolarize(128, 0.2)]),
            "local": View(view(96, (0.05, 0.4), 0.5), 8),
        }
    )


def _two_resizes(ops: ModuleType) -> Recipe:
    return Recipe({"image": View([ops.Resize(256), ops.RandomResizedCrop(224)])})


def _padded_crop(ops: ModuleType) -> Recipe:
    return Recipe({"image": View([ops.Resize(224), ops.RandomCrop(224, padding=16)])})


def _timm(ops: ModuleType) -> Recipe:
    if ops is pf:
        augment = pf.TimmAugment()
    else:
        timm = importlib.import_module("timm.data.auto_augment")
        options = {"interpolation": Resampling.BICUBIC}
        augment = timm.rand_augment_transform(pf.TimmAugment.config, options)
    return Recipe({"image": View([*_basic(ops).views["image"].levels, augment])})


def _before_basic(operator: Any, ops: ModuleType) -> Recipe:
    return Recipe({"image": View([operator, *_basic(ops).views["image"].levels])})


RECIPES: dict[str, Callable[[ModuleType], Recipe]] = {
    "basic": _basic,
    "eval": _eval,
    "torchvision": _torchvision,
    "simclr": _simclr,
    "dino": _dino,
    "two-resizes": _two_resizes,
    "padded-crop": _padded_crop,
    "rotation-first": lambda ops: _before_basic(ops.RandomRotation(15), ops),
    "randaugment-first": lambda ops: _before_basic(ops.RandAugment(), ops),
    "jitter-first": lambda ops: _before_basic(ops.ColorJitter(0.4, 0.4, 0.4, 0.1), ops),
    "timm": _timm,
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
