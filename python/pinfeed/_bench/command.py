"""The flags of `pinfeed bench`, and the contenders that they ask for."""

import argparse
import json
import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pinfeed import Error, ImageFolder
from pinfeed._bench import (
    chart,
    core,
    formats,
    loader,
    peers,
    sources,
    target_contenders,
    target_recipes,
)
from pinfeed._bench.contender import Contender
from pinfeed._bench.target_recipes import TARGET_RECIPES
from pinfeed._commands import source
from pinfeed._recipes import RECIPES
from pinfeed._storage import shown

_Texts = tuple[str, str]
"""A report's tables and its JSON."""


class _NotGiven(int):
    """A flag's default, which a recipe may replace with its own."""


def _count(word: str) -> int:
    if not (word.isdecimal() and 0 < int(word) < 10**9):
        raise argparse.ArgumentTypeError(f"{word!r} is not a whole number from 1 to 999999999")
    return int(word)


def _counts(words: str) -> list[int]:
    return [_count(word) for word in words.split(",")]


_OTHERS = (
    "pinfeed-torch",
    "dataloader-pillow",
    "dataloader-v2",
    *peers.PACKAGES,
    "libjpeg-turbo",
    "bare-read",
)


_SCRIPTS = ("crop", "randaugment", "moco", "dino", "opencv")


def _among(choices: Sequence[str], words: str) -> list[str]:
    for word in words.split(","):
        if word not in choices:
            raise argparse.ArgumentTypeError(f"{word!r} is not one of {', '.join(choices)}")
    return words.split(",")


def _chart_file(word: str) -> Path:
    """Checked now, not after minutes of measuring."""
    path = Path(word)
    if path.suffix.lower() != ".svg" or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"{word!r} is not a .svg file in a folder that exists")
    return path


