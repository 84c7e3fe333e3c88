"""`pinfeed preview`."""

import argparse
import os
import pkgutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pinfeed as pf
from pinfeed._arguments import integer
from pinfeed._commands import source
from pinfeed._preview import MAX_COUNT
from pinfeed._recipes import RECIPES, transforms_of

SUMMARY = "Write a contact sheet of augmented samples with their labels and targets."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source.add_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=Path, default="sheet.png", help="the image (default: sheet.png)"
    )
    chosen = parser.add_mutually_exclusive_group()
    chosen.add_argument(
        "--recipe",
        choices=RECIPES,
        metavar="NAME",
        help=f"a built-in list of operators: {', '.join(RECIPES)} "
        "(default: basic, a random crop and a flip)",
    )
    chosen.add_argument(
        "--transforms",
        metavar="MODULE:NAME",
        help="your own operators: train:ops imports train.py from this folder, and takes its ops",
    )
    parser.add_argument("--count", type=int, default=16, help="samples to show (default: 16)")
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        help="decides the samples and their augmentation (default: 0)",
    )


def run(arguments: argparse.Namespace) -> int:
    count = integer("--count", arguments.count, 1, MAX_COUNT)
    if arguments.transforms is None:
        transforms = transforms_of(arguments.recipe or "basic", normalize=not arguments.raw)
    else:
        transforms = _imported(arguments.transforms)
    dataset = source.opened(arguments)
    options: dict[str, Any] = {"batch_size": count, "shuffle": True, "seed": arguments.seed}
    # Often only some images have masks, and to find bad files is `check`'s job.
    options |= {"on_error": "replace", "max_errors": len(dataset)}
    options["unequal"] = "raise" if _mixes(transforms) else "list"
    try:
        loader = pf.Loader(dataset, transforms, color="raw" if arguments.raw else "rgb", **options)
    except TypeError as error:
        raise ValueError(f"--transforms {arguments.transforms}: {error}") from error
    with loader:
        sheet = loader.preview(count)
    try:
        sheet.save(arguments.output)
    except (OSError, KeyError, ValueError) as error:  # KeyError: Pillow only reads that format
        raise pf.Error(f"cannot write {arguments.output}: {error}") from error
    print(f"Wrote {str(arguments.output)!r}")
    return 0


def _mixes(transforms: Any) -> bool:
    """Whether MixUp or CutMix is among them, which need images of one size."""
    match transforms:
        case (
            pf.Views(ops=inner)
            | pf.RandomApply(transforms=inner)
            | pf.RandomChoice(transforms=inner)
        ):
            return _mixes(inner)
        case Mapping():
            return _mixes(list(transforms.values()))
        case [*items]:
            return any(map(_mixes, items))
    return isinstance(transforms, pf.MixUp | pf.CutMix)


def _imported(reference: str) -> Any:
    module, _, name = reference.partition(":")
    if not (module and name) or module.endswith(".py"):
        raise ValueError(f"--transforms takes MODULE:NAME, such as train:ops, not {reference!r}")
    sys.path.insert(0, os.getcwd())  # as `python -m` does, and a console script does not
    try:
        return pkgutil.resolve_name(reference)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"--transforms {reference}: {error}") from error
