"""From a command's DATA to a source."""

import argparse
import importlib
import os
import re
import sys
from pathlib import Path
from types import ModuleType

import pinfeed as pf
from pinfeed import _native
from pinfeed._commands import annotated
from pinfeed._sources.base import Source

_HELP = (
    "a folder of images or of class folders, a listing, tar or TFRecord shards (a file, a folder "
    "or a pattern), a Parquet file, a saved Hugging Face dataset, one image, "
    "a COCO file, or a folder with images/ and its masks/, labels/ or annotations/"
)

_TAR = re.compile(r"\.(tar|tar\.gz|tgz)$", re.IGNORECASE)
_RECORDS = re.compile(r"(\.tfrec\w*|\.records?|-of-[\d*]+)(\.gz)?$", re.IGNORECASE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, help=_HELP)
    targets = parser.add_mutually_exclusive_group()
    targets.add_argument("--masks", help="DATA's folder of masks, or their extension in tar shards")
    targets.add_argument("--annotations", type=Path, help="DATA's COCO file")
    targets.add_argument("--labels", type=Path, help="DATA's folder of YOLO's text files")
    parser.add_argument("--suffix", default="", help="what a mask's name adds to its image's")
    parser.add_argument(
        "--replace", nargs=2, metavar=("OLD", "NEW"), help="what a mask's name changes in it"
    )
    parser.add_argument("--raw", action="store_true", help='read images as color="raw" does')


def opened(arguments: argparse.Namespace) -> Source:
    data = arguments.data.expanduser()
    naming = {"suffix": arguments.suffix, "replace": arguments.replace}
    if arguments.annotations:
        return pf.Coco(data, arguments.annotations)
    if arguments.labels:
        return pf.Yolo(data, arguments.labels)
    if arguments.masks and any(_TAR.search(name) for name in _names_at(data)):
        return pf.WebDataset(data, mask=arguments.masks)
    if arguments.masks:
        return pf.Paired(data, {"mask": pf.Masks(arguments.masks, **naming)})
    if (source := annotated.open_by_layout(data, naming)) is not None:
        return source
    if data.is_dir() and (unread := annotated.unread_targets(data)):
        print(
            f"pinfeed: {str(unread)!r} is not read as targets. For that, give the folder of "
            f"images with --masks, --annotations or --labels",
            file=sys.stderr,
        )
    return pf.Paired(data, {}) if arguments.raw and data.is_dir() else open_source(data)


def open_source(data: Path) -> Source:
    """Goes by names, and gives each source its default arguments."""
    data = data.expanduser()
    if (data / "dataset_info.json").is_file() and (data / "state.json").is_file():
        return pf.Arrow(_needed("datasets", data).load_from_disk(str(data)))
    names = _names_at(data)
    if data.is_dir() and any(_is_image(name) or (data / name).is_dir() for name in names):
        return pf.ImageFolder(data)  # an archive beside images is what they came from
    if any(_TAR.search(name) for name in names):
        return pf.WebDataset(data)
    if any(_RECORDS.search(name) for name in names):
        return pf.TFRecord(data)
    if data.suffix == ".parquet":
        return pf.Arrow(_needed("pyarrow.parquet", data).read_table(data))
    if data.is_file() and _is_image(data.name):
        return pf.FileList([data])
    return pf.FileList(data) if data.is_file() else pf.ImageFolder(data)


def _names_at(data: Path) -> list[str]:
    """Those in a folder, or else those that match a pattern."""
    if data.is_dir():
        return [path.name for path in data.iterdir() if not path.name.startswith(".")]
    return [data.name, *(path.name for path in data.parent.glob(data.name or "*"))]


def _is_image(name: str) -> bool:
    return _native.is_image_extension(os.fsencode(name.rpartition(".")[2])) and "." in name


def _needed(module: str, data: Path) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError:
        package = module.partition(".")[0]
        raise pf.SourceError(f"{data}: reading it needs `pip install {package}`") from None
