"""`pinfeed preview`."""

import argparse
import os
import pkgutil
import sys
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
    chosen.add_argument("--recipe", choices=RECIPES, help="a recipe of bench (default: basic)")
    chosen.add_argument(
        "--transforms",
        metavar="MODULE:NAME",
        help="your own: a Loader's transforms, in a module that is imported from this folder",
    )
    parser.add_argument("--count", type=int, default=16, help="samples to show (default: 16)")
    parser.add_argument("--seed", type=int, default=0, help="keys samples and draws (default: 0)")


def run(arguments: argparse.Namespace) -> int:
    count = integer("--count", arguments.count, 1, MAX_COUNT)
    if arguments.transforms is None:
        transforms = transforms_of(arguments.recipe or "basic", normalize=not arguments.raw)
    else:
        transforms = _imported(arguments.transforms)
    dataset = source.opened(arguments)
    options: dict[str, Any] = {"batch_size": count, "shuffle": True, "seed": arguments.seed}
    if dataset._target_kinds():  # often only some images have masks
        options |= {"unequal": "list", "on_error": "replace", "max_errors": len(dataset)}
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


def _imported(reference: str) -> Any:
    module, _, name = reference.partition(":")
    if not (module and name):
        raise ValueError(f"--transforms takes MODULE:NAME, such as train:ops, not {reference!r}")
    sys.path.insert(0, os.getcwd())  # as `python -m` does, and a console script does not
    try:
        return pkgutil.resolve_name(reference)
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise ValueError(f"--transforms {reference}: {error}") from error
