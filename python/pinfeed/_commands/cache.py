"""`pinfeed cache`."""

import argparse
import json
import os
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pinfeed import Error, _native
from pinfeed._errors import printable

SUMMARY = "List what pinfeed keeps on disk, or remove it."

_KINDS = {
    "samples": "samples of",
    "indexes": "indexes of folders and shards",
    "unpacked": "unpacked shards",
    "kernels": "compiled kernels",
    "tuning": "tuned work-group sizes",
}
"""The subfolders that are pinfeed's. The folder may hold others, which are left alone."""

_LEDGER_COUNT_BYTES = 16
"""A dataset's `usage` file starts with these, and then says where the dataset lies."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--clear", action="store_true", help="remove all that it would list")
    parser.add_argument(
        "--folder", type=Path, help="the folder of a Cache that was given one (default: the user's)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")


def run(arguments: argparse.Namespace) -> int:
    if not (chosen := arguments.folder or _native.host_facts()["cache"]):
        raise Error("there is no home folder, and so no cache; set PINFEED_CACHE or give --folder")
    if arguments.folder and not arguments.folder.is_dir():
        raise ValueError(f"--folder: {arguments.folder} is not a folder")
    folder = Path(chosen).absolute()
    places = _places(folder)
    entries = [_describe(kind, path) for kind, path in places]
    if arguments.clear:
        for _, path in places:
            _remove(path)
    total = sum(entry["bytes"] for entry in entries)
    if arguments.json:
        report = {"folder": str(folder), "bytes": total, "entries": entries}
        print(json.dumps(report, indent=2))
        return 0
    for entry in entries:
        what = " ".join(filter(None, [_KINDS[entry["kind"]], entry["dataset"]]))
        print(f"{entry['bytes'] / 2**20:10.1f} MiB  {printable(what)}")
    ending = "removed from" if arguments.clear else "in"
    print(f"{total / 2**20:10.1f} MiB  {ending} {printable(str(folder))}")
    return 0


def _places(folder: Path) -> list[tuple[str, Path]]:
    """Each dataset's samples, and each other kind's subfolder."""
    datasets = sorted(ledger.parent for ledger in folder.glob("samples/*-*/usage"))
    others = [(kind, (folder / kind).resolve()) for kind in _KINDS if kind != "samples"]
    return [("samples", path) for path in datasets] + [each for each in others if each[1].is_dir()]


def _remove(path: Path) -> None:
    """It is moved aside first, because a running job may still add files under its name."""
    with TemporaryDirectory(dir=path.parent) as aside:
        path.rename(Path(aside, path.name))


def _describe(kind: str, path: Path) -> dict[str, Any]:
    size = 0
    for parent, _, names in os.walk(path):
        for name in names:
            with suppress(FileNotFoundError):  # a running job has replaced it
                size += os.lstat(os.path.join(parent, name)).st_size
    dataset = None
    if kind == "samples":
        dataset = os.fsdecode((path / "usage").read_bytes()[_LEDGER_COUNT_BYTES:])
    return {"kind": kind, "dataset": dataset, "path": str(path), "bytes": size}
