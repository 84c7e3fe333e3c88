"""`pinfeed index`."""

import argparse
import os

from pinfeed._commands import by_name, source
from pinfeed._storage import is_url, shown

SUMMARY = "Index shards once, into a file to publish beside them and to pass as index=."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "shards",
        metavar="SHARDS",
        help="tar, TFRecord, Parquet or RecordIO files: a path or a URL of one, of a folder, or a "
        "pattern in quotes",
    )
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="a local file")
    source.add_shard_arguments(parser)
    parser.add_argument("--mask", help="the mask's extension in tar shards")
    parser.add_argument("--classes", nargs="+", metavar="NAME", help="the classes' names, by id")
    parser.add_argument(
        "--label-type", choices=("auto", "class", "id"), help="as WebDataset's label_type"
    )
    parser.add_argument("--label-from", choices=("shard",), help="as WebDataset's label_from")


def run(arguments: argparse.Namespace) -> int:
    output = os.path.expanduser(arguments.output)
    if is_url(output):
        raise ValueError("-o takes a local file: write it there, and then upload it")
    if not os.path.isdir(os.path.dirname(output) or "."):
        raise ValueError(f"-o {output}: there is no such folder")
    storage = source.storage_of(arguments)
    shards = os.path.expanduser(arguments.shards)
    if by_name.source_type(shards, storage) not in by_name.SHARD_NAMES:
        raise ValueError(f"{shown(shards)} names no tar, TFRecord, Parquet or RecordIO files")
    names = "image", "label", "mask", "classes", "label_type", "label_from"
    dataset = source.open_source(
        shards, storage, **{name: getattr(arguments, name) for name in names}
    )
    dataset._publish_index(output)  # type: ignore[attr-defined]  # all of SHARD_NAMES have it
    print(f"Wrote {output!r}: {len(dataset):,} samples in {os.path.getsize(output):,} bytes")
    return 0
