"""From a command's DATA to a source."""

import argparse
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pinfeed as pf
from pinfeed._commands import annotated, by_name
from pinfeed._sources.base import Source
from pinfeed._storage import is_url, shown

_HELP = (
    "a path or a URL: a folder or a zip of images or of class folders, a listing, tar, TFRecord, "
    "Parquet or RecordIO files (one, a folder or a pattern), an LMDB, a saved Hugging Face "
    "dataset, one image, a COCO file, or a folder with images/ and its masks/, labels/ or "
    "annotations/"
)
_OTHER_SPLITS = {"val", "valid", "validation", "test"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help=_HELP)
    group = parser.add_argument_group("masks and boxes")
    targets = group.add_mutually_exclusive_group()
    targets.add_argument(
        "--masks", metavar="DIR", help="the folder of masks, or their extension in tar shards"
    )
    targets.add_argument("--annotations", metavar="FILE", type=Path, help="a COCO file")
    targets.add_argument(
        "--labels", metavar="DIR", type=Path, help="the folder of YOLO's text files"
    )
    group.add_argument(
        "--suffix", default="", help="what a mask's name adds to its image's, such as _gt"
    )
    group.add_argument(
        "--replace",
        nargs=2,
        metavar=("OLD", "NEW"),
        help="a mask's name has NEW where its image's has OLD",
    )
    parser.add_argument(
        "--raw", action="store_true", help='keep all bands and bits, as color="raw" does'
    )
    group = parser.add_argument_group("shards and URLs")
    group.add_argument("--index", help="the path or URL of a file that `pinfeed index` made")
    add_shard_arguments(group)


def add_shard_arguments(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--image", help="the image's extension, feature or column")
    parser.add_argument("--label", help="the label's extension, feature or column; '' for none")
    parser.add_argument(
        "--header",
        action="append",
        default=[],
        metavar="'NAME: VALUE'",
        help="a header for every request; it may be repeated",
    )


def opened(arguments: argparse.Namespace) -> Source:
    storage = storage_of(arguments)
    given = {name: getattr(arguments, name) for name in ("image", "label", "index")}
    if arguments.masks and by_name.source_type(_expanded(arguments.data), storage) is pf.WebDataset:
        given["mask"] = arguments.masks
    source = None if "mask" in given else _with_targets(arguments)
    if source is None:
        source = open_source(arguments.data, storage, **given)
    has_mask_files = isinstance(source, pf.Paired) and source._target_kinds()
    if (arguments.suffix or arguments.replace) and not has_mask_files:
        raise ValueError(
            "--suffix and --replace name the files in a folder of masks: add --masks DIR"
        )
    classes = set(source.classes or ())
    if isinstance(source, pf.ImageFolder) and "train" in classes and classes & _OTHER_SPLITS:
        print(
            "pinfeed: the folders here look like splits, and are read as classes. For the classes "
            "within one, give that folder, such as train",
            file=sys.stderr,
        )
    return source


def storage_of(arguments: argparse.Namespace) -> pf.Storage:
    headers = [header.partition(":") for header in arguments.header]
    if not all(colon for _, colon, _ in headers):
        raise ValueError("--header takes a name, a colon and a value")
    return pf.Storage(headers={name.strip(): value.strip() for name, _, value in headers})


def open_source(
    data: str | os.PathLike[str], storage: pf.Storage | None = None, **given: Any
) -> Source:
    """Goes by names. `given` has the source's arguments as flags give them, or None for unset."""
    data, storage = _expanded(data), storage or pf.Storage()
    if all(os.path.isfile(f"{data}/{name}") for name in ("dataset_info.json", "state.json")):
        return _constructed(pf.Arrow, _saved_dataset(data), storage, given)
    constructor = by_name.source_type(data, storage)
    is_one_image = constructor is pf.FileList and by_name.is_image(shown(data))
    return _constructed(constructor, [data] if is_one_image else data, storage, given)


def _constructed(
    constructor: Callable[..., Source], data: Any, storage: pf.Storage, given: dict[str, Any]
) -> Source:
    takes = inspect.signature(constructor).parameters
    options = {name: value or None for name, value in given.items() if value is not None}
    for name in options.keys() - takes.keys():
        raise ValueError(f"--{name.replace('_', '-')} does not apply to {constructor.__name__}")
    return constructor(data, **options, **({"storage": storage} if "storage" in takes else {}))


def _with_targets(arguments: argparse.Namespace) -> Source | None:
    """None if DATA is not images with files of targets."""
    if is_url(arguments.data):
        if arguments.annotations or arguments.labels or arguments.masks:
            raise ValueError("targets at a URL must be in tar shards; otherwise download them")
        return None
    data = Path(arguments.data).expanduser()
    naming = {"suffix": arguments.suffix, "replace": arguments.replace}
    if arguments.annotations:
        return pf.Coco(data, arguments.annotations)
    if arguments.labels:
        return pf.Yolo(data, arguments.labels)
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
    return pf.Paired(data, {}) if arguments.raw and data.is_dir() else None


def _expanded(data: str | os.PathLike[str]) -> str:
    return os.fspath(data) if is_url(data) else str(Path(data).expanduser())


def _saved_dataset(folder: str) -> Any:
    try:
        import datasets
    except ImportError:
        raise pf.SourceError(f"{folder}: reading it needs `pip install datasets`") from None
    return datasets.load_from_disk(folder)