# Each is named for a field of core.Settings, which has its default.
_OPTIONS: dict[str, tuple[Callable[[str], object], str]] = {
    "device": (str, "cpu, opencl[:N], cuda[:N] or auto"),
    "threads": (_counts, "decoder threads or workers; 1,2,4 gives 3 rows"),
    "batch_size": (_count, "images in a batch"),
    "dtype": (str, "uint8, float32, float16 or bfloat16"),
    "layout": (str, "nchw, nhwc or channels_last"),
    "decode": (str, "auto, host or device"),
    "transfer": (str, "auto, copy, map or svm"),
    "train": (str, "a torchvision model to train from the batches on CUDA, such as resnet50"),
    "depth": (_count, "ring slots"),
    "files": (_count, "the most files to use"),
    "seconds": (float, "the least time that a round is timed for"),
    "rounds": (_count, "rounds for each row; figures are their medians"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    defaults = core.Settings()
    in_words = {
        "device": "cpu; cuda with --train",
        "train": "none",
        "threads": defaults.threads[0],
        "files": f"all; {core.COMPARED_FILES} with --compare, --sources or --formats; "
        f"{target_recipes.FILES} for {', '.join(TARGET_RECIPES)}",
        "batch_size": f"{defaults.batch_size}; "
        f"{target_recipes.BATCH_SIZE} for {', '.join(TARGET_RECIPES)}",
    }
    parser.add_argument(
        "data",
        metavar="DATA",
        help="a folder of images or of class folders; or, to measure pinfeed "
        "alone, the path or URL of any dataset that `pinfeed check` takes",
    )
    parser.add_argument("--index", help="the shards' published index, as a path or a URL")
    source.add_shard_arguments(parser)
    parser.add_argument(
        "--recipe",
        action="extend",
        type=lambda words: words.split(","),
        help=f"{', '.join(RECIPES)} or all; a,b gives both (default: basic). Or else some of "
        f"{', '.join(TARGET_RECIPES)}, on generated data and beside PyTorch's DataLoader",
    )
    for name, (parse, meaning) in _OPTIONS.items():
        default = getattr(defaults, name)
        parser.add_argument(
            "--" + name.replace("_", "-"),
            type=parse,
            default=default,
            help=f"{meaning} (default: {in_words.get(name, default)})",
        )
    parser.set_defaults(device=None, batch_size=_NotGiven(defaults.batch_size))
    parser.add_argument(
        "--cache",
        action="extend",
        type=lambda words: words.split(","),
        default=[],
        help="memory or device: adds rows with that sample cache; a,b gives both",
    )
    parser.add_argument(
        "--blocks",
        action="store_true",
        help="adds rows with BlockSampler, which suits Parquet and slow storage",
    )
    parser.add_argument(
        "--compare",
        action="store_true",
        help="measure PyTorch's DataLoader, other installed loaders and bare libjpeg-turbo too",
    )
    parser.add_argument(
        "--against",
        action="extend",
        type=partial(_among, _OTHERS),
        default=[],
        help=f"--compare with only some, separated by commas: {', '.join(_OTHERS)}",
    )
    parser.add_argument(
        "--sources",
        action="store_true",
        help="measure the files in every other kind of source too, and behind a slow server",
    )
    parser.add_argument(
        "--source",
        action="extend",
        type=partial(_among, sources.NAMES),
        default=[],
        help=f"--sources with only some, separated by commas: {', '.join(sources.NAMES)}",
    )
    parser.add_argument(
        "--formats",
        action="store_true",
        help="measure copies as progressive JPEG, PNG, WebP and a web-like mix of them too",
    )
    parser.add_argument(
        "--scripts",
        nargs="?",
        type=partial(_among, _SCRIPTS),
        const=_SCRIPTS,
        default=[],
        help="measure PyTorch datasets with and without `pinfeed run` too: all, or some of "
        + ",".join(_SCRIPTS),
    )
    parser.add_argument(
        "--chart", metavar="FILE.svg", type=_chart_file, help="also draw the results in this file"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")


def run(arguments: argparse.Namespace) -> int:
    settings = core.Settings()
    arguments.device = arguments.device or ("cuda" if arguments.train else settings.device)
    with_targets = any(name in TARGET_RECIPES for name in arguments.recipe or [])
    if with_targets and isinstance(arguments.batch_size, _NotGiven):
        arguments.batch_size = target_recipes.BATCH_SIZE
    settings.recipes = [] if with_targets else arguments.recipe or settings.recipes
    settings.caches = arguments.cache
    settings.compare = arguments.compare or bool(arguments.against)
    settings.data = shown(arguments.data)
    for name in (*_OPTIONS, "against"):
        setattr(settings, name, getattr(arguments, name))
    arguments.sources = arguments.source or (sources.NAMES if arguments.sources else ())
    tables, as_json = (_measure_with_targets if with_targets else _measure)(arguments, settings)
    print(as_json if arguments.json else tables, end="")
    if arguments.chart:
        try:
            arguments.chart.write_text(chart.draw(json.loads(as_json)), encoding="utf-8")
        except OSError as error:
            raise Error(f"the chart cannot be written: {error}") from error
    return 0


def _dataset(
    arguments: argparse.Namespace, settings: core.Settings, flags_on_files: list[str]
) -> core.Dataset:
    """`flags_on_files` are the given flags whose rows read or copy the images as local files."""
    given = {name: getattr(arguments, name) for name in ("image", "label", "index")}
    data = source.open_source(arguments.data, source.storage_of(arguments), **given)
    is_folder = isinstance(data, ImageFolder) and os.path.isdir(os.path.expanduser(arguments.data))
    if flags_on_files and not is_folder:
        raise ValueError(
            f"{flags_on_files[0]} needs a local folder of images, which {shown(arguments.data)!r} "
            "is not; without it, pinfeed alone is measured"
        )
    return core.Dataset(settings, data)


def _measure_with_targets(arguments: argparse.Namespace, settings: core.Settings) -> _Texts:
    names = [name for name in TARGET_RECIPES if name in arguments.recipe]
    flags = "cache", "blocks", "train", "sources", "formats", "scripts"
    unfit = [f"--recipe {name}" for name in arguments.recipe if name not in names]
    unfit += [f"--{flag}" for flag in flags if getattr(arguments, flag)]
    unfit += [f"--against {name}" for name in settings.against if "dataloader" not in name]
    unfit += [f"--dtype {settings.dtype}"] * (settings.dtype != "float32")
    unfit += [f"--layout {settings.layout}"] * (settings.layout != "nchw")
    if unfit:
        raise ValueError(f"--recipe {names[0]} and {unfit[0]} cannot be combined")
    settings.compare = False  # it would add the contenders of `basic`
    settings.files = settings.files or target_recipes.FILES
    settings.check()
    dataset = _dataset(arguments, settings, [f"--recipe {names[0]}"])
    with TemporaryDirectory(prefix="pinfeed-bench-") as scratch:
        contenders = []
        try:
            for name in names:
                contenders += target_contenders.contenders(
                    name, dataset.paths(), settings, Path(scratch)
                )
        except ModuleNotFoundError as error:
            raise Error(
                f"--recipe {name} needs {error.name}: pip install torch torchvision"
            ) from error
        report = core.run(settings, dataset, contenders)
        return report.tables, report.json


def _measure(arguments: argparse.Namespace, settings: core.Settings) -> _Texts:
    settings.check()
    for flag in "sources", "formats", "scripts":
        if settings.train and getattr(arguments, flag):
            raise ValueError(f"--{flag} and --train cannot be combined")
    if arguments.sources or arguments.formats:
        settings.files = settings.files or core.COMPARED_FILES
    on_files = "compare", "against", "sources", "formats", "scripts"
    dataset = _dataset(arguments, settings, [f"--{f}" for f in on_files if getattr(arguments, f)])
    contenders = loader.contenders(dataset, dataset.paths() if settings.compare else [], settings)
    if arguments.blocks:
        contenders += loader.block_contenders(dataset, settings, "pinfeed-blocks")
    contenders += loader.cached_contenders(dataset.once(), len(dataset), settings)
    try:
        if settings.compares_with("pinfeed-torch"):
            if "basic" in settings.chosen_recipes():
                from pinfeed._bench import drop_in

                contenders.append(drop_in.contender(dataset, settings))
            else:
                contenders.append(Contender.absent("pinfeed-torch", "it runs only --recipe basic"))
        if settings.compares_with("dataloader-pillow") or settings.compares_with("dataloader-v2"):
            from pinfeed._bench import dataloader

            contenders += dataloader.contenders(dataset, settings)
        if arguments.scripts:
            from pinfeed._bench import scripts

            contenders += scripts.contenders(arguments.scripts, dataset, settings)
        if settings.train:
            from pinfeed._bench.training import Trainer

            trainer = Trainer(settings.train, settings)
    except ModuleNotFoundError as error:
        raise Error(
            f"--compare, --scripts and --train need {error.name}: pip install torch torchvision"
        ) from error
    with ExitStack() as stack:
        if settings.compare or arguments.sources or arguments.formats:
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="pinfeed-bench-")))
            contenders += peers.contenders(dataset, settings, scratch)
        if arguments.sources:
            others = sources.Sources(arguments.sources, dataset, settings, scratch, stack)
            contenders += others.contenders
        if arguments.formats:
            contenders += formats.contenders(dataset, settings, scratch)
        if settings.train:
            contenders = [*map(trainer.fed_by, contenders), trainer.resident()]
        report = core.run(settings, dataset, contenders)
        return others.completed(report) if arguments.sources else (report.tables, report.json)
